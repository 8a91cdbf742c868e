// The staged loop becomes a loop over chunks, which fetches ahead to hide the memory's latency:
//
//   fetch chunk 0
//   for each whole chunk: store what was fetched; barrier; fetch the next; run its iterations;
//   barrier if iterations remain:      store what was fetched; barrier; run them; barrier
#include <string.h>

#include "compiler/build/rewrite.h"
#include "compiler/gpu/tile/tile.h"

typedef struct {
  const bk_gpu_tiling *tiling;
  bk_rewriter *rewriter;
  bk_builder *builder;
  uint32_t first_array;
  uint32_t slots, fetched;  // values that the source loop carries, and that one fetch gives
  bk_value last_iteration;  // at least 0
  bk_value offset;          // of the iteration being copied, within its chunk
} stager;

// The element of a chunk that a thread fetches.
typedef struct {
  bk_value offset, place;
} element;

static bk_value add(const stager *s, bk_value a, bk_value b) {
  return bk_binary(s->builder, BK_OP_ADD, a, b);
}

static bk_value with(const stager *s, bk_op op, bk_value a, int32_t b) {
  return bk_with_int(s->builder, op, a, b);
}

// Neighbouring threads take elements that are neighbours in the buffer. When a chunk has fewer
// elements than the group has threads, several fetch the same.
static element element_of(const stager *s, const bk_gpu_staged *staged, int32_t round) {
  int32_t threads = bk_gpu_threads(s->tiling), skipped = round * threads;
  int32_t extent = bk_gpu_extent(s->tiling, staged->axis), chunk = s->tiling->chunk;
  int32_t near = staged->along_iterations ? chunk : extent, far = extent * chunk / near;
  bk_value number = bk_leaf(s->builder, BK_OP_BOX, 0);
  number = bk_assume(s->builder, number, (bk_interval){0, threads - 1});
  bk_value fast = with(s, BK_OP_ADD, with(s, BK_OP_REM_U, number, near), skipped % near);
  bk_value slow = with(s, BK_OP_ADD, with(s, BK_OP_QUOT_U, number, near), skipped / near);
  slow = with(s, BK_OP_REM_U, slow, far);
  return staged->along_iterations ? (element){fast, slow} : (element){slow, fast};
}

static bk_value array_index(const stager *s, const bk_gpu_staged *staged, element e) {
  return add(s, with(s, BK_OP_MUL, e.offset, bk_gpu_pitch(s->tiling, staged)), e.place);
}

// The source's `value` as it would be at another iteration and in another cell.
static bk_value recompute(const stager *s, bk_value value, bk_value iteration, int axis,
                          bk_value id, bk_value *known) {
  const bk_node *node = &s->rewriter->source->nodes[value];
  if (node->op == BK_OP_ITERATION) {
    return node->operands[0] == s->tiling->loop ? iteration : s->rewriter->map[value];
  }
  if (node->op == BK_OP_THREAD && node->imm.i == axis) return id;
  if (known[value] != BK_NONE) return known[value];
  bk_value operands[3];
  for (uint32_t i = 0; i < node->count; i++) {
    operands[i] = recompute(s, node->operands[i], iteration, axis, id, known);
  }
  return known[value] =
             bk_emit(s->builder, node->op, node->type, node->imm.i, operands, node->count);
}

// Iterations and ids are clamped to those that exist, so what was proven of an index still holds.
static void fetch(const stager *s, bk_value first_iteration, bk_value *values) {
  const bk_program *source = s->rewriter->source;
  bk_value *known = BK_NEW(source->arena, bk_value, source->count);
  for (int i = 0; i < s->tiling->staged_count; i++) {
    const bk_gpu_staged *staged = &s->tiling->staged[i];
    for (int32_t round = 0; round < bk_gpu_fetches(s->tiling, staged); round++) {
      element e = element_of(s, staged, round);
      bk_value iteration = with(s, BK_OP_MAX, add(s, first_iteration, e.offset), 0), id = BK_NONE;
      iteration = bk_binary(s->builder, BK_OP_MIN, iteration, s->last_iteration);
      if (staged->axis >= 0) {
        id = bk_gpu_id(s->builder, s->tiling, staged->axis, e.place);
        id = bk_gpu_clamp_id(s->builder, staged->axis, id);
      }
      memset(known, 0xff, source->count * sizeof *known);
      *values++ = recompute(s, staged->load, iteration, staged->axis, id, known);
    }
  }
}

static void publish(const stager *s, const bk_value *values) {
  for (int i = 0; i < s->tiling->staged_count; i++) {
    const bk_gpu_staged *staged = &s->tiling->staged[i];
    for (int32_t round = 0; round < bk_gpu_fetches(s->tiling, staged); round++) {
      bk_value index = array_index(s, staged, element_of(s, staged, round));
      bk_store(s->builder, s->first_array + (uint32_t)i, index, *values++);
    }
  }
  bk_barrier(s->builder);
}

