// A program in a context, with what its launches have taught.
#ifndef BK_RUNTIME_LAUNCH_KERNEL_H
#define BK_RUNTIME_LAUNCH_KERNEL_H

#include "compiler/analysis/work.h"
#include "runtime/launch/placing.h"

enum { BK_BANDS = 6 };

// Calls whose work is within a factor of 16, which share their samples and their choice.
typedef struct {
  bk_placer placer;
  bk_placed_step step;
  uint64_t epoch;  // the kernel's, at the last review
} bk_band;

// The code that last ran on one device.
typedef struct {
  bk_variant *variant;
  uint64_t epoch;
} bk_code_slot;

typedef struct {
  double value;     // in the latest launch
  uint8_t changes;  // how often it has differed from the launch before
} bk_fact;

struct bk_kernel {
  bk_context *context;
  bk_cached_program *program;
  int references;
  bool wait;
  char name[BK_NAME_SIZE];
  uint64_t epoch;  // moves on whenever other code may be needed; 0 before the first launch
  bk_work work;
  bool work_is_stale;
  bool was_quick;  // when it was last supervised
  bk_code_slot slots[1 + BK_MAX_GPUS];
  bk_band *bands[BK_BANDS];  // made on first use
  uint8_t refused, broken;   // a bit for each place that cannot run it; that failed on it
  float read_share;          // how many of its recent resident results the host has read
  bk_fact facts[];
};

static inline bk_kernel *bk_kernel_retain(bk_kernel *kernel) {
  kernel->references++;
  return kernel;
}
void bk_kernel_drop(bk_kernel *kernel);
// The host has read that `share` of one of its resident results.
void bk_kernel_note_read(bk_kernel *producer, float share);

// What the task should take, without changing what the kernel has observed.
double bk_task_seconds(const bk_task *task);
// The work of one of its threads. False when out of memory.
bool bk_task_work(const bk_task *task, bk_work *work);
// Notes the task's sizes, lengths and parameters, and brings `work` up to date.
bool bk_kernel_observe(const bk_task *task, bk_error *error);
// Compiles for a row of facts, letting go of the lock. Gives a reference, for bk_variant_release.
bk_variant *bk_kernel_compile(const bk_kernel *kernel, bk_device *device, const int64_t *facts,
                              bk_error *error);
// Code for what was last observed, compiled now if need be, which lets go of the lock.
// Gives a reference, for bk_variant_release.
bk_variant *bk_kernel_code(bk_kernel *kernel, bk_device *device, bk_error *error);
// The same without waiting, and without a reference: NULL if there is none, unless `request`
// starts it in the background. Its `state` tells whether it is ready.
bk_variant *bk_kernel_peek_code(bk_kernel *kernel, bk_device *device, bool request);

#endif
