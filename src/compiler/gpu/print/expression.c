// Pure instructions as expressions.
#include <math.h>
#include <string.h>

#include "compiler/gpu/print/printer.h"
#include "compiler/gpu/rough.h"

// What passes/expand leaves.
static const char *const integer_patterns[BK_OP_COUNT] = {
    [BK_OP_ADD] = "$0 + $1",
    [BK_OP_SUB] = "$0 - $1",
    [BK_OP_MUL] = "$0 * $1",
    [BK_OP_NEG] = "0u - $0",
    [BK_OP_ABS] = "magnitude($0)",
    [BK_OP_MIN] = "UINT(min(INT($0), INT($1)))",
    [BK_OP_MAX] = "UINT(max(INT($0), INT($1)))",
    [BK_OP_QUOT_U] = "$0 / $1",
    [BK_OP_REM_U] = "$0 % $1",
    [BK_OP_MUL_HIGH_U] = "mul_hi($0, $1)",
    [BK_OP_SHL] = "$0 << ($1 & 31u)",
    [BK_OP_SHR] = "UINT(INT($0) >> ($1 & 31u))",
    [BK_OP_SHR_U] = "$0 >> ($1 & 31u)",
    [BK_OP_AND] = "$0 & $1",
    [BK_OP_OR] = "$0 | $1",
    [BK_OP_XOR] = "$0 ^ $1",
    [BK_OP_NOT] = "~$0",
    [BK_OP_EQ] = "$0 == $1",
    [BK_OP_NE] = "$0 != $1",
    [BK_OP_LT] = "INT($0) < INT($1)",
    [BK_OP_LE] = "INT($0) <= INT($1)",
    [BK_OP_LT_U] = "$0 < $1",
};

static const char *const bool_patterns[BK_OP_COUNT] = {[BK_OP_AND] = "BOTH($0, $1)",
                                                       [BK_OP_OR] = "EITHER($0, $1)",
                                                       [BK_OP_XOR] = "$0 != $1",
                                                       [BK_OP_NOT] = "!$0"};

// For a compiler that keeps to IEEE 754.
static const char *const float_patterns[BK_OP_COUNT] = {
    [BK_OP_ADD] = "$0 + $1",
    [BK_OP_SUB] = "$0 - $1",
    [BK_OP_MUL] = "$0 * $1",
    [BK_OP_NEG] = "-$0",
    [BK_OP_ABS] = "ABS($0)",
    [BK_OP_MIN] = "$0 < $1 || isnan($0) || ($0 == $1 && signbit($0)) ? $0 : $1",
    [BK_OP_MAX] = "$0 > $1 || isnan($0) || ($0 == $1 && signbit($1)) ? $0 : $1",
    [BK_OP_DIV] = "$0 / $1",
    [BK_OP_SQRT] = "sqrt($0)",
    [BK_OP_FLOOR] = "floor($0)",
    [BK_OP_CEIL] = "ceil($0)",
    [BK_OP_TRUNC] = "trunc($0)",
    [BK_OP_NEAREST] = "NEAREST($0)",
    [BK_OP_EQ] = "$0 == $1",
    [BK_OP_NE] = "$0 != $1",
    [BK_OP_LT] = "$0 < $1",
    [BK_OP_LE] = "$0 <= $1",
    [BK_OP_FMA] = "mad($0, $1, $2)",
};

static const char *const driver_patterns[BK_MATH_COUNT] = {
    [BK_MATH_SIN] = "driver_sin($0)",
    [BK_MATH_COS] = "driver_cos($0)",
    [BK_MATH_TAN] = "driver_tan($0)",
    [BK_MATH_ASIN] = "driver_asin($0)",
    [BK_MATH_ACOS] = "driver_acos($0)",
    [BK_MATH_ATAN] = "driver_atan($0)",
    [BK_MATH_ATAN2] = "driver_atan2($0, $1)",
    [BK_MATH_EXP] = "driver_exp($0)",
    [BK_MATH_LOG] = "driver_log2($0) * 0.69314718f",
    [BK_MATH_LOG2] = "driver_log2($0)",
    [BK_MATH_LOG10] = "driver_log2($0) * 0.30103f",
    [BK_MATH_POW] = "driver_pow($0, $1)",
};

