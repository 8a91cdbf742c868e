// A plan inside the runtime: its script, with memory for each buffer and code for each launch.
// Like the rest of the runtime's, these functions expect the env's lock to be held.
#ifndef BK_RUNTIME_LAUNCH_PLAN_H
#define BK_RUNTIME_LAUNCH_PLAN_H

#include "compiler/plan/script.h"
#include "runtime/launch/kernel.h"

typedef struct {
  bk_kernel *kernel;
  bk_variant *code[BK_PLACES];  // a pinned GPU's is the first
} bk_plan_launch;

typedef struct {
  bk_view view;    // for an input or an output, the current run's
  bk_buffer *own;  // a temporary's, or what stands in for the caller's array
  bool is_filled;  // whether the caller's array holds anything yet
  void *array;     // the caller's, while `own` stands in for it
} bk_plan_buffer;

struct bk_plan {
  bk_context *context;
  int references;
  int queued;  // runs that have yet to finish
  int lane;    // which they share, so that they run in order
  bk_script script;
  bk_plan_launch *launches;  // for each step
  bk_plan_buffer *buffers;
  double *registers;
  uint32_t runs;
  bk_placer placer;
  bk_workload workload;
  bk_access *accesses;
};

// Its code at that place, compiled now if need be, which lets go of the lock.
bk_variant *bk_plan_code(bk_plan *plan, uint32_t at, int place, bk_error *error);
// Describes to the placer what no run changes.
bool bk_plan_describe(bk_plan *plan, bk_error *error);
// Before each pass. It seldom does anything, and never waits for a driver.
void bk_plan_place(bk_plan *plan);

// Runs it on the views and registers that it has been given. Lets go of the lock.
bool bk_plan_play(bk_plan *plan, bk_stop *stop, bool is_queued, bk_report *report,
                  bk_failure *failure);

#endif
