#include "opt/contract.h"

#include "opt/rewrite.h"

static bool is_product_beside(const bk_program *program, bk_value value, bk_value sum) {
  return program->nodes[value].op == BK_OP_MUL &&
         bk_loop_of(program, value) == bk_loop_of(program, sum);
}

static bool contract(bk_rewriter *rewriter, bk_value at) {
  const bk_program *source = rewriter->source;
  const bk_node *sum = &source->nodes[at];
  if ((sum->op != BK_OP_ADD && sum->op != BK_OP_SUB) || !bk_is_float(sum->type)) return false;
  const bk_value *sides = sum->operands;
  bool left = is_product_beside(source, sides[0], at);
  bool right = is_product_beside(source, sides[1], at);
  // x * y - x * y must stay zero.
  if (!(left || right) || sides[0] == sides[1]) return false;
  const uint32_t *uses = rewriter->context;
  int side = !left || (right && uses[sides[1]] < uses[sides[0]]);
  const bk_value *factors = source->nodes[sides[side]].operands;
  bk_value operands[3] = {rewriter->map[factors[0]], rewriter->map[factors[1]],
                          rewriter->map[sides[!side]]};
  if (sum->op == BK_OP_SUB) {
    int negated = side ? 0 : 2;
    operands[negated] = bk_unary(rewriter->builder, BK_OP_NEG, operands[negated]);
  }
  rewriter->map[at] = bk_emit(rewriter->builder, BK_OP_FMA, sum->type, 0, operands, 3);
  return true;
}

const bk_program *bk_contracted(const bk_program *program) {
  if (program->decls->reproducible) return program;
  return bk_rewrite(program, contract, bk_use_counts(program));
}
