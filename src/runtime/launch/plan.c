// The public operations on plans.
#include "runtime/launch/plan.h"

#include <math.h>

#include "base/alloc.h"
#include "base/deep_stack.h"
#include "runtime/launch/queue.h"

static void drop(bk_plan *plan) {
  if (--plan->references > 0) return;
  for (uint32_t at = 0; plan->launches && at < plan->script.step_count; at++) {
    for (int place = 0; place < BK_PLACES; place++) {
      bk_variant_release(plan->launches[at].code[place]);
    }
    bk_kernel_drop(plan->launches[at].kernel);
  }
  for (uint32_t i = 0; plan->buffers && i < plan->script.buffer_count; i++) {
    const bk_plan_buffer *buffer = &plan->buffers[i];
    bk_buffer_release(bk_is_kept(&plan->script.buffers[i]) ? buffer->view.buffer : buffer->own);
  }
  bk_script_free(&plan->script);
  bk_free(plan->launches);
  bk_free(plan->buffers);
  bk_free(plan->registers);
  bk_free(plan->workload.steps);
  bk_free(plan->workload.buffers);
  bk_free(plan->accesses);
  bk_context_drop(plan->context);
  bk_free(plan);
}

typedef struct {
  bk_script *script;
  bool plain, succeeded;
  bk_error *error;
} optimisation;

static void optimise(void *argument) {
  optimisation *o = argument;
  o->succeeded = bk_script_optimise(o->script, o->plain, o->error);
}

static bool prepare_script(bk_script *script, const bk_plan_desc *desc, bool plain,
                           bk_error *error) {
  if (!bk_script_read(script, desc, error)) return false;
  optimisation o = {script, plain, false, error};
  if (script->nests_deeply) {
    bk_run_on_deep_stack(optimise, &o);
  } else {
    optimise(&o);
  }
  return o.succeeded;
}

static bool create_buffers(bk_plan *plan, const bk_view *kept, bk_error *error) {
  plan->registers = bk_alloc(plan->script.register_count, sizeof *plan->registers);
  plan->buffers = bk_alloc(plan->script.buffer_count, sizeof *plan->buffers);
  if (!plan->registers || !plan->buffers) return bk_fail_memory(error);
  for (uint32_t i = 0; i < plan->script.buffer_count; i++) {
    const bk_script_buffer *declared = &plan->script.buffers[i];
    bk_plan_buffer *buffer = &plan->buffers[i];
    if (bk_is_kept(declared)) {
      if (!bk_binding_check(*kept, i, plan->context->env, error)) return false;
      buffer->view = *kept++;
      bk_buffer_retain(buffer->view.buffer);
    } else if (declared->role == BK_PLAN_TEMPORARY && declared->first_step != BK_NO_STEP) {
      buffer->own = bk_buffer_create(plan->context, declared->bytes, error);
      if (!buffer->own) return false;
      buffer->view = (bk_view){.buffer = buffer->own, .bytes = declared->bytes};
    }
  }
  return true;
}

// Their code is made in the first run, which may be on another thread.
static bool create_launches(bk_plan *plan, bk_error *error) {
  plan->launches = bk_alloc(plan->script.step_count, sizeof *plan->launches);
  if (!plan->launches) return bk_fail_memory(error);
  for (uint32_t at = 0; at < plan->script.step_count; at++) {
    const bk_step *step = &plan->script.steps[at];
    if (step->kind != BK_STEP_LAUNCH) continue;
    bk_kernel_desc desc = {step->program->words, step->program->word_count, step->name,
                           .wait = step->wait};
    plan->launches[at].kernel = bk_kernel_create(plan->context, &desc, error);
    if (!plan->launches[at].kernel) return false;
    plan->launches[at].kernel->work = step->work;
  }
  return true;
}

bk_plan *bk_plan_create(bk_context *context, const bk_plan_desc *desc, bk_error *error) {
  bk_plan *plan = bk_alloc(1, sizeof *plan);
  if (!plan) {
    bk_fail_memory(error);
    return NULL;
  }
  bk_env *env = context->env;
  bk_env_lock(env);
  plan->context = bk_context_retain(context);
  plan->references = 1;
  plan->placer.report = (bk_report){context->home->id, .rival = -1};
  bool made = prepare_script(&plan->script, desc, env->system->plain, error) &&
              create_buffers(plan, desc->kept, error) && create_launches(plan, error) &&
              bk_plan_describe(plan, error);
  bk_script_free_programs(&plan->script);
  if (!made) drop(plan);
  bk_env_unlock(env);
  return made ? plan : NULL;
}

void bk_plan_release(bk_plan *plan) {
  if (!plan) return;
  bk_env *env = plan->context->env;
  bk_env_lock(env);
  drop(plan);
  bk_env_unlock(env);
}

bk_plan_summary bk_plan_summarise(const bk_plan *plan) {
  bk_plan_summary summary = {.temporary_bytes = plan->script.temporary_bytes};
  for (uint32_t at = 0; at < plan->script.step_count; at++) {
    summary.launches += plan->script.steps[at].kind == BK_STEP_LAUNCH;
  }
  return summary;
}

static bool check_call(const bk_plan *plan, const bk_plan_call *call, bk_error *error) {
  if (call->binding_count != plan->script.binding_count ||
      call->register_count != plan->script.register_count) {
    return bk_fail(error, BK_ERROR_INVALID, "the plan takes %u buffers and %u registers",
                   plan->script.binding_count, plan->script.register_count);
  }
  for (uint32_t i = 0; i < plan->script.binding_count; i++) {
    bk_view view = call->bindings[i];
    if (view.bytes != plan->script.buffers[i].bytes) {
      return bk_fail(error, BK_ERROR_INVALID, "the plan's buffer %u has %zu bytes, not %zu", i,
                     plan->script.buffers[i].bytes, view.bytes);
    }
    if (!bk_binding_check(view, i, plan->context->env, error)) return false;
  }
  return true;
}

