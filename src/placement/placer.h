// Chooses where each launch of a call or a plan runs: on the host with one thread or all, or on a
// GPU. Samples go in and choices come out; it knows no clock and no driver.
// docs/reference/placement.md explains the rules.
//
// A pass is a call, a plan's run, or one iteration of a repeat. Before each, the runtime asks
// bk_placer_is_due and, if so or if anything has changed, describes the workload for a review.
#ifndef BK_PLACEMENT_PLACER_H
#define BK_PLACEMENT_PLACER_H

#include "placement/workload.h"

// All zeros at first.
typedef struct {
  uint8_t current;  // the schedule that has proved best
  uint8_t active;   // the one that runs: the same, or another on trial
  uint8_t trial_passes;
  uint8_t moves;  // how often `current` has changed device
  uint8_t trials[BK_SCHEDULES];
  const bk_host_costs *host_costs;  // what the host's samples are relative to
  double forgone;                   // seconds that code for a GPU would have saved
  double spent;                     // seconds, in all launches so far; the rest are times on it
  double next_review, forgone_until, last_trial[BK_SCHEDULES];
  bk_report report;
} bk_placer;

// To be asked once for each pass.
static inline bool bk_placer_is_due(bk_placer *placer) {
  bool trial_ends = placer->trial_passes && !--placer->trial_passes;
  return trial_ends || placer->spent >= placer->next_review;
}

// Gives the seconds that an expected GPU would have saved since the last review.
double bk_placer_review(bk_placer *placer, const bk_workload *workload);

static inline int bk_placer_route(const bk_placer *placer, const bk_placed_step *step) {
  return step->routes[placer->active];
}

bool bk_placer_wants_timing(const bk_placer *placer, const bk_placed_step *step);
// After each launch. `seconds` is negative if it was not timed.
void bk_placer_learn(bk_placer *placer, bk_placed_step *step, int route, double seconds);
// After the host ran its launch in place of a GPU, to check that one's result.
void bk_placer_note_audit(bk_placer *placer, bk_placed_step *step, int gpu_id);
// After its launch failed on a GPU: sends it to the host.
void bk_placer_fall_back(bk_placer *placer, bk_placed_step *step, int gpu_id);

#endif
