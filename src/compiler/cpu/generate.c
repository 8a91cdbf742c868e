#include "compiler/cpu/generate.h"

#include <string.h>

#include "compiler/build/rewrite.h"
#include "compiler/cpu/lower/expand.h"
#include "compiler/cpu/lower/lower.h"
#include "compiler/cpu/regalloc/allocate.h"
#include "compiler/cpu/vectorise/tiling.h"
#include "compiler/passes/interior.h"
#include "compiler/passes/simplify.h"
#include "compiler/passes/unflatten.h"

enum {
  MAX_TILE_SIZE = 1600,
  MAX_SIZE_FOR_ANY_TILE = MAX_TILE_SIZE / 12,
  MAX_BORDER_TILE_SIZE = 100,
  MIN_CYCLES_FOR_BORDERS = 30000,  // below which more regions cost more than they save
  // What one column of tiles reads between fills should stay in the last cache for the next.
  COLUMN_BYTES = 8 << 20,
};

typedef struct {
  bk_arena *arena;
  bk_tiling_rules rules;
  bk_generated *out;
  bk_bytes code;
} generator;

static uint32_t add_routine(generator *g, const bk_program *program, const bk_tile *tile) {
  const bk_target *target = bk_with_lanes(g->rules.target, tile->lanes);
  bk_arena_mark mark = bk_arena_here(g->arena);
  bk_vectorised vectorised = bk_vectorise(program, tile, target);
  vectorised.program = bk_expanded(vectorised.program, target);
  bk_lowered lowered = bk_lower(vectorised, target, &g->out->layout);
  int32_t frame_bytes = g->out->layout.spills_at;
  bk_machine_code machine = bk_allocate_registers(lowered.code, &frame_bytes);
  bk_bytes bytes = target->encode(g->arena, &machine);

  g->out->frame_bytes = (size_t)bk_max((int64_t)g->out->frame_bytes, frame_bytes);
  g->out->array_bytes = (size_t)bk_max((int64_t)g->out->array_bytes, (int64_t)lowered.array_bytes);
  g->out->reads_pads |= lowered.reads_pads;
  g->out->can_fault |= vectorised.fault_buffer != BK_NONE;

  uint32_t start = (g->code.count / BK_FRAME_ALIGNMENT + 1) * BK_FRAME_ALIGNMENT;
  uint8_t *joined = bk_arena_alloc_lasting(g->arena, start + bytes.count);
  if (g->code.count) memcpy(joined, g->code.items, g->code.count);
  memcpy(joined + start, bytes.items, bytes.count);
  g->code = (bk_bytes){joined, start + bytes.count, start + bytes.count};
  bk_arena_rewind(g->arena, mark);
  return start + machine.pool.count;
}

static bool needs_edge(const bk_program *program, const bk_tile *tile) {
  for (int axis = 0; axis < 3; axis++) {
    int32_t span = bk_tile_span(tile, axis);
    if (span == 1 || (tile->ragged && axis == tile->lane_axis)) continue;
    if (program->facts->size[axis] == BK_UNKNOWN) return true;
    if (!tile->overlaps && bk_extent(program->threads[axis]) % span) return true;
  }
  return false;
}

static void add_staged_routines(generator *g, const bk_tiling *tiling, bk_region *region) {
  int across = tiling->tile.lane_axis;
  int32_t width = bk_tile_span(&tiling->tile, across);
  bk_staged staged = bk_stage(tiling->program, &tiling->staged, across, width);
  bk_program fill = *staged.fill;
  fill.threads[tiling->down].high = fill.threads[tiling->down].low;
  bk_tile one_row = tiling->tile;
  one_row.sides[tiling->down] = 1;
  region->fill = add_routine(g, &fill, &one_row);
  region->main = add_routine(g, staged.use, &tiling->tile);
  int64_t iterations = fill.decls->buffers[fill.decls->buffer_count - 1].length / width;
  int64_t rows =
      COLUMN_BYTES / (iterations * (int64_t)sizeof(float) * tiling->tile.sides[tiling->down]);
  region->max_rows = (int32_t)bk_max(rows, 32);
}

