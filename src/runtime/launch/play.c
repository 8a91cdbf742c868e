// One run of a plan.
#include <math.h>

#include "runtime/launch/plan.h"

static const uint32_t SEED_STEP = 0x9e3779b9;

typedef struct {
  bk_plan *plan;
  bk_stop *stop;
  bool faulted;  // the latest launch, in its own code
  bk_failure *failure;
  bk_meter meter;
  uint32_t gpus_used;  // a bit for each device
  bk_view views[BK_MAX_BUFFERS];
  bk_operand operands[BK_MAX_BUFFERS];
  double values[BK_MAX_PARAMS];
  bk_scalar params[BK_MAX_PARAMS];
} player;

static double read_number(bk_plan *plan, bk_number number) {
  if (number.source < 0) return number.value;
  double value = plan->registers[number.source];
  if (number.is_seed && fabs(value) <= UINT32_MAX) {
    plan->registers[number.source] = (int32_t)((uint32_t)(int64_t)value + SEED_STEP);
  }
  return value;
}

static void empty(bk_buffer *buffer) {
  bk_storage_keep_only(buffer->storage, NULL);
  bk_doubt_clear(&buffer->storage->doubt);
}

// The caller's array would cross to a GPU for every launch, so a buffer takes its place.
static bool stand_in(player *p, bk_plan_buffer *buffer, size_t bytes) {
  if (!buffer->own) buffer->own = bk_buffer_create(p->plan->context, bytes, &p->failure->error);
  if (!buffer->own) return false;
  void *array = (char *)buffer->view.host + buffer->view.offset;
  bk_view view = {.buffer = buffer->own, .bytes = bytes};
  if (buffer->is_filled && !bk_buffer_write(view, array, p->failure)) return false;
  if (buffer->is_filled && !p->plan->context->home->is_host) p->meter.bytes_copied += bytes;
  buffer->array = array;
  buffer->view = view;
  return true;
}

// Every byte that a plan reads it has written before, so new memory need not be zeroed.
static bool provide(player *p, bk_storage *storage, size_t capacity, bk_device *device) {
  if (storage->copies || !storage->bytes) return true;
  bk_block *block =
      bk_block_take(storage->context, device, capacity, &p->meter, &p->failure->error);
  if (block) bk_storage_keep_only(storage, block);
  return block != NULL;
}

static bool gather(player *p, const bk_step *step, const bk_ir *ir, bk_device *device) {
  for (uint32_t i = 0; i < step->view_count; i++) {
    bk_plan_view view = step->views[i];
    bk_plan_buffer *buffer = &p->plan->buffers[view.buffer];
    const bk_script_buffer *declared = &p->plan->script.buffers[view.buffer];
    bool would_travel = !device->is_host && !buffer->view.buffer && declared->is_reused;
    if (would_travel && declared->bytes && !stand_in(p, buffer, declared->bytes)) return false;
    if (ir->buffers[i].space != BK_SPACE_INPUT) {
      buffer->is_filled = true;
      bool is_own = buffer->own && buffer->view.buffer == buffer->own;
      if (is_own && !provide(p, buffer->own->storage, declared->capacity, device)) return false;
    }
    p->views[i] = buffer->view;
    p->views[i].offset += view.offset;
    p->views[i].bytes = view.bytes;
  }
  return true;
}

static bool attempt(player *p, uint32_t at, bk_placing placing, bool *delivered) {
  const bk_step *step = &p->plan->script.steps[at];
  bk_kernel *kernel = p->plan->launches[at].kernel;
  const bk_cached_program *program = kernel->program;
  bk_variant *code = bk_plan_code(p->plan, at, bk_place_of(placing.route), &p->failure->error);
  if (!code || !gather(p, step, program->ir, code->device)) return false;
  const bk_device *device = code->device;
  bk_call call = {{step->size[0], step->size[1], step->size[2]},
                  p->views,
                  program->binding_count,
                  p->values,
                  program->ir->param_count};
  bk_task task = {.operands = p->operands, .params = p->params};
  if (!bk_task_bind(&task, kernel, &call, &p->failure->error)) return false;
  task.stop = p->stop;
  if (!device->is_host) p->gpus_used |= 1U << device->id;
  bool ran = bk_task_await(&task, p->failure) && bk_run_placed(&task, placing, code, p->failure);
  *delivered = task.delivered;
  p->faulted = task.faulted;
  p->meter.bytes_copied += task.meter.bytes_copied;
  bk_task_unbind(&task, ran ? NULL : p->failure);
  return ran;
}

