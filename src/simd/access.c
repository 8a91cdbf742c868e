#include "simd/access.h"

#include <stdlib.h>

#include "opt/linear.h"
#include "simd/frame.h"

// An index that is `base` in the first lane and grows by `stride` in each next one.
typedef struct {
  bk_value base;  // BK_NONE when it has no such form
  int32_t stride;
} progression;

static progression analyse(const bk_accessor *a, bk_value index) {
  if (!bk_built(a->builder, index)->varying) return (progression){index, 0};
  bk_linear form = bk_linear_of(&a->builder->program, index);
  int32_t stride = bk_linear_remove(&form, bk_leaf(a->builder, BK_OP_LANE, a->lanes));
  for (int i = 0; i < form.count; i++) {
    if (bk_built(a->builder, form.terms[i].value)->varying) return (progression){BK_NONE, 0};
  }
  return (progression){bk_linear_emit(a->builder, &form), stride};
}

static bk_space space_of(const bk_accessor *a, uint32_t buffer) {
  return a->builder->program.decls->buffers[buffer].space;
}

static bk_type type_of(const bk_accessor *a, uint32_t buffer) {
  return bk_element_type(a->builder->program.decls->buffers[buffer].element);
}

// Private and staged arrays are indexed safely by the code that made them.
static bool is_proven(const bk_accessor *a, uint32_t buffer, bk_value index, int32_t span) {
  return space_of(a, buffer) >= BK_SPACE_LOCAL ||
         bk_in_bounds(&a->builder->program, buffer, bk_built(a->builder, index)->range, span);
}

// Whether `span` elements from `index` on all lie in the buffer.
static bk_value fits(const bk_accessor *a, uint32_t buffer, bk_value index, int32_t span) {
  bk_builder *builder = a->builder;
  if (is_proven(a, buffer, index, span)) return bk_bool(builder, true);
  bk_value starts =
      bk_with_int(builder, BK_OP_SUB, bk_leaf(builder, BK_OP_LENGTH, buffer), span - 1);
  return bk_binary(builder, BK_OP_LT_U, index, bk_with_int(builder, BK_OP_MAX, starts, 0));
}

static bk_value load(const bk_accessor *a, uint32_t buffer, int flags, bk_value index) {
  return bk_emit_exactly(a->builder, BK_OP_LOAD, type_of(a, buffer), buffer | flags, &index, 1);
}

static bk_value load_run(const bk_accessor *a, uint32_t buffer, bk_value base, bool is_vector) {
  int checked = is_proven(a, buffer, base, is_vector ? a->lanes : 1) ? 0 : BK_ACCESS_CHECKED;
  return load(a, buffer, checked | (is_vector ? BK_ACCESS_VECTOR : 0), base);
}

static bk_value gather(const bk_accessor *a, uint32_t buffer, bk_value index) {
  bk_builder *builder = a->builder;
  bk_value inside = fits(a, buffer, index, 1);
  bk_value loaded = load(a, buffer, 0, bk_select(builder, inside, index, bk_int(builder, 0)));
  return bk_select(builder, inside, loaded, bk_zero(builder, type_of(a, buffer)));
}

// How many lanes from `lane` on a vector loaded from `offset` would serve, each from a position
// that is not yet `taken`.
static int lanes_served(const bk_accessor *a, int stride, int lane, int offset, unsigned taken) {
  int served = 0;
  for (int position = lane * stride - offset;
       lane + served < a->lanes && position < a->lanes && !(taken >> position & 1);
       position += stride) {
    served++;
  }
  return served;
}

