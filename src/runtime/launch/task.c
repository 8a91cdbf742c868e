// Binding a call's buffers: checks, copy on write, overlaps and snapshots.
#include "runtime/launch/task.h"

#include <math.h>

#include "runtime/launch/kernel.h"

// As JavaScript's `| 0` does.
static int32_t to_int32(double value) {
  if (value >= INT32_MIN && value <= INT32_MAX) return (int32_t)value;
  return isfinite(value) ? (int32_t)(uint32_t)(int64_t)fmod(value, 4294967296.0) : 0;
}

static void convert_params(const bk_ir *ir, const double *values, bk_scalar *params) {
  for (uint32_t i = 0; i < ir->param_count; i++) {
    params[i].f64 = ir->param_types[i] == BK_F64 ? values[i] : 0;
    if (ir->param_types[i] == BK_F32) params[i].f32 = (float)values[i];
    if (ir->param_types[i] == BK_I32) params[i].i32 = to_int32(values[i]);
  }
}

static bool check_binding(bk_view view, const bk_kernel *kernel, size_t index, bk_error *error) {
  size_t element = bk_element_size(kernel->program->ir->buffers[index].element);
  if (!bk_binding_check(view, index, kernel->context->env, error)) return false;
  uintptr_t start = view.offset + (view.buffer ? 0 : (uintptr_t)view.host);
  if ((start | view.bytes) & (element - 1)) {
    return bk_fail(error, BK_ERROR_INVALID, "buffer %zu is not made of whole %zu-byte elements",
                   index, element);
  }
  if (view.bytes > INT32_MAX * element) {
    return bk_fail(error, BK_ERROR_LIMIT, "an array has %zu elements; the limit is %d",
                   view.bytes / element, INT32_MAX);
  }
  return true;
}

static bool check_call(const bk_kernel *kernel, const bk_call *call, bk_error *error) {
  const bk_cached_program *program = kernel->program;
  if (call->binding_count != program->binding_count ||
      call->param_count != program->ir->param_count) {
    return bk_fail(
        error, BK_ERROR_INVALID, "the program takes %u buffers and %u parameters, not %zu and %zu",
        program->binding_count, program->ir->param_count, call->binding_count, call->param_count);
  }
  if (call->size[0] < 1 || call->size[1] < 1 || call->size[2] < 1) {
    return bk_fail(error, BK_ERROR_INVALID, "a launch needs 1 to %d threads along each axis",
                   INT32_MAX);
  }
  for (size_t i = 0; i < call->binding_count; i++) {
    if (!check_binding(call->bindings[i], kernel, i, error)) return false;
  }
  return true;
}

static bool operands_overlap(const bk_operand *a, const bk_operand *b) {
  if (a == b || a->storage != b->storage || !a->bytes || !b->bytes) return false;
  uintptr_t a_start = (uintptr_t)a->host + a->offset;
  uintptr_t b_start = (uintptr_t)b->host + b->offset;
  return a_start < b_start + b->bytes && b_start < a_start + a->bytes;
}

static bool overlaps_any(const bk_task *task, const bk_operand *operand) {
  for (uint32_t i = 0; i < task->operand_count; i++) {
    if (operands_overlap(operand, &task->operands[i])) return true;
  }
  return false;
}

// Whether a clone or a queued job holds the storage, besides its buffer and this task.
static bool is_shared(const bk_task *task, const bk_storage *storage) {
  int others = storage->references - 1;
  for (uint32_t i = 0; i < task->operand_count; i++) {
    others -= task->operands[i].storage == storage;
    others -= task->operands[i].replaced == storage;
  }
  return others > 0;
}

static bool bind_written(bk_task *task, bk_operand *operand, bk_buffer *buffer, bk_error *error) {
  bk_storage *old = buffer->storage;
  operand->storage = bk_storage_retain(old);
  bool whole = bk_operand_replaces_all(operand);
  if (!is_shared(task, old) && !(whole && overlaps_any(task, operand))) return true;
  bk_storage *fresh = bk_storage_create(buffer->context, old->bytes, error);
  if (!fresh) return false;
  bk_storage_drop(old);  // the operand's reference; the buffer's passes to `replaced`
  operand->buffer = buffer;
  operand->replaced = old;
  operand->inherits = !whole;
  operand->storage = bk_storage_retain(fresh);
  buffer->storage = fresh;
  return true;
}

