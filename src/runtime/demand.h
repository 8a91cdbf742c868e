// The cost model: what a launch asks of a device, and how long that should take.
#ifndef BK_RUNTIME_DEMAND_H
#define BK_RUNTIME_DEMAND_H

#include "runtime/task.h"

typedef struct {
  double operations, thread_operations;
  double bytes;                 // in all its windows
  double uploaded, downloaded;  // bytes of the caller's arrays
  int transfers;                // how many of those
  double resident_output;       // bytes
  double footprint, largest;    // bytes of memory that a GPU would need: in all, and in one piece
  bool doubles;
} bk_demand;

typedef struct {
  double overhead;  // the launch, and the caller's arrays going to and fro
  double compute;
} bk_estimate;

// After bk_kernel_observe.
bk_demand bk_demand_of(const bk_task *task);
// What every such launch takes, by the model alone.
bk_estimate bk_estimate_launch(const bk_demand *demand, const bk_costs *costs);

// The time to bring the task's resident buffers to `processor`, spread over the launches to come.
// Data that has stayed put for long is expected to be used as long again, divided by `caution`.
// `processor` is NULL for a GPU that has not been found yet.
double bk_estimate_moves(const bk_task *task, const bk_processor *processor, const bk_costs *costs,
                         double caution);

// Whether the device has room for such a launch, whose threads make at most `turns` turns.
bool bk_demand_fits(const bk_demand *demand, double turns, const bk_context *context,
                    const bk_processor *gpu);

static inline bool bk_demand_lacks_doubles(const bk_demand *demand, const bk_processor *gpu) {
  return demand->doubles && !gpu->info.has_f64;
}

#endif