// Places the loads so that the wanted elements fall on different positions. Then blends gather
// them into one vector, and a single permutation puts them in order.
static bk_value load_strided(const bk_accessor *a, uint32_t buffer, progression index) {
  bk_builder *builder = a->builder;
  int stride = abs(index.stride);
  int lowest = index.stride < 0 ? index.stride * (a->lanes - 1) : 0;
  bk_value blended = BK_NONE;
  uint64_t pattern = 0;
  unsigned taken = 0;
  for (int lane = 0; lane < a->lanes;) {
    int offset = (int)bk_max(lane * stride - a->lanes + 1, 0);
    for (int other = offset + 1; other <= lane * stride; other++) {
      if (lanes_served(a, stride, lane, other, taken) >
          lanes_served(a, stride, lane, offset, taken)) {
        offset = other;
      }
    }
    unsigned positions = 0;
    for (int served = lanes_served(a, stride, lane, offset, taken); served; served--, lane++) {
      uint64_t position = (uint64_t)(lane * stride - offset);
      positions |= 1U << position;
      pattern |= position << 4 * (index.stride < 0 ? a->lanes - 1 - lane : lane);
    }
    bk_value base = bk_with_int(builder, BK_OP_ADD, index.base, lowest + offset);
    bk_value both[2] = {blended, load_run(a, buffer, base, true)};
    blended =
        taken ? bk_emit(builder, BK_OP_BLEND, type_of(a, buffer), positions, both, 2) : both[1];
    taken |= positions;
  }
  return bk_emit(builder, BK_OP_PERMUTE, type_of(a, buffer), (int64_t)pattern, &blended, 1);
}

static bool has_fast_load(const bk_accessor *a, uint32_t buffer, progression index) {
  if (index.base == BK_NONE) return false;
  if (!index.stride || (index.stride == 1 && is_proven(a, buffer, index.base, a->lanes)))
    return true;
  // Only inputs have rims.
  if (space_of(a, buffer) != BK_SPACE_INPUT) return false;
  return index.stride == 1 ||
         (llabs(index.stride) <= BK_MAX_SHUFFLED_STRIDE && type_of(a, buffer) != BK_F64);
}

static bk_element element_of(const bk_accessor *a, uint32_t buffer) {
  return a->builder->program.decls->buffers[buffer].element;
}

// Whether records of `size` narrow integers, such as pixels, fill exactly one lane each.
static bool fills_word(const bk_accessor *a, uint32_t buffer, int32_t size) {
  return type_of(a, buffer) == BK_I32 && size > 1 &&
         (size_t)size * bk_element_size(element_of(a, buffer)) == 4;
}

static bk_value shift(bk_builder *builder, bk_op op, bk_value value, int count) {
  if (!count) return value;
  return bk_emit_exactly(builder, op, BK_I32, 0, (bk_value[]){value, bk_int(builder, count)}, 2);
}

static bk_value load_from_words(const bk_accessor *a, uint32_t buffer, progression index) {
  bk_builder *builder = a->builder;
  int field = bk_linear_of(&builder->program, index.base).constant & (index.stride - 1);
  bk_value start = bk_with_int(builder, BK_OP_SUB, index.base, field);
  if (!is_proven(a, buffer, start, index.stride * a->lanes)) return load_strided(a, buffer, index);
  int bits = 32 / index.stride;
  bool is_signed =
      element_of(a, buffer) == BK_ELEMENT_I8 || element_of(a, buffer) == BK_ELEMENT_I16;
  bk_value words = load(a, buffer, BK_ACCESS_VECTOR | BK_ACCESS_WORDS, start);
  bk_value on_top = shift(builder, BK_OP_SHL, words, 32 - bits * (field + 1));
  return shift(builder, is_signed ? BK_OP_SHR : BK_OP_SHR_U, on_top, 32 - bits);
}

static bk_value load_fast(const bk_accessor *a, uint32_t buffer, progression index) {
  if (fills_word(a, buffer, index.stride)) return load_from_words(a, buffer, index);
  if (index.stride != 0 && index.stride != 1) return load_strided(a, buffer, index);
  return load_run(a, buffer, index.base, index.stride);
}

static bk_value all(bk_builder *builder, bk_value mask) {
  return bk_unary(builder, BK_OP_NOT,
                  bk_unary(builder, BK_OP_ANY, bk_unary(builder, BK_OP_NOT, mask)));
}

