#include "compiler/build/fold.h"

#include <math.h>

#include "compiler/build/evaluate.h"
#include "compiler/build/linear.h"

enum { EXACT_IN_F32 = 1 << 24 };

static bool is_commutative(bk_op op) {
  return op == BK_OP_ADD || op == BK_OP_MUL || op == BK_OP_MIN || op == BK_OP_MAX ||
         op == BK_OP_AND || op == BK_OP_OR || op == BK_OP_XOR || op == BK_OP_EQ || op == BK_OP_NE ||
         op == BK_OP_MUL_HIGH_U;
}

// Constants go last and the rest in order of creation, so that equal values look equal.
static bool is_out_of_order(const bk_builder *builder, bk_value a, bk_value b) {
  bool a_constant = bk_built(builder, a)->op == BK_OP_CONST;
  bool b_constant = bk_built(builder, b)->op == BK_OP_CONST;
  return a_constant == b_constant ? a > b : a_constant;
}

static bk_value fold_division(bk_builder *builder, bk_op op, bk_value a, bk_value b) {
  bk_interval dividend = bk_built(builder, a)->range;
  bk_interval divisor = bk_built(builder, b)->range;
  bool is_quotient = op == BK_OP_QUOT || op == BK_OP_QUOT_U;
  bool is_constant = divisor.low == divisor.high;
  if (is_constant && divisor.low == 0) return bk_int(builder, 0);
  if (is_constant && divisor.low == 1) return is_quotient ? a : bk_int(builder, 0);
  if (dividend.low < 0 || divisor.low < 0) return BK_NONE;
  if (dividend.high < divisor.low) return is_quotient ? bk_int(builder, 0) : a;
  bk_op unsigned_op = is_quotient ? BK_OP_QUOT_U : BK_OP_REM_U;
  if (op != unsigned_op) return bk_binary(builder, unsigned_op, a, b);
  return is_constant ? bk_fold_division(builder, op, a, divisor.low) : BK_NONE;
}

// Shifts and masks of indices become products and divisions, which strides can be read from.
static bk_value fold_shift(bk_builder *builder, bk_op op, bk_value a, int count) {
  if (!count) return a;
  if (op == BK_OP_SHL) return bk_with_int(builder, BK_OP_MUL, a, (int32_t)(1U << count));
  if (bk_built(builder, a)->range.low < 0 || count == 31) return BK_NONE;
  return bk_with_int(builder, BK_OP_QUOT_U, a, 1 << count);
}

static bk_value fold_logic(bk_builder *builder, const bk_node *node, bk_value a, bk_value b) {
  if (a == b) return node->op == BK_OP_XOR ? bk_zero(builder, node->type) : a;
  int32_t constant = 0;
  if (!bk_is_int(&builder->program, b, &constant)) return BK_NONE;
  if (!constant) return node->op == BK_OP_AND ? b : a;
  if (node->type == BK_BOOL || constant == -1) {
    if (node->op == BK_OP_XOR) return bk_unary(builder, BK_OP_NOT, a);
    return node->op == BK_OP_AND ? a : b;
  }
  bool is_low_mask = constant > 0 && constant < INT32_MAX && !(constant & (constant + 1));
  if (node->op == BK_OP_AND && is_low_mask && bk_built(builder, a)->range.low >= 0) {
    return bk_with_int(builder, BK_OP_REM_U, a, constant + 1);
  }
  return BK_NONE;
}

static bk_value fold_integer(bk_builder *builder, const bk_node *node, bk_value a, bk_value b) {
  bk_interval first = bk_built(builder, a)->range;
  bk_interval second = bk_built(builder, b)->range;
  switch (node->op) {
    case BK_OP_ADD:
    case BK_OP_SUB:
    case BK_OP_MUL:
    case BK_OP_NEG: return bk_fold_sum(builder, node);
    case BK_OP_ABS:
      if (first.low >= 0) return a;
      return first.high <= 0 ? bk_unary(builder, BK_OP_NEG, a) : BK_NONE;
    case BK_OP_MIN:
    case BK_OP_MAX:
      if (a == b || first.high <= second.low) return node->op == BK_OP_MIN ? a : b;
      if (second.high <= first.low) return node->op == BK_OP_MIN ? b : a;
      return BK_NONE;
    case BK_OP_QUOT:
    case BK_OP_REM:
    case BK_OP_QUOT_U:
    case BK_OP_REM_U: return fold_division(builder, node->op, a, b);
    case BK_OP_SHL:
    case BK_OP_SHR:
    case BK_OP_SHR_U:
      return second.low == second.high ? fold_shift(builder, node->op, a, second.low & 31)
                                       : BK_NONE;
    default: return BK_NONE;
  }
}

