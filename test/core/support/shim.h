// Stands between the GPU backends and their real drivers. It counts calls and objects, fails any
// one call, and can make a software driver pose as hardware that is not at hand.
#ifndef BK_TEST_SHIM_H
#define BK_TEST_SHIM_H

#include <stdatomic.h>

#include "backends/backend.h"

typedef enum {
  TEST_AS_IT_IS = 1,
  // The least that the standards allow: no f64, `precise` or persistent mapping; four bindings,
  // small groups, and division and roots that are 2 ulp off. GL takes only a few groups an axis.
  TEST_AS_MINIMAL = 2,
  TEST_AS_DISCRETE = 4,  // memory of its own, and registers for large tiles
  TEST_AS_ANY = 7,       // of those three
  TEST_AS_V3D = 8,       // GL only, and by name only
  TEST_WITHOUT_GL = 16,  // no guise: for what only OpenCL has
} test_guise;

enum { TEST_MINIMAL_GROUPS = 5 };

typedef struct {
  test_guise guise;
  const char *missing;  // an entry point that the driver is to lack
  atomic_long calls;    // so far, of those that can fail
  atomic_long fail_at;  // the value of `calls` at which one fails; 0 for none
  const char *failed;   // its name, once it has
  bool lacks_memory;    // is what OpenCL then says, as GL always does
  bool was_reset;       // GL says so once, when asked
  atomic_long objects;  // created and not released
  // OpenCL's transfers on other queues than the dispatches', since these were last zeroed.
  struct {
    intptr_t queue;  // of the dispatches, once there has been one
    long downloads;
    long late_uploads, early_downloads;  // after the first dispatch; before the last
  } overlap;
  // Optional: replaces the first `from` in each shader's source with `to`.
  const char *from, *to;
} test_shim_state;

extern test_shim_state test_shim;

// Starts afresh, for devices opened from now on.
void test_shim_install(test_guise guise);
long test_shim_calls_of(const char *name);
// The last shader given to a driver.
const char *test_shim_source(void);

// Runs the test on the first device of each GPU backend, in each of the `guises`.
#define RUN_ON_GPUS(test, guises) test_run_on_gpus(#test, test, guises)
void test_run_on_gpus(const char *name, void (*test)(bk_backend_device *device), unsigned guises);

static inline bool test_is_gl(const bk_backend_device *device) {
  return device->backend == &bk_gl_backend;
}

#endif