bool bk_task_bind(bk_task *task, bk_kernel *kernel, const bk_call *call, bk_error *error) {
  if (!check_call(kernel, call, error)) return false;
  const bk_ir *ir = kernel->program->ir;
  *task = (bk_task){
      .kernel = bk_kernel_retain(kernel),
      .size = {call->size[0], call->size[1], call->size[2]},
      .operand_count = kernel->program->binding_count,
      .operands = task->operands,
      .params = task->params,
      .stop = bk_env_own_stop(kernel->context->env),
      .meter = {kernel->context, kernel->name, 0},
  };
  convert_params(ir, call->params, task->params);
  for (uint32_t i = 0; i < task->operand_count; i++) {
    bk_view view = call->bindings[i];
    bk_operand *operand = &task->operands[i];
    *operand = (bk_operand){.offset = view.offset, .bytes = view.bytes};
    operand->space = ir->buffers[i].space;
    if (!view.buffer) operand->host = view.host;
    if (view.buffer && !bk_operand_is_written(operand)) {
      operand->storage = bk_storage_retain(view.buffer->storage);
    }
  }
  for (uint32_t i = 0; i < task->operand_count; i++) {
    bk_operand *operand = &task->operands[i];
    bk_buffer *buffer = call->bindings[i].buffer;
    if (!buffer || !bk_operand_is_written(operand)) continue;
    if (bind_written(task, operand, buffer, error)) continue;
    bk_task_unbind(task, &(bk_failure){.error = *error});
    return false;
  }
  for (uint32_t i = 0; i < task->operand_count; i++) {
    bk_operand *operand = &task->operands[i];
    operand->overlaps = bk_operand_is_written(operand) && overlaps_any(task, operand);
  }
  return true;
}

static bool take_snapshot(bk_task *task, bk_operand *operand, bk_error *error) {
  bk_context *context = task->kernel->context;
  bk_place source = bk_place_at(operand->host, operand->offset);
  operand->storage = bk_storage_create(context, operand->bytes, error);
  operand->host = NULL;
  operand->offset = 0;
  bk_device *host = bk_host(context->env->system);
  return operand->storage && bk_storage_fill(operand->storage, host, source, &task->meter, error);
}

// The queue's thread cannot sweep dropped handles, so that is done on its behalf.
static void reclaim_for(const bk_task *task) {
  bk_context *context = task->kernel->context;
  size_t bytes = 0;
  for (uint32_t i = 0; i < task->operand_count; i++) {
    const bk_storage *storage = task->operands[i].storage;
    if (storage && !storage->copies) bytes += storage->bytes;
  }
  bk_env_reclaim(context->env, bytes, false);
  const bk_heap *heap = context->heaps[0];
  if (heap && heap->live + bytes > heap->limit) bk_env_reclaim(context->env, bytes, true);
}

bool bk_task_snapshot(bk_task *task, bk_error *error) {
  for (uint32_t i = 0; i < task->operand_count; i++) {
    bk_operand *operand = &task->operands[i];
    if (operand->storage || bk_operand_is_written(operand)) continue;
    if (!take_snapshot(task, operand, error)) return false;
  }
  reclaim_for(task);
  return true;
}

void bk_task_hand_over(bk_task *task, bk_stop *stop, int lane) {
  task->stop = stop;
  task->is_queued = true;
  for (uint32_t i = 0; i < task->operand_count; i++) {
    bk_operand *operand = &task->operands[i];
    if (!operand->storage || !bk_operand_is_written(operand)) continue;
    operand->storage->pending = task;
    operand->storage->pending_lane = lane;
    operand->buffer = NULL;
    if (operand->inherits) continue;
    bk_storage_drop(operand->replaced);
    operand->replaced = NULL;
  }
}

bool bk_task_await(bk_task *task, bk_failure *failure) {
  for (uint32_t i = 0; i < task->operand_count; i++) {
    const bk_operand *operand = &task->operands[i];
    if (!operand->storage || bk_operand_replaces_all(operand)) continue;
    bk_storage *source = operand->inherits ? operand->replaced : operand->storage;
    bk_storage_await(source, task);
    if (!bk_doubt_check(NULL, &source->doubt, failure)) return false;
  }
  return true;
}

void bk_task_unbind(bk_task *task, const bk_failure *failure) {
  // Backwards, since a buffer that is bound twice may have moved twice.
  for (uint32_t i = task->operand_count; i-- > 0;) {
    bk_operand *operand = &task->operands[i];
    bk_storage *storage = operand->storage;
    if (failure && operand->buffer) {
      operand->buffer->storage = operand->replaced;
      operand->replaced = storage;
    }
    if (storage && storage->pending == task && bk_operand_is_written(operand)) {
      if (failure) bk_doubt_condemn(&storage->doubt, failure);
      storage->pending = NULL;
    }
    bk_storage_drop(operand->replaced);
    bk_storage_drop(storage);
  }
  bk_kernel_drop(task->kernel);
}
