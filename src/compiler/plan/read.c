// Reads a plan's script, which may hold any numbers at all.
#include <math.h>
#include <stdio.h>

#include "base/alloc.h"
#include "compiler/plan/script.h"

enum { MAX_NESTING = 32, MAX_FAULT_BASE = 1 << 30 };

typedef struct {
  const double *next;
  size_t left;
  bool is_sound;
} reader;

static double take(reader *in) {
  in->is_sound &= in->left > 0;
  if (!in->left) return 0;
  in->left--;
  return *in->next++;
}

// A whole number below `limit`, or 0 and the script is unsound.
static size_t take_below(reader *in, double limit) {
  double value = take(in);
  bool fits = value >= 0 && value < limit && value == floor(value);
  in->is_sound &= fits;
  return fits ? (size_t)value : 0;
}

static bk_number take_number(reader *in, const bk_script *script) {
  bk_number number = {.source = (int32_t)take_below(in, script->register_count + 1.0) - 1};
  number.is_seed = take_below(in, 2);
  number.value = take(in);
  return number;
}

static bool unsound(bk_error *error) {
  return bk_fail(error, BK_ERROR_INVALID, "the plan's script is malformed");
}

static bool read_buffers(reader *in, bk_script *script, const bk_plan_desc *desc, bk_error *error) {
  size_t kept = 0;
  for (uint32_t i = 0; i < script->buffer_count; i++) {
    bk_script_buffer *buffer = &script->buffers[i];
    buffer->role = (bk_plan_role)take_below(in, BK_PLAN_ROLES);
    buffer->bytes = take_below(in, 0x1p48);
    if (buffer->role == BK_PLAN_INPUT || buffer->role == BK_PLAN_OUTPUT) {
      if (script->binding_count++ != i) return unsound(error);
    } else if (buffer->role != BK_PLAN_TEMPORARY) {
      if (kept == desc->kept_count) return unsound(error);
      bk_view view = desc->kept[kept++];
      if (!view.buffer || view.bytes != buffer->bytes) return unsound(error);
    }
  }
  return in->is_sound || unsound(error);
}

static bool read_views(reader *in, const bk_script *script, bk_step *step) {
  for (uint32_t i = 0; i < step->view_count; i++) {
    bk_plan_view *view = &step->views[i];
    view->buffer = (uint32_t)take_below(in, script->buffer_count);
    if (!in->is_sound) return false;
    const bk_script_buffer *buffer = &script->buffers[view->buffer];
    view->offset = take_below(in, (double)buffer->bytes + 1);
    view->bytes = take_below(in, (double)(buffer->bytes - view->offset) + 1);
    size_t element = bk_element_size(bk_step_declaration(step, i)->element);
    bool is_fixed = buffer->role == BK_PLAN_INPUT || buffer->role == BK_PLAN_CONSTANT;
    if (is_fixed && bk_step_writes(step, i)) return false;
    if ((view->offset | view->bytes) % element || view->bytes / element > INT32_MAX) {
      return false;
    }
  }
  return true;
}

static bool read_launch(reader *in, bk_script *script, const bk_plan_desc *desc, bk_step *step,
                        bk_error *error) {
  size_t index = take_below(in, (double)desc->kernel_count);
  if (!in->is_sound) return unsound(error);
  const bk_kernel_desc *kernel = &desc->kernels[index];
  if (!bk_step_init(script, step, kernel->words, kernel->word_count, error)) return false;
  (void)snprintf(step->name, sizeof step->name, "%s", kernel->name ? kernel->name : "");
  step->kernel = (uint32_t)index + 1;
  step->wait = kernel->wait;
  step->general = kernel->general;
  step->steady = kernel->steady;
  step->fault_base = (int32_t)take_below(in, MAX_FAULT_BASE);
  double threads = 1;
  for (int axis = 0; axis < 3; axis++) {
    step->size[axis] = (int32_t)take_below(in, INT32_MAX + 1.0);
    threads *= step->size[axis];
  }
  if (threads < 1 || threads > INT32_MAX || !read_views(in, script, step)) return unsound(error);
  for (uint32_t i = 0; i < step->program->ir->param_count; i++) {
    step->params[i] = take_number(in, script);
  }
  return bk_step_complete(step, error);
}

static bool read_steps(reader *in, bk_script *script, const bk_plan_desc *desc, bk_error *error) {
  int depth = 0;
  for (uint32_t at = 0; at < script->step_count && in->is_sound; at++) {
    bk_step *step = &script->steps[at];
    step->kind = (bk_step_kind)take_below(in, BK_STEP_KINDS);
    if (step->kind == BK_STEP_LAUNCH && !read_launch(in, script, desc, step, error)) return false;
    if (step->kind == BK_STEP_END && --depth < 0) return unsound(error);
    if (step->kind != BK_STEP_REPEAT) continue;
    if (++depth > MAX_NESTING) {
      return bk_fail(error, BK_ERROR_LIMIT, "a plan's repeats nest more than %d deep", MAX_NESTING);
    }
    step->iteration = (uint32_t)take_below(in, script->register_count);
    step->count = take_number(in, script);
  }
  return (in->is_sound && !in->left && !depth) || unsound(error);
}

bool bk_script_read(bk_script *script, const bk_plan_desc *desc, bk_error *error) {
  reader in = {desc->script, desc->script_length, true};
  double most = fmin((double)desc->script_length, INT32_MAX);
  size_t buffer_count = take_below(&in, most);
  size_t step_count = take_below(&in, most);
  script->register_count = (uint32_t)take_below(&in, BK_PLAN_MAX_REGISTERS + 1.0);
  if (!in.is_sound) return unsound(error);
  script->buffers = bk_alloc(buffer_count, sizeof *script->buffers);
  script->steps = bk_alloc(step_count, sizeof *script->steps);
  if (!script->buffers || !script->steps) return bk_fail_memory(error);
  script->buffer_count = (uint32_t)buffer_count;
  script->step_count = (uint32_t)step_count;
  return read_buffers(&in, script, desc, error) && read_steps(&in, script, desc, error);
}