// `steps` times `unrolled` iterations of the chunk that starts at `first_iteration`. Updates
// `carried`.
static void run_iterations(stager *s, bk_value first_iteration, bk_value steps, int32_t unrolled,
                           bk_value *carried) {
  int32_t known = 0;
  bool loops = !bk_is_int(&s->builder->program, steps, &known) || known > 1;
  bk_value start = bk_int(s->builder, 0);
  if (loops) {
    bk_value step = bk_open_loop(s->builder, steps, carried, NULL, s->slots);
    for (uint32_t slot = 0; slot < s->slots; slot++) carried[slot] = step + 1 + slot;
    start = with(s, BK_OP_MUL, step, unrolled);
  }
  for (int32_t i = 0; i < unrolled; i++) {
    s->offset = with(s, BK_OP_ADD, start, i);
    bk_value *next = bk_rewrite_iteration(s->rewriter, s->tiling->loop,
                                          add(s, first_iteration, s->offset), carried);
    memcpy(carried, next, s->slots * sizeof *carried);
  }
  if (loops) {
    bk_value result = bk_close_loop(s->builder, carried, s->slots);
    for (uint32_t slot = 0; slot < s->slots; slot++) carried[slot] = result + slot;
  }
  bk_barrier(s->builder);
}

static void stage_loop(stager *s) {
  const bk_gpu_tiling *tiling = s->tiling;
  bk_arena *arena = s->rewriter->source->arena;
  const bk_value *operands = bk_rewritten_operands(s->rewriter, tiling->loop);
  bk_value count = with(s, BK_OP_MAX, operands[0], 0);
  bk_value chunks = with(s, BK_OP_QUOT_U, count, tiling->chunk);
  bk_value rest = with(s, BK_OP_REM_U, count, tiling->chunk);
  s->last_iteration = with(s, BK_OP_MAX, with(s, BK_OP_SUB, count, 1), 0);

  uint32_t width = s->slots + s->fetched;
  bk_value *state = BK_NEW(arena, bk_value, width);  // what is carried, then what was fetched
  memcpy(state, operands + 1, s->slots * sizeof *state);
  fetch(s, bk_int(s->builder, 0), state + s->slots);
  bk_value chunk = bk_open_loop(s->builder, chunks, state, NULL, width);
  state = bk_consecutive(arena, chunk + 1, width);
  bk_value first_iteration = with(s, BK_OP_MUL, chunk, tiling->chunk);
  publish(s, state + s->slots);
  fetch(s, with(s, BK_OP_ADD, first_iteration, tiling->chunk), state + s->slots);
  run_iterations(s, first_iteration, bk_int(s->builder, tiling->chunk / tiling->unrolled),
                 tiling->unrolled, state);
  state = bk_consecutive(arena, bk_close_loop(s->builder, state, width), width);

  if (bk_built(s->builder, rest)->range.high > 0) {
    publish(s, state + s->slots);
    run_iterations(s, with(s, BK_OP_MUL, chunks, tiling->chunk), rest, 1, state);
  }
  bk_map_results(s->rewriter, tiling->loop, state);
}

static bool stage(bk_rewriter *rewriter, bk_value at) {
  stager *s = rewriter->context;
  if (at == s->tiling->loop) {
    stage_loop(s);
    return true;
  }
  for (int i = 0; i < s->tiling->staged_count; i++) {
    const bk_gpu_staged *staged = &s->tiling->staged[i];
    if (staged->load != at) continue;
    element e = {s->offset, staged->axis < 0 ? bk_int(s->builder, 0)
                                             : bk_leaf(s->builder, BK_OP_LOCAL_ID, staged->axis)};
    rewriter->map[at] =
        bk_load(s->builder, s->first_array + (uint32_t)i, array_index(s, staged, e));
    return true;
  }
  return false;
}

const bk_program *bk_gpu_stage(const bk_program *program, const bk_gpu_tiling *tiling) {
  stager s = {.tiling = tiling,
              .builder = bk_builder_create(program),
              .first_array = program->decls->buffer_count,
              .slots = program->nodes[tiling->loop].count - 1};
  for (int i = 0; i < tiling->staged_count; i++) {
    const bk_gpu_staged *staged = &tiling->staged[i];
    bk_declare(s.builder, bk_element_for(program->nodes[staged->load].type), BK_SPACE_SHARED,
               tiling->chunk * bk_gpu_pitch(tiling, staged));
    s.fetched += (uint32_t)bk_gpu_fetches(tiling, staged);
  }
  s.rewriter = bk_rewriter_create(program, s.builder, stage, &s);
  bk_rewrite_range(s.rewriter, 0, program->count);
  return bk_builder_finish(s.builder);
}