// Floats are written as their bits, which no locale or parser can change.
static void print_constant(const bk_printer *p, const bk_instr *instr) {
  if (instr->type == BK_BOOL) {
    bk_text_add(p->out, instr->imm.i ? "true" : "false");
  } else if (instr->type == BK_I32) {
    bk_text_format(p->out, "%uu", (uint32_t)instr->imm.i);
  } else if (instr->type == BK_F64) {
    bk_text_format(p->out, "MAKE_DOUBLE(0x%xu, 0x%xu)", (uint32_t)instr->imm.i,
                   (uint32_t)((uint64_t)instr->imm.i >> 32));
  } else {
    float value = (float)instr->imm.f;
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    // Even under `precise`, a compiler may fold a product or quotient with zero wrongly.
    bool opaque = p->imprecise || (p->dialect->takes_liberties && value == 0);
    bk_text_format(p->out, opaque ? "OPAQUE(FROM_BITS(0x%xu))" : "FROM_BITS(0x%xu)", bits);
  }
}

void bk_print_value(const bk_printer *p, bk_value value) {
  if (p->ir->instrs[value].op == BK_OP_CONST && !p->dialect->names_constants) {
    print_constant(p, &p->ir->instrs[value]);
  } else {
    bk_text_format(p->out, "v%u", value);
  }
}

static void print_nan_test(const bk_printer *p, bk_value value) {
  const bk_instr *instr = &p->ir->instrs[value];
  if (instr->op == BK_OP_CONST) {
    bk_text_add(p->out, isnan(instr->imm.f) ? "true" : "false");
  } else {
    bk_text_format(p->out, "is_nan(v%u)", value);
  }
}

void bk_print_pattern(const bk_printer *p, const char *pattern, const bk_value *values) {
  for (const char *mark = strchr(pattern, '$'); mark; mark = strchr(pattern, '$')) {
    bk_text_append(p->out, pattern, (size_t)(mark - pattern));
    bool tests = mark[1] == 'N';
    (tests ? print_nan_test : bk_print_value)(p, values[mark[1 + tests] - '0']);
    pattern = mark + 2 + tests;
  }
  bk_text_add(p->out, pattern);
}

static void print_param(const bk_printer *p, uint32_t param) {
  const uint8_t *types = p->ir->param_types;
  uint32_t word = bk_shader_view_word(p->layout->view_count);
  for (uint32_t i = 0; i < param; i++) word += types[i] == BK_F64 ? 2 : 1;
  if (types[param] == BK_F64) {
    bk_text_format(p->out, "MAKE_DOUBLE(WORD(%u), WORD(%u))", word, word + 1);
  } else {
    bk_text_format(p->out, types[param] == BK_F32 ? "FROM_BITS(WORD(%u))" : "WORD(%u)", word);
  }
}

static bool print_leaf(const bk_printer *p, const bk_instr *instr) {
  uint32_t imm = (uint32_t)instr->imm.i;
  switch (instr->op) {
    case BK_OP_CONST: print_constant(p, instr); return true;
    case BK_OP_THREAD: bk_text_format(p->out, "thread%u", imm); return true;
    case BK_OP_SIZE: bk_text_format(p->out, "WORD(%u)", BK_WORD_SIZE + imm); return true;
    case BK_OP_WORKGROUP: bk_text_format(p->out, "WORKGROUP(%u)", imm); return true;
    case BK_OP_LOCAL_ID: bk_text_format(p->out, "LOCAL_ID(%u)", imm); return true;
    case BK_OP_PARAM: print_param(p, imm); return true;
    case BK_OP_LENGTH: bk_print_length(p, imm); return true;
    default: return false;
  }
}

