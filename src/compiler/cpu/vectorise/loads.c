#include <stdlib.h>

#include "compiler/cpu/vectorise/accessing.h"

static bk_value load_run(const bk_accessor *a, uint32_t buffer, bk_value base, bool is_vector) {
  int checked = is_proven(a, buffer, base, is_vector ? a->lanes : 1) ? 0 : BK_ACCESS_CHECKED;
  if (checked) bk_note(&a->builder->program, "check", buffer, 0);
  return load(a, buffer, checked | (is_vector ? BK_ACCESS_VECTOR : 0), base);
}

static bk_value load_masked(const bk_accessor *a, uint32_t buffer, int flags, bk_value index,
                            bk_value mask) {
  return bk_emit_exactly(a->builder, BK_OP_LOAD, type_of(a, buffer),
                         buffer | flags | BK_ACCESS_MASKED, (bk_value[]){index, mask}, 2);
}

// The field of each lane's word that starts `above` bits below its top.
static bk_value field_of(const bk_accessor *a, uint32_t buffer, bk_value words, bk_value above) {
  bk_element element = element_of(a, buffer);
  bool is_signed = element == BK_ELEMENT_I8 || element == BK_ELEMENT_I16;
  bk_value on_top =
      bk_emit_exactly(a->builder, BK_OP_SHL, BK_I32, 0, (bk_value[]){words, above}, 2);
  return shift(a->builder, is_signed ? BK_OP_SHR : BK_OP_SHR_U, on_top,
               32 - 8 * (int)bk_element_size(element));
}

// Narrow integers can be gathered with their neighbours, if the buffer ends with a whole word.
static bool gathers_words(const bk_accessor *a, uint32_t buffer) {
  int64_t size = (int64_t)bk_element_size(element_of(a, buffer));
  int64_t length = bk_known_length(&a->builder->program, buffer);
  return !a->target->permutes_bytes && type_of(a, buffer) == BK_I32 && size < 4 && length > 0 &&
         length * size % 4 == 0 && space_of(a, buffer) == BK_SPACE_INPUT;
}

// BK_NONE if every lane wants the same word.
static bk_value gather_from_words(const bk_accessor *a, uint32_t buffer, bk_value index,
                                  bk_value inside) {
  bk_builder *builder = a->builder;
  int size_shift = element_of(a, buffer) >= BK_ELEMENT_I8 ? 0 : 1;
  bk_value word = shift(builder, BK_OP_SHR_U, index, 2 - size_shift);
  if (!bk_built(builder, word)->varying) return BK_NONE;
  // Only the low five bits of this count.
  bk_value above = shift(builder, BK_OP_SHL, bk_unary(builder, BK_OP_NOT, index), 3 + size_shift);
  if (bk_has_masks(a->target))
    return field_of(a, buffer, load_masked(a, buffer, BK_ACCESS_WORDS, word, inside), above);
  bk_value zero = bk_int(builder, 0);
  bk_value words = load(a, buffer, BK_ACCESS_WORDS, bk_select(builder, inside, word, zero));
  return field_of(a, buffer, bk_select(builder, inside, words, zero), above);
}

static bk_value gather(const bk_accessor *a, uint32_t buffer, bk_value index) {
  bk_builder *builder = a->builder;
  bk_note(&builder->program, "gather", buffer, analyse(a, index).stride);
  bk_value inside = fits(a, buffer, index, 1);
  bk_value field = gathers_words(a, buffer) ? gather_from_words(a, buffer, index, inside) : BK_NONE;
  if (field != BK_NONE) return field;
  if (masks_each_lane(a, buffer) && bk_built(builder, inside)->varying) {
    return load_masked(a, buffer, 0, index, inside);
  }
  bk_value loaded = load(a, buffer, 0, bk_select(builder, inside, index, bk_int(builder, 0)));
  return bk_select(builder, inside, loaded, bk_zero(builder, type_of(a, buffer)));
}

