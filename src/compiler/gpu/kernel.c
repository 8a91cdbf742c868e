#include "compiler/gpu/kernel.h"

#include <math.h>

#include "base/alloc.h"
#include "compiler/build/observer.h"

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

static void *zeros_for_each(const bk_program *program, size_t size) {
  void *zeros = bk_alloc(program->count, size);
  if (!zeros) bk_arena_out_of_memory(program->arena);
  return zeros;
}

static void prove_accesses(const bk_program *program, bk_gpu_kernel *kernel) {
  kernel->in_bounds = zeros_for_each(program, sizeof *kernel->in_bounds);
  for (bk_value at = 0; at < program->count; at++) {
    const bk_node *node = &program->nodes[at];
    if (node->op != BK_OP_LOAD && node->op != BK_OP_STORE && node->op != BK_OP_ATOMIC_ADD) continue;
    bk_interval index = program->nodes[node->operands[0]].range;
    kernel->in_bounds[at] = bk_in_bounds(program, (uint32_t)node->imm.i, index, 1);
    if (!kernel->in_bounds[at]) bk_note(program, "check", bk_buffer_of(node), 0);
  }
}

static void join_accesses(const bk_program *program, bk_gpu_kernel *kernel) {
  kernel->vectors = zeros_for_each(program, sizeof *kernel->vectors);
  bk_gpu_find_vectors(program, kernel->vectors);
  for (bk_value at = 0; at < program->count; at++) {
    if (!bk_gpu_is_vector(&kernel->vectors[at])) continue;
    uint32_t buffer = bk_buffer_of(&program->nodes[at]);
    if (!kernel->needs_alignment[buffer]) bk_note(program, "vector", buffer, 0);
    kernel->needs_alignment[buffer] = true;
  }
}

void bk_gpu_kernel_finish(const bk_program *program, const bk_gpu_limits *limits,
                          bk_gpu_kernel *kernel) {
  kernel->most_iterations = most_iterations(program, 0, program->count);
  prove_accesses(program, kernel);
  if (limits->has_vectors) join_accesses(program, kernel);
  kernel->ir = bk_program_export(program);
}

void bk_gpu_kernel_free(bk_gpu_kernel *kernel) {
  bk_ir_free(kernel->ir);
  bk_free(kernel->in_bounds);
  bk_free(kernel->vectors);
  *kernel = (bk_gpu_kernel){0};
}
