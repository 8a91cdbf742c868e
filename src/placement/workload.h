// What the placer is told: the devices, and a plan's steps and buffers. A call is a plan of one
// step. The placer keeps its own notes in the same structs, so that it never allocates.
#ifndef BK_PLACEMENT_WORKLOAD_H
#define BK_PLACEMENT_WORKLOAD_H

#include "breakeven.h"
#include "compiler/analysis/work.h"
#include "placement/costs.h"

// Devices are numbered from the host's 0, and a set of them has a bit for each.
enum { BK_HOST = 0, BK_PLACES = 1 + BK_MAX_GPUS, BK_EVERYWHERE = (1 << BK_PLACES) - 1 };

// A route is a way to run one launch.
enum {
  BK_ONE_THREAD,
  BK_ALL_THREADS,
  BK_FIRST_GPU,
  BK_ROUTES = BK_FIRST_GPU + BK_MAX_GPUS,
};

// A schedule gives each step a route. There is one for each route, which takes all the steps that
// it suits, and two that mix devices: one to hold while the other is proposed.
enum { BK_MIXED = BK_ROUTES, BK_SCHEDULES = BK_MIXED + 2 };

static inline int bk_place_of(int route) { return route < BK_FIRST_GPU ? BK_HOST : route - 1; }

typedef struct {
  const bk_costs *costs;
  int id;  // for reports; -1 for a GPU that is expected, but has not been looked for
  bool has_f64;
  double loop_limit, buffer_limit, memory_limit;
} bk_candidate;

typedef struct {
  double bytes;
  double read_bytes;  // that the host reads after a run
  float uses;         // runs that it has had since it last moved
  uint8_t holders;    // when a run starts; every device if it holds nothing yet
  bool is_resident;   // it stays where one run leaves it, for the next
  bool travels;       // it is the caller's array, and crosses to a GPU and back with its launch
  bool is_written;
  uint32_t first_step, last_step;  // that use it
  uint8_t holders_now;             // the placer's
} bk_placed_buffer;

typedef struct {
  uint32_t buffer;
  bk_space space;
  double bytes;
} bk_access;

enum { BK_RATIOS = 5 };

// Of one launch by one route, in seconds. Infinite where it cannot run.
typedef struct {
  float modelled;
  float seconds, hoped;     // corrected by samples; without any, on the high side and on the low
  float ratios[BK_RATIOS];  // of the latest samples to the model
  float correction;         // their median
  uint32_t samples;
} bk_estimate;

typedef struct {
  bk_step_kind kind;
  uint32_t partner;   // a repeat's end
  double iterations;  // a repeat's, at least 1
  bk_work work;
  double threads;
  const bk_access *accesses;
  uint32_t access_count;
  uint8_t barred, broken;  // GPUs that must not run it; those of them that have failed

  // The placer's:
  uint8_t lacks_doubles;  // GPUs that nothing else rules out
  bool downloads;
  uint32_t untimed;  // launches since the last sample
  double count;      // of its launches in a run
  bk_estimate estimates[BK_ROUTES];
  uint8_t routes[BK_SCHEDULES];
  double live_change, edges[BK_PLACES];  // these three serve bk_find_path
  uint8_t came_from[BK_PLACES];
} bk_placed_step;

typedef enum { BK_CODE_MISSING, BK_CODE_COMPILING, BK_CODE_READY, BK_CODE_FAILED } bk_code_state;

typedef struct {
  bk_placed_step *steps;
  bk_placed_buffer *buffers;
  uint32_t step_count, buffer_count;

  const bk_host_costs *host;
  int cpu_threads;  // 0 for all
  int place_count;
  bk_candidate places[BK_PLACES];
  bk_reason reason;  // to give where there is no GPU to weigh

  // With `request`, missing code is compiled in the background.
  bk_code_state (*code_state)(void *user, uint32_t step, int place, bool request);
  void *user;
} bk_workload;

// NOLINTBEGIN(bugprone-macro-parentheses): `step` is declared here.
#define BK_EACH_LAUNCH(step, workload)                            \
  for (bk_placed_step *step = (workload)->steps;                  \
       step < (workload)->steps + (workload)->step_count; step++) \
    if (step->kind == BK_STEP_LAUNCH)
// NOLINTEND(bugprone-macro-parentheses)

#endif
