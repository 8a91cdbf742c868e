// Chooses where each launch runs: on the host with one thread or all, or on one of the GPUs.
// docs/placement.md explains the rules.
#ifndef BK_PLACEMENT_PLACEMENT_H
#define BK_PLACEMENT_PLACEMENT_H

#include "runtime/launch/task.h"

enum {
  BK_ROUTE_ONE_THREAD,
  BK_ROUTE_ALL_THREADS,
  BK_ROUTE_FIRST_GPU,
  BK_ROUTES = BK_ROUTE_FIRST_GPU + BK_MAX_GPUS,
  BK_RATIOS = 5,
  BK_BANDS = 6,
};

static inline bool bk_is_gpu_route(int route) { return route >= BK_ROUTE_FIRST_GPU; }

// How a route's observed times compare with the model's.
typedef struct {
  float ratios[BK_RATIOS];  // the latest few
  float correction;         // their median
  uint32_t samples;
  uint8_t trials;
  double spent_at_trial;
} bk_route_record;

// Launches of about the same size, which share a choice and its corrections.
typedef struct {
  bk_route_record routes[BK_ROUTES];
  const bk_host_costs *host_costs;  // what the host's ratios are relative to
  double spent;                     // seconds, as estimated
  uint32_t launches;
  uint8_t current, trial, trial_launches_left;
  uint8_t moves;  // how often `current` has changed device
} bk_band;

typedef struct {
  bk_device *device;
  bool timed;
  bk_report report;
  bk_band *band;  // NULL when there is nothing to learn
  int route;
  double modelled;  // seconds, uncorrected and without moves
} bk_choice;

// A kernel's part. All zeros at first.
typedef struct {
  bk_band bands[BK_BANDS];
  double forgone[BK_MAX_GPUS];  // seconds that code for each GPU would have saved
  uint8_t refused, failed;      // a bit for each GPU that cannot run it; that broke on it
  float read_share;             // how many of its recent resident results the host has read
  // Short launches repeat a choice for a while, as long as their facts and work stay the same.
  bk_choice repeated;
  uint64_t repeated_epoch;
  double repeated_operations;
  int repeats_left;
} bk_placement;

// After bk_kernel_observe. Never waits for a driver.
void bk_placement_choose(const bk_task *task, bk_choice *choice);
// After the chosen GPU failed: warns, avoids it from now on, and chooses the host.
void bk_placement_fall_back(const bk_task *task, bk_choice *choice, const bk_error *cause);
// After the task ran as chosen.
void bk_placement_learn(const bk_task *task, const bk_choice *choice);
// The host has read that `share` of one of its resident results.
void bk_placement_note_read(bk_kernel *producer, float share);

#endif
