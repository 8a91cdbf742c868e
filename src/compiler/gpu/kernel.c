#include "compiler/gpu/kernel.h"

#include <math.h>

#include "base/alloc.h"
#include "compiler/build/observer.h"
#include "compiler/gpu/tile/tile.h"

enum {
  USUAL_GROUP = 256,
  ROW = 32,  // neighbours along x whose loads a GPU merges
  // Software drivers keep the local arrays of a whole group on one thread's stack.
  GROUP_LOCAL_BYTES = 256 * 1024,
};

static int64_t local_bytes(const bk_ir *decls) {
  int64_t bytes = 0;
  for (uint32_t b = 0; b < decls->buffer_count; b++) {
    bytes += decls->buffers[b].length * (int64_t)bk_element_size(decls->buffers[b].element);
  }
  return bytes;
}

// Where a size is not known, an axis whose id is never read probably has only one thread.
static int64_t likely_size(const bk_program *program, int axis) {
  if (program->facts->size[axis] != BK_UNKNOWN) return program->facts->size[axis];
  for (bk_value at = 0; axis < 2 && at < program->count; at++) {
    const bk_node *node = &program->nodes[at];
    if (axis == 0 || (node->op == BK_OP_THREAD && node->imm.i == axis)) return INT32_MAX;
  }
  return 1;
}

// A row first, then the other axes, then a longer row. Small launches get small groups, so that
// more of the device takes part.
static void shape_group(const int64_t size[3], const bk_gpu_limits *limits, int32_t group[3]) {
  int64_t room = limits->threads;
  double threads = 1;
  for (int axis = 0; axis < 3; axis++) {
    threads *= (double)size[axis];
    group[axis] = 1;
  }
  while (room > 2 * ROW && threads < (double)room * limits->units) room /= 2;
  for (int step = 0; step < 4; step++) {
    int axis = step % 3;
    int64_t most = bk_min(limits->shape[axis], step ? USUAL_GROUP : ROW);
    for (; room >= 2 && group[axis] < size[axis] && 2 * group[axis] <= most; room /= 2) {
      group[axis] *= 2;
    }
  }
}

// Threads that run in lockstep pay for both sides of a branch, and for a last look at each count.
static double most_iterations(const bk_program *program, bk_value from, bk_value to) {
  double total = 0;
  for (bk_value at = from; at < to; at++) {
    const bk_node *node = &program->nodes[at];
    if (node->op != BK_OP_LOOP) continue;
    double count = fmax(program->nodes[node->operands[0]].range.high, 0);
    total += (count + 1) * (1 + most_iterations(program, at + 1, node->end));
    at = node->end;
  }
  return total;
}

const bk_program *bk_gpu_shaped(const bk_program *program, const bk_gpu_limits *device, bool plain,
                                bk_gpu_kernel *kernel) {
  bk_gpu_limits limits = *device;
  int64_t by_arrays = GROUP_LOCAL_BYTES / bk_max(local_bytes(program->decls), 1);
  limits.threads = (int32_t)bk_min(bk_min(limits.threads, USUAL_GROUP), by_arrays);
  int64_t sizes[3] = {likely_size(program, 0), likely_size(program, 1), likely_size(program, 2)};
  bk_gpu_tiling tiling = {.sides = {1, 1, 1}};
  kernel->cooperative = !plain && bk_gpu_plan(program, sizes, &limits, &tiling);
  if (!kernel->cooperative) shape_group(sizes, &limits, tiling.group);
  for (int axis = 0; axis < 3; axis++) {
    kernel->group[axis] = tiling.group[axis];
    kernel->span[axis] = bk_gpu_extent(&tiling, axis);
  }
  if (!kernel->cooperative) return program;
  for (int i = 0; i < tiling.staged_count; i++) {
    bk_note(program, "shared", bk_buffer_of(&program->nodes[tiling.staged[i].load]), tiling.chunk);
  }
  return bk_gpu_tile(program, &tiling);
}

void bk_gpu_kernel_finish(const bk_program *program, bk_gpu_kernel *kernel) {
  kernel->most_iterations = most_iterations(program, 0, program->count);
  kernel->in_bounds = bk_alloc(program->count, sizeof *kernel->in_bounds);
  if (!kernel->in_bounds) bk_arena_out_of_memory(program->arena);
  for (bk_value at = 0; at < program->count; at++) {
    const bk_node *node = &program->nodes[at];
    if (node->op != BK_OP_LOAD && node->op != BK_OP_STORE && node->op != BK_OP_ATOMIC_ADD) continue;
    bk_interval index = program->nodes[node->operands[0]].range;
    kernel->in_bounds[at] = bk_in_bounds(program, (uint32_t)node->imm.i, index, 1);
    if (!kernel->in_bounds[at]) bk_note(program, "check", bk_buffer_of(node), 0);
  }
  kernel->ir = bk_program_export(program);
}

void bk_gpu_kernel_free(bk_gpu_kernel *kernel) {
  bk_ir_free(kernel->ir);
  bk_free(kernel->in_bounds);
  *kernel = (bk_gpu_kernel){0};
}
