#include "compiler/build/evaluate.h"

#include <math.h>
#include <string.h>

// Signed operands come sign-extended, and the caller keeps the result's low word.
static int64_t on_integers(bk_op op, int64_t a, int64_t b, int64_t c) {
  uint64_t ua = (uint32_t)a;
  uint64_t ub = (uint32_t)b;
  switch (op) {
    case BK_OP_ADD: return a + b;
    case BK_OP_SUB: return a - b;
    case BK_OP_MUL: return a * b;
    case BK_OP_NEG: return -a;
    case BK_OP_ABS: return bk_max(a, -a);
    case BK_OP_MIN: return bk_min(a, b);
    case BK_OP_MAX: return bk_max(a, b);
    case BK_OP_QUOT: return b ? a / b : 0;
    case BK_OP_REM: return b ? a % b : 0;
    case BK_OP_QUOT_U: return ub ? (int64_t)(ua / ub) : 0;
    case BK_OP_REM_U: return ub ? (int64_t)(ua % ub) : 0;
    case BK_OP_MUL_HIGH_U: return (int64_t)(ua * ub >> 32);
    case BK_OP_MUL_MOD_U: return (uint32_t)c ? (int64_t)(ua * ub % (uint32_t)c) : 0;
    case BK_OP_SHL: return (int64_t)(ua << (b & 31));
    case BK_OP_SHR: return a >> (b & 31);
    case BK_OP_SHR_U: return (int64_t)(ua >> (b & 31));
    case BK_OP_AND: return a & b;
    case BK_OP_OR: return a | b;
    case BK_OP_XOR: return a ^ b;
    default: return ~a;
  }
}

// A double is wide enough that rounding its result to f32 gives what f32 arithmetic would.
static double on_floats(bk_op op, double a, double b) {
  switch (op) {
    case BK_OP_ADD: return a + b;
    case BK_OP_SUB: return a - b;
    case BK_OP_MUL: return a * b;
    case BK_OP_DIV: return a / b;
    case BK_OP_NEG: return -a;
    case BK_OP_ABS: return fabs(a);
    case BK_OP_MIN: return isnan(a) || a < b || (a == b && signbit(a)) ? a : b;
    case BK_OP_MAX: return isnan(a) || a > b || (a == b && signbit(b)) ? a : b;
    case BK_OP_SQRT: return sqrt(a);
    case BK_OP_FLOOR: return floor(a);
    case BK_OP_CEIL: return ceil(a);
    case BK_OP_TRUNC: return trunc(a);
    default: return nearbyint(a);
  }
}

static double number(const bk_node *constant) {
  return bk_is_float(constant->type) ? constant->imm.f : (double)constant->imm.i;
}

static bool compare(bk_op op, const bk_node *a, const bk_node *b) {
  switch (op) {
    case BK_OP_EQ: return number(a) == number(b);
    case BK_OP_NE: return number(a) != number(b);
    case BK_OP_LT: return number(a) < number(b);
    case BK_OP_LE: return number(a) <= number(b);
    default: return (uint32_t)a->imm.i < (uint32_t)b->imm.i;
  }
}

static int32_t top_bits(const bk_node *constant) {
  if (constant->type == BK_F64) return (int32_t)(constant->imm.i >> 32);
  float single = (float)constant->imm.f;
  int32_t bits = 0;
  memcpy(&bits, &single, sizeof bits);
  return bits;
}

static bk_value from_bits(bk_builder *builder, bk_type type, uint32_t bits) {
  bk_immediate wide = {.i = (int64_t)((uint64_t)bits << 32)};
  float single = 0;
  memcpy(&single, &bits, sizeof bits);
  double value = type == BK_F64 ? wide.f : single;
  // A NaN's payload would not survive being kept as a double.
  return isnan(value) ? BK_NONE : bk_float(builder, type, value);
}

static bk_value convert(bk_builder *builder, const bk_node *node, const bk_node *a) {
  switch (node->op) {
    case BK_OP_TO_FLOAT: return bk_float(builder, node->type, number(a));
    case BK_OP_TO_FLOAT_U: return bk_float(builder, node->type, (uint32_t)a->imm.i);
    case BK_OP_TO_INT:
      return bk_int(builder, fabs(a->imm.f) < 0x1p31 ? (int32_t)a->imm.f : INT32_MIN);
    case BK_OP_BITS: return bk_int(builder, top_bits(a));
    case BK_OP_FROM_BITS: return from_bits(builder, node->type, (uint32_t)a->imm.i);
    default: return BK_NONE;
  }
}

bk_value bk_evaluate(bk_builder *builder, const bk_node *node) {
  bk_op_kind kind = bk_ops[node->op].kind;
  if (kind == BK_KIND_LEAF || kind >= BK_KIND_MEMORY || node->op == BK_OP_FMA) return BK_NONE;
  for (uint32_t i = 0; i < node->count; i++) {
    if (bk_built(builder, node->operands[i])->op != BK_OP_CONST) return BK_NONE;
  }
  const bk_node *a = bk_built(builder, node->operands[0]);
  const bk_node *b = bk_built(builder, node->operands[node->count > 1]);
  const bk_node *c = bk_built(builder, node->operands[node->count - 1]);
  if (kind == BK_KIND_MIXED) return convert(builder, node, a);
  if (kind == BK_KIND_COMPARE) return bk_bool(builder, compare(node->op, a, b));
  if (bk_is_float(node->type)) {
    return bk_float(builder, node->type, on_floats(node->op, a->imm.f, b->imm.f));
  }
  int64_t result = on_integers(node->op, a->imm.i, b->imm.i, c->imm.i);
  if (node->type == BK_BOOL) return bk_bool(builder, result & 1);
  return bk_int(builder, (int32_t)(uint32_t)result);
}
