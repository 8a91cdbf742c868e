#include "compiler/passes/phases.h"

#include <math.h>
#include <string.h>

#include "compiler/build/observer.h"
#include "compiler/passes/reduction.h"

// Work is counted in instructions.
enum {
  MIN_REPEATS = 8,
  MIN_REPEATED_WORK = 96,
  MIN_SAVED_WORK = 1 << 17,
  MAX_SCRATCH_CELLS = 1 << 24,

  MIN_CHUNKED_WORK = 1 << 18,
  MIN_CHUNK_WORK = 1 << 11,
  MAX_CHUNKS = 128,
  // Where only the running code knows the count.
  MAX_CELLS_FOR_ANY_COUNT = 16,
  MIN_BOUND_FOR_ANY_COUNT = 1 << 12,
  CHUNKS_FOR_ANY_COUNT = 64,
  WHOLE_VECTORS = 16,  // iterations

  SPARE_BUFFERS = 32,  // left for later passes
};

typedef struct {
  bk_phase_options options;
  bk_phases phases;
  int planned;  // phases, with those that are still to be divided
  bk_ir *decls;

  int64_t *lengths;
} divider;

// One program on its way to becoming two.
typedef struct {
  divider *divider;
  const bk_program *program;
  const bk_axes *axes;
  const bool *movable;
  bk_axes kept;  // the axes that the earlier phase has too
  uint32_t first_buffer;
  bk_value loop;  // that is cut into chunks
  bk_reduction reduction;
  int32_t chunks, granule;
} cut;

static bool is_block(const bk_node *node) { return node->op == BK_OP_IF || node->op == BK_OP_LOOP; }

// The outermost statements that touch nothing but inputs, and rest only on others that do not.
static const bool *find_movable(const bk_program *program) {
  bool *movable = BK_NEW(program->arena, bool, program->count);
  for (bk_value start = 0, end = 0; start < program->count; start = end) {
    end = bk_next_statement(program, start);
    bool moves = true;
    for (bk_value at = start; at < end; at++) {
      const bk_node *node = &program->nodes[at];
      moves &= bk_is_pure(program, node) || bk_ops[node->op].kind == BK_KIND_CONTROL;
      for (uint32_t i = 0; i < node->count; i++)
        moves &= node->operands[i] >= start || movable[node->operands[i]];
    }
    for (bk_value at = start; at < end; at++) movable[at] = moves;
  }
  return movable;
}

static bk_axes axes_of_block(const cut *c, bk_value opener) {
  bk_axes axes = 0;
  for (bk_value at = c->program->nodes[opener].end + 1; at < bk_after(c->program, opener); at++)
    axes |= c->axes[at];
  return axes;
}

static double likely_threads(const bk_program *program, bk_axes axes) {
  double threads = 1;
  for (int axis = 0; axis < 3; axis++) {
    if (axes >> axis & 1) threads *= (double)bk_likely_extent(program, axis);
  }
  return threads;
}

static bk_axes wide_axes(const bk_program *program) {
  bk_axes axes = 0;
  for (int axis = 0; axis < 3; axis++) axes |= (bk_likely_extent(program, axis) > 1) << axis;
  return axes;
}

static double work_of(const bk_program *program, bk_value opener) {
  return bk_likely_work(program, opener, bk_after(program, opener));
}

// ---- Scratch buffers ----

static bool has_room(const divider *d, uint32_t buffers) {
  return d->phases.scratch_count + buffers <= BK_MAX_SCRATCH &&
         d->decls->buffer_count + buffers + SPARE_BUFFERS <= BK_MAX_BUFFERS;
}

static void declare_scratch(const cut *c, bk_type type) {
  divider *d = c->divider;
  bk_scratch scratch = {d->decls->buffer_count++, bk_element_for(type == BK_BOOL ? BK_I32 : type),
                        .length = c->chunks};
  for (int axis = 0; axis < 3; axis++) {
    if (!(c->kept >> axis & 1)) continue;
    if (bk_is_open(c->program, axis)) {
      scratch.open |= 1 << axis;
    } else {
      scratch.length *= bk_extent(c->program->threads[axis]);
    }
  }
  d->decls->buffers[scratch.buffer] = (bk_buffer_decl){scratch.element, BK_SPACE_INPUT, 0};
  d->lengths[scratch.buffer] = scratch.open ? BK_UNKNOWN : scratch.length;
  d->phases.scratch[d->phases.scratch_count++] = scratch;
}

