// What all threads of a process share: its devices, their costs and the cached programs.
#ifndef BK_RUNTIME_SYSTEM_H
#define BK_RUNTIME_SYSTEM_H

#include <stdatomic.h>

#include "backends/backend.h"
#include "base/list.h"
#include "breakeven.h"
#include "runtime/cache/disk_cache.h"
#include "runtime/survey.h"

enum { BK_MAX_DEVICES = BK_MAX_BACKENDS * BK_DEVICES_PER_BACKEND };

// A device as the runtime keeps it. Once opened, it stays open as long as the system does.
typedef struct bk_device {
  int id;
  bool is_host;
  const bk_backend *backend;
  bk_device_info info;
  _Atomic(bk_backend_device *) handle;
  bk_mutex lock;           // makes the backend's calls one at a time
  atomic_bool has_queued;  // whether its driver may still be working
  size_t released_bytes;   // that queued work may still be holding on to
  atomic_bool failed;      // automatic placement then avoids it
  bk_costs costs;          // of a GPU: fixed before it appears in the survey
} bk_device;

typedef struct {
  const bk_backend *backend;
  bk_mutex lock;  // held while it lists or opens
  bool listed;
  size_t count;
  bk_error why;
} bk_driver_listing;

struct bk_system {
  bk_driver_listing drivers[BK_MAX_BACKENDS];
  size_t driver_count;
  bk_device devices[BK_MAX_DEVICES];  // the first is the host
  bool plain, built_in;
  bool trusts_gpus;  // without an audit: for tests whose devices only pretend to compute
  double (*clock)(void);
  uint64_t host_memory;
  bk_disk_cache disk;

  bk_mutex lock;     // guards the programs, their variants and `shared`
  bk_link programs;  // most recently used first
  size_t program_count, program_bytes;
  bk_link shared;
  atomic_int shared_count;

  bk_worker background;     // starts drivers and compiles for them
  atomic_int driver_calls;  // that are in progress outside a device's lock
  atomic_bool has_loaded_driver;
  bk_survey survey;
};

static inline bk_device *bk_host(bk_system *system) { return &system->devices[0]; }

// Loads the driver if need be. Gives how many devices it has.
size_t bk_driver_list(bk_system *system, size_t position, bk_error *why);
// NULL when there is no such device or it cannot be opened.
bk_device *bk_device_open(bk_system *system, int id, bk_error *error);

// Brackets a call into a GPU's backend.
bk_backend_device *bk_device_enter(bk_device *device);
void bk_device_leave(bk_device *device);

bool bk_device_launch(bk_device *device, bk_code *code, const bk_launch *launch, bk_error *error);
void bk_device_release(bk_device *device, bk_memory *memory, size_t bytes);
bool bk_device_finish(bk_device *device, bk_error *error);
bk_code *bk_device_compile(bk_system *system, bk_device *device, const bk_ir *ir,
                           const bk_facts *facts, bk_error *error);

#endif
