#include "runtime/faults.h"

#include <stdio.h>

#include "base/alloc.h"
#include "runtime/transfer.h"

enum { LOG_BYTES = BK_FAULT_SLOTS * sizeof(bk_fault) };

static bk_failure unrecorded = {
    .error = {BK_ERROR_MEMORY, "queued work failed, and memory ran out while recording why"}};

bool bk_fail_with_fault(bk_failure *failure, const char *name, bk_fault fault) {
  failure->fault = fault.code;
  failure->detail = fault.detail;
  const char *what = fault.code == BK_FAULT_DRIVER_LOOP_LIMIT
                         ? "was cut short by its driver's limit on loops; run it on another device"
                         : "ran out of loop turns; bound its loops, or set loopMaxIterations";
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
  bk_processor *processor = log->processor;
  bk_fault faults[BK_FAULT_SLOTS];
  bk_failure failure = {0};
  bool known = processor->backend->read(bk_processor_enter(processor), log->memory, 0, faults,
                                        log->used * sizeof *faults, &failure.error);
  processor->has_queued = !known;
  bk_processor_leave(processor);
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
  log->processor->backend->release(bk_processor_enter(log->processor), log->memory);
  bk_processor_leave(log->processor);
  log->memory = NULL;
  log->processor = NULL;
}

bool bk_fault_log_reserve(bk_fault_log *log, bk_processor *processor, const char *name,
                          bk_view *view, uint64_t *slot, bk_error *error) {
  if (log->processor != processor || log->used == BK_FAULT_SLOTS) bk_fault_log_settle(log);
  if (log->processor != processor) {
    bk_fault_log_free(log);
    log->memory = processor->backend->alloc(bk_processor_enter(processor), LOG_BYTES, error);
    bk_processor_leave(processor);
    if (!log->memory) return false;
    log->processor = processor;
    log->needs_zeros = true;
  }
  bk_place whole = {.processor = processor, .memory = log->memory};
  if (log->needs_zeros && !bk_fill_zeros(whole, LOG_BYTES, error)) return false;
  log->needs_zeros = false;
  snprintf(log->names[log->used], BK_NAME_SIZE, "%s", name);
  *view = (bk_view){.memory = log->memory, .offset = log->used * sizeof(bk_fault), .length = 2};
  *slot = UINT64_C(1) << log->used++;
  return true;
}
