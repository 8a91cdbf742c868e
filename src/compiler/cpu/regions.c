#include "compiler/cpu/regions.h"

#include <string.h>

#include "compiler/build/observer.h"
#include "compiler/build/rewrite.h"
#include "compiler/passes/interior.h"
#include "compiler/passes/simplify.h"

enum {
  MAX_TILE_SIZE = 1600,
  MAX_SIZE_FOR_ANY_TILE = MAX_TILE_SIZE / 12,
  MAX_BORDER_TILE_SIZE = 100,
  MIN_CYCLES_FOR_BORDERS = 30000,  // below which more regions cost more than they save
  // What one column of tiles reads between fills should stay in the last cache for the next.
  COLUMN_BYTES = 8 << 20,
  FIRST_CACHE_BYTES = 24 << 10,  // that staged data can count on
  STAGED_BYTES = 256 << 10,      // and of the second cache
  MIN_COLUMN_GROUPS = 8,
};

static bool needs_edge(const bk_program *program, const bk_tile *tile) {
  for (int axis = 0; axis < 3; axis++) {
    int32_t span = bk_tile_span(tile, axis);
    if (span == 1 || (tile->ragged && axis == tile->lane_axis)) continue;
    if (bk_is_open(program, axis)) return true;
    if (!tile->overlaps && bk_extent(program->threads[axis]) % span) return true;
  }
  return false;
}

// What the rows read that is not staged comes from afar for each column of tiles, unless several
// are staged together and take turns. `row_bytes` are staged for each thread.
static int columns_for(const bk_tiling *tiling, int64_t row_bytes) {
  int across = tiling->tile.lane_axis;
  int64_t bytes = row_bytes * bk_tile_span(&tiling->tile, across);
  int64_t tiles = bk_extent(tiling->program->threads[across]) / bk_tile_span(&tiling->tile, across);
  if (across > tiling->down || bytes <= FIRST_CACHE_BYTES) return 1;
  return (int)bk_max(1, bk_min(STAGED_BYTES / bytes, tiles / MIN_COLUMN_GROUPS));
}

static bk_routines staged_routines(const bk_tiling *tiling, bk_region *region) {
  int across = tiling->tile.lane_axis;
  int32_t width = bk_tile_span(&tiling->tile, across);
  int64_t iterations = bk_staged_iterations(tiling->program, &tiling->staged);
  int64_t row_bytes = iterations * (int64_t)bk_element_size(bk_element_for(
                                       tiling->program->nodes[tiling->staged.values[0]].type));
  region->columns = columns_for(tiling, row_bytes);
  bk_staged staged = bk_stage(tiling->program, &tiling->staged, across, width, region->columns);
  bk_interval box[3];
  memcpy(box, staged.fill->threads, sizeof box);
  box[tiling->down].high = box[tiling->down].low;
  bk_tile one_row = tiling->tile;
  one_row.sides[tiling->down] = 1;
  int64_t rows = COLUMN_BYTES / (row_bytes * tiling->tile.sides[tiling->down]);
  region->max_rows = (int32_t)bk_max(rows, 32);
  return (bk_routines){2,
                       {{"fill", bk_within(staged.fill, box), one_row, &region->fill},
                        {"main", staged.use, tiling->tile, &region->main}}};
}

static bk_tiling tile_border(const bk_partition *partition, int index) {
  // With loops, the border of a small launch can be most of its work.
  bk_tiling_rules rules = partition->rules;
  rules.max_size = partition->interior.cycles > 1000 ? MAX_TILE_SIZE : MAX_BORDER_TILE_SIZE;
  const bk_program *border = bk_within(partition->outside, partition->boxes[index]);
  return bk_choose_tiling(bk_tidied(border), &rules);
}

bk_routines bk_tile_region(const bk_partition *partition, int index, bk_region *region) {
  bk_tiling tiling = index ? tile_border(partition, index) : partition->interior;
  const bk_program *program = tiling.program;
  if (tiling.has_local_rows && !index) bk_note(program, "local rows", BK_NONE, 0);
  *region = (bk_region){.tile = tiling.tile, .down = tiling.down, .cycles = tiling.cycles};
  memcpy(region->box, program->threads, sizeof region->box);
  for (int axis = 0; axis < 3; axis++) region->is_open[axis] = bk_is_open(program, axis);
  bk_routines routines = {1, {{"main", program, tiling.tile, &region->main}}};
  if (tiling.staged.count) routines = staged_routines(&tiling, region);
  if (needs_edge(program, &tiling.tile)) {
    bk_tile single = {tiling.tile.lanes, tiling.tile.lane_axis, {1, 1, 1}, true, false};
    routines.items[routines.count++] = (bk_routine){"edge", program, single, &region->edge};
  }
  return routines;
}

