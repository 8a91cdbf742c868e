// Runs one call, which is placed as a plan of one step.
#include <math.h>

#include "base/alloc.h"
#include "runtime/launch/kernel.h"
#include "runtime/launch/queue.h"

static const float READ_WEIGHT = 0.25F;  // of the latest result, in a kernel's `read_share`

static int band_of(double operations) {
  int at = 0;
  while (at < BK_BANDS - 1 && operations >= (double)(1 << (12 + 4 * at))) at++;
  return at;
}

double bk_task_seconds(const bk_task *task) {
  bk_work work;
  if (!bk_task_work(task, &work)) return INFINITY;
  double threads = (double)task->size[0] * task->size[1] * task->size[2];
  const bk_band *band = task->kernel->bands[band_of(threads * work.operations)];
  if (!band || band->placer.spent == 0) return bk_untimed_seconds(&work, threads);
  const bk_placed_step *last = &band->step;
  double scale = threads * (1 + work.operations) / (last->threads * (1 + last->work.operations));
  return scale * last->estimates[bk_placer_route(&band->placer, last)].seconds;
}

static bk_band *band_for(bk_kernel *kernel, double operations) {
  int at = band_of(operations);
  if (!kernel->bands[at]) kernel->bands[at] = bk_alloc(1, sizeof(bk_band));
  return kernel->bands[at];
}

static bk_code_state code_state(void *user, uint32_t step, int place, bool request) {
  (void)step;
  bk_kernel *kernel = user;
  bk_device *gpu = bk_device_at(kernel->context, place);
  return bk_describe_code(kernel, bk_kernel_peek_code(kernel, gpu, request));
}

static bk_placed_buffer describe_operand(const bk_kernel *kernel, const bk_operand *operand) {
  bk_placed_buffer buffer = {.holders = BK_EVERYWHERE, .travels = !operand->storage};
  if (buffer.travels) return buffer;
  buffer.bytes = (double)operand->storage->bytes;
  if (bk_operand_is_written(operand))
    buffer.read_bytes = kernel->read_share * (double)operand->bytes;
  bk_describe_resident(operand->inherits ? operand->replaced : operand->storage, &buffer);
  return buffer;
}

static void review(const bk_task *task, bk_band *band) {
  bk_kernel *kernel = task->kernel;
  bk_placed_buffer buffers[BK_MAX_BUFFERS];
  bk_access accesses[BK_MAX_BUFFERS];
  for (uint32_t i = 0; i < task->operand_count; i++) {
    const bk_operand *operand = &task->operands[i];
    buffers[i] = describe_operand(kernel, operand);
    accesses[i] = (bk_access){i, operand->space, (double)operand->bytes};
  }
  bk_placed_step *step = &band->step;
  step->accesses = accesses;
  step->access_count = task->operand_count;
  bk_workload workload = {step, buffers, 1, task->operand_count, .code_state = code_state, kernel};
  bk_describe_devices(kernel->context, !kernel->program->ir->reproducible, &workload);
  bk_describe_refusals(kernel, step);
  bk_review(kernel->context, &band->placer, &workload);
  step->accesses = NULL;
}

static bool may_meet_gpus(const bk_kernel *kernel) {
  const bk_survey *survey = &kernel->context->env->system->survey;
  return !kernel->context->pinned && (survey->state != BK_SEARCH_DONE || survey->gpu_count > 0);
}

// A review would be a good part of a short launch. Between GPUs, each call's data matters.
static bool place(const bk_task *task, bk_placing *placing, bk_error *error) {
  bk_kernel *kernel = task->kernel;
  double threads = (double)task->size[0] * task->size[1] * task->size[2];
  bk_band *band = band_for(kernel, threads * kernel->work.operations);
  if (!band) return bk_fail_memory(error);
  bool has_changed = band->epoch != kernel->epoch || band->step.threads != threads ||
                     band->step.work.operations != kernel->work.operations;
  bool has_gpus = !kernel->context->pinned && kernel->context->env->system->survey.gpu_count > 0;
  if (bk_placer_is_due(&band->placer) || has_changed || has_gpus) {
    band->epoch = kernel->epoch;
    band->step.work = kernel->work;
    band->step.threads = threads;
    review(task, band);
  }
  *placing = bk_placing_of(&band->placer, &band->step);
  return true;
}

// A result has stayed put for as long as the bulk of what it was made from.
static void pass_on_history(const bk_task *task) {
  double bytes = 1;
  double weighted_uses = 0;
  for (uint32_t i = 0; i < task->operand_count; i++) {
    const bk_operand *operand = &task->operands[i];
    if (operand->space == BK_SPACE_OUTPUT) continue;
    bytes += (double)operand->bytes;
    if (operand->storage) weighted_uses += (double)operand->bytes * ++operand->storage->uses;
  }
  bk_kernel *kernel = task->kernel;
  for (uint32_t i = 0; i < task->operand_count; i++) {
    bk_storage *storage = task->operands[i].storage;
    if (!storage || !bk_operand_is_written(&task->operands[i])) continue;
    storage->uses = (float)(weighted_uses / bytes);
    bk_kernel_drop(storage->producer);
    storage->producer = bk_kernel_retain(kernel);
    kernel->read_share *= 1 - READ_WEIGHT;
  }
}

void bk_kernel_note_read(bk_kernel *producer, float share) {
  producer->read_share += READ_WEIGHT * share;
}

static bool attempt(bk_task *task, bk_placing placing, bk_failure *failure) {
  bk_device *device = bk_device_at(task->kernel->context, bk_place_of(placing.route));
  bk_variant *variant = bk_kernel_code(task->kernel, device, &failure->error);
  bool succeeded = variant && bk_run_placed(task, placing, variant, failure);
  bk_variant_release(variant);
  return succeeded;
}

bool bk_task_run(bk_task *task, bk_report *report, bk_failure *failure) {
  bk_kernel *kernel = task->kernel;
  bk_context *context = kernel->context;
  bk_placing placing = {0};
  if (!bk_task_await(task, failure) || !bk_kernel_observe(task, &failure->error)) return false;
  if (bk_is_placed(context) && !place(task, &placing, &failure->error)) return false;
  *report = placing.placer ? placing.placer->report : (bk_report){context->home->id, .rival = -1};
  bool succeeded = attempt(task, placing, failure);
  if (!succeeded && !task->delivered && bk_fall_back(kernel, &placing, &failure->error)) {
    *report = placing.placer->report;
    succeeded = bk_task_await(task, failure) && bk_kernel_observe(task, &failure->error) &&
                attempt(task, placing, failure);
  }
  if (task->was_audited && placing.placer) *report = placing.placer->report;
  if (succeeded && may_meet_gpus(kernel)) pass_on_history(task);
  report->bytes_copied = task->meter.bytes_copied;
  return succeeded;
}