static bk_value fold_mul_mod(bk_builder *builder, const bk_value *operands) {
  bk_interval a = bk_built(builder, operands[0])->range;
  bk_interval b = bk_built(builder, operands[1])->range;
  if (a.low < 0 || b.low < 0 || (int64_t)a.high * b.high > UINT32_MAX) return BK_NONE;
  bk_value product = bk_binary(builder, BK_OP_MUL, operands[0], operands[1]);
  return bk_binary(builder, BK_OP_REM_U, product, operands[2]);
}

static bk_value fold_float(bk_builder *builder, const bk_node *node, bk_value a, bk_value b) {
  const bk_node *first = bk_built(builder, a);
  const bk_node *second = bk_built(builder, b);
  if (node->op == BK_OP_NEG && first->op == BK_OP_NEG) return first->operands[0];
  if (node->count != 2 || second->op != BK_OP_CONST) return BK_NONE;
  double constant = second->imm.f;
  int exponent = 0;
  switch (node->op) {
    case BK_OP_ADD: return constant == 0 && signbit(constant) ? a : BK_NONE;
    case BK_OP_SUB: return constant == 0 && !signbit(constant) ? a : BK_NONE;
    case BK_OP_MUL: return constant == 1 ? a : BK_NONE;
    case BK_OP_DIV:
      if (fabs(frexp(constant, &exponent)) != 0.5 || exponent < -100 || exponent > 100) break;
      return bk_binary(builder, BK_OP_MUL, a, bk_float(builder, node->type, 1 / constant));
    default: break;
  }
  return BK_NONE;
}

// A product that is known, or exact, needs no fusing.
static bk_value fold_fma(bk_builder *builder, const bk_value *operands) {
  int last = !is_out_of_order(builder, operands[0], operands[1]);
  const bk_node *factor = bk_built(builder, operands[last]);
  if (factor->op != BK_OP_CONST) return BK_NONE;
  if (factor->imm.f != 1 && bk_built(builder, operands[!last])->op != BK_OP_CONST) return BK_NONE;
  bk_value product = bk_binary(builder, BK_OP_MUL, operands[0], operands[1]);
  return bk_binary(builder, BK_OP_ADD, product, operands[2]);
}

// The integer that a float is known to equal, or BK_NONE.
static bk_value exact_integer(bk_builder *builder, bk_value value) {
  const bk_node *node = bk_built(builder, value);
  if (node->op == BK_OP_CONST) {
    bool whole = fabs(node->imm.f) <= EXACT_IN_F32 && node->imm.f == floor(node->imm.f);
    return whole ? bk_int(builder, (int32_t)node->imm.f) : BK_NONE;
  }
  if (node->op != BK_OP_TO_FLOAT) return BK_NONE;
  const bk_node *source = bk_built(builder, node->operands[0]);
  bool small = source->range.low >= -EXACT_IN_F32 && source->range.high <= EXACT_IN_F32;
  return source->type == BK_I32 && (small || node->type == BK_F64) ? node->operands[0] : BK_NONE;
}

static bk_value fold_compare(bk_builder *builder, bk_op op, bk_value a, bk_value b) {
  if (bk_is_float(bk_built(builder, a)->type)) {
    a = exact_integer(builder, a);
    b = a == BK_NONE ? BK_NONE : exact_integer(builder, b);
    return b == BK_NONE ? BK_NONE : bk_binary(builder, op, a, b);
  }
  if (a == b) return bk_bool(builder, op == BK_OP_EQ || op == BK_OP_LE);
  bk_interval first = bk_built(builder, a)->range;
  bk_interval second = bk_built(builder, b)->range;
  if (op == BK_OP_LT_U) {
    return first.low >= 0 && second.low >= 0 ? bk_binary(builder, BK_OP_LT, a, b) : BK_NONE;
  }
  if (first.high < second.low) return bk_bool(builder, op != BK_OP_EQ);
  if (first.low > second.high) return bk_bool(builder, op == BK_OP_NE);
  if (op == BK_OP_LE && first.high == second.low) return bk_bool(builder, true);
  if (op == BK_OP_LT && first.low == second.high) return bk_bool(builder, false);
  return BK_NONE;
}

// Whether `abs(x) < 2^31 ? to_int(x) : -2^31`, which is what `to_int` gives anyway.
static bool only_guards_conversion(const bk_builder *builder, const bk_node *test, bk_value a,
                                   bk_value b) {
  int32_t otherwise = 0;
  if (test->op != BK_OP_LT || bk_built(builder, a)->op != BK_OP_TO_INT) return false;
  const bk_node *size = bk_built(builder, test->operands[0]);
  const bk_node *limit = bk_built(builder, test->operands[1]);
  return size->op == BK_OP_ABS && size->operands[0] == bk_built(builder, a)->operands[0] &&
         limit->op == BK_OP_CONST && limit->imm.f == 0x1p31 &&
         bk_is_int(&builder->program, b, &otherwise) && otherwise == INT32_MIN;
}

