#include <math.h>
#include <string.h>

#include "compiler/cpu/lower/lowering.h"

bk_vreg bk_scalar_op(bk_lowering *l, bk_machine_op op, bk_vreg a, bk_vreg b) {
  return bk_append(l->code, (bk_virtual_instr){.op = op, .may_wait = true, .sources = {a, b}});
}

bk_vreg bk_scalar_select(bk_lowering *l, bk_test test, bk_vreg x, bk_vreg y) {
  return bk_append(l->code, (bk_virtual_instr){.op = BK_S_SELECT,
                                               .detail = test.condition,
                                               .may_wait = true,
                                               .sources = {test.a, test.b, x, y}});
}

bk_vreg bk_vector_op(bk_lowering *l, bk_machine_op op, bk_type type, bk_vreg a, bk_vreg b) {
  return bk_append(l->code, (bk_virtual_instr){.op = op, .type = type, .sources = {a, b}});
}

bk_vreg bk_widen(bk_lowering *l, bk_narrow_kind kind, bk_vreg value, int half) {
  return bk_append(l->code, (bk_virtual_instr){BK_V_WIDEN, .detail = kind, .may_wait = true,
                                               .imm = half, .sources = {value}});
}

static bk_vreg narrow(bk_lowering *l, bk_narrow_kind kind, const bk_vreg halves[2]) {
  bk_vreg high = bk_parts_of(l->code->target, BK_F64) > 1 ? halves[1] : 0;
  return bk_append(
      l->code, (bk_virtual_instr){.op = BK_V_NARROW, .detail = kind, .sources = {halves[0], high}});
}

static bk_vreg repeated_pair(bk_lowering *l, uint32_t low, uint32_t high) {
  uint32_t lanes[BK_MAX_LANES];
  for (int i = 0; i < BK_MAX_LANES; i++) lanes[i] = i % 2 ? high : low;
  return bk_pooled(l->code, BK_VECTOR, lanes);
}

bk_vreg bk_repeated(bk_lowering *l, uint32_t lane) { return repeated_pair(l, lane, lane); }

bk_vreg bk_pattern(bk_lowering *l, bk_type type, bool inverted) {
  bk_vreg *made = &l->patterns[type][inverted];
  uint32_t high = bk_is_float(type) ? 1U << 31 : type == BK_I32 ? 31 : 0;
  uint32_t flip = inverted ? UINT32_MAX : 0;
  if (!*made) *made = repeated_pair(l, (type == BK_F64 ? 0 : high) ^ flip, high ^ flip);
  return *made;
}

bk_vreg bk_frame_field(bk_lowering *l, int32_t offset) {
  return bk_new_vreg(l->code, BK_SCALAR, (bk_location){BK_IN_FRAME, offset});
}

void bk_complete_forms(bk_lowering *l, bk_value value) {
  const bk_node *node = &l->program->nodes[value];
  bk_forms *forms = &l->forms[value];
  if (!node->varying && node->type == BK_BOOL) {
    if (!forms->test.a && forms->scalar) forms->test = (bk_test){BK_IF_NE, forms->scalar, l->zero};
    if (!forms->test.a) {
      bk_vreg any = bk_vector_op(l, BK_V_ANY, BK_I32, forms->vector[0], 0);
      forms->test = (bk_test){forms->inverted ? BK_IF_EQ : BK_IF_NE, any, l->zero};
    }
    if (!forms->scalar) forms->scalar = bk_scalar_select(l, forms->test, l->all_ones, l->zero);
  }
  if (!node->varying && node->type == BK_I32) {
    if (!forms->scalar)
      forms->scalar = bk_vector_op(l, BK_V_FIRST_LANE, BK_I32, forms->vector[0], 0);
    forms->widened =
        node->range.low < 0 ? bk_scalar_op(l, BK_S_WIDEN, forms->scalar, 0) : forms->scalar;
  }
  if (!forms->vector[0]) {
    forms->vector[0] = bk_append(
        l->code,
        (bk_virtual_instr){BK_V_SPLAT, node->type, .may_wait = true, .sources = {forms->scalar}});
  }
  if (!forms->vector[1]) forms->vector[1] = forms->vector[0];
  if (node->type == BK_BOOL) bk_add_wide_masks(l, value);
}

