#include "compiler/plan/script.h"

#include <string.h>

#include "base/alloc.h"
#include "compiler/ir/decode.h"

// Stands for a register's value, which is not known until a run.
static const double GUESSED_NUMBER = 32;

bool bk_script_optimise(bk_script *script, bool plain, bk_error *error) {
  return bk_choose_facts(script, error) && (plain || bk_group_steps(script, error)) &&
         bk_find_lifetimes(script, error);
}

static const bk_step_program *intern(bk_script *script, const uint32_t *words, size_t count,
                                     bk_error *error) {
  for (const bk_step_program *known = script->programs; known; known = known->next) {
    if (known->word_count == count && !memcmp(known->words, words, count * sizeof *words)) {
      return known;
    }
  }
  bk_ir *ir = bk_ir_decode(words, count, error);
  if (!ir) return NULL;
  bk_step_program *program = bk_alloc(1, sizeof *program + count * sizeof *words);
  if (!program) {
    bk_ir_free(ir);
    bk_fail_memory(error);
    return NULL;
  }
  uint32_t bound = bk_ir_bound_buffers(ir);
  *program = (bk_step_program){script->programs, ir, bound, 3 + bound + ir->param_count, count};
  memcpy(program->words, words, count * sizeof *words);
  script->nests_deeply |= bk_ir_nests_deeply(ir);
  return script->programs = program;
}

bool bk_step_init(bk_script *script, bk_step *step, const uint32_t *words, size_t word_count,
                  bk_error *error) {
  const bk_step_program *program = intern(script, words, word_count, error);
  if (!program) return false;
  *step = (bk_step){.program = program, .view_count = program->binding_count};
  step->views = bk_alloc(program->binding_count, sizeof *step->views);
  step->params = bk_alloc(program->ir->param_count, sizeof *step->params);
  step->facts = bk_alloc(program->fact_count, sizeof *step->facts);
  return (step->views && step->params && step->facts) || bk_fail_memory(error);
}

bool bk_step_complete(bk_step *step, bk_error *error) {
  double likely[BK_MAX_FACTS];
  uint32_t fact = 0;
  for (int axis = 0; axis < 3; axis++) step->facts[fact++] = step->size[axis];
  for (uint32_t i = 0; i < step->view_count; i++) {
    size_t element = bk_element_size(bk_step_declaration(step, i)->element);
    step->facts[fact++] = (int64_t)(step->views[i].bytes / element);
  }
  for (uint32_t i = 0; i < fact; i++) likely[i] = (double)step->facts[i];
  for (const bk_number *param = step->params; fact < step->program->fact_count; param++, fact++) {
    step->facts[fact] = BK_UNKNOWN;
    likely[fact] = param->source < 0 ? param->value : GUESSED_NUMBER;
  }
  return bk_estimate_work(step->program->ir, likely, &step->work) || bk_fail_memory(error);
}

void bk_step_free(bk_step *step) {
  bk_free(step->views);
  bk_free(step->params);
  bk_free(step->facts);
  *step = (bk_step){0};
}

void bk_script_free_programs(bk_script *script) {
  for (uint32_t at = 0; at < script->step_count; at++) script->steps[at].program = NULL;
  while (script->programs) {
    bk_step_program *program = script->programs;
    script->programs = program->next;
    bk_ir_free(program->ir);
    bk_free(program);
  }
}

void bk_script_free(bk_script *script) {
  bk_script_free_programs(script);
  for (uint32_t at = 0; at < script->step_count; at++) bk_step_free(&script->steps[at]);
  bk_free(script->steps);
  bk_free(script->buffers);
}
