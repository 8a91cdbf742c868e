#include "runtime/launch/placing.h"

#include <math.h>

#include "runtime/launch/audit.h"
#include "runtime/launch/kernel.h"

static bk_survey *survey_of(const bk_context *context) { return &context->env->system->survey; }

bk_device *bk_device_at(const bk_context *context, int place) {
  return place == BK_HOST ? context->home : survey_of(context)->gpus[place - 1];
}

// What is on a GPU that placement does not use has to come through the host.
static int place_of_device(const bk_context *context, const bk_device *device) {
  const bk_survey *survey = survey_of(context);
  for (int i = 0; i < survey->gpu_count; i++) {
    if (survey->gpus[i] == device) return i + 1;
  }
  return BK_HOST;
}

void bk_describe_devices(bk_context *context, bool may_use_gpus, bk_workload *workload) {
  const bk_survey *survey = survey_of(context);
  bk_survey_recall(context->env->system);
  workload->host = survey->host;
  workload->cpu_threads = context->cpu_threads;
  workload->places[BK_HOST] = (bk_candidate){.costs = &workload->host->all_threads};
  workload->place_count = 1;
  workload->reason = context->pinned ? BK_REASON_PINNED : BK_REASON_REPRODUCIBLE;
  if (context->pinned || !may_use_gpus) return;

  bk_search_state state = survey->state;
  if (state == BK_SEARCH_NOT_STARTED) {
    workload->reason = BK_REASON_NOT_WORTH_IT;
    workload->places[workload->place_count++] =
        (bk_candidate){survey->prospect, -1, true, INFINITY, INFINITY, INFINITY};
    return;
  }
  workload->reason = state == BK_SEARCH_RUNNING ? BK_REASON_PREPARING : BK_REASON_NO_GPU;
  for (int i = 0; i < survey->gpu_count; i++) {
    const bk_device *gpu = survey->gpus[i];
    workload->places[workload->place_count++] = (bk_candidate){
        .costs = &gpu->costs,
        .id = gpu->id,
        .has_f64 = gpu->info.has_f64,
        .loop_limit = gpu->info.loop_limit ? (double)gpu->info.loop_limit - 1 : INFINITY,
        .buffer_limit = (double)gpu->info.max_buffer,
        .memory_limit = (double)bk_heap_limit(context, gpu),
    };
  }
}

void bk_describe_refusals(const bk_kernel *kernel, bk_placed_step *step) {
  const bk_survey *survey = survey_of(kernel->context);
  step->broken = kernel->broken;
  for (int i = 0; i < survey->gpu_count; i++) step->broken |= survey->gpus[i]->failed << (i + 1);
  step->barred = kernel->program->ir->reproducible ? BK_EVERYWHERE : kernel->refused | step->broken;
}

void bk_describe_resident(const bk_storage *storage, bk_placed_buffer *buffer) {
  buffer->is_resident = true;
  buffer->uses = storage->uses;
  buffer->holders = storage->copies ? 0 : BK_EVERYWHERE;
  for (const bk_block *block = storage->copies; block; block = block->next_copy) {
    buffer->holders |= 1 << place_of_device(storage->context, block->heap->device);
  }
}

static void refuse(bk_kernel *kernel, bk_device *gpu, const bk_error *cause) {
  int bit = 1 << place_of_device(kernel->context, gpu);
  kernel->refused |= bit;
  if (bk_env_note_refusal(kernel->context->env, gpu, cause)) kernel->broken |= bit;
}

bk_code_state bk_describe_code(bk_kernel *kernel, const bk_variant *variant) {
  if (!variant) return BK_CODE_MISSING;
  bk_variant_state state = variant->state;
  if (state != BK_VARIANT_FAILED) {
    return state == BK_VARIANT_READY ? BK_CODE_READY : BK_CODE_COMPILING;
  }
  refuse(kernel, variant->device, &variant->error);
  return BK_CODE_FAILED;
}

void bk_review(bk_context *context, bk_placer *placer, const bk_workload *workload) {
  double forgone = bk_placer_review(placer, workload);
  if (forgone <= 0) return;
  bk_survey_count_forgone(context->env->system, forgone);
  if (survey_of(context)->state == BK_SEARCH_RUNNING) placer->report.reason = BK_REASON_PREPARING;
}

static bool run_audited(bk_task *task, bk_placing placing, bk_variant *variant,
                        bk_failure *failure) {
  bk_error mismatch;
  if (!bk_audit(task, variant, &mismatch, failure)) return false;
  task->was_audited = true;
  bk_placer_note_audit(placing.placer, placing.step, variant->device->id);
  if (mismatch.status) bk_fall_back(task->kernel, &placing, &mismatch);
  return true;
}

bool bk_run_placed(bk_task *task, bk_placing placing, bk_variant *variant, bk_failure *failure) {
  if (!placing.placer) return bk_task_run_on(task, variant, 0, failure);
  bk_context *context = task->kernel->context;
  if (!bk_is_trusted(context->env->system, variant)) {
    return run_audited(task, placing, variant, failure);
  }
  int route = placing.route;
  task->timed = !context->profile.running && bk_placer_wants_timing(placing.placer, placing.step);
  if (!bk_task_run_on(task, variant, route == BK_ONE_THREAD ? 1 : context->cpu_threads, failure)) {
    return false;
  }
  bk_placer_learn(placing.placer, placing.step, route, task->timed ? task->seconds : -1);
  if (task->timed && !context->pinned && variant->device->is_host) {
    bk_env_unlock(context->env);  // since this may measure the host
    bk_survey_count_host_time(context->env->system, task->seconds);
    bk_env_lock(context->env);
  }
  return true;
}

bool bk_fall_back(bk_kernel *kernel, bk_placing *placing, const bk_error *cause) {
  if (bk_place_of(placing->route) == BK_HOST) return false;
  if (cause->status == BK_ERROR_KERNEL || cause->status == BK_ERROR_CANCELLED) return false;
  bk_device *gpu = bk_device_at(kernel->context, bk_place_of(placing->route));
  refuse(kernel, gpu, cause);
  bk_placer_fall_back(placing->placer, placing->step, gpu->id);
  placing->route = bk_placer_route(placing->placer, placing->step);
  return true;
}
