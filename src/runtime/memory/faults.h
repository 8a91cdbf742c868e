// Faults of queued launches, reported without waiting for each. A launch that can fault gets a
// slot in a small log on its device. Whatever depends on it is in doubt until the log is read.
#ifndef BK_RUNTIME_MEMORY_FAULTS_H
#define BK_RUNTIME_MEMORY_FAULTS_H

#include "runtime/system.h"

enum { BK_FAULT_SLOTS = 64 };

typedef struct {
  bk_link link;
  uint64_t slots;       // a bit for each launch that it depends on
  bk_failure *failure;  // once something is known to have gone wrong
} bk_doubt;

typedef struct {
  bk_device *device;
  bk_memory *memory;
  size_t used;
  bool needs_zeros;
  char names[BK_FAULT_SLOTS][BK_NAME_SIZE];
  bk_link doubts;
} bk_fault_log;

// Gives the view for one launch's fault, and its bit. May settle the log first.
bool bk_fault_log_reserve(bk_fault_log *log, bk_device *device, const char *name,
                          bk_device_view *view, uint64_t *slot, bk_error *error);
// Waits for the device, and turns every doubt into a failure or into nothing.
void bk_fault_log_settle(bk_fault_log *log);
void bk_fault_log_free(bk_fault_log *log);

bool bk_fail_with_fault(bk_failure *failure, const char *name, bk_fault fault);

static inline void bk_doubt_init(bk_doubt *doubt) {
  *doubt = (bk_doubt){0};
  bk_list_init(&doubt->link);
}
void bk_doubt_add(bk_fault_log *log, bk_doubt *doubt, uint64_t slots);
// The first failure stands.
void bk_doubt_condemn(bk_doubt *doubt, const bk_failure *failure);
void bk_doubt_clear(bk_doubt *doubt);
// False if it is known to have failed. With a `log`, finds out first.
bool bk_doubt_check(bk_fault_log *log, const bk_doubt *doubt, bk_failure *failure);

#endif
