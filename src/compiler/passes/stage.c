#include "compiler/passes/stage.h"

#include <stdlib.h>

#include "compiler/analysis/depend.h"
#include "compiler/analysis/stride.h"
#include "compiler/build/observer.h"
#include "compiler/build/rewrite.h"

enum {
  MAX_ITERATIONS = 1 << 15,  // of all loops around a load, and of all staged loads together
  MAX_NEST = 6,
  DENSE_STRIDE = 32,  // elements between iterations that already use whole cache lines in order
  RESIDENT_BYTES = 16384,  // so small a buffer stays in the first cache anyway
};

typedef struct {
  int depth;
  bk_value loops[MAX_NEST];  // innermost first
  int64_t iterations;
} nest;

static int32_t most_iterations(const bk_program *program, bk_value loop) {
  return (int32_t)bk_max(program->nodes[bk_operand_of(program, loop, 0)].range.high, 1);
}

static bk_value iteration_of(const bk_program *program, bk_value loop) {
  return program->nodes[loop + 1].op == BK_OP_ITERATION ? loop + 1 : BK_NONE;
}

// `iterations` passes the limit where the nest is too deep or too long.
static nest nest_around(const bk_program *program, bk_value load) {
  nest found = {.iterations = 1};
  for (bk_value loop = bk_loop_of(program, load);
       loop != BK_NONE && found.iterations <= MAX_ITERATIONS; loop = bk_loop_of(program, loop)) {
    if (iteration_of(program, loop) == BK_NONE) continue;
    if (found.depth == MAX_NEST) return (nest){.iterations = MAX_ITERATIONS + 1};
    found.loops[found.depth++] = loop;
    found.iterations *= most_iterations(program, loop);
  }
  return found;
}

static bool is_scattered(const bk_program *program, bk_value load, bk_stride across, nest around) {
  if (across.step != 1 || across.mostly) return true;
  uint32_t buffer = (uint32_t)program->nodes[load].imm.i;
  int64_t length = bk_known_length(program, buffer);
  int64_t size = (int64_t)bk_element_size(program->decls->buffers[buffer].element);
  if (length != BK_UNKNOWN && length * size <= RESIDENT_BYTES) return false;
  bk_value index = bk_operand_of(program, load, 0);
  return llabs(bk_strides(program, iteration_of(program, around.loops[0]))[index].step) >
         DENSE_STRIDE;
}

bk_value bk_converted_load(const bk_program *program, const uint32_t *uses, bk_value load) {
  bk_value end = program->nodes[program->nodes[load].parent].end;
  for (bk_value at = load + 1; uses[load] == 1 && at < end; at++) {
    const bk_node *node = &program->nodes[at];
    if (node->op == BK_OP_TO_FLOAT && node->operands[0] == load) return at;
  }
  return load;
}

bk_staged_loads bk_find_staged_loads(const bk_program *program, int across, int down) {
  const bk_axes *axes = bk_dependence(program, 0);
  const bool *closed = bk_closed_forms(program);
  const bk_stride *strides = bk_strides(program, bk_find_leaf(program, BK_OP_THREAD, across));
  const uint32_t *uses = bk_use_counts(program);
  bk_staged_loads found = {0};
  int64_t iterations = 0;
  int tried = 0;
  for (bk_value at = 0; at < program->count && tried < BK_MAX_STAGED; at++) {
    if (program->nodes[at].op != BK_OP_LOAD || !closed[at]) continue;
    if (!(axes[at] >> across & 1) || axes[at] >> down & 1) continue;
    nest around = nest_around(program, at);
    if (!around.depth || iterations + around.iterations > MAX_ITERATIONS) continue;
    tried++;
    bk_value value = bk_converted_load(program, uses, at);
    if (value == at && !is_scattered(program, at, strides[bk_operand_of(program, at, 0)], around))
      continue;
    found.values[found.count] = value;
    found.loads[found.count++] = at;
    iterations += around.iterations;
  }
  if (program->decls->buffer_count + found.count >= BK_MAX_BUFFERS - BK_MAX_STAGED) found.count = 0;
  return found;
}

typedef struct {
  const bk_staged_loads *loads;
  uint32_t first_buffer;
  int across, width, columns;
} stager;

