#include "compiler/gpu/rough.h"

#include "compiler/analysis/reductions.h"
#include "compiler/build/observer.h"

// Whether a small error in this operand is only a small error in the result.
static bool is_smooth(const bk_node *node, uint32_t position) {
  bool rounds = node->op >= BK_OP_FLOOR && node->op <= BK_OP_NEAREST;
  bk_op_kind kind = bk_ops[node->op].kind;
  if (node->op == BK_OP_SELECT) return position > 0;
  return node->op == BK_OP_INVERSE_SQRT ||
         (node->type == BK_F32 && !rounds && (kind == BK_KIND_NUMBER || kind == BK_KIND_FLOAT));
}

// The result through which a branch's yield leaves it, or BK_NONE.
static bk_value result_of(const bk_program *program, const bk_node *yield, uint32_t slot) {
  bk_value opener = yield->parent;
  for (bk_value at = program->nodes[opener].end + 1; at < bk_after(program, opener); at++) {
    if (program->nodes[at].imm.i == slot) return at;
  }
  return BK_NONE;
}

const bk_program *bk_gpu_mark_rough(const bk_program *program) {
  bk_reduction_finder finder = bk_reduction_finder_for(program);
  bool *is_exact = BK_NEW(program->arena, bool, program->count);
  for (bk_value at = program->count; at--;) {
    bk_node *node = &program->nodes[at];
    bk_reduction r = {0};
    bool ends_sums = node->op == BK_OP_END_LOOP && bk_find_reduction(&finder, node->parent, &r);
    for (uint32_t i = 0; i < node->count; i++) {
      bool is_loose = ends_sums ? r.merge[i] == BK_OP_ADD : !is_exact[at] && is_smooth(node, i);
      if (node->op == BK_OP_ELSE || node->op == BK_OP_END_IF) {
        bk_value result = result_of(program, node, i);
        is_loose = result == BK_NONE || !is_exact[result];
      }
      is_exact[node->operands[i]] |= !is_loose;
    }
    bool is_slow = node->op == BK_OP_DIV || node->op == BK_OP_SQRT;
    if (!is_slow || node->type != BK_F32 || is_exact[at] || bk_loop_of(program, at) == BK_NONE)
      continue;
    node->imm.i = BK_ROUGH;
    bk_note(program, "rough", BK_NONE, 0);
  }
  return program;
}
