// Cells beyond the launch's edge compute what the last one does, so that every thread reaches every
// barrier and all ranges still hold. Only their effects are held back.
#include "compiler/gpu/tile/tile.h"

#include "compiler/passes/jam.h"

typedef struct {
  bk_value places[3][BK_MAX_TILE_SIDE];
  bk_value inside[3][BK_MAX_TILE_SIDE];
  bk_value groups[3];
  bk_value number;
} cells;

static bk_value group_id(bk_builder *builder, const bk_gpu_tiling *tiling, int axis) {
  bk_interval range = {0, builder->program.threads[axis].high / bk_gpu_extent(tiling, axis)};
  return bk_assume(builder, bk_leaf(builder, BK_OP_WORKGROUP, axis), range);
}

bk_value bk_gpu_local_id(bk_builder *builder, int axis, int32_t threads) {
  return bk_assume(builder, bk_leaf(builder, BK_OP_LOCAL_ID, axis), (bk_interval){0, threads - 1});
}

bk_value bk_gpu_id(bk_builder *builder, const bk_gpu_tiling *tiling, int axis, bk_value place) {
  bk_value group = group_id(builder, tiling, axis);
  bk_value first = bk_with_int(builder, BK_OP_MUL, group, bk_gpu_extent(tiling, axis));
  return bk_binary(builder, BK_OP_ADD, first, place);
}

bk_value bk_gpu_clamp_id(bk_builder *builder, int axis, bk_value id) {
  bk_value last = bk_with_int(builder, BK_OP_SUB, bk_leaf(builder, BK_OP_SIZE, axis), 1);
  return bk_binary(builder, BK_OP_MIN, id, last);
}

static bk_value emit(const bk_jam *jam, const bk_copy *copy) {
  const cells *c = jam->context;
  const bk_node *node = copy->node;
  int64_t imm = node->imm.i;
  if (node->op == BK_OP_LOCAL_ID) return c->places[imm][copy->position[imm]];
  if (node->op == BK_OP_WORKGROUP) return c->groups[imm];
  if (node->op == BK_OP_BOX) return c->number;
  bk_copy masked = *copy;
  bool is_write = node->op == BK_OP_STORE || node->op == BK_OP_ATOMIC_ADD;
  if (node->op == BK_OP_FAIL ||
      (is_write && jam->builder->program.decls->buffers[imm].space < BK_SPACE_LOCAL)) {
    for (int axis = 0; axis < 3; axis++) {
      bk_value inside = c->inside[axis][copy->position[axis]];
      masked.mask = bk_binary(jam->builder, BK_OP_AND, masked.mask, inside);
    }
  }
  return bk_jam_plainly(jam, &masked);
}

// A thread's cells come in runs, and neighbouring threads have neighbouring runs: each then reads
// a run of a shared array at once, and together they use every bank.
static void place_cells(bk_jam *jam, const bk_gpu_tiling *tiling, int axis, bk_value local_id) {
  bk_builder *builder = jam->builder;
  cells *c = jam->context;
  int32_t run = (int32_t)bk_min(tiling->sides[axis], BK_GPU_RUN);
  bk_value first = bk_with_int(builder, BK_OP_MUL, local_id, run);
  jam->sides[axis] = tiling->sides[axis];
  c->groups[axis] = group_id(builder, tiling, axis);
  for (int32_t i = 0; i < tiling->sides[axis]; i++) {
    bk_value place =
        bk_with_int(builder, BK_OP_ADD, first, i / run * run * tiling->group[axis] + i % run);
    bk_value id = bk_gpu_id(builder, tiling, axis, place);
    c->places[axis][i] = place;
    c->inside[axis][i] = bk_gpu_extent(tiling, axis) == 1
                             ? bk_bool(builder, true)
                             : bk_binary(builder, BK_OP_LT, id, bk_leaf(builder, BK_OP_SIZE, axis));
    jam->threads[axis][i] = bk_gpu_clamp_id(builder, axis, id);
  }
}

const bk_program *bk_gpu_tile(const bk_program *program, const bk_gpu_tiling *tiling) {
  const bk_program *staged = bk_gpu_stage(program, tiling);
  bk_builder *builder = bk_builder_create(staged);
  cells c = {.number = bk_int(builder, 0)};
  bk_jam jam = {.builder = builder, .emit = emit, .context = &c};
  for (int axis = 2; axis >= 0; axis--) {
    bk_value local_id = bk_gpu_local_id(builder, axis, tiling->group[axis]);
    bk_value before = bk_with_int(builder, BK_OP_MUL, c.number, tiling->group[axis]);
    c.number = bk_binary(builder, BK_OP_ADD, before, local_id);
    place_cells(&jam, tiling, axis, local_id);
  }
  bk_jam_program(&jam, staged);
  return bk_builder_finish(builder);
}
