// One launch, from binding its buffers to releasing them. The steps are:
//   bk_task_bind, [bk_task_snapshot, bk_task_hand_over], bk_task_run or bk_task_run_on,
//   bk_task_unbind
#ifndef BK_RUNTIME_LAUNCH_TASK_H
#define BK_RUNTIME_LAUNCH_TASK_H

#include "runtime/cache/program_cache.h"
#include "runtime/memory/shared.h"
#include "runtime/memory/storage.h"

typedef struct {
  bk_storage *storage;  // NULL for the caller's memory, at `host`
  void *host;
  size_t offset, bytes;
  bk_space space;
  bool overlaps;  // it is written, and must go through scratch memory so that reads come first

  // When a written buffer has to move to new storage:
  bk_buffer *buffer;     // NULL once the task is handed over
  bk_storage *replaced;  // what it had before
  bool inherits;         // the old bytes are yet to be copied over

  // During a run, the kernel's view is in at most one of these:
  bk_block *block;  // the storage's own, or scratch if it has no owner
  bk_shared *shared;
  bool is_twin;  // the block is an earlier operand's
} bk_operand;

typedef struct {
  bk_kernel *kernel;
  int32_t size[3];
  uint32_t operand_count;
  bk_operand *operands;
  bk_scalar *params;
  bk_stop *stop;   // or NULL
  bool is_queued;  // so it waits for its device, and reports its own faults
  bool faulted;    // on the host, in its own code
  bk_meter meter;
  bool timed;  // asks a run for `seconds`: all of it but the moving of resident buffers
  double seconds;
  bool was_audited;  // so the host ran it, in place of a GPU
  bool delivered;    // some result has been stored, so that it cannot be run again
} bk_task;

static inline bool bk_operand_is_written(const bk_operand *operand) {
  return operand->space != BK_SPACE_INPUT;
}

// Whether the launch needs nothing of what its storage held before.
static inline bool bk_operand_replaces_all(const bk_operand *operand) {
  return operand->space == BK_SPACE_OUTPUT && operand->storage &&
         operand->bytes == operand->storage->bytes;
}

// Checks the call, and settles what it reads and writes. The caller has pointed `operands` and
// `params` at room for the program's. There is nothing to unbind after a failure.
bool bk_task_bind(bk_task *task, bk_kernel *kernel, const bk_call *call, bk_error *error);
// Copies the caller's inputs, so that the task can outlive the call.
bool bk_task_snapshot(bk_task *task, bk_error *error);
// Once it is on a queue: marks its outputs as pending, and forgets the caller's buffers.
void bk_task_hand_over(bk_task *task, bk_stop *stop, int lane);
// Waits for earlier jobs, letting go of the lock, and fails if they or their inputs did.
bool bk_task_await(bk_task *task, bk_failure *failure);
// After a `failure`, buffers get their old storage back or, if handed over, the failure itself.
void bk_task_unbind(bk_task *task, const bk_failure *failure);

// Runs it where placement says, and on the host if that fails. Lets go of the lock.
bool bk_task_run(bk_task *task, bk_report *report, bk_failure *failure);
// Runs it, after bk_task_await, with this code and on its device. Lets go of the lock.
bool bk_task_run_on(bk_task *task, bk_variant *variant, int cpu_threads, bk_failure *failure);

#endif
