// Between the runtime and the placer: what calls and plans both tell it, and do with its choices.
#ifndef BK_RUNTIME_LAUNCH_PLACING_H
#define BK_RUNTIME_LAUNCH_PLACING_H

#include "placement/placer.h"
#include "runtime/launch/task.h"

// A context that is pinned to a GPU has nothing to place.
static inline bool bk_is_placed(const bk_context *context) { return context->home->is_host; }

// Fills in the workload's devices. Without `may_use_gpus` that is the host alone.
void bk_describe_devices(bk_context *context, bool may_use_gpus, bk_workload *workload);
// Fills in the GPUs that the kernel must avoid.
void bk_describe_refusals(const bk_kernel *kernel, bk_placed_step *step);
// Fills in where the storage is, and for how long it has been there.
void bk_describe_resident(const bk_storage *storage, bk_placed_buffer *buffer);
// For a workload's `code_state`. Code that failed is the kernel's refusal.
bk_code_state bk_describe_code(bk_kernel *kernel, const bk_variant *variant);

// Starts the search for GPUs if that has come to pay.
void bk_review(bk_context *context, bk_placer *placer, const bk_workload *workload);
// A pinned GPU has the host's place.
bk_device *bk_device_at(const bk_context *context, int place);

// One step of a placer's workload, as it is launched.
typedef struct {
  bk_placer *placer;  // NULL for a context that is not placed
  bk_placed_step *step;
  int route;  // kept here, since another thread may review while the lock is let go
} bk_placing;

static inline bk_placing bk_placing_of(bk_placer *placer, bk_placed_step *step) {
  return (bk_placing){placer, step, bk_placer_route(placer, step)};
}

// Runs the task with code for its route, and learns from it. Lets go of the lock.
bool bk_run_placed(bk_task *task, bk_placing placing, bk_variant *variant, bk_failure *failure);
// After the launch failed. True if it has been sent to the host, to be tried again.
bool bk_fall_back(bk_kernel *kernel, bk_placing *placing, const bk_error *cause);

#endif