// How many lanes from `lane` on a vector loaded from `offset` would serve, each from a position
// that is not yet `taken`.
static int lanes_served(const bk_accessor *a, int stride, int lane, int offset, unsigned taken) {
  int served = 0;
  for (int position = lane * stride - offset; lane + served < a->lanes && position < a->lanes &&
                                              !(taken >> (unsigned)position % BK_MAX_LANES & 1);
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

// Each half of the lanes is put together by itself, since doubles have a register for each.
static bk_value blend_lanes(const bk_accessor *a, uint32_t buffer, progression index, int first,
                            int count) {
  if (count == 1)
    return load(a, buffer, 0, bk_with_int(a->builder, BK_OP_ADD, index.base, first * index.stride));
  int half = count / 2;
  bk_value both[2] = {blend_lanes(a, buffer, index, first, half),
                      blend_lanes(a, buffer, index, first + half, half)};
  return bk_emit_exactly(a->builder, BK_OP_BLEND, type_of(a, buffer),
                         ((1 << half) - 1) << (first + half), both, 2);
}

static bool can_blend(const bk_accessor *a, uint32_t buffer, progression index) {
  return a->target->prefers_blends && index.stride > 0 && index.stride < INT32_MAX / a->lanes &&
         bk_element_size(element_of(a, buffer)) >= 4 &&
         is_proven(a, buffer, index.base, index.stride * (a->lanes - 1) + 1);
}

static bool has_fast_load(const bk_accessor *a, uint32_t buffer, progression index) {
  if (index.base == BK_NONE) return false;
  if (!index.stride || (index.stride == 1 && is_proven(a, buffer, index.base, a->lanes)))
    return true;
  // Only inputs have pads.
  if (space_of(a, buffer) != BK_SPACE_INPUT) return false;
  return index.stride == 1 ||
         (llabs(index.stride) <= BK_MAX_SHUFFLED_STRIDE && can_shuffle(a, buffer));
}

static bk_value load_from_words(const bk_accessor *a, uint32_t buffer, progression index) {
  bk_builder *builder = a->builder;
  int field = bk_linear_of(&builder->program, index.base).constant & (index.stride - 1);
  bk_value start = bk_with_int(builder, BK_OP_SUB, index.base, field);
  if (!is_proven(a, buffer, start, index.stride * a->lanes)) return load_strided(a, buffer, index);
  bk_value words = load(a, buffer, BK_ACCESS_VECTOR | BK_ACCESS_WORDS, start);
  return field_of(a, buffer, words, bk_int(builder, 32 - 32 / index.stride * (field + 1)));
}

static bk_value load_fast(const bk_accessor *a, uint32_t buffer, progression index) {
  bk_note(&a->builder->program, "load", buffer, index.stride);
  if (fills_word(a, buffer, index.stride)) return load_from_words(a, buffer, index);
  if (index.stride != 0 && index.stride != 1) return load_strided(a, buffer, index);
  return load_run(a, buffer, index.base, index.stride);
}

// A buffer that is also written has no pads, so its ends are left to a gather.
static bk_value load_unpadded(const bk_accessor *a, uint32_t buffer, progression known,
                              bk_value index) {
  bk_builder *builder = a->builder;
  bk_value start = known.base;
  int32_t span = known.stride * a->lanes;
  if (fills_word(a, buffer, known.stride)) {
    int field = bk_linear_of(&builder->program, start).constant & (known.stride - 1);
    start = bk_with_int(builder, BK_OP_SUB, start, field);
  } else if (known.stride > 1) {
    span += a->lanes;
  }
  bk_accessor tested = *a;
  tested.is_inside = true;
  if (is_proven(a, buffer, start, span)) return load_fast(&tested, buffer, known);
  bk_open_likely_if(builder, fits(a, buffer, start, span));
  bk_value value = load_fast(&tested, buffer, known);
  bk_open_else(builder, &value, 1);
  value = gather(a, buffer, index);
  return bk_close_if(builder, &value, 1);
}

// How many elements one shuffle can choose from: two vectors, one, or none.
static int32_t window_for(const bk_accessor *a, uint32_t buffer) {
  if (space_of(a, buffer) != BK_SPACE_INPUT) return 0;
  if (bk_has_masks(a->target)) return can_shuffle(a, buffer) ? 2 * a->lanes : 0;
  return a->target->permutes_bytes ? 0 : a->lanes;
}

// Offsets into a window as a look-up takes them. Doubles in two registers are moved as 32-bit
// words, so each half of the lanes has the offsets of its words.
typedef struct {
  bk_value halves[2];
} selector;

static selector selector_for(const bk_accessor *a, uint32_t buffer, bk_value offsets) {
  selector made = {{offsets, offsets}};
  if (can_shuffle(a, buffer)) return made;
  bk_builder *builder = a->builder;
  bk_value odd = bk_with_int(builder, BK_OP_AND, bk_leaf(builder, BK_OP_LANE, a->lanes), 1);
  bk_value words = shift(builder, BK_OP_SHL, offsets, 1);
  for (int half = 0; half < 2; half++) {
    int64_t each_twice = half ? 0x77665544 : 0x33221100;
    bk_value pairs = bk_emit_exactly(builder, BK_OP_PERMUTE, BK_I32, each_twice, &words, 1);
    made.halves[half] = bk_binary(builder, BK_OP_OR, pairs, odd);
  }
  return made;
}

// What the window from `start` on holds at these offsets.
static bk_value look_up(const bk_accessor *a, uint32_t buffer, bk_value start, selector offsets) {
  bk_note(&a->builder->program, "window", buffer, 0);
  bk_value low = load_run(a, buffer, start, true);
  bk_value operands[3] = {low, offsets.halves[0], offsets.halves[1]};
  if (window_for(a, buffer) > a->lanes)
    operands[1] = load_run(a, buffer, bk_with_int(a->builder, BK_OP_ADD, start, a->lanes), true);
  return bk_emit_exactly(a->builder, BK_OP_LOOKUP, type_of(a, buffer), 0, operands, 3);
}

// A shuffle is several times as fast as a gather. It serves a small table, and lanes that turn out
// to lie close together, as they do when an image is scaled.
static bk_value load_irregular(const bk_accessor *a, uint32_t buffer, bk_value index,
                               bool may_be_close) {
  bk_builder *builder = a->builder;
  int32_t window = window_for(a, buffer);
  if (!window) return gather(a, buffer, index);
  int64_t length = bk_known_length(&builder->program, buffer);
  if (length != BK_UNKNOWN && length <= window) {
    return bk_select(builder, fits(a, buffer, index, 1),
                     look_up(a, buffer, bk_int(builder, 0), selector_for(a, buffer, index)),
                     bk_zero(builder, type_of(a, buffer)));
  }
  if (!may_be_close) return gather(a, buffer, index);
  // Neighbours that differ by a constant share all but the loads.
  bk_linear form = bk_linear_of(&builder->program, index);
  bk_linear moving = {0};
  for (int i = 0; i < form.count; i++) {
    if (bk_built(builder, form.terms[i].value)->varying)
      moving.terms[moving.count++] = form.terms[i];
  }
  bk_linear_add(&form, &moving, -1);
  bk_value place = bk_linear_emit(builder, &moving);
  bk_value first = bk_unary(builder, BK_OP_FIRST_LANE, place);
  bk_value offsets = bk_binary(builder, BK_OP_SUB, place, first);
  selector shared = selector_for(a, buffer, offsets);
  bk_open_likely_if(builder, all(builder, bk_with_int(builder, BK_OP_LT_U, offsets, window)));
  bk_value start = bk_binary(builder, BK_OP_ADD, first, bk_linear_emit(builder, &form));
  bk_value value = look_up(a, buffer, start, shared);
  bk_open_else(builder, &value, 1);
  value = gather(a, buffer, index);
  return bk_close_if(builder, &value, 1);
}

bk_value bk_vector_load(bk_accessor *accessor, uint32_t buffer, bk_value index, bk_stride likely,
                        bool may_be_close) {
  bk_builder *builder = accessor->builder;
  progression known = analyse(accessor, index);
  if (has_fast_load(accessor, buffer, known)) return load_fast(accessor, buffer, known);
  if (known.stride == 1 && bk_has_masks(accessor->target)) {
    return load_masked(accessor, buffer, BK_ACCESS_VECTOR, known.base,
                       fits(accessor, buffer, index, 1));
  }
  if (known.base != BK_NONE && known.stride > 0 && space_of(accessor, buffer) == BK_SPACE_UPDATE &&
      known.stride <= (can_shuffle(accessor, buffer) ? BK_MAX_SHUFFLED_STRIDE : 1)) {
    return load_unpadded(accessor, buffer, known, index);
  }
  if (can_blend(accessor, buffer, known)) {
    bk_note(&builder->program, "gather", buffer, known.stride);
    return blend_lanes(accessor, buffer, known, 0, accessor->lanes);
  }
  if (known.base != BK_NONE || !likely.mostly || llabs(likely.step) > 1) {
    return load_irregular(accessor, buffer, index, known.base == BK_NONE && may_be_close);
  }
  progression guess = {bk_unary(builder, BK_OP_FIRST_LANE, index), likely.step};
  if (!has_fast_load(accessor, buffer, guess)) return gather(accessor, buffer, index);

  bk_note(&builder->program, "guess", buffer, 0);
  bk_value lane = bk_leaf(builder, BK_OP_LANE, accessor->lanes);
  bk_value expected = bk_binary(builder, BK_OP_ADD, guess.base,
                                bk_with_int(builder, BK_OP_MUL, lane, guess.stride));
  bk_open_likely_if(builder, all(builder, bk_binary(builder, BK_OP_EQ, index, expected)));
  bk_value value = load_fast(accessor, buffer, guess);
  bk_open_else(builder, &value, 1);
  value = gather(accessor, buffer, index);
  return bk_close_if(builder, &value, 1);
}
