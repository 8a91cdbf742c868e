// Runs a bound task on one device: brings its data there, launches, and stores the results.
#include <math.h>

#include "runtime/launch/kernel.h"

// Some tens of milliseconds, beside which starting a thread is nothing.
static const double LONG_OPERATIONS = 2e9;
static const double QUICK_SECONDS = 0.01;
static const double TILE_THREADS = 128;  // fewer take as long

typedef struct {
  bk_task *task;
  bk_env *env;
  bk_device *device;
  bk_variant *variant;
  bk_failure *failure;
  bk_doubt doubt;  // about its inputs and itself
  bool waits;      // for the device, before it returns
  bool started;    // memory that it writes may have changed
  bk_device_view views[BK_MAX_BUFFERS];
} run;

static void pin_all(const bk_task *task, int change) {
  for (uint32_t i = 0; i < task->operand_count; i++) {
    const bk_operand *operand = &task->operands[i];
    if (operand->storage) operand->storage->pins += change;
    if (operand->replaced) operand->replaced->pins += change;
  }
}

static bool inherit(run *r, bk_operand *operand) {
  bk_storage *old = operand->replaced;
  bk_storage *storage = operand->storage;
  // Those who shared it may have finished since the task was queued, leaving nothing to copy.
  bk_block *spare = !operand->buffer && old->references == 1 && old->context == storage->context
                        ? bk_storage_on(old, r->device)
                        : NULL;
  if (spare) {
    if (!bk_doubt_check(&r->env->faults, &old->doubt, r->failure)) return false;
    bk_storage_keep_only(old, spare);
    old->copies = NULL;
    spare->owner = NULL;
    bk_storage_keep_only(storage, spare);
  } else if (!bk_storage_inherit(storage, old, r->device, &r->task->meter, r->failure)) {
    return false;
  }
  operand->inherits = false;
  return true;
}

static bool take_scratch(run *r, bk_operand *operand) {
  bk_context *context = operand->storage ? operand->storage->context : r->task->kernel->context;
  operand->block =
      bk_block_take(context, r->device, operand->bytes, &r->task->meter, &r->failure->error);
  return operand->block != NULL;
}

static bool stage_resident(run *r, bk_operand *operand) {
  bk_storage *storage = operand->storage;
  bk_meter *meter = &r->task->meter;
  if (operand->inherits && !inherit(r, operand)) return false;
  if (!operand->bytes) return true;
  if (bk_operand_replaces_all(operand) && !operand->overlaps) {
    operand->block = bk_storage_on(storage, r->device);
    if (operand->block) bk_block_touch(operand->block);
    return operand->block || take_scratch(r, operand);
  }
  bk_block *block = bk_storage_fetch(storage, r->device, meter, r->failure);
  if (!block) return false;
  if (!operand->overlaps) {
    operand->block = block;
    return true;
  }
  if (!take_scratch(r, operand)) return false;
  return operand->space == BK_SPACE_OUTPUT ||
         bk_transfer(bk_place_in(operand->block, 0), bk_place_in(block, operand->offset),
                     operand->bytes, meter, &r->failure->error);
}

static bk_block *block_of_twin(const bk_task *task, const bk_operand *operand) {
  for (const bk_operand *other = task->operands; other != operand; other++) {
    if (other->space == BK_SPACE_INPUT && other->host == operand->host &&
        other->offset == operand->offset && other->bytes == operand->bytes) {
      return other->block;
    }
  }
  return NULL;
}

static bool stage_array(run *r, bk_operand *operand) {
  bk_place array = bk_place_at(operand->host, operand->offset);
  r->waits |= bk_operand_is_written(operand);
  if (r->device->is_host && !operand->overlaps) return true;
  if (r->device->info.unified_memory && !operand->overlaps) {
    char *start = (char *)array.host + array.offset;
    operand->shared = bk_shared_find(r->env->system, r->device, start, operand->bytes);
    if (operand->shared) return true;
  }
  if (operand->space == BK_SPACE_INPUT) operand->block = block_of_twin(r->task, operand);
  operand->is_twin = operand->block != NULL;
  if (operand->is_twin) return true;
  if (!take_scratch(r, operand)) return false;
  return operand->space == BK_SPACE_OUTPUT ||
         bk_transfer(bk_place_in(operand->block, 0), array, operand->bytes, &r->task->meter,
                     &r->failure->error);
}

static bool stage_all(run *r, bool resident) {
  for (uint32_t i = 0; i < r->task->operand_count; i++) {
    bk_operand *operand = &r->task->operands[i];
    if (resident && operand->storage && !stage_resident(r, operand)) return false;
    if (!resident && !operand->storage && operand->bytes && !stage_array(r, operand)) return false;
  }
  return true;
}

static bk_device_view view_of(const bk_operand *operand, bk_element element) {
  bk_device_view view = {.host = operand->host, .offset = operand->offset};
  view.length = (int32_t)(operand->bytes / bk_element_size(element));
  if (!operand->bytes) return (bk_device_view){0};
  if (operand->shared) {
    view.memory = operand->shared->memory;
    view.offset += (size_t)((char *)operand->host - operand->shared->host);
    view.host = NULL;
  } else if (operand->block) {
    view.memory = operand->block->memory;
    view.host = operand->block->host;
    if (!operand->block->owner) view.offset = 0;
  }
  return view;
}

