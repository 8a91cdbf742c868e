#include "compiler/passes/reduction.h"

#include <string.h>

#include "compiler/build/observer.h"
#include "compiler/build/rewrite.h"

enum { MAX_SLOTS = 16 };

// How the lanes' values of one slot become one: by an operation, or (SELECT) by going with
// whichever lane won the loop's search.
typedef struct {
  uint32_t count;
  bk_op merge[MAX_SLOTS];
  bk_value test;  // `if (test) { best = ...; ... }`, or BK_NONE
  uint32_t best;
  bool best_on_right;
} reduction;

typedef struct {
  int lanes, ways;
  const uint32_t *uses;
  bool *reached;  // room for each chain's
} splitter;

typedef struct {
  const bk_program *program;
  bool *reached;  // values that the carried one flows into
  bk_value carried;
  bk_op merge;
} chain;

static bool merges_by(chain *c, bk_op op) {
  if (c->merge != BK_OP_COUNT && c->merge != op) return false;
  c->merge = op;
  bool keeps_order = op == BK_OP_ADD && c->program->nodes[c->carried].type != BK_I32 &&
                     c->program->decls->reproducible;
  if (keeps_order) bk_note(c->program, "ordered sum", BK_NONE, 0);
  return !keeps_order;
}

// Whether this use of the running value only adds to it, or passes it on.
static bool accumulates(chain *c, const bk_node *node) {
  bool first = c->reached[node->operands[0]];
  bool last = c->reached[node->operands[node->count - 1]];
  switch (node->op) {
    case BK_OP_SUB: return !last && merges_by(c, BK_OP_ADD);
    case BK_OP_FMA: return !first && !c->reached[node->operands[1]] && merges_by(c, BK_OP_ADD);
    case BK_OP_ADD:
    case BK_OP_MIN:
    case BK_OP_MAX:
    case BK_OP_AND:
    case BK_OP_OR: return first != last && merges_by(c, node->op);
    case BK_OP_SELECT: return !first && last && c->reached[node->operands[1]];
    default: return false;
  }
}

// The operation that the slot accumulates by, or BK_OP_COUNT.
static bk_op accumulation(const bk_program *program, bk_value loop, bk_value carried,
                          bool *reached) {
  const bk_node *block = &program->nodes[loop];
  chain c = {program, reached, carried, BK_OP_COUNT};
  memset(reached + loop, 0, block->end - loop);
  reached[carried] = true;
  for (bk_value at = block->middle; at < block->end; at++) {
    const bk_node *node = &program->nodes[at];
    bool uses_it = false;
    for (uint32_t i = 0; i < node->count; i++) uses_it |= reached[node->operands[i]];
    if (uses_it && !accumulates(&c, node)) return BK_OP_COUNT;
    reached[at] = uses_it;
  }
  const bk_node *end = &program->nodes[block->end];
  for (uint32_t slot = 0; slot < end->count; slot++) {
    if (reached[end->operands[slot]] != (slot == program->nodes[carried].imm.i)) return BK_OP_COUNT;
  }
  return c.merge;
}

static bool joins_search(const bk_program *program, const uint32_t *uses, bk_value carried,
                         bk_value next, reduction *r) {
  const bk_node *choice = &program->nodes[next];
  if (choice->op != BK_OP_SELECT || choice->operands[2] != carried || uses[next] != 1) return false;
  if (r->test != BK_NONE && r->test != choice->operands[0]) return false;
  r->test = choice->operands[0];
  const bk_node *test = &program->nodes[r->test];
  if (test->op != BK_OP_LT && test->op != BK_OP_LE) return false;
  int side = test->operands[1] == carried;
  if (test->operands[side] != carried) return uses[carried] == 1;
  r->best = (uint32_t)program->nodes[carried].imm.i;
  r->best_on_right = side;
  return uses[carried] == 2 && test->operands[!side] == choice->operands[1];
}

