// Shifts and logic on vectors of integers. Where the target has them, two logical operations become
// one, and so do the two shifts of a rotation.
#include "compiler/cpu/lower/lowering.h"

int bk_constant_shift(const bk_lowering *l, const bk_node *node) {
  int32_t second = 0;
  if (node->count != 2 || !bk_is_int(l->program, node->operands[1], &second)) return -1;
  if (node->op == BK_OP_SHL || node->op == BK_OP_SHR || node->op == BK_OP_SHR_U) return second & 31;
  uint32_t factor = (uint32_t)second;
  return node->op == BK_OP_MUL && factor && !(factor & (factor - 1)) ? __builtin_ctz(factor) : -1;
}

static bk_vreg vector_of(const bk_lowering *l, const bk_node *node, int operand) {
  return l->forms[node->operands[operand]].vector[0];
}

bk_vreg bk_lower_shift(bk_lowering *l, const bk_node *node) {
  bk_machine_op op = node->op == BK_OP_SHR     ? BK_V_SHR
                     : node->op == BK_OP_SHR_U ? BK_V_SHR_U
                                               : BK_V_SHL;
  bk_virtual_instr instr = {op, BK_I32, .imm = bk_constant_shift(l, node),
                            .sources = {vector_of(l, node, 0)}};
  if (!instr.imm) return instr.sources[0];
  if (instr.imm < 0) {
    instr.sources[1] =
        bk_vector_op(l, BK_V_AND, BK_I32, vector_of(l, node, 1), bk_pattern(l, BK_I32, false));
  }
  return bk_append(l->code, instr);
}

static bk_vreg as_rotation(bk_lowering *l, const bk_node *left, const bk_node *right) {
  if ((left->op != BK_OP_SHL && left->op != BK_OP_MUL) || right->op != BK_OP_SHR_U) return 0;
  int count = bk_constant_shift(l, left);
  if (left->operands[0] != right->operands[0] || count + bk_constant_shift(l, right) != 32)
    return 0;
  return bk_append(l->code, (bk_virtual_instr){BK_V_ROTATE, BK_I32, .imm = count,
                                               .sources = {vector_of(l, left, 0)}});
}

static int apply(bk_op op, int a, int b) {
  if (op == BK_OP_NOT) return ~a & 0xff;
  return op == BK_OP_AND ? a & b : op == BK_OP_OR ? a | b : a ^ b;
}

// The inner operation has to be computed for this one alone, and no less often.
static bk_vreg as_one_operation(bk_lowering *l, const bk_node *node, int side) {
  const bk_node *inner = &l->program->nodes[node->operands[side]];
  if (bk_ops[inner->op].kind != BK_KIND_LOGIC || !inner->varying || inner->parent != node->parent ||
      l->uses[node->operands[side]] != 1) {
    return 0;
  }
  return bk_ternary(l, BK_I32,
                    apply(node->op, apply(inner->op, BK_LOGIC_A, BK_LOGIC_B), BK_LOGIC_C),
                    vector_of(l, inner, 0), vector_of(l, inner, (int)inner->count - 1),
                    vector_of(l, node, !side));
}

bk_vreg bk_ternary(bk_lowering *l, bk_type type, int table, bk_vreg a, bk_vreg b, bk_vreg c) {
  return bk_append(l->code,
                   (bk_virtual_instr){BK_V_LOGIC, type, .imm = table & 0xff, .sources = {a, b, c}});
}

bk_vreg bk_lower_logic(bk_lowering *l, const bk_node *node) {
  const bk_node *nodes = l->program->nodes;
  if (node->op == BK_OP_NOT) {
    return bk_vector_op(l, BK_V_XOR, BK_I32, vector_of(l, node, 0), bk_pattern(l, BK_BOOL, true));
  }
  bk_vreg joined = 0;
  for (int side = 0; side < 2 && !joined && l->code->target->has_logic; side++) {
    if (node->op != BK_OP_AND) {
      joined = as_rotation(l, &nodes[node->operands[side]], &nodes[node->operands[!side]]);
    }
    if (!joined) joined = as_one_operation(l, node, side);
  }
  if (joined) return joined;
  bk_machine_op op = node->op == BK_OP_AND ? BK_V_AND : node->op == BK_OP_OR ? BK_V_OR : BK_V_XOR;
  return bk_vector_op(l, op, BK_I32, vector_of(l, node, 0), vector_of(l, node, 1));
}
