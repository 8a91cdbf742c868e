#include "compiler/cpu/vectorise/accessing.h"

static void put(const bk_accessor *a, bk_op op, uint32_t target, bk_value index, bk_value value) {
  if (op == BK_OP_ATOMIC_ADD && bk_is_private_sum(&a->builder->program, target)) {
    op = BK_OP_STORE;
    value = bk_binary(a->builder, BK_OP_ADD, load(a, target, 0, index), value);
  }
  bk_emit_exactly(a->builder, op, BK_VOID, target, (bk_value[]){index, value}, 2);
}

static void put_masked(const bk_accessor *a, uint32_t target, bk_value index, bk_value value,
                       bk_value mask) {
  bk_emit_exactly(a->builder, BK_OP_STORE, BK_VOID, target | BK_ACCESS_MASKED,
                  (bk_value[]){index, value, mask}, 3);
}

// A vector put in memory, from which single lanes can be read. A uniform value needs no such place.
typedef struct {
  bk_value value;
  uint32_t buffer;
  int32_t start;
} spread_out;

enum { VALUES_PART, INDICES_PART, MASK_PART, SCRATCH_PARTS };

static spread_out spread(bk_accessor *a, bk_value value, int part) {
  const bk_node *node = bk_built(a->builder, value);
  if (!node->varying) return (spread_out){value, BK_NONE, 0};
  uint32_t *scratch = &a->scratch[node->type];
  if (!*scratch) {
    *scratch = 1 + bk_declare(a->builder, bk_element_for(node->type), BK_SPACE_LOCAL,
                              SCRATCH_PARTS * a->lanes);
  }
  spread_out place = {value, *scratch - 1, part * a->lanes};
  put(a, BK_OP_STORE, place.buffer | BK_ACCESS_VECTOR, bk_int(a->builder, place.start), value);
  return place;
}

static bk_value lane_of(const bk_accessor *a, spread_out place, bk_value lane) {
  if (place.buffer == BK_NONE) return place.value;
  return load(a, place.buffer, 0, bk_with_int(a->builder, BK_OP_ADD, lane, place.start));
}

static void write_if(const bk_accessor *a, bk_value condition, bk_op op, uint32_t buffer,
                     bk_value index, bk_value value) {
  int32_t known = 0;
  if (bk_is_int(&a->builder->program, condition, &known)) {
    if (known) put(a, op, buffer, index, value);
    return;
  }
  bk_open_if(a->builder, condition);
  put(a, op, buffer, index, value);
  bk_open_else(a->builder, NULL, 0);
  bk_close_if(a->builder, NULL, 0);
}

// Several indices are read before any is used. A core that may not guess whether a load meets an
// earlier store, as in many sandboxes, would otherwise wait at each for the address before.
static void write_every_lane(const bk_accessor *a, bk_op op, uint32_t buffer, spread_out indices,
                             spread_out values) {
  enum { AT_ONCE = 8 };
  bk_value places[BK_MAX_LANES];
  for (int first = 0; first < a->lanes; first += AT_ONCE) {
    int end = (int)bk_min(first + AT_ONCE, a->lanes);
    for (int i = first; i < end; i++) places[i] = lane_of(a, indices, bk_int(a->builder, i));
    for (int i = first; i < end; i++)
      put(a, op, buffer, places[i], lane_of(a, values, bk_int(a->builder, i)));
  }
}

