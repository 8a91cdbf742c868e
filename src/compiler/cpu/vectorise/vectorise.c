#include "compiler/cpu/vectorise/vectorise.h"

#include "compiler/analysis/range.h"
#include "compiler/analysis/stride.h"
#include "compiler/build/observer.h"
#include "compiler/cpu/frame.h"
#include "compiler/cpu/vectorise/access.h"
#include "compiler/cpu/vectorise/records.h"
#include "compiler/passes/jam.h"

typedef struct {
  const bk_program *source;
  const bk_tile *tile;
  bk_accessor accessor;
  const bk_stride *strides;
  uint32_t fault_buffer;
  const bk_record_field *records;
  const bool *pinned, *erratic;
  bk_value tile_numbers[3];  // within the routine's box
  bk_value *waiting_fields;  // for each copy
} vectoriser;

static int32_t threads_in_vector(const bk_tile *tile) {
  return tile->lane_axis == BK_NO_AXIS ? 1 : tile->lanes;
}

static bk_value thread_in_vector(const vectoriser *v) {
  return bk_leaf(v->accessor.builder, BK_OP_LANE, threads_in_vector(v->tile));
}

// Each copy has its own part of a local array, in which the lanes' elements lie side by side.
static bk_value access_local(vectoriser *v, const bk_copy *copy) {
  bk_builder *builder = v->accessor.builder;
  uint32_t buffer = bk_buffer_of(copy->node);
  int32_t length = v->source->decls->buffers[buffer].length;
  bk_value inside = bk_with_int(builder, BK_OP_LT_U, copy->operands[0], length);
  bk_value index = bk_select(builder, inside, copy->operands[0], bk_int(builder, 0));
  index = bk_assume(builder, index, (bk_interval){0, (int32_t)bk_max(length - 1, 0)});
  index = bk_with_int(builder, BK_OP_ADD, index, copy->number * length);
  index = bk_with_int(builder, BK_OP_MUL, index, threads_in_vector(v->tile));
  index = bk_binary(builder, BK_OP_ADD, index, thread_in_vector(v));
  if (copy->node->op == BK_OP_LOAD) {
    bk_value loaded =
        bk_vector_load(&v->accessor, buffer, index, (bk_stride){BK_IRREGULAR, false}, false);
    return bk_select(builder, inside, loaded, bk_zero(builder, copy->node->type));
  }
  bk_value mask = bk_binary(builder, BK_OP_AND, copy->mask, inside);
  bk_vector_store(&v->accessor, buffer, index, &copy->operands[1], 1, mask);
  return BK_NONE;
}

static void record_fault(vectoriser *v, const bk_copy *copy) {
  bk_builder *builder = v->accessor.builder;
  if (v->fault_buffer == BK_NONE) {
    v->fault_buffer = bk_declare(builder, BK_ELEMENT_I32, BK_SPACE_SHARED, 2);
  }
  bk_value fields[2] = {bk_int(builder, (int32_t)copy->node->imm.i), copy->operands[0]};
  for (int i = 0; i < 2; i++) {
    bk_vector_store(&v->accessor, v->fault_buffer, bk_int(builder, i), &fields[i], 1, copy->mask);
  }
}

// A record's fields wait for its last.
static void store_field(vectoriser *v, const bk_copy *copy) {
  bk_record_field part = v->records[copy->at];
  bk_value *fields = v->waiting_fields + (size_t)copy->number * BK_MAX_SHUFFLED_STRIDE;
  fields[part.field] = copy->operands[1];
  if (part.field + 1 < part.size) return;
  bk_value start = bk_with_int(v->accessor.builder, BK_OP_SUB, copy->operands[0], part.field);
  bk_vector_store(&v->accessor, bk_buffer_of(copy->node), start, fields, part.field + 1,
                  copy->mask);
}