static bk_value scratch_index(const cut *c, bk_builder *builder, bk_value chunk) {
  bk_value index = chunk;
  for (int axis = 2; axis >= 0; axis--) {
    if (!(c->kept >> axis & 1)) continue;
    bk_value extent = bk_is_open(c->program, axis)
                          ? bk_leaf(builder, BK_OP_SIZE, axis)
                          : bk_int(builder, (int32_t)bk_extent(c->program->threads[axis]));
    index = bk_binary(builder, BK_OP_ADD, bk_binary(builder, BK_OP_MUL, index, extent),
                      bk_leaf(builder, BK_OP_THREAD, axis));
  }
  return index;
}

// Starts the earlier phase with all that can be moved from before `end`. What it does not need is
// dropped as it is finished.
static bk_rewriter *begin_earlier(const cut *c, int chunk_axis, bk_value end) {
  bk_builder *builder = bk_builder_create(c->program);
  for (int axis = 0; axis < 3; axis++) {
    if (c->kept >> axis & 1) continue;
    builder->program.threads[axis] = (bk_interval){0, axis == chunk_axis ? c->chunks - 1 : 0};
  }
  bk_rewriter *rewriter = bk_rewriter_create(c->program, builder, NULL, NULL);
  for (bk_value at = 0; at < end; at = bk_next_statement(c->program, at)) {
    if (c->movable[at]) bk_rewrite_plainly(rewriter, at);
  }
  return rewriter;
}

// ---- Work that threads repeat ----

static bool is_repeated(const cut *c, bk_value at) {
  const bk_node *node = &c->program->nodes[at];
  return is_block(node) && node->parent == BK_NONE && c->movable[at] &&
         !(axes_of_block(c, at) & ~c->kept) && work_of(c->program, at) >= MIN_REPEATED_WORK;
}

static bool is_handed_on(const cut *c, bk_value at) {
  const bk_node *node = &c->program->nodes[at];
  return node->op == BK_OP_RESULT && is_repeated(c, node->operands[0]);
}

static bool find_repeated(cut *c) {
  const bk_program *program = c->program;
  for (bk_value at = 0; at < program->count; at = bk_next_statement(program, at)) {
    if (!is_block(&program->nodes[at])) continue;
    c->kept = axes_of_block(c, at);
    if (!is_repeated(c, at) || likely_threads(program, ~c->kept) < MIN_REPEATS ||
        likely_threads(program, c->kept) > MAX_SCRATCH_CELLS ||
        likely_threads(program, BK_ALL_AXES) * work_of(program, at) < MIN_SAVED_WORK) {
      continue;
    }
    uint32_t values = 0;
    for (bk_value other = 0; other < program->count; other++) values += is_handed_on(c, other);
    return has_room(c->divider, values);
  }
  return false;
}

static bk_program *compute_once(const cut *c) {
  const bk_program *program = c->program;
  bk_note(program, "repeated", BK_NONE, wide_axes(program) & ~c->kept);
  for (bk_value at = 0; at < program->count; at++) {
    if (is_handed_on(c, at)) declare_scratch(c, program->nodes[at].type);
  }
  bk_rewriter *rewriter = begin_earlier(c, -1, program->count);
  bk_builder *builder = rewriter->builder;
  bk_value index = scratch_index(c, builder, bk_int(builder, 0));
  for (bk_value at = 0, buffer = c->first_buffer; at < program->count; at++) {
    if (is_handed_on(c, at)) bk_store_any(builder, buffer++, index, rewriter->map[at]);
  }
  return bk_builder_finish(builder);
}

static bool read_repeated(bk_rewriter *rewriter, bk_value opener) {
  cut *c = rewriter->context;
  if (!is_repeated(c, opener)) return false;
  const bk_program *source = rewriter->source;
  bk_builder *builder = rewriter->builder;
  bk_value index = scratch_index(c, builder, bk_int(builder, 0));
  for (bk_value at = source->nodes[opener].end + 1; at < bk_after(source, opener); at++)
    rewriter->map[at] = bk_load_as(builder, c->first_buffer++, index, source->nodes[at].type);
  return true;
}

// ---- Long reductions ----

// All chunks are equally long, so that their indices are proven and their threads stay in step.
// The later phase runs the iterations that they leave.
static bool choose_chunks(cut *c, double cells) {
  bk_interval count = c->program->nodes[bk_operand_of(c->program, c->loop, 0)].range;
  if (count.low != count.high) {
    c->chunks = CHUNKS_FOR_ANY_COUNT;
    c->granule = c->reduction.has_inner_loops ? 1 : WHOLE_VECTORS;
    return cells <= MAX_CELLS_FOR_ANY_COUNT && count.high > MIN_BOUND_FOR_ANY_COUNT;
  }
  double work = work_of(c->program, c->loop);
  if (cells * work < MIN_CHUNKED_WORK) return false;
  int32_t wanted =
      work < MAX_CHUNKS * MIN_CHUNK_WORK ? (int32_t)(work / MIN_CHUNK_WORK) : MAX_CHUNKS;
  if (wanted < 2 || count.high < 2) return false;
  int32_t length = (int32_t)bk_max(count.high / wanted, 1);
  c->granule = length >= WHOLE_VECTORS * WHOLE_VECTORS ? length - length % WHOLE_VECTORS : length;
  c->chunks = count.high / c->granule;
  return true;
}