static void write_lane_by_lane(bk_accessor *a, bk_op op, uint32_t buffer, bk_value index,
                               bk_value value, bk_value mask) {
  bk_builder *builder = a->builder;
  spread_out values = spread(a, value, VALUES_PART);
  spread_out indices = spread(a, index, INDICES_PART);
  // Additions are all that some kernels do, so they are worth the code for a full vector.
  bool has_shortcut = op == BK_OP_ATOMIC_ADD;
  if (has_shortcut) {
    bk_value is_full = all(builder, mask);
    if (!is_true(a, is_full)) bk_open_if(builder, is_full);
    write_every_lane(a, op, buffer, indices, values);
    if (is_true(a, is_full)) return;
    bk_open_else(builder, NULL, 0);
  }
  bk_value flag = bk_select(builder, mask, bk_int(builder, 1), bk_int(builder, 0));
  spread_out flags = spread(a, flag, MASK_PART);
  bk_value lane = bk_open_loop(builder, bk_int(builder, a->lanes), NULL, NULL, 0);
  write_if(a, bk_with_int(builder, BK_OP_NE, lane_of(a, flags, lane), 0), op, buffer,
           lane_of(a, indices, lane), lane_of(a, values, lane));
  bk_close_loop(builder, NULL, 0);
  if (has_shortcut) bk_close_if(builder, NULL, 0);
}

static void store_in_words(const bk_accessor *a, uint32_t buffer, bk_value base,
                           const bk_value *fields, int size) {
  bk_builder *builder = a->builder;
  int bits = 32 / size;
  bk_value words = shift(builder, BK_OP_SHL, fields[size - 1], 32 - bits);
  for (int field = 0; field < size - 1; field++) {
    bk_value low_bits = bk_with_int(builder, BK_OP_AND, fields[field], (1 << bits) - 1);
    words = bk_binary(builder, BK_OP_OR, words, shift(builder, BK_OP_SHL, low_bits, bits * field));
  }
  put(a, BK_OP_STORE, buffer | BK_ACCESS_VECTOR | BK_ACCESS_WORDS, base, words);
}

// Where a field's lane waits to be blended: no two elements of one output vector share a position.
static int waiting_position(int lanes, int size, int field, int lane) {
  return (size % 2 ? lane * size + field : lane + field * lanes / size) % lanes;
}

static bk_value permute(const bk_accessor *a, bk_value value, const int *sources) {
  uint64_t pattern = 0;
  bool moves = false;
  for (int lane = 0; lane < a->lanes; lane++) {
    pattern |= (uint64_t)sources[lane] << 4 * lane;
    moves |= sources[lane] != lane;
  }
  if (!moves) return value;
  return bk_emit(a->builder, BK_OP_PERMUTE, bk_built(a->builder, value)->type, (int64_t)pattern,
                 &value, 1);
}

static void store_interleaved(const bk_accessor *a, uint32_t buffer, bk_value base,
                              const bk_value *fields, int size) {
  int lanes = a->lanes;
  int sources[BK_MAX_LANES] = {0};
  bk_value waiting[BK_MAX_SHUFFLED_STRIDE] = {0};
  for (int field = 0; field < size; field++) {
    for (int lane = 0; lane < lanes; lane++)
      sources[waiting_position(lanes, size, field, lane)] = lane;
    waiting[field] = permute(a, fields[field], sources);
  }
  for (int start = 0; start < size * lanes; start += lanes) {
    unsigned positions[BK_MAX_SHUFFLED_STRIDE] = {0};
    for (int element = start; element < start + lanes; element++) {
      sources[element - start] = waiting_position(lanes, size, element % size, element / size);
      positions[element % size] |= 1U << sources[element - start];
    }
    bk_value both[2] = {waiting[0]};
    for (int field = 1; field < size; field++) {
      both[1] = waiting[field];
      both[0] = bk_emit(a->builder, BK_OP_BLEND, type_of(a, buffer), positions[field], both, 2);
    }
    put(a, BK_OP_STORE, buffer | BK_ACCESS_VECTOR, bk_with_int(a->builder, BK_OP_ADD, base, start),
        permute(a, both[0], sources));
  }
}

