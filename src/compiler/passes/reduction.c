#include "compiler/passes/reduction.h"

#include <string.h>

typedef struct {
  int lanes, ways;
  bk_reduction_finder finder;
} splitter;

static bool suits_lanes(const splitter *s, bk_value loop, bk_reduction *r) {
  const bk_program *program = s->finder.program;
  return program->nodes[loop].op == BK_OP_LOOP &&
         bk_likely_iterations(program, loop) >= 2 * s->lanes &&
         bk_find_reduction(&s->finder, loop, r) && !r->has_inner_loops;
}

void bk_merge_partials(bk_builder *builder, const bk_program *source, const bk_reduction *r,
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

static void merge_lanes(bk_builder *builder, const bk_program *source, const bk_reduction *r,
                        int lanes, bk_value *values, uint32_t width) {
  for (int distance = lanes / 2; distance; distance /= 2) {
    uint64_t pattern = 0;
    for (int lane = 0; lane < lanes; lane++) pattern |= (uint64_t)(lane ^ distance) << (4 * lane);
    bk_value other[BK_MAX_REDUCED] = {0};
    for (uint32_t i = 0; i < width; i++) {
      bk_type type = bk_built(builder, values[i])->type;
      other[i] = bk_emit_exactly(builder, BK_OP_PERMUTE, type, (int64_t)pattern, &values[i], 1);
    }
    bk_merge_partials(builder, source, r, values, other);
  }
  for (uint32_t i = 0; i < width; i++) {
    bk_type type = bk_built(builder, values[i])->type;
    values[i] = bk_emit_exactly(builder, BK_OP_FIRST_LANE, type, 0, &values[i], 1);
  }
}

bk_value *bk_first_partial(bk_builder *builder, const bk_reduction *r, const bk_value *inits) {
  bk_value *state = BK_NEW(builder->program.arena, bk_value, r->count + 1);
  state[r->count] = bk_int(builder, -1);
  for (uint32_t slot = 0; slot < r->count; slot++) {
    bk_type type = bk_built(builder, inits[slot])->type;
    state[slot] = r->merge[slot] != BK_OP_ADD ? inits[slot]
                  : type == BK_I32            ? bk_int(builder, 0)
                                              : bk_float(builder, type, -0.0);
  }
  return state;
}

void bk_extend_partial(bk_rewriter *rewriter, bk_value loop, const bk_reduction *r,
                       bk_value iteration, bk_value first_carried, bk_value *next) {
  bk_builder *builder = rewriter->builder;
  const bk_value *carried = bk_consecutive(builder->program.arena, first_carried, r->count + 1);
  memcpy(next, bk_rewrite_iteration(rewriter, loop, iteration, carried), r->count * sizeof *next);
  if (r->test != BK_NONE) {
    next[r->count] = bk_select(builder, rewriter->map[r->test], iteration, carried[r->count]);
  }
}

static bk_value lane_in_round(bk_builder *builder, bk_value round, int step, int lanes) {
  return bk_binary(builder, BK_OP_ADD, bk_leaf(builder, BK_OP_LANE, lanes),
                   bk_with_int(builder, BK_OP_MUL, round, step));
}

static bk_value *run_full_rounds(bk_rewriter *rewriter, bk_value loop, const bk_reduction *r,
                                 int ways, bk_value rounds, const bk_value *inits) {
  const splitter *s = rewriter->context;
  bk_builder *builder = rewriter->builder;
  uint32_t width = bk_partial_width(r);
  uint32_t total = width * (uint32_t)ways;
  bk_value *state = BK_NEW(rewriter->source->arena, bk_value, total);
  const bk_value *empty = bk_first_partial(builder, r, inits);
  for (uint32_t i = 0; i < total; i++) state[i] = empty[i % width];
  bk_value round = bk_open_loop(builder, rounds, state, NULL, total);
  bk_value first = lane_in_round(builder, round, ways * s->lanes, s->lanes);
  for (int way = 0; way < ways; way++) {
    bk_extend_partial(rewriter, loop, r, bk_with_int(builder, BK_OP_ADD, first, way * s->lanes),
                      round + 1 + way * width, state + (size_t)way * width);
  }
  state = bk_consecutive(builder->program.arena, bk_close_loop(builder, state, total), total);
  for (int way = 1; way < ways; way++) {
    bk_merge_partials(builder, rewriter->source, r, state, state + (size_t)way * width);
  }
  return state;
}

static bk_value *run_remainder(bk_rewriter *rewriter, bk_value loop, const bk_reduction *r,
                               bk_value done, bk_value left, bk_value *state) {
  int lanes = ((const splitter *)rewriter->context)->lanes;
  bk_builder *builder = rewriter->builder;
  if (!bk_built(builder, left)->range.high) return state;
  bk_value rounds =
      bk_with_int(builder, BK_OP_QUOT_U, bk_with_int(builder, BK_OP_ADD, left, lanes - 1), lanes);
  bk_value round = bk_open_loop(builder, rounds, state, NULL, bk_partial_width(r));
  bk_value offset = lane_in_round(builder, round, lanes, lanes);
  uint32_t width = bk_partial_width(r);
  const bk_value *before = bk_consecutive(builder->program.arena, round + 1, width);
  bk_value iteration = bk_binary(builder, BK_OP_ADD, done, offset);
  bk_value wanted = bk_binary(builder, BK_OP_LT, offset, left);
  if (r->has_effects) bk_open_if(builder, wanted);
  bk_extend_partial(rewriter, loop, r, iteration, round + 1, state);
  if (r->has_effects) {
    bk_open_else(builder, state, width);
    state = bk_consecutive(builder->program.arena, bk_close_if(builder, before, width), width);
  } else {
    for (uint32_t i = 0; i < width; i++) state[i] = bk_select(builder, wanted, state[i], before[i]);
  }
  return bk_consecutive(builder->program.arena, bk_close_loop(builder, state, width), width);
}

static bool split_loop(bk_rewriter *rewriter, bk_value loop) {
  const splitter *s = rewriter->context;
  const bk_program *source = rewriter->source;
  bk_builder *builder = rewriter->builder;
  bk_reduction r;
  if (!suits_lanes(s, loop, &r)) return false;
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
  merge_lanes(builder, source, &r, s->lanes, state, bk_partial_width(&r));
  for (uint32_t slot = 0; slot < r.count; slot++) {
    if (r.merge[slot] == BK_OP_ADD)
      state[slot] = bk_binary(builder, BK_OP_ADD, inits[slot], state[slot]);
  }
  bk_map_results(rewriter, loop, state);
  return true;
}

const bk_program *bk_split_reductions(const bk_program *program, int lanes, int ways) {
  splitter s = {lanes, ways, bk_reduction_finder_for(program)};
  for (bk_value at = 0; at < program->count; at++) {
    bk_reduction r;
    if (suits_lanes(&s, at, &r)) {
      return bk_rewrite(program, split_loop, &s);
    }
  }
  return NULL;
}
