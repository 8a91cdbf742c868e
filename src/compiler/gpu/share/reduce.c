// Each thread reduces its own iterations, and the partial results are merged in a tree.
#include "compiler/gpu/share/share.h"

enum { RADIX = 8 };  // partial results that one thread merges between two barriers

static int32_t threads_for(const bk_program *program, bk_value loop, int32_t most) {
  int32_t count = program->nodes[bk_operand_of(program, loop, 0)].range.high;
  int32_t threads = 1;
  while (threads < most && threads < count) threads *= 2;
  return threads;
}

// In a nest, a warp takes the inner loop together, and the warps take turns at the outer one.
static bk_team leave_feeders(bk_sharer *s, bk_value loop, bk_team team) {
  const bk_program *source = s->rewriter->source;
  s->feeding = bk_feeding_loop(&s->loops.finder, loop);
  if (s->feeding == BK_NONE) return team;
  int32_t outer = threads_for(source, loop, (int32_t)bk_max(team.count / BK_GPU_WARP, 1));
  int32_t inner = threads_for(source, s->feeding, team.count / outer);
  s->feeders = (bk_team){inner, bk_with_int(s->builder, BK_OP_REM_U, team.number, inner)};
  return (bk_team){team.count / inner, bk_with_int(s->builder, BK_OP_QUOT_U, team.number, inner)};
}

// Runs this thread's iterations from `state`, and gives the first of their results. All take as
// many turns, and ignore any past the end: PoCL miscompiles a nest whose outer count differs among
// them.
static bk_value run_own(bk_sharer *s, bk_value loop, const bk_reduction *r, bk_team team,
                        bk_value *state) {
  bk_builder *builder = s->builder;
  bk_value count = s->rewriter->map[bk_operand_of(s->rewriter->source, loop, 0)];
  count = bk_with_int(builder, BK_OP_MAX, count, 0);
  team = leave_feeders(s, loop, team);
  bk_value turns = bk_with_int(builder, BK_OP_QUOT_U,
                               bk_with_int(builder, BK_OP_ADD, count, team.count - 1), team.count);
  bk_value turn = bk_open_loop(builder, turns, state, NULL, bk_partial_width(r));
  bk_value iteration =
      bk_binary(builder, BK_OP_ADD, team.number, bk_with_int(builder, BK_OP_MUL, turn, team.count));
  bk_extend_partial(s->rewriter, loop, r, bk_within_count(builder, iteration, count), turn + 1,
                    state);
  bk_value exists = bk_binary(builder, BK_OP_LT_U, iteration, count);
  for (uint32_t i = 0; i < bk_partial_width(r); i++)
    state[i] = bk_select(builder, exists, state[i], turn + 1 + i);
  return bk_close_loop(builder, state, bk_partial_width(r));
}

void bk_share_feeding_loop(bk_sharer *s, bk_value loop) {
  bk_reduction r;
  bk_find_reduction(&s->loops.finder, loop, &r);
  bk_value first = run_own(s, loop, &r, s->feeders, bk_rewritten_operands(s->rewriter, loop) + 1);
  bk_map_results(s->rewriter, loop, bk_consecutive(s->builder->program.arena, first, r.count));
}

typedef struct {
  const bk_sharer *sharer;
  const bk_reduction *reduction;
  uint32_t width, arrays[BK_MAX_REDUCED];
  bk_type types[BK_MAX_REDUCED];
} merger;

// Merges, in pairs, `count` partial results that lie `step` apart.
static void merge_from(const merger *m, bk_value first, int32_t step, int32_t count,
                       bk_value *merged) {
  bk_builder *builder = m->sharer->builder;
  if (count == 1) {
    for (uint32_t i = 0; i < m->width; i++)
      merged[i] = bk_load_as(builder, m->arrays[i], first, m->types[i]);
    return;
  }
  bk_value others[BK_MAX_REDUCED] = {0};
  merge_from(m, first, step, count / 2, merged);
  merge_from(m, bk_with_int(builder, BK_OP_ADD, first, step * count / 2), step, count / 2, others);
  bk_merge_partials(builder, m->sharer->rewriter->source, m->reduction, merged, others);
}

static void publish(const merger *m, bk_value index, const bk_value *values) {
  for (uint32_t i = 0; i < m->width; i++)
    bk_store_any(m->sharer->builder, m->arrays[i], index, values[i]);
}

// Leaves the whole group's result with every thread.
static void merge_group(bk_sharer *s, const bk_reduction *r, bk_value *values) {
  bk_builder *builder = s->builder;
  merger m = {s, r, .width = bk_partial_width(r)};
  for (uint32_t i = 0; i < m.width; i++) m.types[i] = bk_built(builder, values[i])->type;
  bk_share_arrays(s, values, m.width, m.arrays);
  publish(&m, s->group.number, values);
  bk_barrier(builder);
  int32_t left = s->group.count;
  for (; left > RADIX; left /= RADIX) {
    bk_open_if(builder, bk_with_int(builder, BK_OP_LT, s->group.number, left / RADIX));
    bk_value own = bk_with_int(builder, BK_OP_REM_U, s->group.number, left / RADIX);
    merge_from(&m, own, left / RADIX, RADIX, values);
    publish(&m, own, values);
    bk_close_branch(builder);
    bk_barrier(builder);
  }
  merge_from(&m, bk_int(builder, 0), 1, left, values);
  bk_barrier(builder);
}

void bk_share_reduction(bk_sharer *s, bk_value loop) {
  bk_builder *builder = s->builder;
  bk_reduction r;
  bk_find_reduction(&s->loops.finder, loop, &r);
  const bk_value *inits = bk_rewritten_operands(s->rewriter, loop) + 1;
  bk_value first = run_own(s, loop, &r, s->group, bk_first_partial(builder, &r, inits));
  bk_value *values = bk_consecutive(builder->program.arena, first, bk_partial_width(&r));
  merge_group(s, &r, values);
  for (uint32_t slot = 0; slot < r.count; slot++) {
    if (r.merge[slot] == BK_OP_ADD)
      values[slot] = bk_binary(builder, BK_OP_ADD, inits[slot], values[slot]);
  }
  bk_map_results(s->rewriter, loop, values);
}
