// Integer division and its kin. A vector unit has none, so there a quotient is a product with a
// reciprocal or a division of floats that is known to be exact. A GPU divides unsigned words, but
// may lack the doubles that make `mul_mod_u` short.
#include "compiler/passes/expand/expansions.h"

static bk_value constant_like(bk_builder *builder, bk_value value, double constant) {
  return bk_float(builder, bk_built(builder, value)->type, constant);
}

static bk_value fused(bk_builder *builder, bk_value a, bk_value b, bk_value c) {
  return bk_emit(builder, BK_OP_FMA, bk_built(builder, a)->type, 0, (bk_value[]){a, b, c}, 3);
}

static bk_value flip_sign(bk_builder *builder, bk_value value) {
  return bk_with_int(builder, BK_OP_XOR, value, INT32_MIN);
}

// Both halves convert exactly, so only the sum rounds.
bk_value bk_expand_to_float_u(bk_builder *builder, bk_type type, bk_value value) {
  if (bk_built(builder, value)->range.low >= 0)
    return bk_convert(builder, BK_OP_TO_FLOAT, type, value);
  bk_value high = bk_with_int(builder, BK_OP_SHR_U, value, 16);
  bk_value low = bk_with_int(builder, BK_OP_AND, value, UINT16_MAX);
  return fused(builder, bk_convert(builder, BK_OP_TO_FLOAT, type, high),
               bk_float(builder, type, 65536), bk_convert(builder, BK_OP_TO_FLOAT, type, low));
}

bk_value bk_expand_lt_u(bk_builder *builder, bk_value a, bk_value b) {
  bk_value flipped = flip_sign(builder, a);
  return bk_binary(builder, BK_OP_LT, flipped, flip_sign(builder, b));
}

static bk_value low_half(bk_builder *builder, bk_value value) {
  return bk_with_int(builder, BK_OP_AND, value, UINT16_MAX);
}

static bk_value high_half(bk_builder *builder, bk_value value) {
  return bk_with_int(builder, BK_OP_SHR_U, value, 16);
}

static bk_value add_product(bk_builder *builder, bk_value a, bk_value b, bk_value addend) {
  return bk_binary(builder, BK_OP_ADD, bk_binary(builder, BK_OP_MUL, a, b), addend);
}

// Long multiplication in base 2^16.
bk_value bk_expand_mul_high(bk_builder *builder, bk_value a, bk_value b) {
  bk_value a0 = low_half(builder, a);
  bk_value a1 = high_half(builder, a);
  bk_value b0 = low_half(builder, b);
  bk_value b1 = high_half(builder, b);
  bk_value middle =
      add_product(builder, a1, b0, high_half(builder, bk_binary(builder, BK_OP_MUL, a0, b0)));
  bk_value carry = high_half(builder, add_product(builder, a0, b1, low_half(builder, middle)));
  return add_product(builder, a1, b1,
                     bk_binary(builder, BK_OP_ADD, high_half(builder, middle), carry));
}

static bk_value whole_double_to_unsigned(bk_builder *builder, bk_value value) {
  bk_value centred = bk_binary(builder, BK_OP_SUB, value, bk_float(builder, BK_F64, 0x1p31));
  return flip_sign(builder, bk_convert(builder, BK_OP_TO_INT, BK_I32, centred));
}

// Multiplies by a rounded-up reciprocal, with as few bits of it as the dividend's range needs.
static bk_value quotient_by_constant(bk_builder *builder, bk_value dividend, uint32_t divisor) {
  bk_interval range = bk_built(builder, dividend)->range;
  int bits = 0;
  while (1ULL << bits < divisor) bits++;
  if (1ULL << bits == divisor) return bk_with_int(builder, BK_OP_SHR_U, dividend, bits);
  if (range.low < 0) {
    uint64_t reciprocal = (((1ULL << bits) - divisor) << 32) / divisor + 1;
    bk_value high = bk_with_int(builder, BK_OP_MUL_HIGH_U, dividend, (int32_t)reciprocal);
    bk_value half =
        bk_with_int(builder, BK_OP_SHR_U, bk_binary(builder, BK_OP_SUB, dividend, high), 1);
    return bk_with_int(builder, BK_OP_SHR_U, bk_binary(builder, BK_OP_ADD, half, high), bits - 1);
  }
  for (int shift = bits; shift < 32; shift++) {
    uint64_t reciprocal = (1ULL << shift) / divisor + 1;
    uint64_t excess = reciprocal * divisor - (1ULL << shift);
    if (reciprocal * (uint64_t)range.high > UINT32_MAX) break;
    if (excess * (uint64_t)range.high >> shift) continue;
    bk_value product = bk_with_int(builder, BK_OP_MUL, dividend, (int32_t)reciprocal);
    return bk_with_int(builder, BK_OP_SHR_U, product, shift);
  }
  uint64_t reciprocal = (1ULL << (31 + bits)) / divisor + 1;
  bk_value high = bk_with_int(builder, BK_OP_MUL_HIGH_U, dividend, (int32_t)reciprocal);
  return bk_with_int(builder, BK_OP_SHR_U, high, bits - 1);
}

