// What it costs to move buffers between devices, and the schedule for which that pays best.
#ifndef BK_PLACEMENT_MOVES_H
#define BK_PLACEMENT_MOVES_H

#include "placement/workload.h"

typedef struct {
  double each_run;  // with a share of `once`
  double once;      // to bring resident buffers to where the schedule wants them
} bk_moves;

// Data that has stayed put for long is expected to be used as long again, divided by `caution`.
bk_moves bk_moves_of(const bk_workload *workload, int schedule, double caution);

// Fills `schedule` with the shortest path through the steps, supposing that a change of device
// moves all that is live. Steps on the host get their route in `on_host`.
void bk_find_path(const bk_workload *workload, int schedule, int on_host, double caution);

#endif