static bk_forms constant(bk_lowering *l, const bk_node *node) {
  uint32_t low = node->type == BK_BOOL ? -(uint32_t)node->imm.i : (uint32_t)node->imm.i;
  if (node->type == BK_F64) {
    return (bk_forms){.vector = {repeated_pair(l, low, (uint32_t)(node->imm.i >> 32))}};
  }
  if (node->type == BK_F32) {
    float single = (float)node->imm.f;
    memcpy(&low, &single, sizeof low);
  }
  return (bk_forms){.scalar = bk_immediate_vreg(l->code, (int32_t)low),
                    .vector = {(node->type == BK_BOOL ? bk_mask_constant : bk_repeated)(l, low)}};
}

static bk_forms leaf(bk_lowering *l, const bk_node *node) {
  static const uint32_t numbers[BK_MAX_LANES] = {0, 1, 2,  3,  4,  5,  6,  7,
                                                 8, 9, 10, 11, 12, 13, 14, 15};
  int32_t offset = l->layout->params_at + 8 * (int32_t)bk_buffer_of(node);
  switch (node->op) {
    case BK_OP_CONST: return constant(l, node);
    case BK_OP_LANE: return (bk_forms){.vector = {bk_pooled(l->code, BK_VECTOR, numbers)}};
    case BK_OP_SIZE: offset = BK_FRAME_FIELD(size, node->imm.i); break;
    case BK_OP_BOX: offset = BK_FRAME_FIELD(box, node->imm.i); break;
    case BK_OP_LENGTH: offset = BK_BUFFER_FIELD(node->imm.i, length); break;
    default: break;
  }
  bk_element element = node->type == BK_F64 ? BK_ELEMENT_F64 : BK_ELEMENT_I32;
  bk_vreg splat = bk_append(
      l->code, (bk_virtual_instr){
                   .op = BK_V_LOAD_SPLAT, .detail = element, .may_wait = true, .imm = offset});
  return (bk_forms){.scalar = bk_frame_field(l, offset), .vector = {splat}};
}

static const struct {
  uint8_t scalar, vector;
} direct[BK_OP_COUNT] = {
    [BK_OP_ADD] = {BK_S_ADD, BK_V_ADD}, [BK_OP_SUB] = {BK_S_SUB, BK_V_SUB},
    [BK_OP_MUL] = {BK_S_MUL, BK_V_MUL}, [BK_OP_AND] = {BK_S_AND, 0},
    [BK_OP_OR] = {BK_S_OR, 0},          [BK_OP_XOR] = {BK_S_XOR, 0},
    [BK_OP_SHL] = {BK_S_SHL, 0},        [BK_OP_SHR] = {BK_S_SHR, 0},
    [BK_OP_SHR_U] = {BK_S_SHR_U, 0},    [BK_OP_MUL_HIGH_U] = {BK_S_MUL_HIGH_U, BK_V_MUL_HIGH_U},
    [BK_OP_MIN] = {BK_IF_LT, BK_V_MIN}, [BK_OP_MAX] = {BK_IF_GT, BK_V_MAX},
    [BK_OP_EQ] = {BK_IF_EQ, 0},         [BK_OP_NE] = {BK_IF_NE, 0},
    [BK_OP_LT] = {BK_IF_LT, 0},         [BK_OP_LE] = {BK_IF_LE, 0},
    [BK_OP_LT_U] = {BK_IF_BELOW, 0},    [BK_OP_DIV] = {0, BK_V_DIV},
    [BK_OP_SQRT] = {0, BK_V_SQRT},
};