static bool recognise(const bk_program *program, const splitter *s, bk_value loop, reduction *r) {
  const bk_node *block = &program->nodes[loop];
  *r = (reduction){.count = block->count - 1, .test = BK_NONE, .best = MAX_SLOTS};
  if (r->count >= MAX_SLOTS || bk_likely_iterations(program, loop) < 2 * s->lanes) return false;
  for (bk_value at = block->middle; at < block->end; at++) {
    bk_op op = program->nodes[at].op;
    if (op == BK_OP_LOOP || bk_ops[op].kind == BK_KIND_EFFECT) return false;
    if (op == BK_OP_EXIT) return false;
  }
  uint32_t searching = 0;
  for (uint32_t slot = 0; slot < r->count; slot++) {
    bk_value carried = bk_carried(program, loop, slot);
    r->merge[slot] = accumulation(program, loop, carried, s->reached);
    if (r->merge[slot] != BK_OP_COUNT) continue;
    if (!joins_search(program, s->uses, carried, bk_operand_of(program, block->end, slot), r)) {
      return false;
    }
    r->merge[slot] = BK_OP_SELECT;
    searching++;
  }
  return !searching || (r->best < MAX_SLOTS && s->uses[r->test] == searching);
}

// A search carries one more value, the iteration at which it found its best: ties go as they would
// have gone in order.
static uint32_t width_of(const reduction *r) { return r->count + (r->test != BK_NONE); }

static void merge_into(bk_builder *builder, const bk_program *source, const reduction *r,
                       bk_value *own, const bk_value *other) {
  bk_value wins = BK_NONE;
  if (r->test != BK_NONE) {
    bk_value best[2] = {own[r->best], other[r->best]};
    bk_value when[2] = {own[r->count], other[r->count]};
    bool last_wins = source->nodes[r->test].op == BK_OP_LE;
    bk_value better = bk_binary(builder, BK_OP_LT, best[r->best_on_right], best[!r->best_on_right]);
    bk_value tie = bk_binary(builder, BK_OP_AND, bk_binary(builder, BK_OP_EQ, best[0], best[1]),
                             bk_binary(builder, BK_OP_LT, when[!last_wins], when[last_wins]));
    wins = bk_binary(builder, BK_OP_OR, better, tie);
    own[r->count] = bk_select(builder, wins, when[1], when[0]);
  }
  for (uint32_t slot = 0; slot < r->count; slot++) {
    own[slot] = r->merge[slot] == BK_OP_SELECT
                    ? bk_select(builder, wins, other[slot], own[slot])
                    : bk_binary(builder, r->merge[slot], own[slot], other[slot]);
  }
}

static void merge_lanes(bk_builder *builder, const bk_program *source, const reduction *r,
                        int lanes, bk_value *values, uint32_t width) {
  for (int distance = lanes / 2; distance; distance /= 2) {
    uint64_t pattern = 0;
    for (int lane = 0; lane < lanes; lane++) pattern |= (uint64_t)(lane ^ distance) << (4 * lane);
    bk_value other[MAX_SLOTS];
    for (uint32_t i = 0; i < width; i++) {
      bk_type type = bk_built(builder, values[i])->type;
      other[i] = bk_emit_exactly(builder, BK_OP_PERMUTE, type, (int64_t)pattern, &values[i], 1);
    }
    merge_into(builder, source, r, values, other);
  }
  for (uint32_t i = 0; i < width; i++) {
    bk_type type = bk_built(builder, values[i])->type;
    values[i] = bk_emit_exactly(builder, BK_OP_FIRST_LANE, type, 0, &values[i], 1);
  }
}

// One vector of iterations. Lanes outside `wanted` keep what they carried.
static void take_turns(bk_rewriter *rewriter, bk_value loop, const reduction *r, bk_value iteration,
                       bk_value wanted, bk_value first_carried, bk_value *next) {
  bk_builder *builder = rewriter->builder;
  const bk_value *carried = bk_consecutive(builder->program.arena, first_carried, width_of(r));
  memcpy(next, bk_rewrite_iteration(rewriter, loop, iteration, carried), r->count * sizeof *next);
  if (r->test != BK_NONE) {
    next[r->count] = bk_select(builder, rewriter->map[r->test], iteration, carried[r->count]);
  }
  for (uint32_t i = 0; i < width_of(r); i++)
    next[i] = bk_select(builder, wanted, next[i], carried[i]);
}

static bk_value lane_in_round(bk_builder *builder, bk_value round, int step, int lanes) {
  return bk_binary(builder, BK_OP_ADD, bk_leaf(builder, BK_OP_LANE, lanes),
                   bk_with_int(builder, BK_OP_MUL, round, step));
}

