#include "runtime/memory/faults.h"

#include <stdio.h>

#include "base/alloc.h"
#include "runtime/memory/transfer.h"

enum { LOG_BYTES = BK_FAULT_SLOTS * sizeof(bk_fault) };

static bk_failure unrecorded = {
    .error = {BK_ERROR_MEMORY, "queued work failed, and memory ran out while recording why"}};

bool bk_fail_with_fault(bk_failure *failure, const char *name, bk_fault fault) {
  failure->fault = fault.code;
  failure->detail = fault.detail;
  const char *what = fault.code == BK_FAULT_DRIVER_LOOP_LIMIT
                         ? "was cut short by its driver's limit on loops; run it on another device"
                         : "ran out of loop iterations; bound its loops, or set loopMaxIterations";
  return bk_fail(&failure->error, BK_ERROR_KERNEL, "kernel \"%s\" %s", name, what);
}

void bk_doubt_add(bk_fault_log *log, bk_doubt *doubt, uint64_t slots) {
  if (!slots) return;
  doubt->slots |= slots;
  bk_list_move_to_front(&log->doubts, &doubt->link);
}

void bk_doubt_condemn(bk_doubt *doubt, const bk_failure *failure) {
  if (doubt->failure) return;
  bk_failure *copy = bk_alloc(1, sizeof *copy);
  if (copy) *copy = *failure;
  doubt->failure = copy ? copy : &unrecorded;
}

void bk_doubt_clear(bk_doubt *doubt) {
  if (doubt->failure != &unrecorded) bk_free(doubt->failure);
  bk_list_remove(&doubt->link);
  bk_doubt_init(doubt);
}

bool bk_doubt_check(bk_fault_log *log, const bk_doubt *doubt, bk_failure *failure) {
  if (log && doubt->slots) bk_fault_log_settle(log);
  if (doubt->failure) *failure = *doubt->failure;
  return !doubt->failure;
}

void bk_fault_log_settle(bk_fault_log *log) {
  if (!log->used) return;
  bk_device *device = log->device;
  bk_fault faults[BK_FAULT_SLOTS];
  bk_failure failure = {0};
  bool known = device->backend->read(bk_device_enter(device), log->memory, 0, faults,
                                     log->used * sizeof *faults, &failure.error);
  device->has_queued = !known;
  bk_device_leave(device);
  log->needs_zeros = !known;
  for (size_t slot = 0; known && slot < log->used; slot++) {
    log->needs_zeros |= faults[slot].code != 0;
  }

  while (!bk_list_empty(&log->doubts)) {
    bk_doubt *doubt = BK_CONTAINER(log->doubts.next, bk_doubt, link);
    for (size_t slot = 0; log->needs_zeros && slot < log->used; slot++) {
      if (!(doubt->slots >> slot & 1) || (known && !faults[slot].code)) continue;
      if (known) bk_fail_with_fault(&failure, log->names[slot], faults[slot]);
      bk_doubt_condemn(doubt, &failure);
    }
    doubt->slots = 0;
    bk_list_remove(&doubt->link);
  }
  log->used = 0;
}

void bk_fault_log_free(bk_fault_log *log) {
  if (!log->memory) return;
  log->device->backend->release(bk_device_enter(log->device), log->memory);
  bk_device_leave(log->device);
  log->memory = NULL;
  log->device = NULL;
}

bool bk_fault_log_reserve(bk_fault_log *log, bk_device *device, const char *name,
                          bk_device_view *view, uint64_t *slot, bk_error *error) {
  if (log->device != device || log->used == BK_FAULT_SLOTS) bk_fault_log_settle(log);
  if (log->device != device) {
    bk_fault_log_free(log);
    log->memory = device->backend->alloc(bk_device_enter(device), LOG_BYTES, error);
    bk_device_leave(device);
    if (!log->memory) return false;
    log->device = device;
    log->needs_zeros = true;
  }
  bk_place whole = {.device = device, .memory = log->memory};
  if (log->needs_zeros && !bk_fill_zeros(whole, LOG_BYTES, error)) return false;
  log->needs_zeros = false;
  snprintf(log->names[log->used], BK_NAME_SIZE, "%s", name);
  *view =
      (bk_device_view){.memory = log->memory, .offset = log->used * sizeof(bk_fault), .length = 2};
  *slot = UINT64_C(1) << log->used++;
  return true;
}
