#include "compiler/passes/simplify.h"

#include "compiler/analysis/guards.h"
#include "compiler/build/linear.h"
#include "compiler/build/rewrite.h"
#include "compiler/passes/promote.h"

enum {
  MAX_FLATTENED_BRANCH = 24,  // instructions, both sides together
  MAX_UNROLLED_ITERATIONS = 16,
  MAX_UNROLLED_SIZE = 480,  // instructions that one nest of loops may become
  MAX_GROWTH = 24000,       // instructions that unrolling may copy in one kernel
};

typedef struct {
  int64_t max_size, growth_left;
  const bool *folds;  // for the program being read, once needed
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

// Which values would be constants with every short loop unrolled. Counters are taken to be.
static const bool *find_foldable(const bk_program *program) {
  bool *folds = BK_NEW(program->arena, bool, program->count);
  for (bk_value at = 0; at < program->count; at++) {
    const bk_node *node = &program->nodes[at];
    if (node->op == BK_OP_ITERATION) {
      folds[at] = node->range.high < MAX_UNROLLED_ITERATIONS;
    } else if (node->op == BK_OP_CARRIED) {
      folds[at] = node->type == BK_I32 &&
                  folds[bk_operand_of(program, node->operands[0], 1 + (uint32_t)node->imm.i)];
    } else if (bk_ops[node->op].kind < BK_KIND_MEMORY) {
      folds[at] = node->count || node->op == BK_OP_CONST;
      for (uint32_t i = 0; i < node->count; i++) folds[at] &= folds[node->operands[i]];
    }
  }
  return folds;
}

typedef struct {
  int64_t copied, remaining;  // instructions, before and after folding
  bool indexes_locals;
} unrolled_size;

// For the loop and all inside it. More than MAX_GROWTH are copied if it cannot be unrolled.
static unrolled_size measure(const bk_program *program, const bool *folds, bk_value loop) {
  const unrolled_size too_large = {MAX_GROWTH + 1, 0, false};
  const bk_node *block = &program->nodes[loop];
  int64_t iterations = bk_max(program->nodes[block->operands[0]].range.high, 1);
  if (iterations > MAX_UNROLLED_ITERATIONS) return too_large;
  unrolled_size size = {0};
  for (bk_value at = block->middle; at < block->end; at++) {
    const bk_node *node = &program->nodes[at];
    if (node->op == BK_OP_EXIT || size.copied > MAX_GROWTH) return too_large;
    size.copied++;
    size.remaining += !folds[at] && bk_ops[node->op].kind != BK_KIND_CONTROL &&
                      !(node->op == BK_OP_SELECT && folds[node->operands[0]]);
    if (node->op == BK_OP_LOAD || node->op == BK_OP_STORE) {
      size.indexes_locals |= program->decls->buffers[bk_buffer_of(node)].space == BK_SPACE_LOCAL;
    }
    if (node->op != BK_OP_LOOP) continue;
    unrolled_size inner = measure(program, folds, at);
    size = (unrolled_size){size.copied + inner.copied, size.remaining + inner.remaining,
                           size.indexes_locals || inner.indexes_locals};
    at = node->end;
  }
  return (unrolled_size){size.copied * iterations, size.remaining * iterations,
                         size.indexes_locals};
}

static bool should_unroll(bk_rewriter *rewriter, bk_value loop, bk_interval iterations) {
  if (iterations.high <= 0) return true;
  if (iterations.low != iterations.high) return false;
  if (iterations.low == 1) return !bk_has_exit(rewriter->source, loop);
  simplifier *state = rewriter->context;
  if (!state->growth_left) return false;
  if (!state->folds) state->folds = find_foldable(rewriter->source);
  unrolled_size size = measure(rewriter->source, state->folds, loop);
  // Constant indices let a local array live in registers, which is worth more code.
  int64_t most = size.indexes_locals ? 4 * MAX_UNROLLED_SIZE : state->max_size;
  if (size.remaining > most || size.copied > state->growth_left) return false;
  state->growth_left -= size.copied;
  return true;
}

// A carried value that moves by a fixed step is better known as a function of the iteration.
static bk_value closed_form(bk_rewriter *rewriter, bk_value carried, bk_value init,
                            bk_value iteration) {
  const bk_program *source = rewriter->source;
  bk_builder *builder = rewriter->builder;
  const bk_node *node = &source->nodes[carried];
  bk_value loop = node->operands[0];
  bk_value next = bk_operand_of(source, source->nodes[loop].end, (uint32_t)node->imm.i);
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
  return bk_binary(builder, BK_OP_ADD, init, bk_binary(builder, BK_OP_MUL, iteration, stride));
}

// What a counter of the loop just closed comes to in the last iteration; BK_NONE for anything else.
// The loop then need not carry it, which would keep its iterations from being shared out.
static bk_value last_count(bk_builder *builder, bk_value next, bk_value iteration, bk_value count) {
  if (bk_built(builder, next)->type != BK_I32) return BK_NONE;
  bk_linear form = bk_linear_of(&builder->program, next);
  int32_t step = bk_linear_remove(&form, iteration);
  for (int i = 0; i < form.count; i++) {
    if (builder->places.items[form.terms[i].value].depth >= builder->scopes.count) return BK_NONE;
  }
  bk_value last = bk_with_int(builder, BK_OP_SUB, count, 1);
  return bk_binary(builder, BK_OP_ADD, bk_linear_emit(builder, &form),
                   bk_with_int(builder, BK_OP_MUL, last, step));
}

static bool simplify_loop(bk_rewriter *rewriter, bk_value loop) {
  const bk_program *source = rewriter->source;
  bk_builder *builder = rewriter->builder;
  const bk_value *operands = bk_rewritten_operands(rewriter, loop);
  const bk_value *values = operands + 1;
  bk_interval iterations = bk_built(builder, operands[0])->range;
  if (should_unroll(rewriter, loop, iterations)) {
    for (int32_t iteration = 0; iteration < iterations.high; iteration++) {
      values = bk_rewrite_iteration(rewriter, loop, bk_int(builder, iteration), values);
    }
    bk_map_results(rewriter, loop, values);
    return true;
  }
  uint32_t slots = source->nodes[loop].count - 1;
  bk_value iteration = bk_open_loop(builder, operands[0], values, NULL, slots);
  bk_value *carried = bk_consecutive(source->arena, iteration + 1, slots);
  for (bk_value at = loop + 1; at < source->nodes[loop].middle; at++) {
    if (source->nodes[at].op != BK_OP_CARRIED) continue;
    int64_t slot = source->nodes[at].imm.i;
    bk_value known = closed_form(rewriter, at, values[slot], iteration);
    if (known != BK_NONE) carried[slot] = known;
  }
  const bk_value *nexts = bk_rewrite_iteration(rewriter, loop, iteration, carried);
  bk_value *results = bk_consecutive(source->arena, bk_close_loop(builder, nexts, slots), slots);
  for (uint32_t slot = 0; slot < slots && !bk_has_exit(source, loop); slot++) {
    bk_value last = last_count(builder, nexts[slot], iteration, operands[0]);
    if (last == BK_NONE) continue;
    bk_value has_run = bk_binary(builder, BK_OP_LT, bk_int(builder, 0), operands[0]);
    results[slot] = bk_select(builder, has_run, last, values[slot]);
  }
  bk_map_results(rewriter, loop, results);
  return true;
}

static bool simplify_select(bk_rewriter *rewriter, bk_value at) {
  const bk_value *operands = rewriter->source->nodes[at].operands;
  if (!bk_guards_imply(rewriter, at, rewriter->map[operands[0]])) return false;
  rewriter->map[at] = rewriter->map[operands[1]];
  return true;
}

static bool simplify_control(bk_rewriter *rewriter, bk_value at) {
  bk_op op = rewriter->source->nodes[at].op;
  if (op == BK_OP_IF) return simplify_if(rewriter, at);
  if (op == BK_OP_SELECT) return simplify_select(rewriter, at);
  return op == BK_OP_LOOP && simplify_loop(rewriter, at);
}

static bool has_control_flow(const bk_program *program) {
  for (bk_value at = 0; at < program->count; at++) {
    if (bk_ops[program->nodes[at].op].kind == BK_KIND_CONTROL) return true;
  }
  return false;
}

static bk_program *run_round(const bk_program *program, simplifier *state) {
  state->folds = NULL;
  return bk_rewrite(program, simplify_control, state);
}

bk_program *bk_tidied(const bk_program *program) { return run_round(program, &(simplifier){0}); }

bk_program *bk_simplified(const bk_program *program) {
  return bk_unrolled(program, MAX_UNROLLED_SIZE);
}

bk_program *bk_unrolled(const bk_program *program, int max_size) {
  // Tidying learns the loops' counts and sizes. Unrolling may then fix the counts of inner loops,
  // or shrink branches, for one more round.
  bk_program *result = bk_tidied(program);
  simplifier state = {.max_size = max_size, .growth_left = MAX_GROWTH};
  for (int round = 0; round < 2 && has_control_flow(result); round++) {
    int64_t before = state.growth_left;
    result = run_round(result, &state);
    if (state.growth_left == before) break;
  }
  const bk_program *promoted = bk_promote_locals(result);
  return promoted ? run_round(promoted, &state) : result;
}
