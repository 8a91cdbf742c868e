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

static bk_value gather(const bk_accessor *a, uint32_t buffer, bk_value index) {
  bk_builder *builder = a->builder;
  bk_note(&builder->program, "gather", buffer, analyse(a, index).stride);
  bk_value inside = fits(a, buffer, index, 1);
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
  int bits = 32 / index.stride;
  bool is_signed =
      element_of(a, buffer) == BK_ELEMENT_I8 || element_of(a, buffer) == BK_ELEMENT_I16;
  bk_value words = load(a, buffer, BK_ACCESS_VECTOR | BK_ACCESS_WORDS, start);
  bk_value on_top = shift(builder, BK_OP_SHL, words, 32 - bits * (field + 1));
  return shift(builder, is_signed ? BK_OP_SHR : BK_OP_SHR_U, on_top, 32 - bits);
}

static bk_value load_fast(const bk_accessor *a, uint32_t buffer, progression index) {
  bk_note(&a->builder->program, "load", buffer, index.stride);
  if (fills_word(a, buffer, index.stride)) return load_from_words(a, buffer, index);
  if (index.stride != 0 && index.stride != 1) return load_strided(a, buffer, index);
  return load_run(a, buffer, index.base, index.stride);
}

bk_value bk_vector_load(bk_accessor *accessor, uint32_t buffer, bk_value index, bk_stride likely) {
  bk_builder *builder = accessor->builder;
  progression known = analyse(accessor, index);
  if (has_fast_load(accessor, buffer, known)) return load_fast(accessor, buffer, known);
  if (known.stride == 1 && bk_has_masks(accessor->target)) {
    return load_masked(accessor, buffer, BK_ACCESS_VECTOR, known.base,
                       fits(accessor, buffer, index, 1));
  }
  if (known.base != BK_NONE || !likely.mostly || llabs(likely.step) > 1)
    return gather(accessor, buffer, index);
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
