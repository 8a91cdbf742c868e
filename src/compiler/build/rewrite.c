#include "compiler/build/rewrite.h"

bk_rewriter *bk_rewriter_create(const bk_program *source, bk_builder *builder, bk_rewrite_hook hook,
                                void *context) {
  bk_rewriter *rewriter = BK_NEW(source->arena, bk_rewriter, 1);
  *rewriter =
      (bk_rewriter){source, builder, BK_NEW(source->arena, bk_value, source->count), hook, context};
  return rewriter;
}

bk_program *bk_rewrite(const bk_program *source, bk_rewrite_hook hook, void *context) {
  bk_builder *builder = bk_builder_create(source);
  bk_rewrite_range(bk_rewriter_create(source, builder, hook, context), 0, source->count);
  return bk_builder_finish(builder);
}

bk_value *bk_consecutive(bk_arena *arena, bk_value first, uint32_t count) {
  bk_value *values = BK_NEW(arena, bk_value, count);
  for (uint32_t i = 0; i < count; i++) values[i] = first + i;
  return values;
}

bk_value *bk_rewritten_operands(const bk_rewriter *rewriter, bk_value at) {
  const bk_node *node = &rewriter->source->nodes[at];
  bk_value *operands = BK_NEW(rewriter->source->arena, bk_value, node->count);
  for (uint32_t i = 0; i < node->count; i++) operands[i] = rewriter->map[node->operands[i]];
  return operands;
}

void bk_map_results(bk_rewriter *rewriter, bk_value opener, const bk_value *results) {
  const bk_program *source = rewriter->source;
  bk_value after = bk_after(source, opener);
  for (bk_value at = source->nodes[opener].end + 1; at < after; at++) {
    rewriter->map[at] = results[source->nodes[at].imm.i];
  }
}

bk_value *bk_rewrite_iteration(bk_rewriter *rewriter, bk_value loop, bk_value iteration,
                               const bk_value *carried) {
  const bk_node *nodes = rewriter->source->nodes;
  for (bk_value at = loop + 1; at < nodes[loop].middle; at++) {
    rewriter->map[at] = nodes[at].op == BK_OP_ITERATION ? iteration : carried[nodes[at].imm.i];
  }
  bk_rewrite_range(rewriter, nodes[loop].middle, nodes[loop].end);
  return bk_rewritten_operands(rewriter, nodes[loop].end);
}

static bk_value copy_if(bk_rewriter *rewriter, bk_value at, uint32_t slots) {
  const bk_node *node = &rewriter->source->nodes[at];
  bk_value condition = rewriter->map[node->operands[0]];
  (node->imm.i == BK_ELSE_IS_RARE ? bk_open_likely_if : bk_open_if)(rewriter->builder, condition);
  bk_rewrite_range(rewriter, at + 1, node->middle);
  bk_open_else(rewriter->builder, bk_rewritten_operands(rewriter, node->middle), slots);
  bk_rewrite_range(rewriter, node->middle + 1, node->end);
  return bk_close_if(rewriter->builder, bk_rewritten_operands(rewriter, node->end), slots);
}

static bk_value copy_loop(bk_rewriter *rewriter, bk_value at, uint32_t slots) {
  const bk_value *operands = bk_rewritten_operands(rewriter, at);
  const bk_node *nodes = rewriter->source->nodes;
  bool *varying = BK_NEW(rewriter->source->arena, bool, slots);
  for (bk_value header = at + 1; header < nodes[at].middle; header++) {
    if (nodes[header].varying) varying[nodes[header].imm.i] = true;
  }
  bk_value iteration = bk_open_loop(rewriter->builder, operands[0], operands + 1, varying, slots);
  const bk_value *carried = bk_consecutive(rewriter->source->arena, iteration + 1, slots);
  return bk_close_loop(rewriter->builder, bk_rewrite_iteration(rewriter, at, iteration, carried),
                       slots);
}

void bk_rewrite_plainly(bk_rewriter *rewriter, bk_value at) {
  const bk_program *source = rewriter->source;
  const bk_node *node = &source->nodes[at];
  if (node->op == BK_OP_IF || node->op == BK_OP_LOOP) {
    uint32_t slots = source->nodes[node->end].count;
    bk_value first = (node->op == BK_OP_IF ? copy_if : copy_loop)(rewriter, at, slots);
    bk_map_results(rewriter, at, bk_consecutive(source->arena, first, slots));
    return;
  }
  const bk_value *operands = bk_rewritten_operands(rewriter, at);
  if (node->op == BK_OP_EXIT) {
    bk_exit_if(rewriter->builder, operands[0], operands + 1, node->count - 1);
    return;
  }
  // Only jamming learns which carried values differ between lanes, so moves between lanes stay.
  bool across_lanes = node->op == BK_OP_PERMUTE || node->op == BK_OP_FIRST_LANE;
  rewriter->map[at] = (across_lanes ? bk_emit_exactly : bk_emit)(
      rewriter->builder, node->op, node->type, node->imm.i, operands, node->count);
}

void bk_rewrite_range(bk_rewriter *rewriter, bk_value from, bk_value to) {
  for (bk_value at = from; at < to; at = bk_next_statement(rewriter->source, at)) {
    if (!rewriter->hook || !rewriter->hook(rewriter, at)) bk_rewrite_plainly(rewriter, at);
  }
}
