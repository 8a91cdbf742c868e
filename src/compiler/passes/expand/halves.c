// GLSL has conversions of its own, but they may flush small halves and round either way.
#include "compiler/passes/expand/expansions.h"

enum {
  HALF_SIGN = 0x8000,
  HALF_INFINITY = 0x7c00,
  HALF_NAN = 0x7e00,
  LEAST_NORMAL_HALF = 0x400,
  EXTRA_BITS = 13,            // of a float's significand
  REBIAS = (127 - 15) << 23,  // from a half's exponent to a float's
  FLOAT_INFINITY = 0x7f800000,
};

static bk_value below(bk_builder *builder, bk_value value, int32_t limit) {
  return bk_with_int(builder, BK_OP_LT, value, limit);
}

bk_value bk_from_half(bk_builder *builder, bk_value half) {
  bk_value size = bk_with_int(builder, BK_OP_AND, half, HALF_SIGN - 1);
  bk_value bias = bk_select(builder, below(builder, size, HALF_INFINITY), bk_int(builder, REBIAS),
                            bk_int(builder, 2 * REBIAS));
  bk_value normal =
      bk_binary(builder, BK_OP_ADD, bk_with_int(builder, BK_OP_SHL, size, EXTRA_BITS), bias);
  bk_value small = bk_binary(builder, BK_OP_MUL, bk_convert(builder, BK_OP_TO_FLOAT, BK_F32, size),
                             bk_float(builder, BK_F32, 0x1p-24));
  bk_value bits = bk_select(builder, below(builder, size, LEAST_NORMAL_HALF),
                            bk_convert(builder, BK_OP_BITS, BK_I32, small), normal);
  bk_value sign =
      bk_with_int(builder, BK_OP_SHL, bk_with_int(builder, BK_OP_AND, half, HALF_SIGN), 16);
  return bk_convert(builder, BK_OP_FROM_BITS, BK_F32, bk_binary(builder, BK_OP_OR, bits, sign));
}

bk_value bk_to_half(bk_builder *builder, bk_value value) {
  bk_value bits = bk_convert(builder, BK_OP_BITS, BK_I32, value);
  bk_value size = bk_with_int(builder, BK_OP_AND, bits, INT32_MAX);
  // Adding just under half of the last place, and that place's own bit, rounds ties to even.
  bk_value odd =
      bk_with_int(builder, BK_OP_AND, bk_with_int(builder, BK_OP_SHR_U, size, EXTRA_BITS), 1);
  bk_value rounded = bk_with_int(builder, BK_OP_ADD, bk_binary(builder, BK_OP_ADD, size, odd),
                                 (1 << (EXTRA_BITS - 1)) - 1 - REBIAS);
  bk_value half = bk_with_int(
      builder, BK_OP_MIN, bk_with_int(builder, BK_OP_SHR_U, rounded, EXTRA_BITS), HALF_INFINITY);
  bk_value scaled =
      bk_binary(builder, BK_OP_MUL, bk_convert(builder, BK_OP_FROM_BITS, BK_F32, size),
                bk_float(builder, BK_F32, 0x1p24));
  bk_value small =
      bk_convert(builder, BK_OP_TO_INT, BK_I32, bk_unary(builder, BK_OP_NEAREST, scaled));
  half = bk_select(builder, below(builder, size, REBIAS + (LEAST_NORMAL_HALF << EXTRA_BITS)), small,
                   half);
  half =
      bk_select(builder, below(builder, size, FLOAT_INFINITY + 1), half, bk_int(builder, HALF_NAN));
  bk_value sign =
      bk_with_int(builder, BK_OP_AND, bk_with_int(builder, BK_OP_SHR_U, bits, 16), HALF_SIGN);
  return bk_binary(builder, BK_OP_OR, half, sign);
}