static bk_value fold_select(bk_builder *builder, bk_value condition, bk_value a, bk_value b) {
  const bk_program *program = &builder->program;
  const bk_node *test = bk_built(builder, condition);
  bk_type type = bk_built(builder, a)->type;
  int32_t known = 0;
  if (bk_is_int(program, condition, &known)) return known ? a : b;
  if (a == b) return a;
  if (test->op == BK_OP_NOT) return bk_select(builder, test->operands[0], b, a);
  const bk_node *first = bk_built(builder, a);
  const bk_node *second = bk_built(builder, b);
  if (first->op == BK_OP_SELECT && first->operands[0] == condition)
    return bk_select(builder, condition, first->operands[1], b);
  if (second->op == BK_OP_SELECT && second->operands[0] == condition)
    return bk_select(builder, condition, a, second->operands[2]);
  if (only_guards_conversion(builder, test, a, b)) return a;
  if (type == BK_I32 && (test->op == BK_OP_LT || test->op == BK_OP_LE)) {
    const bk_value *sides = test->operands;
    if (sides[0] == a && sides[1] == b) return bk_binary(builder, BK_OP_MIN, a, b);
    if (sides[0] == b && sides[1] == a) return bk_binary(builder, BK_OP_MAX, a, b);
  }
  if (type != BK_BOOL) return BK_NONE;
  if (a == condition) return bk_binary(builder, BK_OP_OR, a, b);
  if (b == condition) return bk_binary(builder, BK_OP_AND, a, b);
  if (bk_is_int(program, a, &known)) {
    if (known) return bk_binary(builder, BK_OP_OR, condition, b);
    return bk_binary(builder, BK_OP_AND, bk_unary(builder, BK_OP_NOT, condition), b);
  }
  if (!bk_is_int(program, b, &known)) return BK_NONE;
  if (known) return bk_binary(builder, BK_OP_OR, bk_unary(builder, BK_OP_NOT, condition), a);
  return bk_binary(builder, BK_OP_AND, condition, a);
}

static bk_value fold_conversion(bk_builder *builder, const bk_node *node, bk_value a) {
  const bk_node *source = bk_built(builder, a);
  switch (node->op) {
    case BK_OP_TO_INT:
      if (source->op == BK_OP_TRUNC) {
        return bk_convert(builder, BK_OP_TO_INT, BK_I32, source->operands[0]);
      }
      return exact_integer(builder, a);
    case BK_OP_TO_FLOAT_U:
      return source->range.low >= 0 ? bk_convert(builder, BK_OP_TO_FLOAT, node->type, a) : BK_NONE;
    case BK_OP_TO_FLOAT:
      if (source->type == node->type) return a;
      if (source->op != BK_OP_TO_FLOAT || source->type != BK_F64) return BK_NONE;
      return bk_convert(builder, BK_OP_TO_FLOAT, node->type, source->operands[0]);
    case BK_OP_ANY:
    case BK_OP_FIRST_LANE:
    case BK_OP_PERMUTE: return source->varying ? BK_NONE : a;
    default: return BK_NONE;
  }
}

static bk_value fold_load(bk_builder *builder, const bk_node *node) {
  bk_interval index = bk_built(builder, node->operands[0])->range;
  int64_t length = bk_known_length(&builder->program, (uint32_t)node->imm.i);
  bool outside = index.high < 0 || !length || (length != BK_UNKNOWN && index.low >= length);
  return outside ? bk_zero(builder, node->type) : BK_NONE;
}

bk_value bk_fold(bk_builder *builder, const bk_node *node) {
  if (!node->count) return BK_NONE;
  bk_value constant = bk_evaluate(builder, node);
  if (constant != BK_NONE) return constant;
  bk_value a = node->operands[0];
  bk_value b = node->operands[node->count - 1];
  if (is_commutative(node->op) && is_out_of_order(builder, a, b)) {
    return bk_binary(builder, node->op, b, a);
  }
  if (node->op == BK_OP_SELECT) return fold_select(builder, a, node->operands[1], b);
  if (node->op == BK_OP_MUL_MOD_U) return fold_mul_mod(builder, node->operands);
  if (node->op == BK_OP_FMA) return fold_fma(builder, node->operands);
  if (node->op == BK_OP_NOT) {
    return bk_built(builder, a)->op == BK_OP_NOT ? bk_built(builder, a)->operands[0] : BK_NONE;
  }
  switch (bk_ops[node->op].kind) {
    case BK_KIND_NUMBER:
    case BK_KIND_FLOAT:
    case BK_KIND_INTEGER:
      return (node->type == BK_I32 ? fold_integer : fold_float)(builder, node, a, b);
    case BK_KIND_LOGIC: return fold_logic(builder, node, a, b);
    case BK_KIND_COMPARE: return fold_compare(builder, node->op, a, b);
    case BK_KIND_MIXED: return fold_conversion(builder, node, a);
    case BK_KIND_MEMORY: return fold_load(builder, node);
    default: return BK_NONE;
  }
}