static bk_value emit_copy(const bk_jam *jam, const bk_copy *copy) {
  vectoriser *v = jam->context;
  const bk_node *node = copy->node;
  const bk_value *operands = copy->operands;
  uint32_t buffer = bk_buffer_of(node);
  switch (node->op) {
    case BK_OP_LOCAL_ID:
      return bk_with_int(jam->builder, BK_OP_ADD, thread_in_vector(v),
                         copy->position[node->imm.i] * v->tile->lanes);
    case BK_OP_WORKGROUP: return v->tile_numbers[node->imm.i];
    case BK_OP_FAIL: record_fault(v, copy); return BK_NONE;
    case BK_OP_LOAD:
    case BK_OP_STORE:
    case BK_OP_ATOMIC_ADD: break;
    default: return bk_jam_plainly(jam, copy);
  }
  if (v->source->decls->buffers[buffer].space == BK_SPACE_LOCAL) return access_local(v, copy);
  if (node->op == BK_OP_LOAD) {
    jam->builder->pins_loads = v->pinned[copy->at];
    return bk_vector_load(&v->accessor, buffer, operands[0], v->strides[node->operands[0]],
                          !v->erratic[node->operands[0]]);
  }
  if (node->op == BK_OP_STORE) store_field(v, copy);
  if (node->op == BK_OP_ATOMIC_ADD)
    bk_vector_add(&v->accessor, buffer, operands[0], operands[1], copy->mask);
  return BK_NONE;
}

// Opens the loop over tiles along one axis, and gives a tile's first id. That is built as a
// multiple of whatever power of two divides them all, which lets `x >> 4` be seen to be the same
// in every lane.
static bk_value open_tile_loop(bk_builder *builder, const bk_tile *tile, int axis,
                               bk_value *number) {
  *number = bk_int(builder, 0);
  bk_interval ids = builder->program.threads[axis];
  int32_t span = bk_tile_span(tile, axis);
  bool is_known = !bk_is_open(&builder->program, axis);
  bool moves_back = tile->overlaps && span > 1 && (!is_known || bk_extent(ids) % span);
  int64_t last = moves_back ? bk_max((int64_t)ids.high + 1 - span, ids.low)
                            : ids.low + (bk_extent(ids) - !!tile->ragged) / span * span;
  if (!moves_back && !tile->ragged) last = bk_max(last - span, ids.low);
  uint32_t multiples = (uint32_t)(ids.low | span | last) | (moves_back && !is_known);
  int32_t granule = (int32_t)(multiples & -multiples);
  if (last == ids.low) return bk_int(builder, ids.low);

  bk_value tiles = bk_leaf(builder, BK_OP_BOX, BK_BOX_TILES + axis);
  bk_value iteration = *number =
      bk_open_loop(builder, bk_assume(builder, tiles, (bk_interval){1, INT32_MAX}), NULL, NULL, 0);
  bk_value start = bk_leaf(builder, BK_OP_BOX, BK_BOX_START + axis);
  bk_value first = bk_binary(builder, BK_OP_ADD, bk_with_int(builder, BK_OP_QUOT_U, start, granule),
                             bk_with_int(builder, BK_OP_MUL, iteration, span / granule));
  if (moves_back) {
    bk_value end = bk_leaf(builder, BK_OP_BOX, BK_BOX_END + axis);
    bk_value limit = bk_with_int(builder, BK_OP_QUOT_U, end, granule);
    first = bk_binary(builder, BK_OP_MIN, first,
                      bk_with_int(builder, BK_OP_SUB, limit, span / granule));
  }
  first = bk_assume(builder, first, bk_interval_between(ids.low / granule, last / granule));
  return bk_with_int(builder, BK_OP_MUL, first, granule);
}

static void place_threads(const vectoriser *v, bk_jam *jam, int axis, bk_value first) {
  bk_builder *builder = jam->builder;
  const bk_tile *tile = v->tile;
  bool has_lanes = axis == tile->lane_axis;
  bk_value lane = has_lanes ? thread_in_vector(v) : bk_int(builder, 0);
  jam->sides[axis] = tile->sides[axis];
  for (int i = 0; i < tile->sides[axis]; i++) {
    bk_value offset = bk_with_int(builder, BK_OP_ADD, lane, has_lanes ? i * tile->lanes : i);
    jam->threads[axis][i] = bk_binary(builder, BK_OP_ADD, first, offset);
    if (!has_lanes || !tile->ragged) continue;
    bk_value end = bk_leaf(builder, BK_OP_BOX, BK_BOX_END + axis);
    jam->inside[axis][i] =
        bk_binary(builder, BK_OP_LT, offset, bk_binary(builder, BK_OP_SUB, end, first));
    jam->ragged = (bk_axes)(1 << axis);
  }
}

