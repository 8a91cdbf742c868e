// Tells the placer about a plan, and finds the code for where it sends each launch.
#include <math.h>

#include "base/alloc.h"
#include "runtime/launch/plan.h"

static const double MOST_ITERATIONS = 1e9;  // so that nested repeats' product stays finite

bk_variant *bk_plan_code(bk_plan *plan, uint32_t at, int place, bk_error *error) {
  bk_plan_launch *launch = &plan->launches[at];
  bk_variant **code = &launch->code[place];
  if (*code) return *code;
  bk_device *device = bk_device_at(plan->context, place);
  const int64_t *facts = plan->script.steps[at].facts;
  *code = bk_variant_find(launch->kernel->program, device, facts);
  if (!*code) *code = bk_kernel_compile(launch->kernel, device, facts, error);
  return *code;
}

// Equal launches are compiled once: while one is under way, the others of its program wait.
static bool is_being_compiled(const bk_plan *plan, uint32_t at, int place) {
  for (const bk_plan_launch *other = plan->launches; other < plan->launches + at; other++) {
    const bk_variant *code = other->code[place];
    bool is_alike = code && other->kernel->program == plan->launches[at].kernel->program;
    if (is_alike && code->state == BK_VARIANT_COMPILING) return true;
  }
  return false;
}

static bk_code_state code_state(void *user, uint32_t at, int place, bool request) {
  bk_plan *plan = user;
  bk_kernel *kernel = plan->launches[at].kernel;
  bk_variant **code = &plan->launches[at].code[place];
  bk_device *gpu = bk_device_at(plan->context, place);
  const int64_t *facts = plan->script.steps[at].facts;
  if (!*code) *code = bk_variant_find(kernel->program, gpu, facts);
  if (!*code && request) {
    if (is_being_compiled(plan, at, place)) return BK_CODE_COMPILING;
    *code = bk_variant_request(kernel->program, gpu, facts);
  }
  return bk_describe_code(kernel, *code);
}

bool bk_plan_describe(bk_plan *plan, bk_error *error) {
  const bk_script *script = &plan->script;
  size_t access_count = 0;
  for (uint32_t at = 0; at < script->step_count; at++) access_count += script->steps[at].view_count;
  bk_workload *workload = &plan->workload;
  *workload = (bk_workload){bk_alloc(script->step_count, sizeof *workload->steps),
                            bk_alloc(script->buffer_count, sizeof *workload->buffers),
                            script->step_count,
                            script->buffer_count,
                            .code_state = code_state,
                            plan};
  bk_access *access = plan->accesses = bk_alloc(access_count, sizeof *access);
  if (!workload->steps || !workload->buffers || !access) return bk_fail_memory(error);
  for (uint32_t at = 0; at < script->step_count; at++) {
    const bk_step *step = &script->steps[at];
    workload->steps[at] = (bk_placed_step){.kind = step->kind,
                                           .partner = step->partner,
                                           .work = step->work,
                                           .threads = (double)bk_step_threads(step),
                                           .accesses = access,
                                           .access_count = step->view_count};
    for (uint32_t i = 0; i < step->view_count; i++) {
      bk_plan_view view = step->views[i];
      *access++ = (bk_access){view.buffer, bk_step_declaration(step, i)->space, (double)view.bytes};
    }
  }
  return true;
}

static bk_placed_buffer describe_buffer(const bk_plan *plan, uint32_t index) {
  const bk_script_buffer *declared = &plan->script.buffers[index];
  const bk_plan_buffer *bound = &plan->buffers[index];
  bk_plan_role role = declared->role;
  bk_placed_buffer buffer = {.bytes = (double)declared->bytes,
                             .holders = BK_EVERYWHERE,
                             .is_written = role != BK_PLAN_INPUT && role != BK_PLAN_CONSTANT,
                             .first_step = declared->first_step,
                             .last_step = declared->last_step};
  if (role == BK_PLAN_TEMPORARY) return buffer;
  if (!bound->view.buffer || bound->array) {
    buffer.travels = !declared->is_reused;
    if (role == BK_PLAN_INPUT) buffer.holders = 1 << BK_HOST;
    if (role == BK_PLAN_OUTPUT && !buffer.travels) buffer.read_bytes = buffer.bytes;
  } else if (role != BK_PLAN_OUTPUT) {
    bk_describe_resident(bound->view.buffer->storage, &buffer);
    if (bk_is_kept(declared)) buffer.uses = (float)plan->runs;
  }
  return buffer;
}

void bk_plan_place(bk_plan *plan) {
  if (!bk_is_placed(plan->context) || !bk_placer_is_due(&plan->placer)) return;
  bk_workload *workload = &plan->workload;
  bk_describe_devices(plan->context, true, workload);
  for (uint32_t i = 0; i < workload->buffer_count; i++) {
    workload->buffers[i] = describe_buffer(plan, i);
  }
  for (uint32_t at = 0; at < workload->step_count; at++) {
    bk_placed_step *step = &workload->steps[at];
    if (step->kind == BK_STEP_LAUNCH) bk_describe_refusals(plan->launches[at].kernel, step);
    if (step->kind != BK_STEP_REPEAT) continue;
    bk_number count = plan->script.steps[at].count;
    double iterations = count.source < 0 ? count.value : plan->registers[count.source];
    step->iterations = fmin(fmax(iterations, 1), MOST_ITERATIONS);
  }
  bk_review(plan->context, &plan->placer, workload);
}
