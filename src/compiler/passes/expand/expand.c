#include "compiler/passes/expand/expand.h"

#include "compiler/build/rewrite.h"
#include "compiler/passes/expand/expansions.h"

static bool may_be_zero(bk_interval range) { return range.low <= 0 && range.high >= 0; }

static bool needs_expanding(const bk_program *program, const bk_node *node, bk_abilities can) {
  switch (node->op) {
    case BK_OP_QUOT:
    case BK_OP_REM:
    case BK_OP_MUL_MOD_U: return true;
    case BK_OP_QUOT_U:
    case BK_OP_REM_U: return !can.divides || may_be_zero(program->nodes[node->operands[1]].range);
    case BK_OP_MUL_HIGH_U: return !can.multiplies_high;
    case BK_OP_TO_FLOAT_U: return !can.has_unsigned;
    case BK_OP_LT_U: return node->varying && !can.has_unsigned;
    case BK_OP_TO_INT: return can.to_int_saturates;
    case BK_OP_LOAD:
    case BK_OP_STORE:
      return !can.converts_halves &&
             program->decls->buffers[bk_buffer_of(node)].element == BK_ELEMENT_F16;
    default: return false;
  }
}

static bk_value expansion(bk_builder *builder, bk_abilities can, const bk_node *node,
                          const bk_value *operands) {
  switch (node->op) {
    case BK_OP_MUL_MOD_U: return bk_expand_mul_mod(builder, can, operands);
    case BK_OP_MUL_HIGH_U: return bk_expand_mul_high(builder, operands[0], operands[1]);
    case BK_OP_TO_FLOAT_U: return bk_expand_to_float_u(builder, node->type, operands[0]);
    case BK_OP_LT_U: return bk_expand_lt_u(builder, operands[0], operands[1]);
    case BK_OP_TO_INT: return bk_expand_to_int(builder, operands[0]);
    case BK_OP_LOAD:
      return bk_from_half(builder,
                          bk_emit_exactly(builder, BK_OP_LOAD, BK_I32, node->imm.i, operands, 1));
    case BK_OP_STORE:
      bk_emit_exactly(builder, BK_OP_STORE, BK_VOID, node->imm.i,
                      (bk_value[]){operands[0], bk_to_half(builder, operands[1])}, 2);
      return BK_NONE;
    default: return bk_expand_division(builder, can, node->op, operands[0], operands[1]);
  }
}

static bool expand(bk_rewriter *rewriter, bk_value at) {
  const bk_abilities *can = rewriter->context;
  const bk_node *node = &rewriter->source->nodes[at];
  if (bk_ops[node->op].kind == BK_KIND_CONTROL) return false;
  if (needs_expanding(rewriter->source, node, *can)) {
    rewriter->map[at] =
        expansion(rewriter->builder, *can, node, bk_rewritten_operands(rewriter, at));
  } else {
    bk_rewrite_plainly(rewriter, at);
  }
  if (node->type != BK_VOID)
    rewriter->map[at] = bk_assume(rewriter->builder, rewriter->map[at], node->range);
  return true;
}

static bk_ir *with_halves_as_bits(const bk_program *program) {
  bk_ir *decls = BK_NEW(program->arena, bk_ir, 1);
  *decls = *program->decls;
  for (uint32_t i = 0; i < decls->buffer_count; i++) {
    if (decls->buffers[i].element == BK_ELEMENT_F16) decls->buffers[i].element = BK_ELEMENT_U16;
  }
  return decls;
}

const bk_program *bk_expanded(const bk_program *program, bk_abilities abilities) {
  bool needed = false;
  for (bk_value at = 0; at < program->count; at++) {
    needed |= needs_expanding(program, &program->nodes[at], abilities);
  }
  if (!needed) return program;
  bk_builder *builder = bk_builder_create(program);
  if (!abilities.converts_halves) builder->program.decls = with_halves_as_bits(program);
  // Folding would turn the shifts back into divisions.
  builder->verbatim = builder->keep_loads_apart = builder->pins_loads = true;
  bk_rewrite_range(bk_rewriter_create(program, builder, expand, &abilities), 0, program->count);
  return bk_builder_finish(builder);
}