// Lends or takes back each shared region among the first `count` operands, once. Gives how many
// operands it got through, which is all of them when taking back.
static uint32_t lend_all(const run *r, uint32_t count, bool to_device, bool *lent) {
  const bk_operand *operands = r->task->operands;
  for (uint32_t i = 0; i < count; i++) {
    bool first = operands[i].shared != NULL;
    for (uint32_t j = 0; j < i && first; j++) first = operands[j].shared != operands[i].shared;
    bk_error error;
    if (!first || bk_shared_lend(operands[i].shared, to_device, &error)) continue;
    if (*lent) r->failure->error = error;
    *lent = false;
    if (to_device) return i;
  }
  return count;
}

// The host needs its inputs to be sound. A GPU's queue carries any doubt on to the outputs.
static bool gather_doubts(run *r, uint64_t own_slot) {
  bk_fault_log *log = &r->env->faults;
  for (uint32_t i = 0; i < r->task->operand_count; i++) {
    const bk_operand *operand = &r->task->operands[i];
    if (!operand->storage || bk_operand_replaces_all(operand)) continue;
    const bk_doubt *doubt = &operand->storage->doubt;
    if (!bk_doubt_check(r->device->is_host ? log : NULL, doubt, r->failure)) return false;
    bk_doubt_add(log, &r->doubt, doubt->slots);
  }
  bk_doubt_add(log, &r->doubt, own_slot);
  return true;
}

typedef struct {
  run *run;
  const bk_launch *launch;
} host_launch;

static void enter_host(void *argument) {
  const host_launch *h = argument;
  run *r = h->run;
  r->started = bk_device_launch(r->device, r->variant->code, h->launch, &r->failure->error);
}

// A thread that has to ask whether it is abandoned cannot do so from within a long loop.
static bool needs_supervision(const bk_task *task) {
  if (!task->stop || !task->stop->is_abandoned) return false;
  const bk_work *work = &task->kernel->work;
  double threads = fmax((double)task->size[0] * task->size[1] * task->size[2], TILE_THREADS);
  double operations =
      task->kernel->was_quick ? work->operations : work->operations + work->iterations;
  return operations * threads > LONG_OPERATIONS;
}

static bool launch_on_host(run *r, bk_launch *launch) {
  bk_fault fault = {0};
  launch->fault = (bk_device_view){.host = &fault, .length = 2};
  if (!gather_doubts(r, 0)) return false;
  bool is_supervised = needs_supervision(r->task);
  double start = is_supervised ? bk_now() : 0;
  bk_env_unlock(r->env);
  if (is_supervised) {
    bk_supervise(launch->stop, enter_host, &(host_launch){r, launch});
  } else {
    enter_host(&(host_launch){r, launch});
  }
  bk_env_lock(r->env);
  if (is_supervised) r->task->kernel->was_quick = bk_now() - start < QUICK_SECONDS;
  bool launched = r->started;
  r->started = launched || r->failure->error.status == BK_ERROR_CANCELLED;
  r->task->faulted = launched && fault.code;
  return launched && (!fault.code || bk_fail_with_fault(r->failure, r->task->meter.name, fault));
}

static bool finish(run *r) {
  bk_env_unlock(r->env);
  bool finished = bk_device_finish(r->device, &r->failure->error);
  bk_env_lock(r->env);
  return finished;
}

// A driver may take long over this, so the env is let go. The device is claimed first, so that
// nobody can read the fault log between the reserving of a slot and its launch.
static bool submit(run *r, const bk_launch *given) {
  bool was_recompiled = false;
  bk_launch launch = *given;
  launch.was_recompiled = &was_recompiled;
  bk_device *device = r->device;
  bk_backend_device *handle = bk_device_enter(device);
  bk_env_unlock(r->env);
  bool launched = device->backend->launch(handle, r->variant->code, &launch, &r->failure->error);
  bk_trust trusted = BK_TRUSTED;
  if (was_recompiled) atomic_compare_exchange_strong(&r->variant->trust, &trusted, BK_UNAUDITED);
  device->has_queued = true;
  bk_device_leave(device);
  bk_env_lock(r->env);
  return launched;
}

static bool launch_on_gpu(run *r, bk_launch *launch) {
  bk_task *task = r->task;
  bk_error *error = &r->failure->error;
  uint64_t slot = 0;
  if (r->variant->can_fault && !bk_fault_log_reserve(&r->env->faults, r->device, task->meter.name,
                                                     &launch->fault, &slot, error)) {
    return false;
  }
  if (!gather_doubts(r, slot)) return false;
  bool launched = true;
  uint32_t lent = lend_all(r, task->operand_count, true, &launched);
  if (launched) {
    launched = submit(r, launch);
    r->started =
        launched || error->status == BK_ERROR_DEVICE || error->status == BK_ERROR_CANCELLED;
  }
  lend_all(r, lent, false, &launched);
  if (!launched) return false;
  // A queue's thread waits here without the lock, rather than in a read with it.
  if ((task->is_queued || task->timed) && !finish(r)) return false;
  return !r->waits || bk_doubt_check(&r->env->faults, &r->doubt, r->failure);
}

