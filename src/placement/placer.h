// Chooses where a plan's launches run, for the plan as a whole, and revises that as it is timed.
#ifndef BK_PLACEMENT_PLACER_H
#define BK_PLACEMENT_PLACER_H

#include "placement/demand.h"
#include "runtime/launch/kernel.h"

// A pinned GPU has the first GPU's route.
typedef struct {
  int route;
  bk_demand demand;
  double iterations;  // the most that one of its threads can take
  bk_variant *code[BK_ROUTES];
  float seconds[BK_ROUTES];  // as timed, where there are samples
  uint32_t samples[BK_ROUTES];
  uint32_t launches;
  uint8_t refused;  // a bit for each GPU's route
} bk_step_placement;

typedef struct {
  double spent;  // seconds, in all launches so far
  double spent_at_review, next_review, next_trial;
  double forgone;     // what the best placement would have saved, since it became the best
  bool shares_small;  // whether short launches on the host get every thread
  bool on_trial;      // of the opposite
  bk_report report;
} bk_placer;

// The host's routes share their code.
static inline bk_variant **bk_placer_code(bk_step_placement *placement, int route) {
  return &placement->code[route < BK_ROUTE_FIRST_GPU ? 0 : route];
}

// Works out the demand of the launch at `at`.
bool bk_placer_weigh(const bk_plan *plan, uint32_t at, bk_error *error);
bool bk_placer_start(bk_plan *plan, bk_error *error);
bk_device *bk_placer_device(const bk_plan *plan, int route);

bool bk_placer_wants_timing(const bk_plan *plan, const bk_step_placement *placement);
// After each launch.
void bk_placer_learn(bk_plan *plan, bk_step_placement *placement, const bk_task *task);
// During a run, between passes. It seldom does anything, and never waits for a driver.
void bk_placer_review(bk_plan *plan);
// After a launch failed. True if it has been moved to the host, to be tried again.
bool bk_placer_fall_back(bk_plan *plan, bk_step_placement *placement, const bk_error *cause);

#endif
