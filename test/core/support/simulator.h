// Simulated devices behind the real backend interface: a host and two GPUs. They compute with the
// interpreter, keep a clock of their own, fail on request, and end the program if the runtime
// breaks a rule of backend.h.
#ifndef BK_TEST_SIMULATOR_H
#define BK_TEST_SIMULATOR_H

#include "backends/backend.h"
#include "runtime/calibration.h"

enum { SIM_HOST, SIM_GPU, SIM_OTHER_GPU, SIM_DEVICES };
// From this many operations or bytes on, launches and transfers change no memory.
enum { SIM_LARGE = 1 << 13 };

typedef struct {
  bool present;
  bk_device_info info;
  bk_costs costs;         // the host's are for one thread
  double slowdown;        // of launches, beyond their costs
  uint64_t capacity;      // bytes after which `alloc` fails
  bk_status refusal;      // what `compile` fails with, or BK_OK
  bk_status absence;      // what `list` fails with unless `present`
  bool changes_rounding;  // on the thread that lists or opens it
  atomic_bool lost;       // every call fails
  atomic_bool stalled;    // `list`, `compile` and `launch` wait while it is set

  atomic_int lists, opens, compiles, launches, waits, allocations;
  atomic_int single_threaded;  // launches
  atomic_int codes;            // alive
  atomic_ullong bytes;         // alive
} sim_device;

typedef struct {
  sim_device devices[SIM_DEVICES];
  bool is_audited;  // for tests whose launches are all small enough to be computed
  int host_threads;
  double wake_seconds;   // what using them all adds to a launch
  atomic_int fail_call;  // counts down; the call that takes it to 0 fails
  bk_status fail_with;
} simulation;

extern simulation sim;
extern const bk_backend *const sim_backends[SIM_DEVICES];

// A host with 4 threads and a fast discrete GPU.
void sim_reset(void);
// Each thread has its own, so that background work takes none of the caller's time.
double sim_clock(void);

#endif