static bool launch(run *r, int cpu_threads) {
  bk_task *task = r->task;
  const bk_ir *ir = task->kernel->program->ir;
  uint64_t bytes = 0;
  for (uint32_t i = 0; i < task->operand_count; i++) {
    r->views[i] = view_of(&task->operands[i], ir->buffers[i].element);
    bytes += task->operands[i].bytes;
  }
  bool profiling = task->meter.context->profile.running;
  double device_seconds = -1;
  bk_launch request = {
      .size = {task->size[0], task->size[1], task->size[2]},
      .views = r->views,
      .params = task->params,
      .cpu_threads = cpu_threads,
      .stop = task->stop,
      .device_seconds = profiling && !r->device->is_host ? &device_seconds : NULL,
  };
  double start = profiling ? bk_context_now(task->meter.context) : 0;
  if (!(r->device->is_host ? launch_on_host(r, &request) : launch_on_gpu(r, &request))) {
    return false;
  }
  bk_profile_add(&task->meter, BK_EVENT_KERNEL, r->device, start, bytes, device_seconds);
  return true;
}

// Stores whatever was written to scratch memory in place of an array or an overlapping view.
static bool deliver(run *r) {
  for (uint32_t i = 0; i < r->task->operand_count; i++) {
    bk_operand *operand = &r->task->operands[i];
    if (!operand->block || !bk_operand_is_written(operand)) continue;
    if (operand->storage && !operand->overlaps) continue;
    bk_place to = bk_place_at(operand->host, operand->offset);
    if (operand->storage) {
      to = bk_place_in(bk_storage_on(operand->storage, r->device), operand->offset);
    }
    // Once something that the launch reads has been overwritten, it cannot be tried elsewhere.
    r->task->delivered |= operand->overlaps || operand->space == BK_SPACE_UPDATE;
    if (!bk_transfer(to, bk_place_in(operand->block, 0), operand->bytes, &r->task->meter,
                     &r->failure->error)) {
      return false;
    }
  }
  return true;
}

static void commit(run *r, bk_operand *operand) {
  bk_storage *storage = operand->storage;
  bk_block *block = operand->overlaps ? bk_storage_on(storage, r->device) : operand->block;
  bk_storage_keep_only(storage, block);
  if (bk_operand_replaces_all(operand)) bk_doubt_clear(&storage->doubt);
  bk_doubt_add(&r->env->faults, &storage->doubt, r->doubt.slots);
  if (r->doubt.failure) bk_doubt_condemn(&storage->doubt, r->doubt.failure);
}

// After a launch that may have written part of its output.
static void abandon(run *r, bk_operand *operand) {
  if (operand->shared && operand->space == BK_SPACE_UPDATE) r->task->delivered = true;
  bk_block *block = operand->storage ? bk_storage_on(operand->storage, r->device) : NULL;
  if (!block || (operand->overlaps && !r->task->delivered)) return;
  if (r->failure->error.status == BK_ERROR_KERNEL) {
    bk_storage_keep_only(operand->storage, block);
  } else {
    bk_storage_distrust(block, r->failure);
  }
}

static void clean_up(run *r, bool succeeded) {
  for (uint32_t i = 0; i < r->task->operand_count; i++) {
    bk_operand *operand = &r->task->operands[i];
    bool wrote = bk_operand_is_written(operand) && operand->bytes;
    if (wrote && succeeded && operand->storage) commit(r, operand);
    bool is_scratch = operand->block && !operand->is_twin && !operand->block->owner;
    if (is_scratch) bk_block_return(operand->block);
    operand->block = NULL;
  }
  for (uint32_t i = 0; i < r->task->operand_count; i++) {
    bk_operand *operand = &r->task->operands[i];
    if (r->started && !succeeded && bk_operand_is_written(operand)) abandon(r, operand);
    operand->shared = NULL;
    operand->is_twin = false;
  }
  bk_doubt_clear(&r->doubt);
}

bool bk_task_run_on(bk_task *task, bk_variant *variant, int cpu_threads, bk_failure *failure) {
  bk_context *context = task->kernel->context;
  run r;  // not zeroed, since `views` is large
  r.task = task;
  r.env = context->env;
  r.device = variant->device;
  r.variant = variant;
  r.failure = failure;
  r.waits = task->kernel->wait || task->is_queued;
  r.started = false;
  bk_doubt_init(&r.doubt);
  pin_all(task, 1);

  bool succeeded = stage_all(&r, true);
  if (succeeded && !r.device->is_host && (task->timed || context->profile.running)) {
    succeeded = finish(&r);
  }
  double start = task->timed ? bk_context_now(context) : 0;
  succeeded = succeeded && stage_all(&r, false) && launch(&r, cpu_threads) && deliver(&r);
  if (task->timed) task->seconds = bk_context_now(context) - start;

  clean_up(&r, succeeded);
  pin_all(task, -1);
  return succeeded;
}