static bool find_long_reduction(cut *c) {
  const bk_program *program = c->program;
  bk_reduction_finder finder = bk_reduction_finder_for(program);
  for (c->loop = 0; c->loop < program->count; c->loop = bk_next_statement(program, c->loop)) {
    if (program->nodes[c->loop].op != BK_OP_LOOP || !c->movable[c->loop]) continue;
    c->kept = axes_of_block(c, c->loop);
    double cells = likely_threads(program, c->kept);
    for (int axis = 0; axis < 3; axis++) {
      if (c->kept >> axis & 1 && bk_is_open(program, axis)) cells = INFINITY;
    }
    if (c->kept != BK_ALL_AXES && cells <= c->divider->options.most_chunked_cells &&
        bk_find_reduction(&finder, c->loop, &c->reduction) && !c->reduction.has_effects &&
        choose_chunks(c, cells)) {
      return has_room(c->divider, bk_partial_width(&c->reduction));
    }
  }
  return false;
}

static bk_value chunk_length(const cut *c, bk_builder *builder, bk_value count) {
  bk_value granules = bk_with_int(builder, BK_OP_QUOT_U, bk_with_int(builder, BK_OP_MAX, count, 0),
                                  c->chunks * c->granule);
  return bk_with_int(builder, BK_OP_MUL, granules, c->granule);
}

static bk_type partial_type(const cut *c, uint32_t slot) {
  if (slot == c->reduction.count) return BK_I32;
  return c->program->nodes[bk_operand_of(c->program, c->loop, 1 + slot)].type;
}

static bk_program *reduce_chunks(const cut *c) {
  const bk_reduction *r = &c->reduction;
  uint32_t width = bk_partial_width(r);
  bk_note(c->program, "chunks", BK_NONE, c->chunks);
  for (uint32_t slot = 0; slot < width; slot++) declare_scratch(c, partial_type(c, slot));
  int axis = __builtin_ctz(~(unsigned)c->kept);
  bk_rewriter *rewriter = begin_earlier(c, axis, c->loop);
  bk_builder *builder = rewriter->builder;
  const bk_value *operands = bk_rewritten_operands(rewriter, c->loop);
  bk_value chunk = bk_leaf(builder, BK_OP_THREAD, axis);
  bk_value length = chunk_length(c, builder, operands[0]);
  bk_value start = bk_binary(builder, BK_OP_MUL, chunk, length);
  bk_value *state = bk_first_partial(builder, r, operands + 1);
  bk_value iteration = bk_open_loop(builder, length, state, NULL, width);
  bk_extend_partial(rewriter, c->loop, r, bk_binary(builder, BK_OP_ADD, start, iteration),
                    iteration + 1, state);
  bk_value results = bk_close_loop(builder, state, width);
  for (uint32_t slot = 0; slot < width; slot++)
    bk_store_any(builder, c->first_buffer + slot, scratch_index(c, builder, chunk), results + slot);
  return bk_builder_finish(builder);
}

// Float32 sums are merged in doubles, so that the chunks add nothing to their error.
static void convert_sums(const cut *c, bk_builder *builder, bk_type type, bk_value *values) {
  if (!c->divider->options.merges_in_doubles) return;
  for (uint32_t slot = 0; slot < c->reduction.count; slot++) {
    if (c->reduction.merge[slot] == BK_OP_ADD && partial_type(c, slot) == BK_F32)
      values[slot] = bk_convert(builder, BK_OP_TO_FLOAT, type, values[slot]);
  }
}

static bk_value *merge_chunks(const cut *c, bk_builder *builder, const bk_value *inits) {
  const bk_reduction *r = &c->reduction;
  bk_arena *arena = builder->program.arena;
  uint32_t width = bk_partial_width(r);
  bk_value *state = bk_first_partial(builder, r, inits);
  memcpy(state, inits, r->count * sizeof *state);
  convert_sums(c, builder, BK_F64, state);
  bk_value chunk = bk_open_loop(builder, bk_int(builder, c->chunks), state, NULL, width);
  for (uint32_t slot = 0; slot < width; slot++) {
    state[slot] = bk_load_as(builder, c->first_buffer + slot, scratch_index(c, builder, chunk),
                             partial_type(c, slot));
  }
  convert_sums(c, builder, BK_F64, state);
  bk_value *merged = bk_consecutive(arena, chunk + 1, width);
  bk_merge_partials(builder, c->program, r, merged, state);
  merged = bk_consecutive(arena, bk_close_loop(builder, merged, width), width);
  convert_sums(c, builder, BK_F32, merged);
  return merged;
}