static bool launch(player *p, uint32_t at) {
  bk_plan *plan = p->plan;
  const bk_step *step = &plan->script.steps[at];
  bk_kernel *kernel = plan->launches[at].kernel;
  for (uint32_t i = 0; i < kernel->program->ir->param_count; i++) {
    p->values[i] = read_number(plan, step->params[i]);
  }
  bk_placing placing = {0};
  if (bk_is_placed(plan->context))
    placing = bk_placing_of(&plan->placer, &plan->workload.steps[at]);
  bool delivered = false;
  if (attempt(p, at, placing, &delivered)) return true;
  bk_failure *failure = p->failure;
  if (!delivered && bk_fall_back(kernel, &placing, &failure->error) &&
      attempt(p, at, placing, &delivered)) {
    return true;
  }
  // On a GPU, only a launch that waits is sure that the fault is its own.
  bool is_own = failure->error.status == BK_ERROR_KERNEL && (step->wait || p->faulted);
  failure->fault = is_own && failure->fault > 0 ? failure->fault + step->fault_base : 0;
  return false;
}

// The position of the step to go on from.
static uint32_t iteration(bk_plan *plan, uint32_t at) {
  bk_step *step = &plan->script.steps[at];
  if (step->kind == BK_STEP_REPEAT) {
    plan->registers[step->iteration] = 0;
    return read_number(plan, step->count) >= 1 ? at : step->partner;
  }
  const bk_step *repeat = &plan->script.steps[step->partner];
  bk_plan_place(plan);
  return ++plan->registers[repeat->iteration] < read_number(plan, repeat->count) ? step->partner
                                                                                 : at;
}

static bool play_steps(player *p) {
  bk_plan *plan = p->plan;
  for (uint32_t at = 0; at < plan->script.step_count; at++) {
    if (bk_is_stopped(p->stop)) return bk_fail_stopped(&p->failure->error);
    if (plan->script.steps[at].kind != BK_STEP_LAUNCH) {
      at = iteration(plan, at);
    } else if (!launch(p, at)) {
      return false;
    }
    for (uint32_t dying = plan->script.steps[at].first_dying; dying != BK_NO_BUFFER;
         dying = plan->script.buffers[dying].next_dying) {
      empty(plan->buffers[dying].own);
    }
  }
  return true;
}

// A queue's thread waits here without the lock, and learns of every fault before it reports.
static bool finish(player *p) {
  bk_env *env = p->plan->context->env;
  bool finished = true;
  for (int id = 0; id < BK_MAX_DEVICES && finished; id++) {
    if (!(p->gpus_used >> id & 1)) continue;
    bk_env_unlock(env);
    finished = bk_device_finish(&env->system->devices[id], &p->failure->error);
    bk_env_lock(env);
  }
  for (uint32_t i = 0; i < p->plan->script.buffer_count && finished && p->gpus_used; i++) {
    const bk_plan_buffer *buffer = &p->plan->buffers[i];
    if (!buffer->view.buffer || p->plan->script.buffers[i].role == BK_PLAN_INPUT) continue;
    finished = bk_doubt_check(&env->faults, &buffer->view.buffer->storage->doubt, p->failure);
  }
  return finished;
}

static bool deliver(player *p) {
  for (uint32_t i = 0; i < p->plan->script.binding_count; i++) {
    const bk_plan_buffer *buffer = &p->plan->buffers[i];
    if (!buffer->array || p->plan->script.buffers[i].role != BK_PLAN_OUTPUT) continue;
    bk_place array = bk_place_at(buffer->array, 0);
    if (!bk_storage_read(buffer->own->storage, 0, array, buffer->view.bytes, &p->meter,
                         p->failure)) {
      return false;
    }
  }
  return true;
}

bool bk_plan_play(bk_plan *plan, bk_stop *stop, bool is_queued, bk_report *report,
                  bk_failure *failure) {
  player p;  // not zeroed, since most of it is room for the largest launch
  p.plan = plan;
  p.stop = stop;
  p.faulted = false;
  p.failure = failure;
  p.meter = (bk_meter){plan->context, "", 0};
  p.gpus_used = 0;
  for (uint32_t i = 0; i < plan->script.binding_count; i++) {
    bk_plan_buffer *buffer = &plan->buffers[i];
    buffer->is_filled = plan->script.buffers[i].role == BK_PLAN_INPUT;
    if (buffer->is_filled && buffer->view.buffer) buffer->view.buffer->storage->uses++;
  }
  bk_plan_place(plan);
  plan->runs += plan->runs < UINT32_MAX;
  bool played = play_steps(&p) && (!is_queued || finish(&p)) && deliver(&p);
  for (uint32_t i = 0; i < (played ? plan->script.binding_count : plan->script.buffer_count); i++) {
    if (plan->buffers[i].own) empty(plan->buffers[i].own);
    plan->buffers[i].array = NULL;
  }
  *report = plan->placer.report;
  report->bytes_copied = p.meter.bytes_copied;
  return played;
}
