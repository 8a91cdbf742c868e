// Drivers have bugs, so automatic placement trusts no code on a GPU until it has given the host's
// answer. In an audit the GPU only rehearses the launch, into memory of the audit's own, and then
// the host runs it for real. So the caller gets the host's result, and sees each update once.
#ifndef BK_RUNTIME_LAUNCH_AUDIT_H
#define BK_RUNTIME_LAUNCH_AUDIT_H

#include "runtime/launch/task.h"

static inline bool bk_is_trusted(const bk_system *system, const bk_variant *variant) {
  return variant->device->is_host || variant->trust == BK_TRUSTED || system->trusts_gpus;
}

// Runs the task in place of bk_task_run_on, and lets go of the lock. When the GPU fails, or its
// code is already distrusted, so does this, with nothing written. When only the results differ, it
// succeeds, and describes that in `mismatch`.
bool bk_audit(bk_task *task, bk_variant *variant, bk_error *mismatch, bk_failure *failure);

#endif