// A uniform operation on integers or bools, in general registers.
static bk_forms in_scalars(bk_lowering *l, const bk_node *node) {
  const bk_forms *first = &l->forms[node->operands[0]];
  bk_vreg a = first->scalar;
  bk_vreg b = l->forms[node->operands[node->count - 1]].scalar;
  bk_test test = {direct[node->op].scalar, a, b};
  if (bk_ops[node->op].kind == BK_KIND_COMPARE) return (bk_forms){.test = test};
  int shift = bk_constant_shift(l, node);
  bk_forms forms = {0};
  switch (node->op) {
    case BK_OP_MIN:
    case BK_OP_MAX: forms.scalar = bk_scalar_select(l, test, a, b); break;
    case BK_OP_NEG: forms.scalar = bk_scalar_op(l, BK_S_SUB, l->zero, a); break;
    case BK_OP_ABS:
      forms.scalar = bk_scalar_select(l, (bk_test){BK_IF_LT, a, l->zero},
                                      bk_scalar_op(l, BK_S_SUB, l->zero, a), a);
      break;
    case BK_OP_NOT:
      forms.scalar = bk_scalar_op(l, BK_S_XOR, a, l->all_ones);
      forms.test = (bk_test){first->test.condition ^ 1, first->test.a, first->test.b};
      break;
    case BK_OP_SELECT:
      forms.scalar = bk_scalar_select(l, first->test, l->forms[node->operands[1]].scalar, b);
      break;
    default:
      if (shift >= 0) b = bk_immediate_vreg(l->code, shift);
      bool is_scaling = shift >= 0 && node->op == BK_OP_MUL;
      forms.scalar = bk_scalar_op(l, is_scaling ? BK_S_SHL : direct[node->op].scalar, a, b);
  }
  return forms;
}

static bool is_never_nan(const bk_program *program, bk_value value) {
  const bk_node *node = &program->nodes[value];
  if (node->op == BK_OP_CONST) return !isnan(node->imm.f);
  return node->op == BK_OP_TO_FLOAT && program->nodes[node->operands[0]].type == BK_I32;
}

// Unless the target's `min` and `max` are IEEE's, they give their second source for a NaN and for
// zeros of either sign.
static bk_vreg extreme(bk_lowering *l, const bk_node *node, int half) {
  int first = !is_never_nan(l->program, node->operands[0]);
  const bk_node *tame = &l->program->nodes[node->operands[first]];
  bk_type type = node->type;
  bk_machine_op op = direct[node->op].vector;
  bk_vreg a = l->forms[node->operands[first]].vector[half];
  bk_vreg b = l->forms[node->operands[!first]].vector[half];
  bk_vreg result = bk_vector_op(l, op, type, a, b);
  if (type == BK_I32 || l->code->target->min_keeps_nan) return result;
  bool is_constant = tame->op == BK_OP_CONST;
  if (is_never_nan(l->program, node->operands[first]) &&
      !(is_constant && tame->imm.i == INT64_MIN)) {
    if (op == BK_V_MIN || (is_constant && tame->imm.i)) return result;
    bk_vreg kept = bk_pattern(l, type, true);
    return bk_vector_op(l, BK_V_AND, type, result,
                        is_constant ? kept : bk_vector_op(l, BK_V_OR, type, a, kept));
  }
  bk_vreg swapped = bk_vector_op(l, op, type, b, a);
  if (op == BK_V_MIN) return bk_vector_op(l, BK_V_OR, type, result, swapped);
  if (l->code->target->has_logic) {
    // The sign that both have, and the other bits of either.
    int table = (BK_LOGIC_A & BK_LOGIC_B) | ((BK_LOGIC_A | BK_LOGIC_B) & ~BK_LOGIC_C);
    return bk_ternary(l, type, table, result, swapped, bk_pattern(l, type, false));
  }
  return bk_vector_op(l, BK_V_OR, type, bk_vector_op(l, BK_V_AND, type, result, swapped),
                      bk_vector_op(l, BK_V_UNORDERED, type, a, b));
}

static bk_vreg fused(bk_lowering *l, const bk_node *node, int half) {
  bk_virtual_instr instr = {.op = BK_V_FMA, .type = node->type};
  for (int i = 0; i < 3; i++) {
    bk_value operand = node->operands[i];
    if (l->program->nodes[operand].op == BK_OP_NEG) {
      instr.detail ^= i == 2 ? BK_NEGATE_ADDEND : BK_NEGATE_PRODUCT;
      operand = bk_operand_of(l->program, operand, 0);
    }
    instr.sources[i] = l->forms[operand].vector[half];
  }
  return bk_append(l->code, instr);
}

