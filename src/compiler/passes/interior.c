#include "compiler/passes/interior.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/build/linear.h"
#include "compiler/passes/simplify.h"

// A border takes at most this share of an axis on each side.
enum { BORDER_SHARE = 4 };

typedef struct {
  const bk_program *program;
  bk_interval box[3];
  const bk_interval *whole;
  int first_axis;
} search;

// The axis whose id moves `form` furthest in one step, with that id's term taken out of it.
static int take_leading_axis(const bk_program *program, bk_linear *form, double *factor) {
  bk_term best = {BK_NONE, 0};
  for (int i = 0; i < form->count; i++) {
    bool is_thread = program->nodes[form->terms[i].value].op == BK_OP_THREAD;
    if (is_thread && llabs(form->terms[i].factor) > llabs(best.factor)) best = form->terms[i];
  }
  if (best.value == BK_NONE) return -1;
  *factor = bk_linear_remove(form, best.value);
  return (int)program->nodes[best.value].imm.i;
}

// Shrinks the box, if a thin border is enough, until `form` is at least `least` in all of it, or at
// most `most`.
static void settle_between(search *s, bk_linear form, double most, double least) {
  double factor = 0;
  int axis = take_leading_axis(s->program, &form, &factor);
  if (axis < s->first_axis) return;
  double low = 0;
  double high = 0;
  bk_linear_bounds(s->program, &form, &low, &high);
  double true_from = (least - low) / factor;
  double false_from = (most - high) / factor;
  double first = ceil(fmax(true_from, false_from));
  double last = floor(fmin(true_from, false_from));
  bk_interval whole = s->whole[axis];
  bk_interval *side = &s->box[axis];
  double border = floor((double)bk_extent(whole) / BORDER_SHARE);
  if (first <= side->low || last >= side->high) return;
  if (first <= whole.low + border) {
    side->low = (int32_t)first;
  } else if (last >= whole.high - border) {
    side->high = (int32_t)last;
  }
}

static void settle(search *s, bk_linear form, double threshold) {
  settle_between(s, form, threshold - 1, threshold);
}

static void settle_comparison(search *s, const bk_node *node) {
  const bk_program *program = s->program;
  if (program->nodes[node->operands[0]].type != BK_I32) return;
  bk_linear difference = bk_linear_of(program, node->operands[1]);
  bk_linear first = bk_linear_of(program, node->operands[0]);
  if (node->op == BK_OP_LT_U) settle(s, first, 0);
  if (!bk_linear_add(&difference, &first, -1)) return;
  if (node->op == BK_OP_MIN || node->op == BK_OP_MAX) {
    settle_between(s, difference, 0, 0);
    return;
  }
  if (node->op != BK_OP_LT && node->op != BK_OP_LT_U) settle(s, difference, 0);
  if (node->op != BK_OP_LE) settle(s, difference, 1);
}

static void settle_node(search *s, const bk_node *node) {
  const bk_program *program = s->program;
  int32_t period = 0;
  if (bk_ops[node->op].kind == BK_KIND_COMPARE || node->op == BK_OP_MIN || node->op == BK_OP_MAX) {
    settle_comparison(s, node);
  } else if (node->op == BK_OP_ABS && node->type == BK_I32) {
    settle_between(s, bk_linear_of(program, node->operands[0]), 0, 0);
  } else if (node->op == BK_OP_LOAD) {
    bk_linear index = bk_linear_of(program, node->operands[0]);
    int64_t length = bk_known_length(program, (uint32_t)node->imm.i);
    if (length == BK_UNKNOWN) return;
    settle(s, index, 0);
    settle(s, index, (double)length);
  } else if ((node->op == BK_OP_REM || node->op == BK_OP_REM_U || node->op == BK_OP_AND) &&
             bk_is_int(program, node->operands[1], &period) && period > 0) {
    bk_interval range = program->nodes[node->operands[0]].range;
    double length = (double)period + (node->op == BK_OP_AND);
    if ((double)bk_extent(range) > 2 * length) return;
    double start = floor(((double)range.low + range.high) / 2 / length) * length;
    bk_linear dividend = bk_linear_of(program, node->operands[0]);
    settle(s, dividend, start);
    settle(s, dividend, start + length);
  }
}

const bk_program *bk_interior(const bk_program *program, int first_axis) {
  // One clamp can hide another, and both hide the load behind them.
  enum { ROUNDS = 3 };
  search s = {.program = program, .whole = program->threads, .first_axis = first_axis};
  memcpy(s.box, s.whole, sizeof s.box);
  for (int round = 0; round < ROUNDS; round++) {
    for (bk_value at = 0; at < s.program->count; at++) settle_node(&s, &s.program->nodes[at]);
    if (!memcmp(s.box, s.program->threads, sizeof s.box)) break;
    s.program = bk_tidied(bk_within(s.program, s.box));
  }
  return s.program;
}