static const char *f32_conversion(bk_op op, bk_type from) {
  switch (op) {
    case BK_OP_TO_FLOAT: return from == BK_I32 ? "FLOAT(INT($0))" : NULL;
    case BK_OP_TO_FLOAT_U: return "FLOAT($0)";
    case BK_OP_TO_INT: return "to_int($0)";
    case BK_OP_BITS: return "BITS($0)";
    case BK_OP_FROM_BITS: return "FROM_BITS($0)";
    default: return NULL;
  }
}

static const char *f64_conversion(bk_op op, bk_type from, bool native) {
  switch (op) {
    case BK_OP_TO_FLOAT:
      if (from == BK_F64) return native ? "FLOAT($0)" : "narrow($0)";
      if (from == BK_F32) return native ? "(double)$0" : "widen($0)";
      return native ? "(double)INT($0)" : "widen_whole(magnitude($0), $0 & 0x80000000u)";
    case BK_OP_TO_FLOAT_U: return native ? "(double)$0" : "widen_whole($0, 0u)";
    case BK_OP_TO_INT: return native ? "fabs($0) < 0x1p31 ? UINT(INT($0)) : 0x80000000u" : NULL;
    case BK_OP_BITS: return native ? "UINT(as_ulong($0) >> 32)" : NULL;
    case BK_OP_FROM_BITS: return "MAKE_DOUBLE(0u, $0)";
    default: return NULL;
  }
}

static const char *float_pattern(const bk_printer *p, bk_op op, bk_type type, bool same_operands) {
  if (type == BK_F64) return p->target->has_f64 ? float_patterns[op] : NULL;
  if (p->target->favours_speed && op == BK_OP_DIV) return "driver_divide($0, $1)";
  if (p->target->favours_speed && op == BK_OP_SQRT) return "driver_sqrt($0)";
  const char *own = p->dialect->takes_liberties ? bk_guarded_pattern(p, op, same_operands) : NULL;
  if (own) return own;
  if (!p->target->rounds_division && op == BK_OP_DIV) return "divide($0, $1)";
  if (!p->target->rounds_division && op == BK_OP_SQRT) return "square_root($0)";
  return float_patterns[op];
}

static bool is_power_of_two(const bk_instr *instr) {
  return instr->op == BK_OP_CONST && !((uint32_t)instr->imm.i & ((uint32_t)instr->imm.i - 1));
}

static const char *pattern_of(const bk_printer *p, bk_value value) {
  const bk_instr *instr = &p->ir->instrs[value];
  const bk_value *operands = bk_operands(p->ir, value);
  bk_type from = p->ir->instrs[operands[0]].type;
  if (instr->op == BK_OP_SELECT) return "SELECT($0, $1, $2)";
  if (instr->op == BK_OP_DRIVER_MATH) return driver_patterns[instr->imm.i];
  if (instr->op == BK_OP_INVERSE_SQRT) return "INVERSE_SQRT($0)";
  if (instr->imm.i == BK_ROUGH) return instr->op == BK_OP_DIV ? "($0 / $1)" : "(sqrt($0))";
  if (bk_ops[instr->op].kind == BK_KIND_MIXED) {
    return from == BK_F64 || instr->type == BK_F64
               ? f64_conversion(instr->op, from, p->target->has_f64)
               : f32_conversion(instr->op, from);
  }
  if (from == BK_BOOL) return bool_patterns[instr->op];
  if (instr->op == BK_OP_REM_U && is_power_of_two(&p->ir->instrs[operands[1]]))
    return "$0 & ($1 - 1u)";
  if (from == BK_I32) return integer_patterns[instr->op];
  return float_pattern(p, instr->op, from, instr->count == 2 && operands[0] == operands[1]);
}

bool bk_print_expression(const bk_printer *p, bk_value value) {
  const bk_instr *instr = &p->ir->instrs[value];
  if (bk_print_subgroup_operation(p, value)) return true;
  if (bk_ops[instr->op].kind == BK_KIND_LEAF) return print_leaf(p, instr);
  const char *pattern = pattern_of(p, value);
  if (pattern) bk_print_pattern(p, pattern, bk_operands(p->ir, value));
  return pattern != NULL;
}