// Where doubles take two registers, each half of a permuted one draws on one half only.
static bk_vreg permute(bk_lowering *l, const bk_node *node, int half) {
  const bk_target *target = l->code->target;
  int words = node->type == BK_F64 ? 2 : 1;
  int in_register = target->lanes * words / bk_parts_of(target, node->type);
  uint32_t indices[BK_MAX_LANES] = {0};
  uint32_t word = 0;
  for (int i = 0; i < in_register; i++) {
    int lane = (half * in_register + i) / words;
    word = (uint32_t)((uint64_t)node->imm.i >> (4 * lane) & 15) * words + i % words;
    indices[i] = word % in_register;
    if (target->permutes_bytes) indices[i] = indices[i] * 0x04040404U + 0x03020100U;
  }
  bk_vreg value = bk_plain_vector(l, node->operands[0], word >= (uint32_t)in_register);
  bk_vreg order = bk_pooled(l->code, BK_VECTOR, indices);
  if (node->type != BK_BOOL || !bk_has_masks(target)) {
    return bk_vector_op(l, BK_V_PERMUTE, node->type, value, order);
  }
  bk_vreg none = bk_pattern(l, BK_BOOL, false);
  value = bk_select_lanes(l, BK_I32, value, bk_pattern(l, BK_BOOL, true), none);
  return bk_vector_op(l, BK_V_LT, BK_I32, bk_vector_op(l, BK_V_PERMUTE, BK_I32, value, order),
                      none);
}

// Each word comes from the register that bit 3 of its offset names.
static bk_vreg look_up_halves(bk_lowering *l, const bk_node *node, int half) {
  const bk_vreg *window = l->forms[node->operands[0]].vector;
  bk_vreg words = l->forms[node->operands[1 + half]].vector[0];
  bk_vreg is_high =
      bk_append(l->code, (bk_virtual_instr){BK_V_SHL, BK_I32, .imm = 28, .sources = {words}});
  bk_vreg low = bk_vector_op(l, BK_V_PERMUTE, BK_F64, window[0], words);
  bk_vreg high = bk_vector_op(l, BK_V_PERMUTE, BK_F64, window[1], words);
  return bk_select_lanes(l, BK_F64, is_high, high, low);
}

static bk_vreg look_up(bk_lowering *l, const bk_node *node, int half) {
  if (bk_parts(l, node) > 1) return look_up_halves(l, node, half);
  bk_virtual_instr instr = {BK_V_LOOKUP, node->type, .sources = {0}};
  for (int i = 0; i < 3; i++) instr.sources[i] = l->forms[node->operands[i]].vector[0];
  if (!bk_has_masks(l->code->target))
    return bk_vector_op(l, BK_V_PERMUTE, node->type, instr.sources[0], instr.sources[2]);
  if (node->type == BK_F64) instr.sources[2] = bk_widen(l, BK_AS_SIGNED, instr.sources[2], 0);
  return bk_append(l->code, instr);
}

static bk_vreg blend(bk_lowering *l, const bk_node *node, int half, bk_vreg a, bk_vreg b) {
  const bk_target *target = l->code->target;
  int32_t words = (int32_t)node->imm.i;
  if (bk_has_masks(target)) {
    return bk_select_lanes(l, node->type, bk_mask_constant(l, (uint32_t)words), b, a);
  }
  if (node->type == BK_F64) {
    int count = target->lanes / 2;
    words = 0;
    for (int i = 0; i < count; i++) words |= (node->imm.i >> (half * count + i) & 1) * 3 << 2 * i;
    if (!words || words == (1 << target->lanes) - 1) return words ? b : a;
  }
  return bk_append(l->code,
                   (bk_virtual_instr){BK_V_BLEND, node->type, .imm = words, .sources = {a, b}});
}

static bk_vreg convert(bk_lowering *l, const bk_node *node, int half) {
  const bk_forms *value = &l->forms[node->operands[0]];
  bk_type from = l->program->nodes[node->operands[0]].type;
  bk_narrow_kind kind = from == BK_I32 || node->type == BK_I32 ? BK_AS_INT : BK_AS_FLOAT;
  if (node->op == BK_OP_TO_FLOAT_U) kind = BK_AS_UNSIGNED;
  if (node->op == BK_OP_BITS || node->op == BK_OP_FROM_BITS) kind = BK_AS_TOP;
  if (node->type == BK_F64) {
    bool reloads = node->op == BK_OP_TO_FLOAT && value->doubled[half];
    return reloads ? value->doubled[half] : bk_widen(l, kind, value->vector[0], half);
  }
  if (from == BK_F64) return narrow(l, kind, value->vector);
  if (kind == BK_AS_TOP) return value->vector[0];
  return bk_append(l->code, (bk_virtual_instr){from == BK_I32 ? BK_V_TO_FLOAT : BK_V_TO_INT, BK_F32,
                                               kind, .sources = {value->vector[0]}});
}

