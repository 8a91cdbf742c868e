#include "compiler/cpu/vectorise/tiling.h"

#include <math.h>

#include "compiler/cpu/vectorise/estimate.h"
#include "compiler/passes/reduction.h"
#include "compiler/passes/rows.h"

enum {
  MAX_SIDE = 8,
  MAX_COPIES = 24,
  MAX_LOCAL_ELEMENTS = 1024,  // in all copies, for each lane
  MIN_STAGED_ROWS = 16,
};

typedef struct {
  const bk_tiling_rules *rules;
  const bk_target *target;  // the rules' own, or a narrower one
  int64_t extents[3];
  bk_tiling best;
} search;

static int64_t most_copies(const bk_program *program, const bk_tiling_rules *rules,
                           const bk_window *window) {
  int64_t locals = 1;
  for (uint32_t i = 0; i < program->decls->buffer_count; i++)
    locals += program->decls->buffers[i].length;
  // A shared load takes its index with it.
  int64_t size = 1 - (window->count ? 2 * window->shared : 0);
  for (bk_value at = 0; at < program->count; at++)
    size += bk_ops[program->nodes[at].op].kind != BK_KIND_LEAF;
  return bk_max(1, bk_min(MAX_COPIES,
                          bk_min(rules->max_size / bk_max(size, 1), MAX_LOCAL_ELEMENTS / locals)));
}

// Data from beyond the core's caches arrives fastest in one long run, and slower with each row.
// Short rows are the worst, since they lie in one page and confuse its prefetcher.
static double with_streaming(const search *s, const bk_cost_profile *profile, const bk_tile *tile,
                             double cycles) {
  enum { CACHED_THREADS = 1 << 17, SHORT_ROW = 512, BYTES_PER_CYCLE = 5 };
  double threads = (double)s->extents[0] * (double)s->extents[1] * (double)s->extents[2];
  if (threads < CACHED_THREADS) return cycles;
  double rows = bk_tile_span(tile, 1) * bk_tile_span(tile, 2);
  double streaming = rows * bk_tile_span(tile, 0) * profile->stored_bytes / BYTES_PER_CYCLE;
  if (bk_tile_span(tile, 0) < s->extents[0])
    streaming *= 1 + (s->extents[0] < SHORT_ROW ? 0.7 : 0.2) * log2(rows);
  return fmax(cycles, streaming) + 0.2 * fmin(cycles, streaming);
}

static void consider(search *s, const bk_cost_profile *profile, bk_tiling candidate) {
  bk_tile *tile = &candidate.tile;
  double tiles = 1;
  for (int axis = 0; axis < 3; axis++) {
    int32_t span = bk_tile_span(tile, axis);
    if (span > s->extents[axis] && tile->sides[axis] > 1) return;
    tile->ragged |= span > s->extents[axis];
    // Each further row is one more stream for the prefetcher; any copy is more code.
    tiles *= (double)bk_ceil_div(s->extents[axis], span) *
             (1 + (axis == bk_max(tile->lane_axis, 0) ? 0.008 : 0.015) * tile->sides[axis]);
  }
  tile->overlaps = s->rules->may_repeat && !tile->ragged;
  if (tile->ragged && tile->sides[0] * tile->sides[1] * tile->sides[2] > 1 && !s->rules->may_repeat)
    return;
  candidate.cycles = with_streaming(s, profile, tile, bk_tile_cycles(profile, tile));
  // Each tile of a column pays for its share of the staging.
  if (candidate.staged.count) {
    candidate.cycles += profile->fill_cycles * tile->sides[tile->lane_axis] *
                        tile->sides[candidate.down] / (double)s->extents[candidate.down];
  }
  candidate.cost = tiles * candidate.cycles;
  if (!s->best.program || candidate.cost < s->best.cost) s->best = candidate;
}

static void consider_tiles(search *s, const bk_program *program, int lane_axis, int across,
                           int down) {
  const bk_target *target = s->target;
  bk_arena_mark mark = bk_arena_here(program->arena);
  bk_tiling candidate = {
      program, {target->lanes, lane_axis, {1, 1, 1}, false, false}, .down = down};
  if (lane_axis != BK_NO_AXIS && !bk_is_open(program, down) && !bk_is_open(program, across) &&
      s->extents[down] >= MIN_STAGED_ROWS && s->extents[across] >= target->lanes &&
      s->rules->may_repeat) {
    candidate.staged = bk_find_staged_loads(program, across, down);
  }
  bk_window window = lane_axis == BK_NO_AXIS ? (bk_window){0} : bk_find_window(program, down);
  candidate.has_window = window.count && bk_parts_of(target, program->nodes[window.from].type) == 1;
  bk_cost_profile profile =
      bk_profile_costs(program, target, lane_axis, &candidate.staged, &window);
  int64_t copies = most_copies(program, s->rules, &window);
  int *sides = candidate.tile.sides;
  // Where a vector or two span their axis, as in a panel of weights, the tile grows along both
  // others.
  int third = 3 - across - down;
  bool is_narrow = lane_axis != BK_NO_AXIS && s->extents[across] <= 2 * (int64_t)target->lanes;
  int deepest = is_narrow && !candidate.staged.count && !window.count ? MAX_SIDE : 1;
  for (sides[third] = 1; sides[third] <= bk_min(copies, deepest); sides[third]++) {
    int64_t left = copies / sides[third];
    for (sides[across] = 1; sides[across] <= bk_min(left, MAX_SIDE); sides[across]++) {
      for (sides[down] = 1; sides[down] <= bk_min(left / sides[across], MAX_SIDE); sides[down]++)
        consider(s, &profile, candidate);
    }
  }
  bk_arena_rewind(program->arena, mark);
}

static void consider_pairs(search *s, const bk_program *program, bool across_threads) {
  for (int across = 0; across < 3; across++) {
    if (across && s->extents[across] == 1) continue;
    bool tried = false;
    for (int iteration = 1; iteration < 3; iteration++) {
      int down = (across + iteration) % 3;
      if (s->extents[down] == 1 && (tried || iteration == 1)) continue;
      consider_tiles(s, program, across_threads ? across : BK_NO_AXIS, across, down);
      tried = true;
    }
  }
}

bk_tiling bk_choose_tiling(const bk_program *program, const bk_tiling_rules *rules) {
  search s = {.rules = rules};
  for (int axis = 0; axis < 3; axis++) s.extents[axis] = bk_likely_extent(program, axis);
  // With few threads, the independent sums that hide latency must come from within each.
  int ways = (double)s.extents[0] * (double)s.extents[1] * (double)s.extents[2] < 4 ? 4 : 2;
  if (s.extents[0] >= 4 && s.extents[1] >= 2) ways = 1;
  const bk_program *local_rows = bk_with_local_rows(program);
  for (s.target = rules->target; s.target; s.target = s.target->narrower) {
    consider_pairs(&s, program, true);
    if (local_rows) consider_pairs(&s, local_rows, true);
    const bk_program *split = bk_split_reductions(program, s.target->lanes, ways);
    if (split) consider_pairs(&s, split, false);
  }
  s.best.has_local_rows = s.best.program == local_rows;
  return s.best;
}

bk_tiling bk_plain_tiling(const bk_program *program, const bk_target *target) {
  bk_tiling tiling = {program, {target->lanes, 0, {1, 1, 1}, true, false}, .down = 1};
  bk_cost_profile profile = bk_profile_costs(program, target, 0, &tiling.staged, &(bk_window){0});
  tiling.cycles = bk_tile_cycles(&profile, &tiling.tile);
  return tiling;
}
