#include "runtime/survey.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "runtime/system.h"

// Part of every key: to be raised when the probe, the records or the units change.
#define RECORD_VERSION "1"

enum { KEY_SIZE = 512 };

static const double DRIVER_START_SECONDS = 0.5;
static const double LEAST_SEARCH_PRICE = 0.1;
static const double HOST_MEASUREMENT_PRICE = 0.2;

// These two only stand in until something has been measured.
static const bk_host_costs unmeasured_host = {
    .one_thread = {.launch = 2e-7, .operation = 4e-11, .byte = 3e-11},
    .all_threads = {.launch = 8e-6, .operation = 2e-11, .byte = 1.5e-11},
};
static const bk_costs ordinary_gpu = {.launch = 1e-5,
                                      .operation = 5e-13,
                                      .serial_operation = 1e-9,
                                      .byte = 5e-12,
                                      .transfer = 1e-5,
                                      .upload_byte = 1e-10,
                                      .download_byte = 1e-10};

// What the last search on this machine found.
typedef struct {
  int64_t gpu_count;
  bk_costs fastest;
} search_record;

static uint64_t nanoseconds(double seconds) { return (uint64_t)(fmin(seconds, 1e6) * 1e9); }

static void key_for_costs(const bk_device *device, char key[KEY_SIZE]) {
  snprintf(key, KEY_SIZE, "costs " RECORD_VERSION "|%s|%s|%s", device->backend->label.name,
           device->info.name, device->info.driver);
}

// False when there is no point in searching.
static bool key_for_search(const bk_system *system, char key[KEY_SIZE]) {
  uint64_t fingerprint = 0;
  bool possible = bk_may_have_gpu(&fingerprint) || !system->built_in;
  snprintf(key, KEY_SIZE, "search " RECORD_VERSION "|%s|%" PRIx64, system->devices[0].info.name,
           fingerprint);
  return possible && system->driver_count > 1;
}

static bool learn_costs(bk_system *system, bk_device *gpu) {
  char key[KEY_SIZE];
  key_for_costs(gpu, key);
  if (bk_disk_cache_get(&system->disk, key, &gpu->costs, sizeof gpu->costs) &&
      bk_costs_are_sound(&gpu->costs)) {
    return true;
  }
  bk_error error;
  if (!bk_measure_costs(system, gpu, 0, &gpu->costs, &error)) return false;
  bk_disk_cache_put(&system->disk, key, &gpu->costs, sizeof gpu->costs);
  return true;
}

// False if something failed that may work another time.
static bool search_driver(bk_system *system, size_t driver) {
  bk_survey *survey = &system->survey;
  bk_error error = {0};
  size_t count = bk_driver_list(system, driver, &error);
  bool conclusive = count > 0 || error.status == BK_ERROR_UNAVAILABLE;
  for (size_t i = 0; i < count && survey->gpu_count < BK_MAX_GPUS; i++) {
    int id = (int)(driver * BK_DEVICES_PER_BACKEND + i);
    bk_device_type type = system->devices[id].info.type;
    // A software device has only the cores that the host's own code already uses.
    if (type == BK_DEVICE_SOFTWARE || type == BK_DEVICE_CPU) continue;
    bk_device *gpu = system->background.cancelled ? NULL : bk_device_open(system, id, &error);
    if (gpu && learn_costs(system, gpu)) {
      survey->gpus[survey->gpu_count] = gpu;
      survey->gpu_count++;
    } else {
      conclusive = false;
    }
  }
  return conclusive;
}

static void search(bk_job *job) {
  bk_system *system = BK_CONTAINER(job, bk_system, survey.search);
  bk_survey *survey = &system->survey;
  bool conclusive = true;
  for (size_t driver = 1; driver < system->driver_count; driver++) {
    conclusive &= !system->background.cancelled && search_driver(system, driver);
  }
  search_record record = {.gpu_count = survey->gpu_count};
  for (int i = 0; i < record.gpu_count; i++) {
    const bk_costs *costs = &survey->gpus[i]->costs;
    if (i == 0 || costs->operation < record.fastest.operation) record.fastest = *costs;
  }
  char key[KEY_SIZE];
  key_for_search(system, key);
  if (conclusive) bk_disk_cache_put(&system->disk, key, &record, sizeof record);
  survey->state = BK_SEARCH_DONE;
}

void bk_survey_init(bk_survey *survey) {
  survey->host = &unmeasured_host;
  survey->prospect = &ordinary_gpu;
  survey->search_price = UINT64_MAX;  // until the cache has had its say
  survey->search.run = search;
}

static void recall_host(bk_system *system) {
  bk_survey *survey = &system->survey;
  char key[KEY_SIZE];
  key_for_costs(bk_host(system), key);
  bk_host_costs costs;
  if (bk_disk_cache_get(&system->disk, key, &costs, sizeof costs) &&
      bk_costs_are_sound(&costs.one_thread) && bk_costs_are_sound(&costs.all_threads) &&
      !atomic_exchange(&survey->host_claimed, true)) {
    survey->measured_host = costs;
    survey->host = &survey->measured_host;
  }
}

void bk_survey_recall(bk_system *system) {
  bk_survey *survey = &system->survey;
  if (survey->recalled || atomic_exchange(&survey->recalled, true)) return;
  recall_host(system);
  char key[KEY_SIZE];
  search_record record;
  bool possible = key_for_search(system, key);
  bool known = possible && bk_disk_cache_get(&system->disk, key, &record, sizeof record);
  if (!possible || (known && record.gpu_count == 0)) {
    survey->state = BK_SEARCH_DONE;
    return;
  }
  if (known && bk_costs_are_sound(&record.fastest)) {
    survey->remembered_gpu = record.fastest;
    survey->prospect = &survey->remembered_gpu;
  }
  // A driver starts on one core, while the work goes on on the others.
  const bk_host_costs *host = survey->host;
  double cores = fmax(host->one_thread.operation / host->all_threads.operation, 1);
  double price = DRIVER_START_SECONDS / cores;
  survey->search_price = nanoseconds(fmax(price, LEAST_SEARCH_PRICE));
}

void bk_survey_count_host_time(bk_system *system, double seconds) {
  bk_survey *survey = &system->survey;
  if (survey->host_claimed) return;
  survey->host_nanoseconds += nanoseconds(seconds);
  if (survey->host_nanoseconds < nanoseconds(HOST_MEASUREMENT_PRICE)) return;
  // A driver that is starting would spoil the figures.
  if (!bk_worker_is_idle(&system->background)) return;
  if (atomic_exchange(&survey->host_claimed, true)) return;
  bk_host_costs *costs = &survey->measured_host;
  bk_error error;
  if (!bk_measure_costs(system, bk_host(system), 1, &costs->one_thread, &error) ||
      !bk_measure_costs(system, bk_host(system), 0, &costs->all_threads, &error)) {
    return;
  }
  survey->host = costs;
  char key[KEY_SIZE];
  key_for_costs(bk_host(system), key);
  bk_disk_cache_put(&system->disk, key, costs, sizeof *costs);
}

void bk_survey_count_forgone(bk_system *system, double seconds) {
  bk_survey *survey = &system->survey;
  survey->forgone_nanoseconds += nanoseconds(seconds);
  if (survey->forgone_nanoseconds < survey->search_price) return;
  bk_search_state expected = BK_SEARCH_NOT_STARTED;
  if (atomic_compare_exchange_strong(&survey->state, &expected, BK_SEARCH_RUNNING) &&
      !bk_worker_submit(&system->background, &survey->search, NULL)) {
    survey->state = BK_SEARCH_DONE;
  }
}
