#include "compiler/analysis/window.h"

#include "compiler/analysis/depend.h"
#include "compiler/build/linear.h"

enum { MIN_SHARED = 8, MAX_LOADS = 256, MAX_TRIED = 8 };

static bool is_control(const bk_program *program, bk_value at) {
  return bk_ops[program->nodes[at].op].kind == BK_KIND_CONTROL;
}

// How far the index moves with the thread's id, if nothing else in it does; otherwise 0.
static int32_t step_of(const bk_program *program, const bk_axes *axes, const bk_linear *index,
                       int axis) {
  int32_t step = 0;
  for (int i = 0; i < index->count; i++) {
    bk_value term = index->terms[i].value;
    if (!(axes[term] >> axis & 1)) continue;
    if (program->nodes[term].op != BK_OP_THREAD) return 0;
    step = index->terms[i].factor;
  }
  return step;
}

static bool is_beside(const bk_program *program, bk_value load, bk_value first,
                      const bk_linear *index, int32_t *offset) {
  const bk_node *node = &program->nodes[load];
  if (node->op != BK_OP_LOAD || node->imm.i != program->nodes[first].imm.i) return false;
  bk_linear distance = bk_linear_of(program, node->operands[0]);
  if (!bk_linear_add(&distance, index, -1) || distance.count) return false;
  *offset = distance.constant;
  return true;
}

// A load that goes back is left out.
static bk_window window_from(const bk_program *program, bk_value first, const bk_linear *index,
                             bk_window window, bool *seen) {
  bool *members = BK_NEW(program->arena, bool, program->count);
  int32_t *offsets = BK_NEW(program->arena, int32_t, program->count);
  int32_t made[MAX_LOADS] = {0};
  int32_t last = 0;
  window.from = first;
  for (window.to = first; window.to < program->count && !is_control(program, window.to);
       window.to++) {
    int32_t offset = 0;
    if (window.count < MAX_LOADS && is_beside(program, window.to, first, index, &offset)) {
      seen[window.to] = true;
      members[window.to] = offset >= last;
    }
    if (members[window.to]) {
      for (int i = 0; i < window.count; i++) window.shared += made[i] == offset - window.step;
      made[window.count++] = last = offset;
    }
    offsets[window.to] = last;
  }
  window.members = members;
  window.offsets = offsets;
  return window;
}

bk_window bk_find_window(const bk_program *program, int axis) {
  bk_window best = {.shared = MIN_SHARED - 1};
  int loads = 0;
  for (bk_value at = 0; at < program->count; at++) loads += program->nodes[at].op == BK_OP_LOAD;
  if (loads <= MIN_SHARED) return best;
  const bk_axes *axes = bk_dependence(program, 0);
  bool *seen = BK_NEW(program->arena, bool, program->count);
  for (bk_value at = 0, tried = 0; at < program->count && tried < MAX_TRIED; at++) {
    const bk_node *node = &program->nodes[at];
    if (node->op != BK_OP_LOAD || seen[at] || !bk_is_pure(program, node)) continue;
    bk_linear index = bk_linear_of(program, node->operands[0]);
    int32_t step = step_of(program, axes, &index, axis);
    if (step <= 0) continue;
    tried++;
    bk_window window = window_from(program, at, &index, (bk_window){axis, .step = step}, seen);
    if (window.shared > best.shared) best = window;
  }
  return best;
}
