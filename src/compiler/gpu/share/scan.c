// A group takes a loop's iterations a round at a time. Each thread first runs its own from zero,
// without writing, to learn what it adds. Those terms are scanned, and it runs the iteration again
// from the sums of all before it.
//
// The scan is Sklansky's, in which a block's sums are its left neighbour's total plus their own. So
// even in floats no sum falls where no term is negative, and none moves at a zero.
#include "compiler/gpu/share/share.h"

enum { MAX_VALUES = BK_MAX_REDUCED };

// Turns each thread's values into the sums of those before it, and gives the totals.
static void scan_group(bk_sharer *s, bk_value *values, bk_value *totals, uint32_t count) {
  bk_builder *builder = s->builder;
  bk_value number = s->group.number;
  uint32_t arrays[MAX_VALUES];
  bk_share_arrays(s, values, count, arrays);
  for (uint32_t i = 0; i < count; i++) bk_store(builder, arrays[i], number, values[i]);
  bk_barrier(builder);
  for (int32_t half = 1; half < s->group.count; half *= 2) {
    bk_value block = bk_with_int(builder, BK_OP_QUOT_U, number, 2 * half);
    bk_value left_end =
        bk_with_int(builder, BK_OP_ADD, bk_with_int(builder, BK_OP_MUL, block, 2 * half), half - 1);
    bk_value sums[MAX_VALUES];
    bk_open_if(builder, bk_binary(builder, BK_OP_LT, left_end, number));
    for (uint32_t i = 0; i < count; i++) {
      sums[i] = bk_binary(builder, BK_OP_ADD, bk_load(builder, arrays[i], left_end), values[i]);
      bk_store(builder, arrays[i], number, sums[i]);
    }
    bk_open_else(builder, sums, count);
    bk_value first = bk_close_if(builder, values, count);
    for (uint32_t i = 0; i < count; i++) values[i] = first + i;
    bk_barrier(builder);
  }
  bk_value before = bk_with_int(builder, BK_OP_MAX, bk_with_int(builder, BK_OP_SUB, number, 1), 0);
  for (uint32_t i = 0; i < count; i++) {
    bk_value zero = bk_zero(builder, bk_built(builder, values[i])->type);
    values[i] = bk_select(builder, bk_with_int(builder, BK_OP_EQ, number, 0), zero,
                          bk_load(builder, arrays[i], before));
    totals[i] = bk_load(builder, arrays[i], bk_int(builder, s->group.count - 1));
  }
  bk_barrier(builder);
}

typedef struct {
  bk_value iteration, exists;
} turn;

static void find_terms(bk_sharer *s, bk_value loop, turn own, const bk_value *bases, uint32_t slots,
                       bk_value *terms) {
  bk_value zeros[MAX_VALUES];
  for (uint32_t i = 0; i < slots; i++)
    zeros[i] = bk_zero(s->builder, bk_built(s->builder, bases[i])->type);
  s->writing = BK_NONE_WRITES;
  const bk_value *added = bk_rewrite_iteration(s->rewriter, loop, own.iteration, zeros);
  for (uint32_t i = 0; i < slots; i++)
    terms[i] = bk_select(s->builder, own.exists, added[i], zeros[i]);
}

static void take_turn(bk_sharer *s, bk_value loop, turn own, const bk_value *bases, uint32_t slots,
                      bk_value *before) {
  bk_open_if(s->builder, own.exists);
  for (uint32_t i = 0; i < slots; i++)
    before[i] = bk_binary(s->builder, BK_OP_ADD, bases[i], before[i]);
  s->writing = BK_EACH_WRITES;
  bk_rewrite_iteration(s->rewriter, loop, own.iteration, before);
  bk_close_branch(s->builder);
}

void bk_share_scan(bk_sharer *s, bk_value loop) {
  bk_builder *builder = s->builder;
  bk_arena *arena = builder->program.arena;
  uint32_t slots = s->rewriter->source->nodes[loop].count - 1;
  int ways = bk_scan_ways(slots);
  int32_t step = ways * s->group.count;
  const bk_value *operands = bk_rewritten_operands(s->rewriter, loop);
  bk_value count = bk_with_int(builder, BK_OP_MAX, operands[0], 0);
  bk_value rounds =
      bk_with_int(builder, BK_OP_QUOT_U, bk_with_int(builder, BK_OP_ADD, count, step - 1), step);
  bk_value round = bk_open_loop(builder, rounds, operands + 1, NULL, slots);
  bk_value *bases = bk_consecutive(arena, round + 1, slots);
  bk_value first =
      bk_binary(builder, BK_OP_ADD, s->group.number, bk_with_int(builder, BK_OP_MUL, round, step));

  turn *turns = BK_NEW(arena, turn, ways);
  bk_value values[MAX_VALUES] = {0};
  bk_value totals[MAX_VALUES] = {0};
  for (int way = 0; way < ways; way++) {
    bk_value iteration = bk_with_int(builder, BK_OP_ADD, first, way * s->group.count);
    turns[way] = (turn){bk_within_count(builder, iteration, count),
                        bk_binary(builder, BK_OP_LT_U, iteration, count)};
    find_terms(s, loop, turns[way], bases, slots, values + (size_t)way * slots);
  }
  if (slots) scan_group(s, values, totals, ways * slots);
  for (int way = 0; way < ways; way++) {
    take_turn(s, loop, turns[way], bases, slots, values + (size_t)way * slots);
    for (uint32_t i = 0; i < slots; i++)
      bases[i] = bk_binary(builder, BK_OP_ADD, bases[i], totals[way * slots + i]);
  }
  s->writing = BK_FIRST_WRITES;
  bk_map_results(s->rewriter, loop,
                 bk_consecutive(arena, bk_close_loop(builder, bases, slots), slots));
}