bk_value bk_vector_load(bk_accessor *accessor, uint32_t buffer, bk_value index, bk_stride likely) {
  bk_builder *builder = accessor->builder;
  progression known = analyse(accessor, index);
  if (has_fast_load(accessor, buffer, known)) return load_fast(accessor, buffer, known);
  if (known.base != BK_NONE || !likely.mostly || llabs(likely.step) > 1)
    return gather(accessor, buffer, index);
  progression guess = {bk_unary(builder, BK_OP_FIRST_LANE, index), likely.step};
  if (!has_fast_load(accessor, buffer, guess)) return gather(accessor, buffer, index);

  bk_value lane = bk_leaf(builder, BK_OP_LANE, accessor->lanes);
  bk_value expected = bk_binary(builder, BK_OP_ADD, guess.base,
                                bk_with_int(builder, BK_OP_MUL, lane, guess.stride));
  bk_open_likely_if(builder, all(builder, bk_binary(builder, BK_OP_EQ, index, expected)));
  bk_value value = load_fast(accessor, buffer, guess);
  bk_open_else(builder, &value, 1);
  value = gather(accessor, buffer, index);
  return bk_close_if(builder, &value, 1);
}

static void put(const bk_accessor *a, bk_op op, uint32_t target, bk_value index, bk_value value) {
  bk_emit_exactly(a->builder, op, BK_VOID, target, (bk_value[]){index, value}, 2);
}

// A vector put in memory, from which single lanes can be read. A uniform value needs no such place.
typedef struct {
  bk_value value;
  uint32_t buffer;
  int32_t start;
} spread_out;

enum { VALUES_PART, INDICES_PART, MASK_PART, SCRATCH_PARTS };

static spread_out spread(bk_accessor *a, bk_value value, int part) {
  static const bk_element elements[] = {
      [BK_I32] = BK_ELEMENT_I32, [BK_F32] = BK_ELEMENT_F32, [BK_F64] = BK_ELEMENT_F64};
  const bk_node *node = bk_built(a->builder, value);
  if (!node->varying) return (spread_out){value, BK_NONE, 0};
  uint32_t *scratch = &a->scratch[node->type];
  if (!*scratch) {
    *scratch =
        1 + bk_declare(a->builder, elements[node->type], BK_SPACE_LOCAL, SCRATCH_PARTS * a->lanes);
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

static void write_lane_by_lane(bk_accessor *a, bk_op op, uint32_t buffer, bk_value index,
                               bk_value value, bk_value mask) {
  bk_builder *builder = a->builder;
  bk_value flag = bk_select(builder, mask, bk_int(builder, 1), bk_int(builder, 0));
  spread_out values = spread(a, value, VALUES_PART);
  spread_out indices = spread(a, index, INDICES_PART);
  spread_out flags = spread(a, flag, MASK_PART);
  bk_value lane = bk_open_loop(builder, bk_int(builder, a->lanes), NULL, NULL, 0);
  write_if(a, bk_with_int(builder, BK_OP_NE, lane_of(a, flags, lane), 0), op, buffer,
           lane_of(a, indices, lane), lane_of(a, values, lane));
  bk_close_loop(builder, NULL, 0);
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
  int sources[BK_MAX_LANES];
  bk_value waiting[BK_MAX_SHUFFLED_STRIDE];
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
  if (index.stride == size && (size == 1 || type_of(a, buffer) != BK_F64)) {
    store_interleaved(a, buffer, index.base, fields, size);
    return;
  }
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
    } else {
      write_lane_by_lane(a, op, buffer, place, fields[field], wanted);
    }
  }
}

void bk_vector_add(bk_accessor *accessor, uint32_t buffer, bk_value index, bk_value value,
                   bk_value mask) {
  write_fields(accessor, BK_OP_ATOMIC_ADD, buffer, index, &value, 1, mask);
}

void bk_vector_store(bk_accessor *accessor, uint32_t buffer, bk_value index, const bk_value *fields,
                     int size, bk_value mask) {
  bk_builder *builder = accessor->builder;
  progression known = analyse(accessor, index);
  if (known.stride < size || known.stride > INT32_MAX / accessor->lanes) {
    write_fields(accessor, BK_OP_STORE, buffer, index, fields, size, mask);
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
  int32_t always = 0;
  if (bk_is_int(&builder->program, whole, &always) && always) {
    store_whole(accessor, buffer, known, fields, size);
    return;
  }
  bk_open_likely_if(builder, whole);
  store_whole(accessor, buffer, known, fields, size);
  bk_open_else(builder, NULL, 0);
  write_fields(accessor, BK_OP_STORE, buffer, index, fields, size, mask);
  bk_close_if(builder, NULL, 0);
}
