// What a system knows of its machine's speed, and the background search for GPUs.
// Any thread may call these. Costs never change once a pointer to them has been published.
#ifndef BK_RUNTIME_SURVEY_H
#define BK_RUNTIME_SURVEY_H

#include "runtime/calibration.h"
#include "runtime/worker.h"

typedef enum { BK_SEARCH_NOT_STARTED, BK_SEARCH_RUNNING, BK_SEARCH_DONE } bk_search_state;

typedef struct {
  atomic_bool recalled;  // whether the disk cache has been consulted
  _Atomic(const bk_host_costs *) host;
  atomic_bool host_claimed;  // by the one thread that may fill `measured_host`
  bk_host_costs measured_host;
  atomic_uint_fast64_t host_nanoseconds;  // spent in launches while it was unmeasured

  _Atomic(const bk_costs *) prospect;  // what a GPU is expected to be like, until the search
  bk_costs remembered_gpu;
  atomic_uint_fast64_t forgone_nanoseconds;  // what such a GPU would have saved so far
  atomic_uint_fast64_t search_price;         // likewise in nanoseconds
  _Atomic bk_search_state state;
  bk_job search;
  struct bk_device *gpus[BK_MAX_GPUS];  // open, measured and fit for automatic placement
  atomic_int gpu_count;
} bk_survey;

void bk_survey_init(bk_survey *survey);
// Takes up what earlier processes found. Only the first call does anything.
void bk_survey_recall(bk_system *system);
// Counts time spent on the host, and measures the host once that has paid for it.
void bk_survey_count_host_time(bk_system *system, double seconds);
// Counts time that a GPU might have saved, and starts the search once that would pay for it.
void bk_survey_count_forgone(bk_system *system, double seconds);

#endif
