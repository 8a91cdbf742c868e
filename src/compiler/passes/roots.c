#include "compiler/passes/roots.h"

#include <float.h>
#include <math.h>

#include "compiler/build/observer.h"
#include "compiler/build/rewrite.h"

// Each further factor adds about an ulp of error.
enum { HIGHEST_POWER = 3 };

// The value whose root is a factor of `value`, or BK_NONE.
static bk_value radicand_in(const bk_program *program, bk_value value, int depth) {
  const bk_node *node = &program->nodes[value];
  if (node->op == BK_OP_SQRT) return node->operands[0];
  if (node->op != BK_OP_MUL || depth == HIGHEST_POWER) return BK_NONE;
  bk_value first = radicand_in(program, node->operands[0], depth + 1);
  return first != BK_NONE ? first : radicand_in(program, node->operands[1], depth + 1);
}

// Which power of the radicand's root `value` is. Too high a one, if it is anything else.
static int power_of(const bk_program *program, bk_value value, bk_value radicand, int depth) {
  const bk_node *node = &program->nodes[value];
  if (value == radicand) return 2;
  if (node->op == BK_OP_SQRT && node->operands[0] == radicand) return 1;
  if (node->op != BK_OP_MUL || depth == HIGHEST_POWER) return HIGHEST_POWER + 1;
  return power_of(program, node->operands[0], radicand, depth + 1) +
         power_of(program, node->operands[1], radicand, depth + 1);
}

// The values that are compared, rounded or taken apart, where a last bit can decide much more.
static const bool *find_delicate(const bk_program *program) {
  bool *delicate = BK_NEW(program->arena, bool, program->count);
  for (bk_value at = program->count; at--;) {
    const bk_node *node = &program->nodes[at];
    bool rounds = node->op >= BK_OP_FLOOR && node->op <= BK_OP_NEAREST;
    bool decides = rounds || (node->type != BK_VOID && !bk_is_float(node->type));
    for (uint32_t i = 0; (decides || delicate[at]) && i < node->count; i++) {
      delicate[node->operands[i]] = true;
    }
    if (node->op != BK_OP_RESULT || !delicate[at]) continue;
    const bk_node *block = &program->nodes[node->operands[0]];
    if (block->op != BK_OP_IF) continue;
    delicate[bk_operand_of(program, block->middle, (uint32_t)node->imm.i)] = true;
    delicate[bk_operand_of(program, block->end, (uint32_t)node->imm.i)] = true;
  }
  return delicate;
}

// The power of a root that the instruction divides by, if it is to be changed; otherwise 0.
static int divides_by_root(const bk_program *program, const bool *delicate, bk_value at) {
  const bk_node *node = &program->nodes[at];
  if (node->op != BK_OP_DIV || node->type != BK_F32 || delicate[at]) return 0;
  bk_value radicand = radicand_in(program, node->operands[1], 0);
  if (radicand == BK_NONE || bk_loop_of(program, at) == BK_NONE) return 0;
  int power = power_of(program, node->operands[1], radicand, 0);
  return power > HIGHEST_POWER ? 0 : power;
}

// A bound below a sum of squares and constants, unless that is NaN.
static double least_of(const bk_program *program, bk_value value, int depth) {
  enum { MAX_DEPTH = 8 };
  const bk_node *node = &program->nodes[value];
  const bk_value *operands = node->operands;
  if (node->op == BK_OP_CONST) return node->imm.f >= 0 ? node->imm.f : -INFINITY;
  if (depth == MAX_DEPTH || node->count < 2) return -INFINITY;
  if (node->op == BK_OP_ADD)
    return least_of(program, operands[0], depth + 1) + least_of(program, operands[1], depth + 1);
  if (operands[0] != operands[1]) return -INFINITY;
  if (node->op == BK_OP_FMA) return least_of(program, operands[2], depth + 1);
  return node->op == BK_OP_MUL ? 0 : -INFINITY;
}

// All of the quotient's factors but the last, which is `inverse`.
static bk_value all_but_last(bk_rewriter *rewriter, bk_value division, bk_value *inverse) {
  const bk_program *source = rewriter->source;
  bk_note(source, "inverse root", BK_NONE, 0);
  bk_value radicand = radicand_in(source, bk_operand_of(source, division, 1), 0);
  bool is_positive = least_of(source, radicand, 0) >= FLT_MIN;
  *inverse = bk_emit(rewriter->builder, BK_OP_INVERSE_SQRT, BK_F32,
                     is_positive ? BK_RADICAND_IS_POSITIVE : 0, &rewriter->map[radicand], 1);
  // Times its own root, even -0 is positive.
  const bk_node *divisor = &source->nodes[bk_operand_of(source, division, 1)];
  if (!is_positive && divisor->op == BK_OP_MUL &&
      (divisor->operands[0] == radicand || divisor->operands[1] == radicand))
    *inverse = bk_unary(rewriter->builder, BK_OP_ABS, *inverse);
  bk_value product = rewriter->map[bk_operand_of(source, division, 0)];
  for (int power = divides_by_root(source, rewriter->context, division); power > 1; power--)
    product = bk_binary(rewriter->builder, BK_OP_MUL, product, *inverse);
  return product;
}

static bool multiply_instead(bk_rewriter *rewriter, bk_value at) {
  const bk_program *source = rewriter->source;
  const bk_node *node = &source->nodes[at];
  bk_value factors[3];
  if (divides_by_root(source, rewriter->context, at)) {
    factors[0] = all_but_last(rewriter, at, &factors[1]);
    rewriter->map[at] = bk_binary(rewriter->builder, BK_OP_MUL, factors[0], factors[1]);
    return true;
  }
  for (int side = 0; side < 2 && node->op == BK_OP_ADD; side++) {
    bool is_running = source->nodes[node->operands[!side]].op == BK_OP_CARRIED;
    if (!is_running || !divides_by_root(source, rewriter->context, node->operands[side])) continue;
    factors[0] = all_but_last(rewriter, node->operands[side], &factors[1]);
    factors[2] = rewriter->map[node->operands[!side]];
    rewriter->map[at] = bk_emit(rewriter->builder, BK_OP_FMA, BK_F32, 0, factors, 3);
    return true;
  }
  return false;
}

const bk_program *bk_with_inverse_roots(const bk_program *program) {
  const bool *delicate = find_delicate(program);
  for (bk_value at = 0; at < program->count; at++) {
    if (divides_by_root(program, delicate, at))
      return bk_rewrite(program, multiply_instead, (void *)delicate);
  }
  return program;
}