static void store_whole(bk_accessor *a, uint32_t buffer, progression index, const bk_value *fields,
                        int size) {
  if (fills_word(a, buffer, size) && index.stride == size) {
    store_in_words(a, buffer, index.base, fields, size);
    return;
  }
  if (index.stride == size && (size == 1 || can_shuffle(a, buffer))) {
    store_interleaved(a, buffer, index.base, fields, size);
    return;
  }
  bk_note(&a->builder->program, "scatter", buffer, index.stride);
  for (int field = 0; field < size; field++) {
    spread_out values = spread(a, fields[field], VALUES_PART);
    for (int32_t lane = 0; lane < a->lanes; lane++) {
      bk_value place = bk_with_int(a->builder, BK_OP_ADD, index.base, lane * index.stride + field);
      put(a, BK_OP_STORE, buffer, place, lane_of(a, values, bk_int(a->builder, lane)));
    }
  }
}

static void write_fields(bk_accessor *a, bk_op op, uint32_t buffer, bk_value index,
                         const bk_value *fields, int size, bk_value mask) {
  bk_builder *builder = a->builder;
  for (int field = 0; field < size; field++) {
    bk_value place = bk_with_int(builder, BK_OP_ADD, index, field);
    bk_value wanted = bk_binary(builder, BK_OP_AND, mask, fits(a, buffer, place, 1));
    bool is_uniform = !bk_built(builder, place)->varying &&
                      !bk_built(builder, fields[field])->varying &&
                      !bk_built(builder, wanted)->varying;
    if (is_uniform && (op == BK_OP_STORE || !a->lanes_are_threads)) {
      write_if(a, wanted, op, buffer, place, fields[field]);
    } else if (op == BK_OP_STORE && masks_each_lane(a, buffer) &&
               bk_built(builder, place)->varying) {
      put_masked(a, buffer, place, fields[field], wanted);
    } else {
      write_lane_by_lane(a, op, buffer, place, fields[field], wanted);
    }
  }
}

void bk_vector_add(bk_accessor *accessor, uint32_t buffer, bk_value index, bk_value value,
                   bk_value mask) {
  const bk_program *program = &accessor->builder->program;
  bk_note(program, bk_is_private_sum(program, buffer) ? "private" : "atomic", buffer, 0);
  write_fields(accessor, BK_OP_ATOMIC_ADD, buffer, index, &value, 1, mask);
}

void bk_vector_store(bk_accessor *accessor, uint32_t buffer, bk_value index, const bk_value *fields,
                     int size, bk_value mask) {
  bk_builder *builder = accessor->builder;
  progression known = analyse(accessor, index);
  if (known.stride < size || known.stride > INT32_MAX / accessor->lanes) {
    if (bk_built(builder, index)->varying) bk_note(&builder->program, "scatter", buffer, 0);
    write_fields(accessor, BK_OP_STORE, buffer, index, fields, size, mask);
    return;
  }
  if (known.stride == 1 && bk_has_masks(accessor->target)) {
    bk_value wanted = bk_binary(builder, BK_OP_AND, mask, fits(accessor, buffer, index, 1));
    if (is_true(accessor, wanted)) {
      store_whole(accessor, buffer, known, fields, size);
    } else {
      put_masked(accessor, buffer | BK_ACCESS_VECTOR, known.base, fields[0], wanted);
    }
    return;
  }
  if (space_of(accessor, buffer) >= BK_SPACE_LOCAL && known.stride == 1) {
    bk_value old = load(accessor, buffer, BK_ACCESS_VECTOR, known.base);
    put(accessor, BK_OP_STORE, buffer | BK_ACCESS_VECTOR, known.base,
        bk_select(builder, mask, fields[0], old));
    return;
  }
  bk_value inside = fits(accessor, buffer, known.base, known.stride * (accessor->lanes - 1) + size);
  bk_value whole = bk_binary(builder, BK_OP_AND, all(builder, mask), inside);
  if (is_true(accessor, whole)) {
    store_whole(accessor, buffer, known, fields, size);
    return;
  }
  bk_open_likely_if(builder, whole);
  store_whole(accessor, buffer, known, fields, size);
  bk_open_else(builder, NULL, 0);
  write_fields(accessor, BK_OP_STORE, buffer, index, fields, size, mask);
  bk_close_if(builder, NULL, 0);
}
