// What explain() asks of the core. No ordinary call comes here.
#include <math.h>

#include "base/alloc.h"
#include "base/deep_stack.h"
#include "compiler/explain.h"
#include "compiler/ir/decode.h"
#include "runtime/launch/plan.h"

typedef struct {
  bk_source source;
  bk_question question;
  bk_error *error;
  char *text;
} inquiry;

const char *bk_target_name(size_t index) {
  const bk_named_target *target = bk_targets;
  for (; target->name && index > 0; index--) target++;
  return target->name;
}

const char *bk_host_target_name(const bk_system *system) {
  const bk_backend *host = system->drivers[0].backend;
  return host->target_name ? host->target_name() : NULL;
}

static bool read_facts(const bk_ir *ir, const bk_explain_desc *desc, int64_t *row,
                       bk_error *error) {
  uint32_t first_param = 3 + bk_ir_bound_buffers(ir);
  if (desc->fact_count != first_param + ir->param_count) {
    return bk_fail(error, BK_ERROR_INVALID, "the program has %u facts, not %zu",
                   first_param + ir->param_count, desc->fact_count);
  }
  for (uint32_t i = 0; i < desc->fact_count; i++) {
    double fact = desc->facts[i];
    row[i] = BK_UNKNOWN;
    if (isnan(fact) || (i >= first_param && ir->param_types[i - first_param] != BK_I32)) continue;
    double least = i < first_param ? i < 3 : INT32_MIN;
    if (fact < least || fact > INT32_MAX) {
      return bk_fail(error, BK_ERROR_INVALID, "fact %u is out of range", i);
    }
    row[i] = (int64_t)fact;
  }
  return true;
}

static void answer(void *context) {
  inquiry *asked = context;
  asked->text = bk_explain_source(asked->source, &asked->question, asked->error);
}

char *bk_explain(const bk_system *system, const bk_explain_desc *desc, bk_error *error) {
  const bk_named_target *target = bk_find_target(desc->target);
  if (!target) {
    bk_fail(error, BK_ERROR_INVALID, "there is no target '%s'", desc->target);
    return NULL;
  }
  bk_ir *ir = bk_ir_decode(desc->words, desc->word_count, error);
  if (!ir) return NULL;
  int64_t row[BK_MAX_FACTS] = {0};
  inquiry asked = {.question = {target, desc->ir_after, desc->wants_code}, .error = error};
  if (read_facts(ir, desc, row, error)) {
    bk_facts facts = bk_facts_in_row(row, bk_ir_bound_buffers(ir));
    asked.source = (bk_source){ir, &facts, .plain = system->plain};
    bk_run_on_deep_stack(answer, &asked);
  }
  bk_ir_free(ir);
  return asked.text;
}

void bk_explanation_free(char *text) { bk_free(text); }

bool bk_plan_each_launch(const bk_plan *plan, bk_launch_visitor visit, void *user,
                         bk_error *error) {
  for (uint32_t at = 0; at < plan->script.step_count; at++) {
    const bk_step *step = &plan->script.steps[at];
    if (step->kind != BK_STEP_LAUNCH) continue;
    const bk_cached_program *program = plan->launches[at].kernel->program;
    double facts[BK_MAX_FACTS];
    uint32_t buffers[BK_MAX_BUFFERS];
    for (uint32_t i = 0; i < program->fact_count; i++) {
      facts[i] = step->facts[i] == BK_UNKNOWN ? NAN : (double)step->facts[i];
    }
    for (int axis = 0; axis < 3; axis++) facts[axis] = step->size[axis];
    for (uint32_t i = 0; i < program->binding_count; i++) {
      size_t length = step->views[i].bytes / bk_element_size(program->ir->buffers[i].element);
      facts[3 + i] = (double)length;
      buffers[i] = step->views[i].buffer;
    }
    bk_fused_launch launch = {step->name,
                              .facts = facts,
                              .fact_count = program->fact_count,
                              .buffers = buffers,
                              .buffer_count = program->binding_count,
                              .general = step->general};
    uint32_t *words = bk_ir_encode(program->ir, &launch.word_count);
    if (!words) return bk_fail_memory(error);
    launch.words = words;
    bool goes_on = visit(user, &launch);
    bk_free(words);
    if (!goes_on) return bk_fail_memory(error);
  }
  return true;
}