static void add_region(generator *g, const bk_tiling *tiling) {
  bk_region *region = &g->out->regions[g->out->region_count++];
  *region = (bk_region){.tile = tiling->tile, .down = tiling->down, .cycles = tiling->cycles};
  memcpy(region->box, tiling->program->threads, sizeof region->box);
  for (int axis = 0; axis < 3; axis++)
    region->is_open[axis] = tiling->program->facts->size[axis] == BK_UNKNOWN;
  if (tiling->staged.count) {
    add_staged_routines(g, tiling, region);
  } else {
    region->main = add_routine(g, tiling->program, &tiling->tile);
  }
  if (!needs_edge(tiling->program, &tiling->tile)) return;
  bk_tile single = {tiling->tile.lanes, tiling->tile.lane_axis, {1, 1, 1}, true, false};
  region->edge = add_routine(g, tiling->program, &single);
}

static void add_borders(generator *g, const bk_program *whole, const bk_interval interior[3]) {
  bk_interval box[3];
  memcpy(box, whole->threads, sizeof box);
  for (int axis = 2; axis >= 0; axis--) {
    bk_interval all = box[axis];
    bk_interval sides[2] = {{all.low, interior[axis].low - 1}, {interior[axis].high + 1, all.high}};
    for (int side = 0; side < 2; side++) {
      box[axis] = sides[side];
      if (bk_extent(box[axis]) < 1) continue;
      // With loops, the border of a small launch can be most of its work.
      bk_tiling_rules rules = g->rules;
      rules.max_size = g->out->regions[0].cycles > 1000 ? MAX_TILE_SIZE : MAX_BORDER_TILE_SIZE;
      bk_arena_mark mark = bk_arena_here(g->arena);
      bk_tiling tiling = bk_choose_tiling(bk_tidied(bk_within(whole, box)), &rules);
      add_region(g, &tiling);
      bk_arena_rewind(g->arena, mark);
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
    if (program->facts->size[axis] == BK_UNKNOWN) return false;
    cycles *= (double)program->facts->size[axis];
  }
  return cycles >= MIN_CYCLES_FOR_BORDERS;
}

static double thread_count(const bk_program *program) {
  const bk_interval *box = program->threads;
  return (double)bk_extent(box[0]) * (double)bk_extent(box[1]) * (double)bk_extent(box[2]);
}

static void add_optimised_regions(generator *g, const bk_program *rolled) {
  const bk_target *target = g->rules.target;
  const bk_program *whole = bk_simplified(rolled);
  double cycles = bk_plain_tiling(whole, target).cycles;
  const bk_program *interior =
      is_worth_borders(whole, cycles / target->lanes) ? bk_interior(whole) : whole;
  bk_tiling tiling = bk_choose_tiling(interior, &g->rules);
  // Unrolling may have left no room for a large tile, which is worth more.
  if (interior->count > MAX_SIZE_FOR_ANY_TILE && interior->count > rolled->count) {
    const bk_program *compact =
        bk_unrolled(bk_within(rolled, interior->threads), MAX_SIZE_FOR_ANY_TILE / 2);
    bk_tiling other = bk_choose_tiling(compact, &g->rules);
    if (other.cost < tiling.cost) tiling = other;
  }
  add_region(g, &tiling);
  if (interior == whole) return;
  // Unrolled, a thin border would take longer to generate than all the rest.
  double border_share = 1 - thread_count(interior) / thread_count(whole);
  double extra_cycles = border_share * (bk_plain_tiling(rolled, target).cycles - cycles);
  add_borders(g, extra_cycles < 0.02 * cycles && border_share < 0.05 ? rolled : whole,
              interior->threads);
}

bk_bytes bk_generate(bk_arena *arena, const bk_compile_request *request, const bk_target *target,
                     bk_generated *generated) {
  *generated = (bk_generated){.layout = bk_lay_out_frame(request->ir, target->lanes)};
  const bk_program *program = bk_program_import(arena, request->ir, request->facts);
  program = request->plain ? bk_rewrite(program, NULL, NULL) : bk_unflattened(bk_tidied(program));
  generator g = {arena, {target, may_repeat_threads(program), MAX_TILE_SIZE}, generated, {0}};
  generated->is_open_ended = is_open_ended(program);
  if (request->plain) {
    bk_tiling tiling = bk_plain_tiling(program, target);
    add_region(&g, &tiling);
  } else {
    add_optimised_regions(&g, program);
  }
  return g.code;
}
