// The schedules that the placer chooses among, and what a run by each would take.
#ifndef BK_PLACEMENT_SCHEDULE_H
#define BK_PLACEMENT_SCHEDULE_H

#include "placement/placer.h"

typedef struct {
  bool exists;
  bool usable;            // its code is ready
  double seconds, hoped;  // with moves; on the high side and on the low, as in bk_estimate
  double once;            // what changing to it would move
  int busiest;            // the route with the most operations
  int gpu;                // the busiest GPU's place, or BK_HOST if it uses none
  uint32_t samples;       // of its longest step
} bk_option;

typedef struct {
  bk_option of[BK_SCHEDULES];
  int on_host;    // the faster of the host's two
  int rival;      // the most promising that uses a GPU, or -1
  double passes;  // in a run
} bk_options;

// Brings the estimates and the routes up to date, and weighs each schedule.
void bk_weigh_schedules(const bk_placer *placer, const bk_workload *workload, bk_options *options);

// What a run spends on the steps whose routes are the same in both. Negative if all are.
double bk_shared_seconds(const bk_workload *workload, int a, int b);

// What the best GPU would take if work in double were in single, by the model alone; otherwise 0.
double bk_single_seconds(const bk_workload *workload, const bk_options *options);

#endif