static void declare_arrays(const bk_program *program, bk_builder *builder, const stager *s) {
  for (int i = 0; i < s->loads->count; i++) {
    bk_type type = program->nodes[s->loads->values[i]].type;
    int64_t length = nest_around(program, s->loads->loads[i]).iterations * s->width * s->columns;
    bk_declare(builder, bk_element_for(type), BK_SPACE_SHARED, (int32_t)length);
  }
}

static bk_value staged_index(const bk_rewriter *rewriter, const stager *s, nest around) {
  bk_builder *builder = rewriter->builder;
  bk_value index = bk_leaf(builder, BK_OP_LOCAL_ID, s->across);
  int32_t stride = s->width;
  for (int i = 0; i < around.depth; i++) {
    bk_value iteration = rewriter->map[iteration_of(rewriter->source, around.loops[i])];
    index =
        bk_binary(builder, BK_OP_ADD, index, bk_with_int(builder, BK_OP_MUL, iteration, stride));
    stride *= most_iterations(rewriter->source, around.loops[i]);
  }
  if (s->columns == 1) return index;
  bk_value column = bk_leaf(builder, BK_OP_WORKGROUP, s->across);
  return bk_binary(builder, BK_OP_ADD, index, bk_with_int(builder, BK_OP_MUL, column, stride));
}

static bool read_staged(bk_rewriter *rewriter, bk_value at) {
  const stager *s = rewriter->context;
  for (int i = 0; i < s->loads->count; i++) {
    if (s->loads->values[i] != at) continue;
    bk_value index = staged_index(rewriter, s, nest_around(rewriter->source, s->loads->loads[i]));
    rewriter->map[at] = bk_load(rewriter->builder, s->first_buffer + (uint32_t)i, index);
    return true;
  }
  return false;
}

static void copy_expression(bk_rewriter *rewriter, bk_value root) {
  const bk_node *nodes = rewriter->source->nodes;
  bool *needed = BK_NEW(rewriter->source->arena, bool, root + 1);
  needed[root] = true;
  for (bk_value at = root + 1; at--;) {
    needed[at] &= nodes[at].op != BK_OP_ITERATION;
    for (uint32_t i = 0; needed[at] && i < nodes[at].count; i++)
      needed[nodes[at].operands[i]] = true;
  }
  for (bk_value at = 0; at <= root; at++) {
    if (needed[at]) bk_rewrite_plainly(rewriter, at);
  }
}

static void fill_array(bk_rewriter *rewriter, const stager *s, int which) {
  bk_builder *builder = rewriter->builder;
  bk_value load = s->loads->loads[which];
  bk_note(rewriter->source, "packed", bk_buffer_of(&rewriter->source->nodes[load]), 0);
  nest around = nest_around(rewriter->source, load);
  for (int i = around.depth; i--;) {
    bk_value iterations = bk_int(builder, most_iterations(rewriter->source, around.loops[i]));
    rewriter->map[iteration_of(rewriter->source, around.loops[i])] =
        bk_open_loop(builder, iterations, NULL, NULL, 0);
  }
  bk_value value = s->loads->values[which];
  copy_expression(rewriter, value);
  bk_store(builder, s->first_buffer + (uint32_t)which, staged_index(rewriter, s, around),
           rewriter->map[value]);
  for (int i = 0; i < around.depth; i++) bk_close_loop(builder, NULL, 0);
}

int64_t bk_staged_iterations(const bk_program *program, const bk_staged_loads *loads) {
  int64_t iterations = 0;
  for (int i = 0; i < loads->count; i++)
    iterations += nest_around(program, loads->loads[i]).iterations;
  return iterations;
}

bk_staged bk_stage(const bk_program *program, const bk_staged_loads *loads, int across, int width,
                   int columns) {
  stager s = {loads, program->decls->buffer_count, across, width, columns};
  bk_builder *use = bk_builder_create(program);
  declare_arrays(program, use, &s);
  bk_rewrite_range(bk_rewriter_create(program, use, read_staged, &s), 0, program->count);
  bk_builder *fill = bk_builder_create(program);
  declare_arrays(program, fill, &s);
  bk_rewriter *rewriter = bk_rewriter_create(program, fill, NULL, NULL);
  for (int i = 0; i < loads->count; i++) fill_array(rewriter, &s, i);
  return (bk_staged){bk_builder_finish(fill), bk_builder_finish(use)};
}
