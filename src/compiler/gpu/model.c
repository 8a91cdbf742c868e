#include "compiler/gpu/model.h"

#include <math.h>
#include <stdlib.h>

enum {
  GUESSED_SIZE = 1024,
  STRIDED_COST = 10,
  SCATTERED_COST = 32,  // of an access that neighbouring threads cannot merge
  BUSY_THREADS = 256,   // with fewer, a unit waits on latencies and is no faster
};

// Where a size is not known, an axis whose id is never read probably has only one thread.
static int64_t likely_size(const bk_program *program, int axis) {
  if (program->facts->size[axis] != BK_UNKNOWN) return program->facts->size[axis];
  bool is_read = axis < 2 && bk_find_leaf(program, BK_OP_THREAD, axis) != BK_NONE;
  return axis == 0 || is_read ? GUESSED_SIZE : 1;
}

double *bk_gpu_weights(const bk_program *program) {
  double *weight = BK_NEW(program->arena, double, program->count);
  for (bk_value at = 0; at < program->count; at++) {
    const bk_node *node = &program->nodes[at];
    weight[at] = node->parent == BK_NONE ? 1 : weight[node->parent];
    if (node->op == BK_OP_LOOP) weight[at] *= fmax(bk_likely_iterations(program, at), 1);
    weight[at] = fmin(weight[at], 1e30);
  }
  return weight;
}

bk_gpu_model bk_gpu_model_of(const bk_program *program, const bk_gpu_limits *limits) {
  bk_gpu_model model = {program, limits, .weight = bk_gpu_weights(program)};
  for (int axis = 2; axis >= 0; axis--) {
    model.sizes[axis] = likely_size(program, axis);
    model.by_thread[axis] = bk_strides(program, bk_find_leaf(program, BK_OP_THREAD, axis));
    if (model.sizes[axis] > 1) model.across = axis;
  }
  return model;
}

double bk_gpu_cost(const bk_program *program, bk_value at, const bk_stride *apart) {
  const bk_node *node = &program->nodes[at];
  bk_op_kind kind = bk_ops[node->op].kind;
  if (node->op != BK_OP_LOAD && node->op != BK_OP_STORE) {
    return kind != BK_KIND_LEAF && kind != BK_KIND_CONTROL;
  }
  int64_t distance = llabs((int64_t)apart[node->operands[0]].step);
  if (distance <= 1) return BK_GPU_GLOBAL_COST;
  return distance <= BK_GPU_RUN ? STRIDED_COST : SCATTERED_COST;
}

double bk_gpu_time(const bk_gpu_model *model, const int32_t span[3], int32_t group_threads,
                   double thread_cost) {
  double groups = 1;
  for (int axis = 0; axis < 3; axis++)
    groups *= (double)bk_ceil_div(model->sizes[axis], span[axis]);
  double per_unit = ceil(groups / (double)bk_max(model->limits->units, 1)) * group_threads;
  return fmax(per_unit, BUSY_THREADS) * thread_cost;
}

// A row first, then the other axes, then a longer row. Small launches get small groups, so that
// more of the device takes part.
void bk_gpu_plain_group(const int64_t threads[3], const bk_gpu_limits *limits, int32_t group[3]) {
  int64_t room = limits->threads;
  double total = 1;
  for (int axis = 0; axis < 3; axis++) {
    total *= (double)threads[axis];
    group[axis] = 1;
  }
  while (room > BK_GPU_WARP && total < (double)room * limits->units) room /= 2;
  for (int step = 0; step < 4; step++) {
    int axis = step % 3;
    int64_t most = bk_min(limits->shape[axis], step ? BK_GPU_MAX_THREADS : BK_GPU_WARP);
    for (; room >= 2 && group[axis] < threads[axis] && 2 * group[axis] <= most; room /= 2) {
      group[axis] *= 2;
    }
  }
}
