// The cost model: what a launch asks of a device, and how long that should take.
#ifndef BK_PLACEMENT_DEMAND_H
#define BK_PLACEMENT_DEMAND_H

#include "runtime/launch/task.h"

typedef struct {
  double operations, thread_operations;
  double bytes;                 // in all its views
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

// The time to bring the task's resident buffers to `device`, spread over the launches to come.
// Data that has stayed put for long is expected to be used as long again, divided by `caution`.
// `device` is NULL for a GPU that has not been found yet.
double bk_estimate_moves(const bk_task *task, const bk_device *device, const bk_costs *costs,
                         double caution);

// Whether the device has room for such a launch, whose threads make at most `iterations`
// iterations.
bool bk_demand_fits(const bk_demand *demand, double iterations, const bk_context *context,
                    const bk_device *gpu);

static inline bool bk_demand_lacks_doubles(const bk_demand *demand, const bk_device *gpu) {
  return demand->doubles && !gpu->info.has_f64;
}

#endif
