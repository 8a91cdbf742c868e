// A plan's launches, and the facts that their code is compiled for.
#include <string.h>

#include "base/alloc.h"
#include "runtime/launch/plan.h"

// A parameter with more values than this, among launches that are otherwise alike, stays unknown.
enum { MAX_VALUES = 8 };

bool bk_step_init(bk_step *step, bk_context *context, bk_cached_program *program, const char *name,
                  bk_error *error) {
  *step = (bk_step){.kernel = bk_kernel_from_program(context, program, name, error)};
  if (!step->kernel) return false;
  step->views = bk_alloc(program->binding_count, sizeof *step->views);
  step->params = bk_alloc(program->ir->param_count, sizeof *step->params);
  step->facts = bk_alloc(program->fact_count, sizeof *step->facts);
  return (step->views && step->params && step->facts) || bk_fail_memory(error);
}

void bk_step_note_shapes(bk_step *step) {
  int64_t *fact = step->facts;
  for (int axis = 0; axis < 3; axis++) *fact++ = step->size[axis];
  for (uint32_t i = 0; i < bk_step_view_count(step); i++) {
    size_t element = bk_element_size(bk_step_declaration(step, i)->element);
    *fact++ = (int64_t)(step->views[i].bytes / element);
  }
  for (uint32_t i = 0; i < step->kernel->program->ir->param_count; i++) *fact++ = BK_UNKNOWN;
}

void bk_step_free(bk_step *step) {
  for (int route = 0; route < BK_ROUTES; route++) bk_variant_release(step->placement.code[route]);
  bk_kernel_drop(step->kernel);
  bk_free(step->views);
  bk_free(step->params);
  bk_free(step->facts);
  *step = (bk_step){0};
}

bk_variant *bk_step_code(bk_step *step, bk_device *device, bk_error *error) {
  bk_variant **code = bk_placer_code(&step->placement, step->placement.route);
  if (!*code) *code = bk_variant_find(step->kernel->program, device, step->facts);
  if (!*code) *code = bk_kernel_compile(step->kernel, device, step->facts, error);
  return *code;
}

static bool are_alike(const bk_step *a, const bk_step *b) {
  if (!b->kernel || a->kernel->program != b->kernel->program) return false;
  return !memcmp(a->facts, b->facts, (3 + bk_step_view_count(a)) * sizeof *a->facts);
}

static bool is_steady(const bk_plan *plan, const uint32_t *family, uint32_t count, uint32_t param) {
  double values[MAX_VALUES];
  int found = 0;
  for (uint32_t i = 0; i < count; i++) {
    bk_number number = plan->steps[family[i]].params[param];
    int place = 0;
    while (place < found && values[place] != number.value) place++;
    if (place == MAX_VALUES) return false;
    if (place == found) values[found++] = number.value;
  }
  return true;
}

static void choose_for_family(bk_plan *plan, const uint32_t *family, uint32_t count) {
  const bk_cached_program *program = plan->steps[family[0]].kernel->program;
  for (uint32_t param = 0; param < program->ir->param_count; param++) {
    if (program->ir->param_types[param] != BK_I32 || !is_steady(plan, family, count, param)) {
      continue;
    }
    for (uint32_t i = 0; i < count; i++) {
      bk_step *step = &plan->steps[family[i]];
      bk_number number = step->params[param];
      if (number.source >= 0 || !(number.value >= INT32_MIN && number.value <= INT32_MAX)) continue;
      step->facts[3 + program->binding_count + param] = (int32_t)number.value;
    }
  }
}

bool bk_plan_choose_facts(bk_plan *plan, bk_error *error) {
  uint32_t *family = bk_alloc(plan->step_count, sizeof *family);
  bool *is_done = bk_alloc(plan->step_count, sizeof *is_done);
  bool has_room = family && is_done;
  for (uint32_t first = 0; has_room && first < plan->step_count; first++) {
    if (is_done[first] || !plan->steps[first].kernel) continue;
    uint32_t count = 0;
    for (uint32_t at = first; at < plan->step_count; at++) {
      if (is_done[at] || !are_alike(&plan->steps[first], &plan->steps[at])) continue;
      is_done[at] = true;
      family[count++] = at;
    }
    if (count) choose_for_family(plan, family, count);
  }
  bk_free(family);
  bk_free(is_done);
  return has_room || bk_fail_memory(error);
}