// Many cheap loads lifted out of the loop over tiles would only be spilled and loaded again. That
// is worth it only for those that take other work out with them.
static const bool *find_pinned_loads(const bk_program *program, const bk_stride *strides) {
  enum { FEW = 8 };
  const bk_axes *axes = bk_dependence(program, 0);
  bool *pinned = BK_NEW(program->arena, bool, program->count);
  int loads = 0;
  for (bk_value at = 0; at < program->count; at++) {
    const bk_node *node = &program->nodes[at];
    for (uint32_t i = 0; !(axes[at] & 1) && i < node->count; i++) pinned[node->operands[i]] = false;
    if (node->op != BK_OP_LOAD || axes[at] & 1 || bk_loop_of(program, at) != BK_NONE) continue;
    bk_value index = node->operands[0];
    pinned[at] = !strides[index].step && !strides[index].mostly &&
                 bk_in_bounds(program, bk_buffer_of(node), program->nodes[index].range, 1);
    loads += pinned[at];
  }
  return loads > FEW ? pinned : BK_NEW(program->arena, bool, program->count);
}

// The values that may jump about from lane to lane, since data or bit patterns go into them.
static const bool *find_erratic(const bk_program *program, const bk_stride *strides) {
  bool *erratic = BK_NEW(program->arena, bool, program->count);
  for (bk_value at = 0; at < program->count; at++) {
    const bk_node *node = &program->nodes[at];
    bool jumps = bk_ops[node->op].kind >= BK_KIND_MEMORY || node->op == BK_OP_XOR;
    erratic[at] = jumps && node->type != BK_BOOL && strides[at].step == BK_IRREGULAR;
    for (uint32_t i = 0; i < node->count; i++) erratic[at] |= erratic[node->operands[i]];
  }
  return erratic;
}

static void widen_local_arrays(bk_builder *builder, const bk_tile *tile) {
  bk_ir *decls = BK_NEW(builder->program.arena, bk_ir, 1);
  *decls = *builder->program.decls;
  int32_t threads = bk_tile_span(tile, 0) * bk_tile_span(tile, 1) * bk_tile_span(tile, 2);
  for (uint32_t i = 0; i < decls->buffer_count; i++) {
    if (decls->buffers[i].space == BK_SPACE_LOCAL) decls->buffers[i].length *= threads;
  }
  builder->program.decls = decls;
}

bk_vectorised bk_vectorise(const bk_program *program, const bk_tile *tile,
                           const bk_target *target) {
  bool across_threads = tile->lane_axis != BK_NO_AXIS;
  bk_builder *builder = bk_builder_create(program);
  builder->keep_loads_apart = true;
  widen_local_arrays(builder, tile);
  bk_value moving =
      bk_find_leaf(program, across_threads ? BK_OP_THREAD : BK_OP_LANE, tile->lane_axis);
  vectoriser v = {program, tile, bk_accessor_for(builder, target, across_threads),
                  bk_strides(program, moving), .fault_buffer = BK_NONE};
  v.records = bk_find_records(program, v.strides);
  v.erratic = find_erratic(program, v.strides);
  v.pinned = find_pinned_loads(program, v.strides);
  size_t copies = (size_t)tile->sides[0] * (size_t)tile->sides[1] * (size_t)tile->sides[2];
  v.waiting_fields = BK_NEW(program->arena, bk_value, copies * BK_MAX_SHUFFLED_STRIDE);
  bk_jam jam = {.builder = builder,
                .lane_axes = (bk_axes)(across_threads ? 1 << tile->lane_axis : BK_ON_LANE),
                .emit = emit_copy,
                .context = &v};
  int down = bk_second_axis(tile);
  bk_window window = down == BK_NO_AXIS ? (bk_window){0} : bk_find_window(program, down);
  if (window.count) {
    bk_note(program, "shared window", bk_buffer_of(&program->nodes[window.from]), 0);
    jam.window = &window;
  }
  for (int axis = 2; axis >= 0; axis--) {
    place_threads(&v, &jam, axis, open_tile_loop(builder, tile, axis, &v.tile_numbers[axis]));
  }
  bk_jam_program(&jam, program);
  while (builder->scopes.count > 1) bk_close_loop(builder, NULL, 0);
  return (bk_vectorised){bk_builder_finish(builder), v.fault_buffer};
}