static bk_vreg in_lanes(bk_lowering *l, const bk_node *node, int half) {
  bk_type type = node->type;
  bk_vreg a = l->forms[node->operands[0]].vector[half];
  bk_vreg b = node->count == 2 ? l->forms[node->operands[1]].vector[half] : 0;
  bk_virtual_instr instr = {.type = type, .sources = {a, b}};
  switch (node->op) {
    case BK_OP_MIN:
    case BK_OP_MAX: return extreme(l, node, half);
    case BK_OP_FMA: return fused(l, node, half);
    case BK_OP_SELECT: return bk_lower_select(l, node, half);
    case BK_OP_INVERSE_SQRT:
      return bk_lower_inverse_root(l, a, node->imm.i == BK_RADICAND_IS_POSITIVE);
    case BK_OP_LOOKUP: return look_up(l, node, half);
    case BK_OP_FIRST_LANE:
    case BK_OP_PERMUTE: return permute(l, node, half);
    case BK_OP_TO_FLOAT:
    case BK_OP_TO_FLOAT_U:
    case BK_OP_TO_INT:
    case BK_OP_BITS:
    case BK_OP_FROM_BITS: return convert(l, node, half);
    case BK_OP_SHL:
    case BK_OP_SHR:
    case BK_OP_SHR_U: return bk_lower_shift(l, node);
    case BK_OP_AND:
    case BK_OP_OR:
    case BK_OP_XOR:
    case BK_OP_NOT: return bk_lower_logic(l, node);
    case BK_OP_NEG:
      if (type == BK_I32) return bk_vector_op(l, BK_V_SUB, type, bk_pattern(l, BK_BOOL, false), a);
      return bk_vector_op(l, BK_V_XOR, type, a, bk_pattern(l, type, false));
    case BK_OP_ABS:
      if (type == BK_I32) return bk_vector_op(l, BK_V_ABS, type, a, 0);
      return bk_vector_op(l, BK_V_AND, type, a, bk_pattern(l, type, true));
    case BK_OP_FLOOR:
    case BK_OP_CEIL:
    case BK_OP_TRUNC:
    case BK_OP_NEAREST:
      instr.op = BK_V_ROUND;
      instr.detail = node->op;
      return bk_append(l->code, instr);
    case BK_OP_BLEND: return blend(l, node, half, a, b);
    default:
      if (bk_constant_shift(l, node) >= 0) return bk_lower_shift(l, node);
      return bk_vector_op(l, direct[node->op].vector, type, a, b);
  }
}

static bool suits_scalars(const bk_program *program, const bk_node *node) {
  if (node->varying || bk_is_float(node->type)) return false;
  for (uint32_t i = 0; i < node->count; i++) {
    const bk_node *operand = &program->nodes[node->operands[i]];
    if (operand->varying || bk_is_float(operand->type)) return false;
  }
  return bk_ops[node->op].kind != BK_KIND_MIXED || node->op == BK_OP_SELECT;
}

void bk_lower_value(bk_lowering *l, bk_value at) {
  const bk_node *node = &l->program->nodes[at];
  bk_forms *forms = &l->forms[at];
  bk_op_kind kind = bk_ops[node->op].kind;
  if (kind == BK_KIND_LEAF) {
    *forms = leaf(l, node);
  } else if (suits_scalars(l->program, node)) {
    *forms = in_scalars(l, node);
  } else if (node->op == BK_OP_ANY) {
    bk_vreg any = bk_vector_op(l, BK_V_ANY, BK_I32, bk_plain_vector(l, node->operands[0], 0), 0);
    forms->test = (bk_test){BK_IF_NE, any, l->zero};
  } else if (node->op == BK_OP_FIRST_LANE && node->type == BK_I32) {
    forms->scalar =
        bk_vector_op(l, BK_V_FIRST_LANE, BK_I32, l->forms[node->operands[0]].vector[0], 0);
  } else if (kind == BK_KIND_COMPARE) {
    *forms = bk_lower_comparison(l, node);
  } else if (kind == BK_KIND_LOGIC && node->type == BK_BOOL) {
    *forms = bk_lower_mask_logic(l, node);
  } else {
    for (int half = 0; half < bk_parts(l, node); half++) {
      forms->vector[half] = in_lanes(l, node, half);
    }
  }
  bk_complete_forms(l, at);
}
