#include "compiler/gpu/shape.h"

#include "compiler/build/observer.h"
#include "compiler/gpu/share/share.h"

enum {
  MAX_SOURCE = 2000,  // instructions in a program that is reshaped
  // Software drivers keep the local arrays of a whole group on one thread's stack.
  GROUP_LOCAL_BYTES = 256 * 1024,
  UNKNOWN_THREADS = 1 << 20,  // along an axis, as far as a plain group's shape goes
};

// The model is not trusted to tell apart shapes within this factor of the best.
static const double WORTH_TIMING = 3;

static int32_t cells_of(const bk_gpu_shape *shape) {
  return shape->tiling.sides[0] * shape->tiling.sides[1] * shape->tiling.sides[2];
}

// Of equals the first is kept.
void bk_gpu_rank(bk_gpu_ranking *ranking, const bk_gpu_shape *shape) {
  bk_gpu_shape *shapes = ranking->shapes;
  int at = 0;
  while (at < ranking->count &&
         (shapes[at].form != shape->form || cells_of(&shapes[at]) != cells_of(shape))) {
    at++;
  }
  if (at < ranking->count && shapes[at].time <= shape->time) return;
  if (at == ranking->count && at < BK_GPU_MAX_CHOICES) ranking->count++;
  for (; at > 0 && shapes[at - 1].time > shape->time; at--) shapes[at] = shapes[at - 1];
  shapes[at] = *shape;
}

static int64_t local_bytes(const bk_ir *decls) {
  int64_t bytes = 0;
  for (uint32_t b = 0; b < decls->buffer_count; b++) {
    bytes += decls->buffers[b].length * (int64_t)bk_element_size(decls->buffers[b].element);
  }
  return bytes;
}

static bk_gpu_shape plain_shape(const bk_gpu_model *model) {
  const bk_program *program = model->program;
  bk_gpu_shape shape = {BK_GPU_PLAIN, .tiling.sides = {1, 1, 1}};
  int64_t threads[3];
  for (int axis = 0; axis < 3; axis++) {
    bool is_open = program->facts->size[axis] == BK_UNKNOWN && model->sizes[axis] > 1;
    threads[axis] = is_open ? UNKNOWN_THREADS : model->sizes[axis];
  }
  bk_gpu_plain_group(threads, model->limits, shape.tiling.group);
  double cost = 1;
  for (bk_value at = 0; at < program->count; at++) {
    cost += model->weight[at] * bk_gpu_cost(program, at, model->by_thread[model->across]);
  }
  shape.time = bk_gpu_time(model, shape.tiling.group, bk_gpu_threads(&shape.tiling), cost);
  return shape;
}

static bk_gpu_ranking rank_shapes(const bk_gpu_model *model, bool plain) {
  const bk_program *program = model->program;
  bk_gpu_ranking ranking = {1, {plain_shape(model)}};
  double plain_time = ranking.shapes[0].time;
  if (plain || !program->count || program->count > MAX_SOURCE ||
      program->decls->buffer_count > BK_MAX_BUFFERS - BK_GPU_MAX_ARRAYS) {
    return ranking;
  }
  bk_gpu_shape shared = {BK_GPU_SHARED, .tiling = {.group = {1, 1, 1}, .sides = {1, 1, 1}}};
  shared.time = bk_gpu_plan_sharing(model, &shared.tiling.group[0]);
  if (shared.time > 0 && program->decls->for_groups) return (bk_gpu_ranking){1, {shared}};
  if (shared.time > 0) bk_gpu_rank(&ranking, &shared);
  bk_gpu_rank_staged(model, &ranking);
  bk_gpu_rank_jammed(model, plain_time, &ranking);
  while (ranking.shapes[ranking.count - 1].time > WORTH_TIMING * ranking.shapes[0].time) {
    ranking.count--;
  }
  return ranking;
}

static const bk_program *reshaped(const bk_gpu_model *model, const bk_gpu_shape *shape) {
  const bk_program *program = model->program;
  const bk_gpu_tiling *tiling = &shape->tiling;
  for (int i = 0; i < tiling->staged_count; i++) {
    bk_note(program, "shared", bk_buffer_of(&program->nodes[tiling->staged[i].load]),
            tiling->chunk);
  }
  switch (shape->form) {
    case BK_GPU_JAMMED: return bk_gpu_jam(program, tiling);
    case BK_GPU_STAGED: return bk_gpu_tile(program, tiling);
    case BK_GPU_SHARED: return bk_gpu_share(program, tiling->group[0]);
    default: return program;
  }
}

const bk_program *bk_gpu_shaped(const bk_program *program, const bk_gpu_limits *device, bool plain,
                                bk_gpu_kernel *kernel) {
  bk_gpu_limits limits = *device;
  int64_t by_arrays = GROUP_LOCAL_BYTES / bk_max(local_bytes(program->decls), 1);
  limits.threads = (int32_t)bk_min(bk_min(limits.threads, BK_GPU_MAX_THREADS), by_arrays);
  bk_gpu_model model = bk_gpu_model_of(program, &limits);
  bk_gpu_ranking ranking = rank_shapes(&model, plain);
  const bk_gpu_shape *shape = &ranking.shapes[limits.choice < ranking.count ? limits.choice : 0];
  kernel->choices = ranking.count;
  kernel->cooperative = shape->form != BK_GPU_PLAIN;
  for (int axis = 0; axis < 3; axis++) {
    kernel->group[axis] = shape->tiling.group[axis];
    kernel->span[axis] = shape->form == BK_GPU_SHARED ? 1 : bk_gpu_extent(&shape->tiling, axis);
  }
  return reshaped(&model, shape);
}
