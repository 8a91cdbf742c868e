#include "opt/simplify.h"

#include <string.h>

#include "opt/linear.h"
#include "opt/promote.h"
#include "opt/rewrite.h"

enum {
  MAX_FLATTENED_BRANCH = 24,  // instructions, both sides together
  MAX_UNROLLED_TURNS = 16,
  MAX_UNROLLED_SIZE = 700,  // instructions that one nest of loops may become
  TOO_LARGE = 4 * MAX_UNROLLED_SIZE,
  MAX_GROWTH = 8192,  // instructions that unrolling may add to a kernel
};

typedef struct {
  int64_t growth_left;
} simplifier;

static bool is_small_and_pure(const bk_program *program, bk_value opener) {
  const bk_node *block = &program->nodes[opener];
  int size = 0;
  for (bk_value at = opener + 1; at < block->end; at++) {
    const bk_node *node = &program->nodes[at];
    if (node->op == BK_OP_LOOP || bk_ops[node->op].kind == BK_KIND_EFFECT) return false;
    if (bk_ops[node->op].kind == BK_KIND_LEAF || bk_ops[node->op].kind == BK_KIND_CONTROL) continue;
    bool is_slow = node->op == BK_OP_DIV || node->op == BK_OP_SQRT || node->op == BK_OP_MUL_MOD_U;
    size += is_slow ? MAX_FLATTENED_BRANCH / 3 : 2;
    if (size > MAX_FLATTENED_BRANCH) return false;
  }
  return true;
}

static bool simplify_if(bk_rewriter *rewriter, bk_value at) {
  const bk_node *node = &rewriter->source->nodes[at];
  bk_value condition = rewriter->map[node->operands[0]];
  int32_t known = 0;
  if (bk_is_int(&rewriter->builder->program, condition, &known)) {
    bk_value last = known ? node->middle : node->end;
    bk_rewrite_range(rewriter, (known ? at : node->middle) + 1, last);
    bk_map_results(rewriter, at, bk_rewritten_operands(rewriter, last));
    return true;
  }
  if (!is_small_and_pure(rewriter->source, at)) return false;
  bk_rewrite_range(rewriter, at + 1, node->middle);
  bk_rewrite_range(rewriter, node->middle + 1, node->end);
  bk_value *results = bk_rewritten_operands(rewriter, node->middle);
  const bk_value *others = bk_rewritten_operands(rewriter, node->end);
  for (uint32_t slot = 0; slot < rewriter->source->nodes[node->end].count; slot++) {
    results[slot] = bk_select(rewriter->builder, condition, results[slot], others[slot]);
  }
  bk_map_results(rewriter, at, results);
  return true;
}

// The loop's size once it and the loops inside it are unrolled, or TOO_LARGE.
static int64_t unrolled_size(const bk_program *program, bk_value loop, bool *indexes_locals) {
  const bk_node *block = &program->nodes[loop];
  int64_t turns = program->nodes[block->operands[0]].range.high;
  if (turns > MAX_UNROLLED_TURNS) return TOO_LARGE;
  int64_t size = 0;
  for (bk_value at = block->middle; at < block->end && size < TOO_LARGE; at++) {
    const bk_node *node = &program->nodes[at];
    if (node->op == BK_OP_EXIT) return TOO_LARGE;
    if (node->op == BK_OP_LOAD || node->op == BK_OP_STORE) {
      *indexes_locals |= program->decls->buffers[bk_buffer_of(node)].space == BK_SPACE_LOCAL;
    }
    if (node->op == BK_OP_LOOP) {
      size += unrolled_size(program, at, indexes_locals);
      at = node->end;
    }
    size++;
  }
  return bk_min(size * bk_max(turns, 1), TOO_LARGE);
}

static bool should_unroll(bk_rewriter *rewriter, bk_value loop, bk_range turns) {
  if (turns.high <= 0) return true;
  if (turns.low != turns.high) return false;
  if (turns.low == 1) return !bk_has_exit(rewriter->source, loop);
  simplifier *state = rewriter->context;
  bool indexes_locals = false;
  int64_t size = unrolled_size(rewriter->source, loop, &indexes_locals);
  // Constant indices let a local array live in registers, which is worth more code.
  if (size >= (indexes_locals ? TOO_LARGE : MAX_UNROLLED_SIZE) || size > state->growth_left)
    return false;
  state->growth_left -= size;
  return true;
}

