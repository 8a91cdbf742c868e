// Chooses which parameters a plan's launches are compiled for.
#include <string.h>

#include "base/alloc.h"
#include "compiler/plan/script.h"

// A parameter with more values than this, among launches that are otherwise alike, stays unknown.
enum { MAX_VALUES = 8 };

static bool are_alike(const bk_step *a, const bk_step *b) {
  if (!b->program || a->program != b->program) return false;
  return !memcmp(a->facts, b->facts, (3 + a->view_count) * sizeof *a->facts);
}

static bool is_steady(const bk_script *script, const uint32_t *family, uint32_t count,
                      uint32_t param) {
  double values[MAX_VALUES];
  int found = 0;
  for (uint32_t i = 0; i < count; i++) {
    bk_number number = script->steps[family[i]].params[param];
    int place = 0;
    while (place < found && values[place] != number.value) place++;
    if (place == MAX_VALUES) return false;
    if (place == found) values[found++] = number.value;
  }
  return true;
}

static void choose_for_family(bk_script *script, const uint32_t *family, uint32_t count) {
  const bk_step_program *program = script->steps[family[0]].program;
  for (uint32_t param = 0; param < program->ir->param_count; param++) {
    if (program->ir->param_types[param] != BK_I32 || !is_steady(script, family, count, param)) {
      continue;
    }
    for (uint32_t i = 0; i < count; i++) {
      bk_step *step = &script->steps[family[i]];
      bk_number number = step->params[param];
      if (number.source >= 0 || !(number.value >= INT32_MIN && number.value <= INT32_MAX)) continue;
      step->facts[3 + program->binding_count + param] = (int32_t)number.value;
    }
  }
}

// That an axis has a single thread is kept, since it decides how the others are laid out.
static void forget_facts(bk_step *step) {
  for (uint32_t i = 0; i < step->program->fact_count; i++) {
    if (i < 32 && step->steady >> i & 1) continue;
    if (i >= 3 || step->facts[i] > 1) step->facts[i] = BK_UNKNOWN;
  }
}

bool bk_choose_facts(bk_script *script, bk_error *error) {
  uint32_t *family = bk_alloc(script->step_count, sizeof *family);
  bool *is_done = bk_alloc(script->step_count, sizeof *is_done);
  bool has_room = family && is_done;
  for (uint32_t first = 0; has_room && first < script->step_count; first++) {
    if (is_done[first] || !script->steps[first].program) continue;
    uint32_t count = 0;
    for (uint32_t at = first; at < script->step_count; at++) {
      if (is_done[at] || !are_alike(&script->steps[first], &script->steps[at])) continue;
      is_done[at] = true;
      family[count++] = at;
    }
    if (count) choose_for_family(script, family, count);
  }
  for (bk_step *step = script->steps; step < script->steps + script->step_count; step++) {
    if (step->program && step->general) forget_facts(step);
  }
  bk_free(family);
  bk_free(is_done);
  return has_room || bk_fail_memory(error);
}
