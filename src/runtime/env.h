// Envs and contexts. An env's lock guards everything made in it, because its queues' threads
// work there too. The public functions take it; all other functions expect it to be held, and
// those that let go of it for a while say so.
#ifndef BK_RUNTIME_ENV_H
#define BK_RUNTIME_ENV_H

#include "runtime/memory/faults.h"
#include "runtime/system.h"

// Contexts take turns at a few queues, each of which has a worker for each lane.
enum { BK_QUEUES = 4, BK_LANES = 3, BK_WORKERS = BK_QUEUES * BK_LANES };

struct bk_env {
  bk_system *system;
  bk_env_desc desc;
  bk_thread thread;
  bk_mutex lock;         // recursive, since `reclaim` releases things during an allocation
  bk_condvar completed;  // whenever a storage stops being `pending`
  bk_stop stop;          // of launches on its own thread
  bk_link submissions;   // that have yet to end, the latest first
  bk_worker workers[BK_WORKERS];
  size_t queues_assigned;
  bk_link heaps;
  atomic_uint_fast64_t bytes;
  bk_fault_log faults;
  uint32_t warned_about, warned_of_mismatch;  // a bit for each device
  atomic_bool has_warning;
  bk_error warning;
};

typedef struct {
  bool running;
  double start;
  bk_event *events;
  size_t count, capacity;
} bk_profile;

struct bk_context {
  bk_env *env;
  int references;
  bool released;
  bk_device *home;  // the pinned device, or the host
  bool pinned;
  int cpu_threads;
  uint64_t memory_limit;
  struct bk_heap *heaps[BK_MAX_DEVICES];  // made on first use
  uint64_t live, peak;                    // over all its heaps
  bk_worker *lanes;
  bk_profile profile;
};

// On whose account data is moved.
typedef struct {
  bk_context *context;
  const char *name;
  uint64_t bytes_copied;
} bk_meter;

static inline void bk_env_lock(bk_env *env) { bk_mutex_lock(&env->lock); }
static inline void bk_env_unlock(bk_env *env) { bk_mutex_unlock(&env->lock); }
static inline bk_stop *bk_env_own_stop(bk_env *env) {
  return env->desc.is_abandoned ? &env->stop : NULL;
}
static inline double bk_context_now(const bk_context *context) {
  return context->env->system->clock();
}

// Asks the owner to release what it has dropped. Does nothing on a queue's thread.
void bk_env_reclaim(bk_env *env, size_t bytes, bool urgent);
// When work has to leave a GPU. If that broke, and does not merely lack something, this warns once,
// keeps all work off it where the device itself failed, and gives true.
bool bk_env_note_refusal(bk_env *env, bk_device *gpu, const bk_error *cause);

static inline bk_context *bk_context_retain(bk_context *context) {
  context->references++;
  return context;
}
void bk_context_drop(bk_context *context);

// Adds an event that began at `start`, on the system's clock, if a profile is running.
void bk_profile_add(const bk_meter *meter, bk_event_kind kind, const bk_device *device,
                    double start, uint64_t bytes, double device_seconds);

#endif
