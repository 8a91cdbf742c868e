// A program in a context, with what its launches have taught.
#ifndef BK_RUNTIME_LAUNCH_KERNEL_H
#define BK_RUNTIME_LAUNCH_KERNEL_H

#include "compiler/analysis/work.h"
#include "placement/placement.h"
#include "runtime/launch/task.h"

// The code that last ran on one device.
typedef struct {
  bk_variant *variant;
  uint64_t epoch;
} bk_code_slot;

typedef struct {
  double value;     // in the latest launch
  uint8_t changes;  // how often it has differed from the launch before
} bk_fact;

struct bk_kernel {
  bk_context *context;
  bk_cached_program *program;
  int references;
  bool wait;
  char name[BK_NAME_SIZE];
  uint64_t epoch;  // moves on whenever other code may be needed; 0 before the first launch
  bk_work work;
  bool work_is_stale;
  bk_code_slot slots[1 + BK_MAX_GPUS];
  bk_placement placement;
  bk_fact facts[];
};

// Takes over the reference to `program`, even on failure. Takes the lock itself.
bk_kernel *bk_kernel_from_program(bk_context *context, bk_cached_program *program, const char *name,
                                  bk_error *error);
static inline bk_kernel *bk_kernel_retain(bk_kernel *kernel) {
  kernel->references++;
  return kernel;
}
void bk_kernel_drop(bk_kernel *kernel);

// Notes the task's sizes, lengths and parameters, and brings `work` up to date.
bool bk_kernel_observe(const bk_task *task, bk_error *error);
// Compiles for a row of facts, letting go of the lock. Gives a reference, for bk_variant_release.
bk_variant *bk_kernel_compile(const bk_kernel *kernel, bk_device *device, const int64_t *facts,
                              bk_error *error);
// Code for what was last observed, compiled now if need be, which lets go of the lock.
// Gives a reference, for bk_variant_release.
bk_variant *bk_kernel_code(bk_kernel *kernel, bk_device *device, bk_error *error);
// The same without waiting, and without a reference: NULL if there is none, unless `request`
// starts it in the background. Its `state` tells whether it is ready.
bk_variant *bk_kernel_peek_code(bk_kernel *kernel, bk_device *device, bool request);

#endif