static void load_call(bk_plan *plan, const bk_view *bindings, const double *registers) {
  for (uint32_t i = 0; i < plan->script.binding_count; i++) plan->buffers[i].view = bindings[i];
  for (uint32_t i = 0; i < plan->script.register_count; i++) plan->registers[i] = registers[i];
}

bool bk_plan_run(bk_plan *plan, const bk_plan_call *call, bk_report *report, bk_failure *failure) {
  bk_env *env = plan->context->env;
  bk_env_lock(env);
  while (plan->queued) bk_condvar_wait(&env->completed, &env->lock);
  bool ran = check_call(plan, call, &failure->error);
  if (ran) load_call(plan, call->bindings, call->registers);
  ran = ran && bk_plan_play(plan, bk_env_own_stop(env), false, report, failure);
  bk_env_unlock(env);
  return ran;
}

typedef struct {
  bk_submission submission;
  bk_plan *plan;
  double *registers;
  bk_view bindings[];  // whose buffers it holds; the registers follow
} queued_run;

static void let_go(queued_run *queued) {
  for (uint32_t i = 0; i < queued->plan->script.binding_count; i++) {
    bk_buffer_release(queued->bindings[i].buffer);
  }
  drop(queued->plan);
}

static bool run_queued(bk_submission *submission, bk_report *report, bk_failure *failure) {
  queued_run *queued = BK_CONTAINER(submission, queued_run, submission);
  bk_plan *plan = queued->plan;
  bool ran = !bk_is_stopped(&submission->stop) || bk_fail_stopped(&failure->error);
  if (ran) load_call(plan, queued->bindings, queued->registers);
  ran = ran && bk_plan_play(plan, &submission->stop, true, report, failure);
  plan->queued--;
  let_go(queued);
  return ran;
}

static int lane_of(const queued_run *queued) {
  const bk_plan *plan = queued->plan;
  if (plan->queued) return plan->lane;
  double untimed = 0;
  double count = 1;
  bool is_counted_by_input = false;
  for (const bk_step *step = plan->script.steps;
       step < plan->script.steps + plan->script.step_count; step++) {
    untimed += count * bk_untimed_seconds(&step->work, (double)bk_step_threads(step));
    if (step->kind == BK_STEP_LAUNCH) continue;
    bk_number turns =
        (step->kind == BK_STEP_END ? &plan->script.steps[step->partner] : step)->count;
    double iterations = fmax(turns.source < 0 ? turns.value : queued->registers[turns.source], 1);
    count = step->kind == BK_STEP_END ? count / iterations : count * iterations;
    is_counted_by_input |= turns.source >= 0;
  }
  bool is_timed = plan->runs && !is_counted_by_input;
  int lane = bk_lane_for(is_timed ? plan->placer.spent / plan->runs : untimed);
  for (uint32_t i = 0; i < plan->script.binding_count; i++) {
    if (queued->bindings[i].buffer) lane = bk_lane_after(lane, queued->bindings[i].buffer->storage);
  }
  return lane;
}

static bool take_snapshot(bk_context *context, bk_view input, bk_view *copy, bk_failure *failure) {
  *copy = (bk_view){.offset = input.buffer ? input.offset : 0, .bytes = input.bytes};
  if (input.buffer) return (copy->buffer = bk_buffer_clone(input.buffer, &failure->error)) != NULL;
  copy->buffer = bk_buffer_create(context, input.bytes, &failure->error);
  bk_meter meter = {context, "", 0};
  return copy->buffer &&
         bk_storage_fill(copy->buffer->storage, bk_host(context->env->system),
                         bk_place_at(input.host, input.offset), &meter, &failure->error);
}

static bool enqueue(queued_run *queued, const bk_plan_call *call, bk_failure *failure) {
  bk_plan *plan = queued->plan;
  if (!check_call(plan, call, &failure->error)) return false;
  for (uint32_t i = 0; i < plan->script.register_count; i++)
    queued->registers[i] = call->registers[i];
  size_t output_bytes = 0;
  for (uint32_t i = 0; i < plan->script.binding_count; i++) {
    bk_view view = call->bindings[i];
    if (plan->script.buffers[i].role == BK_PLAN_INPUT) {
      if (!take_snapshot(plan->context, view, &queued->bindings[i], failure)) return false;
      continue;
    }
    queued->bindings[i] = view;
    if (view.buffer) output_bytes += bk_buffer_retain(view.buffer)->storage->bytes;
  }
  // The queue's thread cannot sweep dropped handles.
  bk_env_reclaim(plan->context->env, output_bytes + plan->script.temporary_bytes, false);
  plan->lane = queued->submission.lane = lane_of(queued);
  if (!bk_submit(plan->context, &queued->submission, &failure->error)) return false;
  plan->queued++;
  return true;
}

bool bk_plan_submit(bk_plan *plan, const bk_plan_call *call, bk_completion done, void *user,
                    bk_failure *failure) {
  queued_run *queued = bk_alloc(1, sizeof *queued + plan->script.binding_count * sizeof(bk_view) +
                                       plan->script.register_count * sizeof(double));
  if (!queued) return bk_fail_memory(&failure->error);
  queued->submission = (bk_submission){.run = run_queued, .done = done, .user = user};
  queued->plan = plan;
  queued->registers = (double *)(queued->bindings + plan->script.binding_count);
  bk_env *env = plan->context->env;
  bk_env_lock(env);
  plan->references++;
  bool accepted = enqueue(queued, call, failure);
  if (!accepted) let_go(queued);
  bk_env_unlock(env);
  if (!accepted) bk_free(queued);
  return accepted;
}