static bool finish_reduction(bk_rewriter *rewriter, bk_value loop) {
  const cut *c = rewriter->context;
  if (loop != c->loop) return false;
  bk_builder *builder = rewriter->builder;
  bk_arena *arena = builder->program.arena;
  uint32_t slots = c->reduction.count;
  const bk_value *operands = bk_rewritten_operands(rewriter, loop);
  const bk_value *values = merge_chunks(c, builder, operands + 1);
  bk_value done = bk_with_int(builder, BK_OP_MUL, chunk_length(c, builder, operands[0]), c->chunks);
  bk_value left = bk_with_int(builder, BK_OP_REM_U, bk_with_int(builder, BK_OP_MAX, operands[0], 0),
                              c->chunks * c->granule);
  if (bk_built(builder, left)->range.high) {
    bk_value iteration = bk_open_loop(builder, left, values, NULL, slots);
    values = bk_rewrite_iteration(rewriter, loop, bk_binary(builder, BK_OP_ADD, done, iteration),
                                  bk_consecutive(arena, iteration + 1, slots));
    values = bk_consecutive(arena, bk_close_loop(builder, values, slots), slots);
  }
  bk_map_results(rewriter, loop, values);
  return true;
}

// ---- The order of phases ----

static void divide(divider *d, const bk_program *program, bool may_chunk) {
  cut c = {d,
           program,
           bk_dependence(program, 0),
           find_movable(program),
           .first_buffer = d->decls->buffer_count,
           .chunks = 1};
  bool repeats = d->planned < BK_MAX_PHASES && find_repeated(&c);
  if (!repeats && !(d->planned < BK_MAX_PHASES && may_chunk && find_long_reduction(&c))) {
    d->phases.programs[d->phases.count++] = program;
    return;
  }
  d->planned++;
  const bk_program *earlier = (repeats ? compute_once : reduce_chunks)(&c);
  const bk_program *later = bk_rewrite(program, repeats ? read_repeated : finish_reduction, &c);
  divide(d, earlier, may_chunk && repeats);
  divide(d, later, may_chunk);
}

// A scratch buffer is an output to the phase that writes it.
static void declare_outputs(divider *d, int phase) {
  bk_program *program = (bk_program *)d->phases.programs[phase];
  program->decls = BK_NEW(program->arena, bk_ir, 1);
  *program->decls = *d->decls;
  for (bk_value at = 0; at < program->count; at++) {
    const bk_node *node = &program->nodes[at];
    if (node->op != BK_OP_STORE || bk_buffer_of(node) < d->phases.scratch[0].buffer) continue;
    program->decls->buffers[bk_buffer_of(node)].space = BK_SPACE_OUTPUT;
    d->phases.scratch[bk_buffer_of(node) - d->phases.scratch[0].buffer].phase = phase;
  }
}

static bool has_loops(const bk_program *program) {
  for (bk_value at = 0; at < program->count; at++) {
    if (program->nodes[at].op == BK_OP_LOOP) return true;
  }
  return false;
}

bk_phases bk_split_into_phases(const bk_program *program, bk_phase_options options) {
  bk_phases whole = {1, .programs = {program}};
  if (!has_loops(program)) return whole;
  bk_arena *arena = program->arena;
  divider d = {options, .planned = 1, .decls = BK_NEW(arena, bk_ir, 1),
               .lengths = BK_NEW(arena, int64_t, BK_MAX_BUFFERS)};
  *d.decls = *program->decls;
  for (uint32_t i = 0; i < d.decls->buffer_count; i++) d.lengths[i] = bk_known_length(program, i);
  bk_facts *facts = BK_NEW(arena, bk_facts, 1);
  *facts = *program->facts;
  facts->lengths = d.lengths;
  // Its declarations grow with each cut, for all the programs made from it at once.
  bk_program *growing = BK_NEW(arena, bk_program, 1);
  *growing = *program;
  growing->decls = d.decls;
  growing->facts = facts;
  divide(&d, growing, true);
  if (d.phases.count == 1) return whole;
  for (int phase = 0; phase < d.phases.count; phase++) declare_outputs(&d, phase);
  return d.phases;
}
