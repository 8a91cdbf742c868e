// Gives each thread a small block of neighbouring cells, with no shared memory. The cells of a
// stencil then load their common halo once, those of a product their common factors, and four in a
// row load and store vectors. A block that would stick out moves back over its neighbour.
#include "compiler/gpu/shape.h"
#include "compiler/gpu/vectors.h"
#include "compiler/passes/jam.h"

enum { MAX_JAMMED = 4000, GROUPS_PER_UNIT = 2 };

// The share of the plain shape's time below which longer code and fewer threads are worth having.
static const double WORTH_JAMMING = 0.8;
// What an access costs as part of a vector, beside its cost alone.
static const double IN_VECTOR = 0.3;

const bk_program *bk_gpu_jam(const bk_program *program, const bk_gpu_tiling *tiling) {
  bk_builder *builder = bk_builder_create(program);
  bk_jam jam = {.builder = builder};
  bk_value has_cells = bk_bool(builder, true);
  for (int axis = 0; axis < 3; axis++) {
    int32_t side = jam.sides[axis] = tiling->sides[axis];
    bk_value local_id = bk_gpu_local_id(builder, axis, tiling->group[axis]);
    bk_value first =
        bk_gpu_id(builder, tiling, axis, bk_with_int(builder, BK_OP_MUL, local_id, side));
    bk_value size = bk_leaf(builder, BK_OP_SIZE, axis);
    bk_value start =
        bk_binary(builder, BK_OP_MIN, first, bk_with_int(builder, BK_OP_SUB, size, side));
    has_cells = bk_binary(builder, BK_OP_AND, has_cells, bk_binary(builder, BK_OP_LT, first, size));
    if (side > 1 && program->facts->size[axis] % side) jam.ragged |= 1 << axis;
    for (int32_t i = 0; i < side; i++) {
      jam.threads[axis][i] = bk_with_int(builder, BK_OP_ADD, start, i);
      jam.inside[axis][i] = bk_binary(builder, BK_OP_LE, first, jam.threads[axis][i]);
    }
  }
  bool is_guarded = bk_built(builder, has_cells)->op != BK_OP_CONST;
  if (is_guarded) bk_open_if(builder, has_cells);
  bk_jam_program(&jam, program);
  if (is_guarded) bk_close_branch(builder);
  return bk_builder_finish(builder);
}

// What is shared shows only in the jammed program, so that is built and counted.
static double thread_cost(const bk_gpu_model *model, const bk_gpu_tiling *tiling) {
  bk_arena *arena = model->program->arena;
  bk_arena_mark mark = bk_arena_here(arena);
  bk_program unobserved = *model->program;
  unobserved.observer = NULL;
  const bk_program *program = bk_gpu_jam(&unobserved, tiling);
  bk_value local_id = 0;
  while (local_id < program->count && (program->nodes[local_id].op != BK_OP_LOCAL_ID ||
                                       program->nodes[local_id].imm.i != model->across)) {
    local_id++;
  }
  const bk_stride *apart = bk_strides(program, local_id < program->count ? local_id : BK_NONE);
  const double *weight = bk_gpu_weights(program);
  bk_gpu_vector *vectors = BK_NEW(arena, bk_gpu_vector, program->count);
  if (model->limits->has_vectors) bk_gpu_find_vectors(program, vectors);
  double cost = 1;
  for (bk_value at = 0; at < program->count; at++) {
    double alone = bk_gpu_cost(program, at, apart);
    cost += weight[at] * (bk_gpu_is_vector(&vectors[at]) ? alone * IN_VECTOR : alone);
  }
  bk_arena_rewind(arena, mark);
  return cost;
}

static void try_block(const bk_gpu_model *model, int32_t wide, int32_t tall, double plain_time,
                      bk_gpu_ranking *ranking) {
  const bk_program *program = model->program;
  bk_gpu_shape shape = {BK_GPU_JAMMED, .tiling.sides = {wide, tall, 1}};
  bk_gpu_tiling *tiling = &shape.tiling;
  int64_t threads[3];
  for (int axis = 0; axis < 3; axis++) {
    if (program->facts->size[axis] < tiling->sides[axis]) return;
    threads[axis] = bk_ceil_div(model->sizes[axis], tiling->sides[axis]);
  }
  double wanted = (double)GROUPS_PER_UNIT * model->limits->units * model->limits->threads;
  bk_axes axes = (wide > 1) | (tall > 1) << 1;
  if ((double)(threads[0] * threads[1] * threads[2]) < wanted ||
      (int64_t)program->count * wide * tall > MAX_JAMMED ||
      wide * tall > bk_gpu_most_cells(model, axes)) {
    return;
  }
  bk_gpu_plain_group(threads, model->limits, tiling->group);
  int32_t span[3] = {bk_gpu_extent(tiling, 0), bk_gpu_extent(tiling, 1), bk_gpu_extent(tiling, 2)};
  shape.time = bk_gpu_time(model, span, bk_gpu_threads(tiling), thread_cost(model, tiling));
  if (shape.time < WORTH_JAMMING * plain_time) bk_gpu_rank(ranking, &shape);
}

void bk_gpu_rank_jammed(const bk_gpu_model *model, double plain_time, bk_gpu_ranking *ranking) {
  // Outside loops, what takes registers is the loaded values that later cells will want.
  bool has_loops = bk_find_leaf(model->program, BK_OP_LOOP, 0) != BK_NONE;
  bool fits_square = has_loops || model->limits->registers >= 4 * BK_GPU_RUN * BK_GPU_RUN;
  try_block(model, 1, BK_GPU_RUN, plain_time, ranking);
  try_block(model, BK_GPU_RUN, 1, plain_time, ranking);
  if (fits_square) try_block(model, BK_GPU_RUN, BK_GPU_RUN, plain_time, ranking);
}