static bk_value quotient_by_other_means(bk_builder *builder, bk_value a, bk_value b) {
  enum { EXACT_IN_F32 = 1 << 23 };
  int32_t divisor = 0;
  if (bk_is_int(&builder->program, b, &divisor) && divisor) {
    return quotient_by_constant(builder, a, (uint32_t)divisor);
  }
  bk_interval range = bk_built(builder, a)->range;
  bk_type type = range.low >= 0 && range.high < EXACT_IN_F32 ? BK_F32 : BK_F64;
  bk_value ratio = bk_binary(builder, BK_OP_DIV, bk_expand_to_float_u(builder, type, a),
                             bk_expand_to_float_u(builder, type, b));
  if (range.low >= 0) return bk_convert(builder, BK_OP_TO_INT, BK_I32, ratio);
  return whole_double_to_unsigned(builder, bk_unary(builder, BK_OP_FLOOR, ratio));
}

static bk_value magnitude(bk_builder *builder, bk_value value) {
  int32_t constant = 0;
  if (bk_is_int(&builder->program, value, &constant) && constant != INT32_MIN) {
    return bk_int(builder, constant < 0 ? -constant : constant);
  }
  return bk_built(builder, value)->range.low >= 0 ? value : bk_unary(builder, BK_OP_ABS, value);
}

static bk_value or_if_zero(bk_builder *builder, bk_value tested, int32_t instead, bk_value value) {
  bk_interval range = bk_built(builder, tested)->range;
  if (range.low > 0 || range.high < 0) return value;
  bk_value is_zero = bk_with_int(builder, BK_OP_EQ, tested, 0);
  return bk_select(builder, is_zero, bk_int(builder, instead), value);
}

// Anything for a zero divisor.
static bk_value unsigned_quotient(bk_builder *builder, bk_abilities can, bk_value a, bk_value b) {
  if (!can.divides) return quotient_by_other_means(builder, a, b);
  return bk_binary(builder, BK_OP_QUOT_U, a, or_if_zero(builder, b, 1, b));
}

static bk_value signed_quotient(bk_builder *builder, bk_abilities can, bk_value a, bk_value b) {
  bk_value dividend = magnitude(builder, a);
  bk_value quotient = unsigned_quotient(builder, can, dividend, magnitude(builder, b));
  bk_value sign = bk_with_int(builder, BK_OP_SHR, bk_binary(builder, BK_OP_XOR, a, b), 31);
  return bk_binary(builder, BK_OP_SUB, bk_binary(builder, BK_OP_XOR, quotient, sign), sign);
}

bk_value bk_expand_division(bk_builder *builder, bk_abilities can, bk_op op, bk_value a,
                            bk_value b) {
  int32_t divisor = 0;
  if (op == BK_OP_REM_U && can.divides)
    return bk_binary(builder, op, a, or_if_zero(builder, b, 1, b));
  if (op == BK_OP_REM_U && bk_is_int(&builder->program, b, &divisor) && divisor > 0 &&
      !(divisor & (divisor - 1))) {
    return bk_with_int(builder, BK_OP_AND, a, divisor - 1);
  }
  bool is_signed = op == BK_OP_QUOT || op == BK_OP_REM;
  bk_value result = (is_signed ? signed_quotient : unsigned_quotient)(builder, can, a, b);
  if (op == BK_OP_REM || op == BK_OP_REM_U) {
    result = bk_binary(builder, BK_OP_SUB, a, bk_binary(builder, BK_OP_MUL, result, b));
  }
  return or_if_zero(builder, b, 0, result);
}

// Exact for a whole value below 2^53, whose quotient is then never rounded up to a whole number.
static bk_value whole_remainder(bk_builder *builder, bk_value value, bk_value modulus) {
  bk_value times = bk_unary(builder, BK_OP_FLOOR, bk_binary(builder, BK_OP_DIV, value, modulus));
  return fused(builder, bk_unary(builder, BK_OP_NEG, times), modulus, value);
}

// Half of one factor at a time, so that nothing passes 2^49.
static bk_value mul_mod_in_doubles(bk_builder *builder, const bk_value *operands) {
  bk_value a = bk_expand_to_float_u(builder, BK_F64, operands[0]);
  bk_value high = bk_convert(builder, BK_OP_TO_FLOAT, BK_F64, high_half(builder, operands[1]));
  bk_value low = bk_convert(builder, BK_OP_TO_FLOAT, BK_F64, low_half(builder, operands[1]));
  bk_value modulus = bk_expand_to_float_u(builder, BK_F64, operands[2]);
  bk_value rest = whole_remainder(builder, bk_binary(builder, BK_OP_MUL, a, high), modulus);
  bk_value low_product = bk_binary(builder, BK_OP_MUL, a, low);
  rest = fused(builder, rest, bk_float(builder, BK_F64, 65536), low_product);
  rest = whole_remainder(builder, rest, modulus);
  return or_if_zero(builder, operands[2], 0, whole_double_to_unsigned(builder, rest));
}

