// The public operations on kernels.
#include "runtime/launch/kernel.h"

#include <stdio.h>

#include "base/alloc.h"
#include "runtime/launch/queue.h"

bk_kernel *bk_kernel_create(bk_context *context, const bk_kernel_desc *desc, bk_error *error) {
  bk_system *system = context->env->system;
  bk_cached_program *program = bk_program_cache_load(system, desc->words, desc->word_count, error);
  if (!program) return NULL;
  bk_kernel *kernel = bk_alloc(1, sizeof *kernel + program->fact_count * sizeof *kernel->facts);
  if (!kernel) {
    bk_cached_program_release(program);
    bk_fail_memory(error);
    return NULL;
  }
  kernel->program = program;
  kernel->references = 1;
  kernel->work_is_stale = true;
  snprintf(kernel->name, sizeof kernel->name, "%s", desc->name ? desc->name : "");
  kernel->wait = desc->wait;
  bk_env_lock(context->env);
  kernel->context = bk_context_retain(context);
  bk_env_unlock(context->env);
  return kernel;
}

void bk_kernel_drop(bk_kernel *kernel) {
  if (!kernel || --kernel->references > 0) return;
  for (size_t i = 0; i <= BK_MAX_GPUS; i++) bk_variant_release(kernel->slots[i].variant);
  for (size_t i = 0; i < BK_BANDS; i++) bk_free(kernel->bands[i]);
  bk_cached_program_release(kernel->program);
  bk_context_drop(kernel->context);
  bk_free(kernel);
}

void bk_kernel_release(bk_kernel *kernel) {
  if (!kernel) return;
  bk_env *env = kernel->context->env;
  bk_env_lock(env);
  bk_kernel_drop(kernel);
  bk_env_unlock(env);
}

bool bk_kernel_launch(bk_kernel *kernel, const bk_call *call, bk_report *report,
                      bk_failure *failure) {
  bk_operand operands[BK_MAX_BUFFERS];
  bk_scalar params[BK_MAX_PARAMS];
  bk_task task;
  task.operands = operands;
  task.params = params;
  bk_env *env = kernel->context->env;
  bk_env_lock(env);
  bool succeeded = bk_task_bind(&task, kernel, call, &failure->error);
  if (succeeded) {
    succeeded = bk_task_run(&task, report, failure);
    bk_task_unbind(&task, succeeded ? NULL : failure);
  }
  bk_env_unlock(env);
  return succeeded;
}

typedef struct {
  bk_submission submission;
  bk_task task;
  bk_operand operands[];  // and after them the parameters
} queued_launch;

static bool run_queued(bk_submission *submission, bk_report *report, bk_failure *failure) {
  bk_task *task = &BK_CONTAINER(submission, queued_launch, submission)->task;
  bool succeeded = bk_is_stopped(task->stop) ? bk_fail_stopped(&failure->error)
                                             : bk_task_run(task, report, failure);
  bk_task_unbind(task, succeeded ? NULL : failure);
  return succeeded;
}

static int lane_of(const bk_task *task) {
  int lane = bk_lane_for(bk_task_seconds(task));
  for (const bk_operand *operand = task->operands; operand < task->operands + task->operand_count;
       operand++) {
    lane = bk_lane_after(lane, operand->inherits ? operand->replaced : operand->storage);
  }
  return lane;
}

static bool enqueue(queued_launch *queued, bk_kernel *kernel, const bk_call *call,
                    bk_failure *failure) {
  bk_task *task = &queued->task;
  bk_submission *submission = &queued->submission;
  if (!bk_task_bind(task, kernel, call, &failure->error)) return false;
  submission->lane = lane_of(task);
  if (!bk_task_snapshot(task, &failure->error) ||
      !bk_submit(kernel->context, submission, &failure->error)) {
    bk_task_unbind(task, failure);
    return false;
  }
  bk_task_hand_over(task, &submission->stop, submission->lane);
  return true;
}

bool bk_kernel_submit(bk_kernel *kernel, const bk_call *call, bk_completion done, void *user,
                      bk_failure *failure) {
  size_t operand_count = kernel->program->binding_count;
  size_t param_bytes = kernel->program->ir->param_count * sizeof(bk_scalar);
  queued_launch *queued =
      bk_alloc(1, sizeof *queued + operand_count * sizeof(bk_operand) + param_bytes);
  if (!queued) return bk_fail_memory(&failure->error);
  queued->submission = (bk_submission){.run = run_queued, .done = done, .user = user};
  queued->task.operands = queued->operands;
  queued->task.params = (bk_scalar *)(queued->operands + operand_count);
  bk_env *env = kernel->context->env;
  bk_env_lock(env);
  bool accepted = enqueue(queued, kernel, call, failure);
  bk_env_unlock(env);
  if (!accepted) bk_free(queued);
  return accepted;
}
