#include "compiler/cpu/lower/expand.h"

#include "compiler/build/rewrite.h"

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
static bk_value unsigned_to_float(bk_builder *builder, bk_type type, bk_value value) {
  if (bk_built(builder, value)->range.low >= 0)
    return bk_convert(builder, BK_OP_TO_FLOAT, type, value);
  bk_value high = bk_with_int(builder, BK_OP_SHR_U, value, 16);
  bk_value low = bk_with_int(builder, BK_OP_AND, value, UINT16_MAX);
  return fused(builder, bk_convert(builder, BK_OP_TO_FLOAT, type, high),
               bk_float(builder, type, 65536), bk_convert(builder, BK_OP_TO_FLOAT, type, low));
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

// Anything for a zero divisor.
static bk_value unsigned_quotient(bk_builder *builder, bk_value a, bk_value b) {
  enum { EXACT_IN_F32 = 1 << 23 };
  int32_t divisor = 0;
  if (bk_is_int(&builder->program, b, &divisor) && divisor) {
    return quotient_by_constant(builder, a, (uint32_t)divisor);
  }
  bk_interval range = bk_built(builder, a)->range;
  bk_type type = range.low >= 0 && range.high < EXACT_IN_F32 ? BK_F32 : BK_F64;
  bk_value ratio = bk_binary(builder, BK_OP_DIV, unsigned_to_float(builder, type, a),
                             unsigned_to_float(builder, type, b));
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

static bk_value signed_quotient(bk_builder *builder, bk_value a, bk_value b) {
  bk_value quotient = unsigned_quotient(builder, magnitude(builder, a), magnitude(builder, b));
  bk_value sign = bk_with_int(builder, BK_OP_SHR, bk_binary(builder, BK_OP_XOR, a, b), 31);
  return bk_binary(builder, BK_OP_SUB, bk_binary(builder, BK_OP_XOR, quotient, sign), sign);
}

static bk_value unless_zero(bk_builder *builder, bk_value divisor, bk_value value) {
  bk_interval range = bk_built(builder, divisor)->range;
  if (range.low > 0 || range.high < 0) return value;
  return bk_select(builder, bk_with_int(builder, BK_OP_EQ, divisor, 0), bk_int(builder, 0), value);
}

static bk_value divide(bk_builder *builder, bk_op op, bk_value a, bk_value b) {
  int32_t divisor = 0;
  if (op == BK_OP_REM_U && bk_is_int(&builder->program, b, &divisor) && divisor > 0 &&
      !(divisor & (divisor - 1))) {
    return bk_with_int(builder, BK_OP_AND, a, divisor - 1);
  }
  bool is_signed = op == BK_OP_QUOT || op == BK_OP_REM;
  bk_value result = (is_signed ? signed_quotient : unsigned_quotient)(builder, a, b);
  if (op == BK_OP_REM || op == BK_OP_REM_U) {
    result = bk_binary(builder, BK_OP_SUB, a, bk_binary(builder, BK_OP_MUL, result, b));
  }
  return unless_zero(builder, b, result);
}

// A fused multiply-add recovers what rounding took from the product. With one factor reduced first
// the quotient is small enough to be off by one at most.
static bk_value multiply_modulo(bk_builder *builder, const bk_value *operands) {
  bk_value a =
      unsigned_to_float(builder, BK_F64, divide(builder, BK_OP_REM_U, operands[0], operands[2]));
  bk_value b = unsigned_to_float(builder, BK_F64, operands[1]);
  bk_value modulus = unsigned_to_float(builder, BK_F64, operands[2]);
  bk_value product = bk_binary(builder, BK_OP_MUL, a, b);
  bk_value lost = fused(builder, a, b, bk_unary(builder, BK_OP_NEG, product));
  bk_value times =
      bk_unary(builder, BK_OP_NEAREST, bk_binary(builder, BK_OP_DIV, product, modulus));
  bk_value rest = fused(builder, bk_unary(builder, BK_OP_NEG, times), modulus, product);
  rest = bk_binary(builder, BK_OP_ADD, rest, lost);
  bk_value is_negative = bk_binary(builder, BK_OP_LT, rest, bk_zero(builder, BK_F64));
  rest = bk_select(builder, is_negative, bk_binary(builder, BK_OP_ADD, rest, modulus), rest);
  return unless_zero(builder, operands[2], whole_double_to_unsigned(builder, rest));
}

static bk_value checked_to_int(bk_builder *builder, bk_value value) {
  bk_value fits = bk_binary(builder, BK_OP_LT, bk_unary(builder, BK_OP_ABS, value),
                            constant_like(builder, value, 0x1p31));
  return bk_select(builder, fits, bk_convert(builder, BK_OP_TO_INT, BK_I32, value),
                   bk_int(builder, INT32_MIN));
}

static bool needs_expanding(const bk_node *node, const bk_target *target) {
  switch (node->op) {
    case BK_OP_QUOT:
    case BK_OP_REM:
    case BK_OP_QUOT_U:
    case BK_OP_REM_U:
    case BK_OP_MUL_MOD_U: return true;
    case BK_OP_TO_FLOAT_U: return !target->has_unsigned;
    case BK_OP_LT_U: return node->varying && !target->has_unsigned;
    case BK_OP_TO_INT: return target->to_int_saturates;
    default: return false;
  }
}

static bk_value expansion(bk_builder *builder, const bk_node *node, const bk_value *operands) {
  switch (node->op) {
    case BK_OP_MUL_MOD_U: return multiply_modulo(builder, operands);
    case BK_OP_TO_FLOAT_U: return unsigned_to_float(builder, node->type, operands[0]);
    case BK_OP_TO_INT: return checked_to_int(builder, operands[0]);
    case BK_OP_LT_U:
      return bk_binary(builder, BK_OP_LT, flip_sign(builder, operands[0]),
                       flip_sign(builder, operands[1]));
    default: return divide(builder, node->op, operands[0], operands[1]);
  }
}

static bool expand(bk_rewriter *rewriter, bk_value at) {
  const bk_node *node = &rewriter->source->nodes[at];
  if (bk_ops[node->op].kind > BK_KIND_MEMORY) return false;
  if (needs_expanding(node, rewriter->context)) {
    rewriter->map[at] = expansion(rewriter->builder, node, bk_rewritten_operands(rewriter, at));
  } else {
    bk_rewrite_plainly(rewriter, at);
  }
  rewriter->map[at] = bk_assume(rewriter->builder, rewriter->map[at], node->range);
  return true;
}

const bk_program *bk_expanded(const bk_program *program, const bk_target *target) {
  bool needed = false;
  for (bk_value at = 0; at < program->count; at++) {
    needed |= needs_expanding(&program->nodes[at], target);
  }
  if (!needed) return program;
  bk_builder *builder = bk_builder_create(program);
  // Folding would turn the shifts back into divisions.
  builder->verbatim = builder->keep_loads_apart = true;
  bk_rewrite_range(bk_rewriter_create(program, builder, expand, (void *)target), 0, program->count);
  return bk_builder_finish(builder);
}