// A carried value that moves by a fixed step is better known as a function of the turn.
static bk_value closed_form(bk_rewriter *rewriter, bk_value carried, bk_value init, bk_value turn) {
  const bk_program *source = rewriter->source;
  bk_builder *builder = rewriter->builder;
  const bk_node *node = &source->nodes[carried];
  bk_value loop = node->operands[0];
  bk_value next = bk_operand(source, source->nodes[loop].end, (uint32_t)node->imm.i);
  if (next == carried) return init;
  if (node->type != BK_I32) return BK_NONE;
  bk_linear step = bk_linear_of(source, next);
  if (bk_linear_remove(&step, carried) != 1) return BK_NONE;
  bk_value stride = bk_int(builder, step.constant);
  for (int i = 0; i < step.count; i++) {
    if (step.terms[i].value > loop) return BK_NONE;
    bk_value term = rewriter->map[step.terms[i].value];
    term = bk_with_int(builder, BK_OP_MUL, term, step.terms[i].factor);
    stride = bk_binary(builder, BK_OP_ADD, stride, term);
  }
  return bk_binary(builder, BK_OP_ADD, init, bk_binary(builder, BK_OP_MUL, turn, stride));
}

static bool simplify_loop(bk_rewriter *rewriter, bk_value loop) {
  const bk_program *source = rewriter->source;
  bk_builder *builder = rewriter->builder;
  const bk_value *operands = bk_rewritten_operands(rewriter, loop);
  const bk_value *values = operands + 1;
  bk_range turns = bk_built(builder, operands[0])->range;
  if (should_unroll(rewriter, loop, turns)) {
    for (int32_t turn = 0; turn < turns.high; turn++) {
      values = bk_rewrite_turn(rewriter, loop, bk_int(builder, turn), values);
    }
    bk_map_results(rewriter, loop, values);
    return true;
  }
  uint32_t slots = source->nodes[loop].count - 1;
  bk_value turn = bk_open_loop(builder, operands[0], values, NULL, slots);
  bk_value *carried = bk_consecutive(source->arena, turn + 1, slots);
  for (bk_value at = loop + 1; at < source->nodes[loop].middle; at++) {
    if (source->nodes[at].op != BK_OP_CARRIED) continue;
    int64_t slot = source->nodes[at].imm.i;
    bk_value known = closed_form(rewriter, at, values[slot], turn);
    if (known != BK_NONE) carried[slot] = known;
  }
  bk_value first = bk_close_loop(builder, bk_rewrite_turn(rewriter, loop, turn, carried), slots);
  bk_map_results(rewriter, loop, bk_consecutive(source->arena, first, slots));
  return true;
}

static bool simplify_control(bk_rewriter *rewriter, bk_value at) {
  bk_op op = rewriter->source->nodes[at].op;
  if (op == BK_OP_IF) return simplify_if(rewriter, at);
  return op == BK_OP_LOOP && simplify_loop(rewriter, at);
}

static bool has_control_flow(const bk_program *program) {
  for (bk_value at = 0; at < program->count; at++) {
    if (bk_ops[program->nodes[at].op].kind == BK_KIND_CONTROL) return true;
  }
  return false;
}

bk_program *bk_simplified(const bk_program *program) {
  // The first round only learns the loops' counts and sizes. Unrolling in the second may fix the
  // counts of inner loops, or shrink branches, for the third.
  simplifier state = {0};
  bk_program *result = bk_rewrite(program, simplify_control, &state);
  state.growth_left = MAX_GROWTH;
  for (int round = 0; round < 2 && has_control_flow(result); round++) {
    int64_t before = state.growth_left;
    result = bk_rewrite(result, simplify_control, &state);
    if (state.growth_left == before) break;
  }
  const bk_program *promoted = bk_promote_locals(result);
  return promoted ? bk_rewrite(promoted, simplify_control, &state) : result;
}

bk_program *bk_simplified_within(const bk_program *program, const bk_range box[3]) {
  bk_program narrowed = *program;
  memcpy(narrowed.threads, box, sizeof narrowed.threads);
  return bk_simplified(&narrowed);
}
