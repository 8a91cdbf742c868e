// Realms and contexts. A realm's lock guards everything made in it, because its queues' threads
// work there too. The public functions take it; all other functions expect it to be held, and
// those that let go of it for a while say so.
#ifndef BK_RUNTIME_REALM_H
#define BK_RUNTIME_REALM_H

#include "runtime/faults.h"
#include "runtime/system.h"

enum { BK_QUEUES = 4 };

struct bk_realm {
  bk_system *system;
  bk_realm_desc desc;
  pthread_t thread;
  pthread_mutex_t lock;      // recursive, since `reclaim` releases things during an allocation
  pthread_cond_t completed;  // whenever a storage stops being `pending`
  bk_worker queues[BK_QUEUES];
  size_t queues_assigned;
  bk_link heaps;
  atomic_uint_fast64_t bytes;
  bk_fault_log faults;
  uint32_t warned_about;  // a bit for each processor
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
  bk_realm *realm;
  int references;
  bool released;
  bk_processor *home;  // the pinned device, or the host
  bool pinned;
  int cpu_threads;
  uint64_t memory_limit;
  struct bk_heap *heaps[BK_MAX_PROCESSORS];  // made on first use
  uint64_t live, peak;                       // over all its heaps
  bk_worker *queue;
  bk_profile profile;
};

// On whose account data is moved.
typedef struct {
  bk_context *context;
  const char *name;
  uint64_t bytes_copied;
} bk_meter;

static inline void bk_realm_lock(bk_realm *realm) { pthread_mutex_lock(&realm->lock); }
static inline void bk_realm_unlock(bk_realm *realm) { pthread_mutex_unlock(&realm->lock); }
static inline double bk_context_now(const bk_context *context) {
  return context->realm->system->clock();
}

// Asks the owner to release what it has dropped. Does nothing on a queue's thread.
void bk_realm_reclaim(bk_realm *realm, size_t bytes, bool urgent);
// When work has to leave a GPU. If that broke, and does not merely lack something, this warns once,
// keeps all work off it where the device itself failed, and gives true.
bool bk_realm_note_refusal(bk_realm *realm, bk_processor *gpu, const bk_error *cause);

static inline bk_context *bk_context_retain(bk_context *context) {
  context->references++;
  return context;
}
void bk_context_drop(bk_context *context);
bk_worker *bk_context_queue(bk_context *context);

// Adds an event that began at `start`, on the system's clock, if a profile is running.
void bk_profile_add(const bk_meter *meter, bk_event_kind kind, const bk_processor *processor,
                    double start, uint64_t bytes, double device_seconds);

#endif