// Shifts `*value`, which is not 0, until its top bit is set, and gives the distance.
static bk_value normalise(bk_builder *builder, bk_value *value) {
  bk_value total = bk_int(builder, 0);
  for (int bits = 16; bits > 0; bits /= 2) {
    bk_value has_room = bk_with_int(builder, BK_OP_LT_U, *value, (int32_t)(1U << (32 - bits)));
    bk_value wanted = bk_int(builder, bits);
    bk_value shift = bk_select(builder, has_room, wanted, bk_int(builder, 0));
    *value = bk_binary(builder, BK_OP_SHL, *value, shift);
    total = bk_binary(builder, BK_OP_ADD, total, shift);
  }
  return total;
}

static bk_value append_digit(bk_builder *builder, bk_value value, bk_value digit) {
  return bk_binary(builder, BK_OP_OR, bk_with_int(builder, BK_OP_SHL, value, 16), digit);
}

// One step of long division in base 2^16, by a modulus whose top bit is set. The first guess at the
// quotient's digit is at most 2 too large.
static bk_value bring_down(bk_builder *builder, bk_value rest, bk_value digit, bk_value modulus) {
  bk_value top = high_half(builder, modulus);
  bk_value guess =
      bk_with_int(builder, BK_OP_MIN, bk_binary(builder, BK_OP_QUOT_U, rest, top), UINT16_MAX);
  for (int round = 0; round < 2; round++) {
    bk_value left = bk_binary(builder, BK_OP_SUB, rest, bk_binary(builder, BK_OP_MUL, guess, top));
    bk_value needed = bk_binary(builder, BK_OP_MUL, guess, low_half(builder, modulus));
    bk_value falls_short =
        bk_binary(builder, BK_OP_LT_U, append_digit(builder, left, digit), needed);
    bk_value is_over = bk_binary(builder, BK_OP_AND, falls_short,
                                 bk_with_int(builder, BK_OP_LT_U, left, UINT16_MAX + 1));
    guess = bk_select(builder, is_over, bk_with_int(builder, BK_OP_SUB, guess, 1), guess);
  }
  bk_value taken = bk_binary(builder, BK_OP_MUL, guess, modulus);
  return bk_binary(builder, BK_OP_SUB, append_digit(builder, rest, digit), taken);
}

// With no loop, since a driver may count the iterations of all loops against one limit.
static bk_value mul_mod_in_words(bk_builder *builder, bk_abilities can, const bk_value *operands) {
  bk_value a = operands[0];
  bk_value b = operands[1];
  bk_value modulus = or_if_zero(builder, operands[2], 1, operands[2]);
  bk_value low = bk_binary(builder, BK_OP_MUL, a, b);
  bk_value high = can.multiplies_high ? bk_binary(builder, BK_OP_MUL_HIGH_U, a, b)
                                      : bk_expand_mul_high(builder, a, b);
  high = bk_binary(builder, BK_OP_REM_U, high, modulus);
  bk_value shift = normalise(builder, &modulus);
  // In two steps, as a shift by 32 would be none.
  bk_value crossing = bk_with_int(builder, BK_OP_SHR_U, low, 1);
  crossing = bk_binary(builder, BK_OP_SHR_U, crossing, bk_with_int(builder, BK_OP_XOR, shift, 31));
  bk_value rest =
      bk_binary(builder, BK_OP_OR, bk_binary(builder, BK_OP_SHL, high, shift), crossing);
  low = bk_binary(builder, BK_OP_SHL, low, shift);
  rest = bring_down(builder, rest, high_half(builder, low), modulus);
  rest = bring_down(builder, rest, low_half(builder, low), modulus);
  return bk_binary(builder, BK_OP_SHR_U, rest, shift);
}

bk_value bk_expand_mul_mod(bk_builder *builder, bk_abilities can, const bk_value *operands) {
  return can.divides ? mul_mod_in_words(builder, can, operands)
                     : mul_mod_in_doubles(builder, operands);
}

bk_value bk_expand_to_int(bk_builder *builder, bk_value value) {
  bk_value fits = bk_binary(builder, BK_OP_LT, bk_unary(builder, BK_OP_ABS, value),
                            constant_like(builder, value, 0x1p31));
  return bk_select(builder, fits, bk_convert(builder, BK_OP_TO_INT, BK_I32, value),
                   bk_int(builder, INT32_MIN));
}