static void add_borders(bk_partition *partition, const bk_interval interior[3]) {
  bk_interval box[3];
  memcpy(box, partition->outside->threads, sizeof box);
  for (int axis = 2; axis >= 0; axis--) {
    bk_interval all = box[axis];
    bk_interval sides[2] = {{all.low, interior[axis].low - 1}, {interior[axis].high + 1, all.high}};
    for (int side = 0; side < 2; side++) {
      box[axis] = sides[side];
      if (bk_extent(box[axis]) < 1) continue;
      memcpy(partition->boxes[partition->region_count++], box, sizeof box);
    }
    box[axis] = interior[axis];
  }
}

static bool may_repeat_threads(const bk_program *program) {
  for (bk_value at = 0; at < program->count; at++) {
    const bk_node *node = &program->nodes[at];
    bool reads = node->op == BK_OP_LOAD || node->op == BK_OP_ATOMIC_ADD;
    if (reads && program->decls->buffers[bk_buffer_of(node)].space == BK_SPACE_UPDATE) return false;
  }
  return true;
}

static bool is_open_ended(const bk_program *program) {
  for (bk_value at = 0; at < program->count; at++) {
    if (program->nodes[at].op != BK_OP_LOOP) continue;
    if (program->nodes[bk_operand_of(program, at, 0)].range.high >
        4 * bk_likely_iterations(program, at))
      return true;
  }
  return false;
}

static bool is_worth_borders(const bk_program *program, double cycles_per_thread) {
  double cycles = cycles_per_thread;
  for (int axis = 0; axis < 3; axis++) {
    if (bk_is_open(program, axis)) return false;
    cycles *= (double)bk_extent(program->threads[axis]);
  }
  return cycles >= MIN_CYCLES_FOR_BORDERS;
}

static double thread_count(const bk_program *program) {
  const bk_interval *box = program->threads;
  return (double)bk_extent(box[0]) * (double)bk_extent(box[1]) * (double)bk_extent(box[2]);
}

static bk_partition one_region(const bk_program *program, const bk_target *target) {
  return (bk_partition){.rules = {target, may_repeat_threads(program), MAX_TILE_SIZE},
                        .region_count = 1,
                        .is_open_ended = is_open_ended(program)};
}

// A border at the ends of the rows fetches a cache line or more for each cell, long after the
// interior did. Where rows are short and the work is light, their tests are cheaper to keep.
static void consider_whole_rows(bk_partition *partition, const bk_program *whole,
                                const bk_program **interior) {
  enum { CACHED_THREADS = 1 << 15, ROW_END_CYCLES = 60 };
  const bk_interval *box = (*interior)->threads;
  int ends = (box[0].low > whole->threads[0].low) + (box[0].high < whole->threads[0].high);
  double extra = ROW_END_CYCLES * ends * (double)bk_extent(box[1]) * (double)bk_extent(box[2]);
  if (thread_count(whole) < CACHED_THREADS || extra < partition->interior.cost / 4) return;
  const bk_program *rows = bk_interior(whole, 1);
  bk_tiling tiling = bk_choose_tiling(rows, &partition->rules);
  if (tiling.cost > partition->interior.cost + extra) return;
  partition->interior = tiling;
  *interior = rows;
}

bk_partition bk_partition_launch(const bk_program *rolled, const bk_program *whole,
                                 const bk_target *target) {
  bk_partition partition = one_region(rolled, target);
  double cycles = bk_plain_tiling(whole, target).cycles;
  const bk_program *interior =
      is_worth_borders(whole, cycles / target->lanes) ? bk_interior(whole, 0) : whole;
  partition.interior = bk_choose_tiling(interior, &partition.rules);
  consider_whole_rows(&partition, whole, &interior);
  // Unrolling may have left no room for a large tile, which is worth more.
  const bk_tiling *first = &partition.interior;
  bool shares_window = first->has_window && first->tile.sides[first->down] > 2;
  if (!shares_window && interior->count > MAX_SIZE_FOR_ANY_TILE &&
      interior->count > rolled->count) {
    const bk_program *compact =
        bk_unrolled(bk_within(rolled, interior->threads), MAX_SIZE_FOR_ANY_TILE / 2);
    bk_tiling other = bk_choose_tiling(compact, &partition.rules);
    if (other.cost < partition.interior.cost) partition.interior = other;
  }
  if (interior == whole) return partition;
  // Unrolled, a thin border would take longer to generate than all the rest.
  double border_share = 1 - thread_count(interior) / thread_count(whole);
  double extra_cycles = border_share * (bk_plain_tiling(rolled, target).cycles - cycles);
  partition.outside = extra_cycles < 0.02 * cycles && border_share < 0.05 ? rolled : whole;
  add_borders(&partition, interior->threads);
  return partition;
}

bk_partition bk_plain_partition(const bk_program *program, const bk_target *target) {
  program = bk_rewrite(program, NULL, NULL);
  bk_partition partition = one_region(program, target);
  partition.interior = bk_plain_tiling(program, target);
  return partition;
}
