// Fuses a plan's launches. lib/engines/wasm/fuse.js reads the results.
#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "bindings/wasm/compiler.h"
#include "compiler/plan/script.h"

typedef struct {
  const uint32_t *words;
  uint32_t word_count;
  const char *name;
  uint32_t stays_apart;
} given_kernel;

// The reader wants a buffer for each constant and state, though nothing here looks into one.
static bk_view *stand_in_for_kept(const double *numbers, size_t *count) {
  size_t buffer_count = (size_t)numbers[0];
  bk_view *kept = bk_wasm_need(bk_alloc(buffer_count, sizeof *kept));
  for (const double *buffer = numbers + 3; buffer_count--; buffer += 2) {
    if (buffer[0] != BK_PLAN_CONSTANT && buffer[0] != BK_PLAN_STATE) continue;
    kept[(*count)++] = (bk_view){(bk_buffer *)kept, .bytes = (size_t)buffer[1]};
  }
  return kept;
}

// Its kind and its kernel. A merged launch then has its work, its size, its views and its
// parameters, and is followed by its name and its program.
static void give_step(const bk_step *step) {
  double fields[7 + 3 * BK_MAX_BUFFERS + 3 * BK_MAX_PARAMS];
  double *next = fields;
  *next++ = step->kind;
  *next++ = step->kernel;
  if (!step->program || step->kernel) {
    give(fields, 2 * sizeof *fields);
    return;
  }
  *next++ = step->work.operations;
  *next++ = step->work.iterations;
  for (int axis = 0; axis < 3; axis++) *next++ = step->size[axis];
  for (const bk_plan_view *view = step->views; view < step->views + step->view_count; view++) {
    *next++ = view->buffer;
    *next++ = view->offset;
    *next++ = view->bytes;
  }
  for (uint32_t i = 0; i < step->program->ir->param_count; i++) {
    *next++ = step->params[i].source;
    *next++ = step->params[i].is_seed;
    *next++ = step->params[i].value;
  }
  give(fields, (size_t)(next - fields) * sizeof *next);
  give(step->name, strlen(step->name));
  give(step->program->words, step->program->word_count * sizeof(uint32_t));
}

// `numbers` is the script of a bk_plan_desc.
EXPORT("fuse")
void fuse(const double *numbers, size_t length, const given_kernel *given, size_t count) {
  bk_kernel_desc *kernels = bk_wasm_need(bk_alloc(count, sizeof *kernels));
  for (size_t i = 0; i < count; i++) {
    kernels[i] = (bk_kernel_desc){given[i].words, given[i].word_count, given[i].name,
                                  .wait = given[i].stays_apart};
  }
  bk_plan_desc desc = {numbers, length, kernels, .kernel_count = count};
  bk_view *kept = stand_in_for_kept(numbers, &desc.kept_count);
  desc.kept = kept;
  bk_script script = {0};
  bk_error error = {0};
  if (!bk_script_read(&script, &desc, &error) || !bk_choose_facts(&script, &error) ||
      !bk_group_steps(&script, &error)) {
    bk_abandon(&error);
  }
  for (uint32_t at = 0; at < script.step_count; at++) give_step(&script.steps[at]);
  bk_script_free(&script);
  bk_free(kept);
  bk_free(kernels);
}