static bk_value *run_full_rounds(bk_rewriter *rewriter, bk_value loop, const reduction *r, int ways,
                                 bk_value rounds, const bk_value *inits) {
  const splitter *s = rewriter->context;
  bk_builder *builder = rewriter->builder;
  uint32_t width = width_of(r);
  uint32_t total = width * (uint32_t)ways;
  bk_value *state = BK_NEW(rewriter->source->arena, bk_value, total);
  for (uint32_t i = 0; i < total; i++) {
    uint32_t slot = i % width;
    state[i] = slot == r->count ? bk_int(builder, -1) : inits[slot];
    if (slot == r->count || r->merge[slot] != BK_OP_ADD) continue;
    bk_type type = bk_built(builder, inits[slot])->type;
    state[i] = type == BK_I32 ? bk_int(builder, 0) : bk_float(builder, type, -0.0);
  }
  bk_value round = bk_open_loop(builder, rounds, state, NULL, total);
  bk_value first = lane_in_round(builder, round, ways * s->lanes, s->lanes);
  for (int way = 0; way < ways; way++) {
    take_turns(rewriter, loop, r, bk_with_int(builder, BK_OP_ADD, first, way * s->lanes),
               bk_bool(builder, true), round + 1 + way * width, state + (size_t)way * width);
  }
  state = bk_consecutive(builder->program.arena, bk_close_loop(builder, state, total), total);
  for (int way = 1; way < ways; way++) {
    merge_into(builder, rewriter->source, r, state, state + (size_t)way * width);
  }
  return state;
}

static bk_value *run_remainder(bk_rewriter *rewriter, bk_value loop, const reduction *r,
                               bk_value done, bk_value left, bk_value *state) {
  int lanes = ((const splitter *)rewriter->context)->lanes;
  bk_builder *builder = rewriter->builder;
  if (!bk_built(builder, left)->range.high) return state;
  bk_value rounds =
      bk_with_int(builder, BK_OP_QUOT_U, bk_with_int(builder, BK_OP_ADD, left, lanes - 1), lanes);
  bk_value round = bk_open_loop(builder, rounds, state, NULL, width_of(r));
  bk_value offset = lane_in_round(builder, round, lanes, lanes);
  take_turns(rewriter, loop, r, bk_binary(builder, BK_OP_ADD, done, offset),
             bk_binary(builder, BK_OP_LT, offset, left), round + 1, state);
  return bk_consecutive(builder->program.arena, bk_close_loop(builder, state, width_of(r)),
                        width_of(r));
}

static bool split_loop(bk_rewriter *rewriter, bk_value loop) {
  const splitter *s = rewriter->context;
  const bk_program *source = rewriter->source;
  bk_builder *builder = rewriter->builder;
  reduction r;
  if (source->nodes[loop].op != BK_OP_LOOP || !recognise(source, s, loop, &r)) return false;
  int ways =
      (int)bk_max(1, bk_min(s->ways, (int64_t)bk_likely_iterations(source, loop) / 8 / s->lanes));
  int32_t step = ways * s->lanes;
  const bk_value *operands = bk_rewritten_operands(rewriter, loop);
  const bk_value *inits = operands + 1;
  bk_value iterations = bk_with_int(builder, BK_OP_MAX, operands[0], 0);
  bk_value rounds = bk_with_int(builder, BK_OP_QUOT_U, iterations, step);
  bk_value *state = run_full_rounds(rewriter, loop, &r, ways, rounds, inits);
  state = run_remainder(rewriter, loop, &r, bk_with_int(builder, BK_OP_MUL, rounds, step),
                        bk_with_int(builder, BK_OP_REM_U, iterations, step), state);
  merge_lanes(builder, source, &r, s->lanes, state, width_of(&r));
  for (uint32_t slot = 0; slot < r.count; slot++) {
    if (r.merge[slot] == BK_OP_ADD)
      state[slot] = bk_binary(builder, BK_OP_ADD, inits[slot], state[slot]);
  }
  bk_map_results(rewriter, loop, state);
  return true;
}

const bk_program *bk_split_reductions(const bk_program *program, int lanes, int ways) {
  splitter s = {lanes, ways, bk_use_counts(program), BK_NEW(program->arena, bool, program->count)};
  for (bk_value at = 0; at < program->count; at++) {
    reduction r;
    if (program->nodes[at].op == BK_OP_LOOP && recognise(program, &s, at, &r)) {
      return bk_rewrite(program, split_loop, &s);
    }
  }
  return NULL;
}
