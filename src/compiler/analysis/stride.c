#include "compiler/analysis/stride.h"

static const bk_stride irregular = {BK_IRREGULAR, false};

static bk_stride scaled_sum(bk_stride a, int64_t factor, bk_stride b) {
  int64_t step = a.step + factor * b.step;
  if (step <= INT32_MIN || step > INT32_MAX) return irregular;
  return (bk_stride){(int32_t)step, a.mostly || b.mostly};
}

static bk_stride either(bk_stride a, bk_stride b) {
  if (a.step && b.step && a.step != b.step) return irregular;
  return (bk_stride){a.step ? a.step : b.step, true};
}

// A thread id's block, or its place in that, where no vector of ids can straddle two blocks.
static bool is_in_whole_blocks(const bk_program *program, const bk_node *node) {
  enum { VECTOR = 8 };
  int32_t block = 0;
  if (node->op != BK_OP_QUOT_U && node->op != BK_OP_REM_U) return false;
  const bk_node *id = &program->nodes[node->operands[0]];
  return id->op == BK_OP_THREAD && bk_is_int(program, node->operands[1], &block) &&
         (block | id->range.low | bk_extent(id->range)) % VECTOR == 0;
}

static bk_stride of_arithmetic(const bk_program *program, const bk_stride *strides,
                               const bk_node *node) {
  // Shorter periods break too many vectors for a guess of regularity to pay.
  enum { LONG_PERIOD = 24 };
  const bk_stride still = {0, false};
  bk_value last = node->operands[node->count - 1];
  bk_stride a = strides[node->operands[node->op == BK_OP_SELECT]];
  bk_stride b = strides[last];
  if (node->type != BK_I32 || a.step == BK_IRREGULAR || b.step == BK_IRREGULAR) return irregular;
  bk_interval second = program->nodes[last].range;
  bool long_period = !b.step && second.high >= LONG_PERIOD;
  if (is_in_whole_blocks(program, node)) return node->op == BK_OP_REM_U ? a : still;
  switch (node->op) {
    case BK_OP_ADD: return scaled_sum(a, 1, b);
    case BK_OP_SUB: return scaled_sum(a, -1, b);
    case BK_OP_NEG: return scaled_sum(still, -1, a);
    case BK_OP_MUL:
      if (second.low == second.high) return scaled_sum(still, second.low, a);
      return a.step || b.step ? irregular : either(a, b);
    case BK_OP_MIN:
    case BK_OP_MAX: return either(a, b);
    case BK_OP_SELECT: return a.step || b.step ? either(a, b) : irregular;
    case BK_OP_ABS: return either(a, a);
    case BK_OP_AND:
      return long_period && !(second.high & (second.high + 1U)) ? either(a, b) : irregular;
    case BK_OP_REM:
    case BK_OP_REM_U: return long_period && a.step <= 1 ? either(a, b) : irregular;
    case BK_OP_QUOT:
    case BK_OP_QUOT_U: return long_period && a.step <= 1 ? either(still, still) : irregular;
    default: return irregular;
  }
}

const bk_stride *bk_strides(const bk_program *program, bk_value moving) {
  bk_stride *strides = BK_NEW(program->arena, bk_stride, program->count);
  if (moving == BK_NONE) return strides;
  strides[moving].step = 1;
  for (bk_value at = moving + 1; at < program->count; at++) {
    const bk_node *node = &program->nodes[at];
    if (node->op == BK_OP_CARRIED || node->op == BK_OP_RESULT) strides[at] = irregular;
    if (bk_ops[node->op].kind >= BK_KIND_EFFECT) continue;
    bool moves = false;
    for (uint32_t i = 0; i < node->count; i++) {
      moves |= strides[node->operands[i]].step || strides[node->operands[i]].mostly;
    }
    if (moves) strides[at] = of_arithmetic(program, strides, node);
  }
  return strides;
}

bk_value bk_find_leaf(const bk_program *program, bk_op op, int axis) {
  for (bk_value at = 0; at < program->count; at++) {
    const bk_node *node = &program->nodes[at];
    if (node->op == op && (op != BK_OP_THREAD || node->imm.i == axis)) return at;
  }
  return BK_NONE;
}
