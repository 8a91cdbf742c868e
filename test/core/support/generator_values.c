#include <math.h>
#include <stdlib.h>

#include "generator_state.h"

// Sums of a few hundred such values are still exact in f32.
#define WHOLE_CEILING 0x1p14

static bool chance(generator *g, int32_t percent) { return test_chance(&g->random, percent); }
static int32_t between(generator *g, int32_t low, int32_t high) {
  return test_between(&g->random, low, high);
}
static bk_type type_of(const generator *g, bk_value value) { return g->ir->instrs[value].type; }
static bool is_whole(const generator *g) { return g->c->floats == TEST_FLOATS_WHOLE; }

bk_value gen_emit(generator *g, bk_op op, bk_type type, int64_t imm, const bk_value *operands,
                  size_t count) {
  bk_value value = g->ir->count;
  if (value == GEN_MAX_VALUES) abort();
  if (!bk_ir_append(g->ir, op, type, (bk_immediate){imm}, operands, (uint32_t)count)) abort();
  g->magnitude[value] = GEN_TAME_MAGNITUDE;
  for (size_t i = 0; i < count; i++) {
    g->magnitude[value] = fmax(g->magnitude[value], g->magnitude[operands[i]]);
  }
  if (op == BK_OP_ADD || op == BK_OP_SUB) {
    g->magnitude[value] = g->magnitude[operands[0]] + g->magnitude[operands[1]];
  }
  if (op == BK_OP_MUL) g->magnitude[value] = g->magnitude[operands[0]] * g->magnitude[operands[1]];
  if (!bk_is_float(type)) g->magnitude[value] = 0;
  return value;
}

bk_value gen_constant(generator *g, bk_type type, double value) {
  bk_immediate imm = {.f = type == BK_F32 ? (float)value : value};
  if (!bk_is_float(type)) imm.i = (int64_t)value;
  bk_value constant = gen_emit(g, BK_OP_CONST, type, imm.i, NULL, 0);
  if (bk_is_float(type)) g->magnitude[constant] = fabs(value);
  return constant;
}

bk_value gen_with(generator *g, bk_op op, bk_value left, double right) {
  bk_type type = type_of(g, left);
  bk_value constant = gen_constant(g, type, right);
  return GEN_EMIT(g, op, bk_ops[op].kind == BK_KIND_COMPARE ? BK_BOOL : type, 0, left, constant);
}

void gen_offer(generator *g, bk_value value) {
  if (g->pool_count < GEN_MAX_POOL) g->pool[g->pool_count++] = value;
}

bk_type gen_number_type(generator *g) {
  if (chance(g, 45)) return BK_I32;
  return g->has_f64 && chance(g, 35) ? BK_F64 : BK_F32;
}

bk_type gen_type(generator *g) { return chance(g, 15) ? BK_BOOL : gen_number_type(g); }

static bk_type float_type(generator *g) { return g->has_f64 && chance(g, 40) ? BK_F64 : BK_F32; }

bk_value gen_tame(generator *g, bk_value value) {
  if (!is_whole(g) || g->magnitude[value] <= GEN_TAME_MAGNITUDE) return value;
  value = gen_with(g, BK_OP_MAX, value, -GEN_TAME_MAGNITUDE);
  value = gen_with(g, BK_OP_MIN, value, GEN_TAME_MAGNITUDE);
  g->magnitude[value] = GEN_TAME_MAGNITUDE;
  return value;
}

static bk_value zero_where(generator *g, bk_value condition, bk_value value) {
  bk_value zero = gen_constant(g, type_of(g, value), 0);
  return GEN_EMIT(g, BK_OP_SELECT, type_of(g, value), 0, condition, zero, value);
}

// Replaces what a GPU may flush, and both zeros, by one zero.
static bk_value without_tiny(generator *g, bk_value value) {
  bk_value size = GEN_EMIT(g, BK_OP_ABS, type_of(g, value), 0, value);
  return zero_where(g, gen_with(g, BK_OP_LT, size, 1e-30), value);
}

// Brings a new float back among those on which every backend agrees.
static bk_value settle(generator *g, bk_value value) {
  if (g->c->floats == TEST_FLOATS_GPU) return without_tiny(g, value);
  return g->magnitude[value] > WHOLE_CEILING ? gen_tame(g, value) : value;
}

static bk_value small_float(generator *g, bk_value integer, bk_type type) {
  bk_value small = gen_with(g, BK_OP_REM, integer, GEN_TAME_MAGNITUDE);
  return GEN_EMIT(g, BK_OP_TO_FLOAT, type, 0, small);
}

bk_value gen_convert(generator *g, bk_value value, bk_type type) {
  bk_type from = type_of(g, value);
  if (from == type) return value;
  if (type == BK_BOOL) return gen_with(g, BK_OP_LT, value, between(g, 0, 3));
  if (from == BK_BOOL) return zero_where(g, value, gen_constant(g, type, 1));
  if (type == BK_I32) return GEN_EMIT(g, BK_OP_TO_INT, type, 0, value);
  if (from == BK_I32 && is_whole(g)) return small_float(g, value, type);
  return GEN_EMIT(g, BK_OP_TO_FLOAT, type, 0, value);
}

static bk_value leaf(generator *g, bk_type type) {
  if (type == BK_BOOL) {
    if (chance(g, 10)) return gen_constant(g, type, chance(g, 50));
    return gen_convert(g, gen_pick(g, BK_I32), type);
  }
  if (type == BK_I32) return gen_constant(g, type, test_any_integer(&g->random));
  return gen_constant(g, type, test_any_float(&g->random, type, g->c->floats));
}

bk_value gen_pick(generator *g, bk_type type) {
  if (chance(g, 12)) return leaf(g, type);
  int32_t last = (int32_t)g->pool_count - 1;
  for (int32_t at = chance(g, 45) ? last : between(g, 0, last); at >= 0; at--) {
    if (type_of(g, g->pool[at]) == type && chance(g, 70)) return g->pool[at];
  }
  return chance(g, 50) ? leaf(g, type) : gen_convert(g, g->pool[between(g, 0, last)], type);
}

static bk_value apply(generator *g, bk_op op, bk_type type, bk_type operand_type) {
  bk_value operands[3] = {0};
  for (int i = 0; i < bk_ops[op].operands; i++) {
    bool constant = i > 0 && operand_type == BK_I32 && chance(g, 25);
    operands[i] = constant ? leaf(g, BK_I32) : gen_pick(g, operand_type);
  }
  return gen_emit(g, op, type, 0, operands, (size_t)bk_ops[op].operands);
}

// Whether it is rounded once or twice then makes no difference.
static bk_value fused_exact_product(generator *g, bk_type type) {
  bk_value a = small_float(g, gen_pick(g, BK_I32), type);
  bk_value b = small_float(g, gen_pick(g, BK_I32), type);
  bk_value addend = is_whole(g) ? a : gen_pick(g, type);
  bk_value value = GEN_EMIT(g, BK_OP_FMA, type, 0, a, b, addend);
  g->magnitude[value] = GEN_TAME_MAGNITUDE * (GEN_TAME_MAGNITUDE + 1.0);
  return settle(g, value);
}

static bk_value whole_quotient_or_root(generator *g, bk_op op, bk_type type) {
  bk_value result = small_float(g, gen_pick(g, BK_I32), type), factor = result;
  if (op == BK_OP_DIV) {
    factor = gen_with(g, BK_OP_OR, gen_with(g, BK_OP_AND, gen_pick(g, BK_I32), 255), 1);
    factor = GEN_EMIT(g, BK_OP_TO_FLOAT, type, 0, factor);
  }
  bk_value operands[] = {GEN_EMIT(g, BK_OP_MUL, type, 0, result, factor), factor};
  bk_value value = gen_emit(g, op, type, 0, operands, (size_t)bk_ops[op].operands);
  g->magnitude[value] = GEN_TAME_MAGNITUDE;
  return value;
}

static bk_value compute_float(generator *g, bk_type type) {
  static const bk_op ops[] = {
      BK_OP_ADD,      BK_OP_ADD,      BK_OP_ADD,        BK_OP_SUB,       BK_OP_SUB,   BK_OP_MUL,
      BK_OP_MUL,      BK_OP_MUL,      BK_OP_NEG,        BK_OP_ABS,       BK_OP_MIN,   BK_OP_MAX,
      BK_OP_DIV,      BK_OP_SQRT,     BK_OP_FLOOR,      BK_OP_CEIL,      BK_OP_TRUNC, BK_OP_NEAREST,
      BK_OP_TO_FLOAT, BK_OP_TO_FLOAT, BK_OP_TO_FLOAT_U, BK_OP_FROM_BITS, BK_OP_FMA};
  bk_op op = TEST_PICK(&g->random, ops);
  switch (op) {
    case BK_OP_MIN:
    case BK_OP_MAX: return apply(g, op, type, type);
    case BK_OP_FMA: return fused_exact_product(g, type);
    case BK_OP_DIV:
    case BK_OP_SQRT:
      if (is_whole(g)) return whole_quotient_or_root(g, op, type);
      return settle(g, apply(g, op, type, type));
    case BK_OP_TO_FLOAT_U:
    case BK_OP_FROM_BITS:
      if (!is_whole(g)) return settle(g, apply(g, op, type, BK_I32));
      return small_float(g, gen_pick(g, BK_I32), type);
    case BK_OP_TO_FLOAT: return gen_convert(g, gen_pick(g, gen_number_type(g)), type);
    default: return settle(g, apply(g, op, type, type));
  }
}

bk_value gen_bits(generator *g, bk_value value) {
  if (g->c->floats != TEST_FLOATS_IEEE) value = without_tiny(g, value);
  bk_value is_nan = GEN_EMIT(g, BK_OP_NE, BK_BOOL, 0, value, value);
  return zero_where(g, is_nan, GEN_EMIT(g, BK_OP_BITS, BK_I32, 0, value));
}

static bk_value compute_integer(generator *g) {
  static const bk_op ops[] = {
      BK_OP_ADD, BK_OP_ADD,        BK_OP_SUB,       BK_OP_MUL,    BK_OP_NEG,    BK_OP_ABS,
      BK_OP_MIN, BK_OP_MAX,        BK_OP_QUOT,      BK_OP_REM,    BK_OP_QUOT_U, BK_OP_REM_U,
      BK_OP_SHL, BK_OP_MUL_HIGH_U, BK_OP_MUL_MOD_U, BK_OP_SHR,    BK_OP_SHR_U,  BK_OP_AND,
      BK_OP_OR,  BK_OP_XOR,        BK_OP_NOT,       BK_OP_TO_INT, BK_OP_BITS};
  bk_op op = TEST_PICK(&g->random, ops);
  if (op == BK_OP_BITS) return gen_bits(g, gen_pick(g, float_type(g)));
  return apply(g, op, BK_I32, op == BK_OP_TO_INT ? float_type(g) : BK_I32);
}

// The test that guards a stencil's border.
static bk_value compare_axis(generator *g) {
  gen_index axis = g->axes[between(g, 0, (int32_t)g->axis_count - 1)];
  int32_t margin = between(g, 0, 2);
  if (chance(g, 50)) return gen_with(g, BK_OP_LE, axis.value, (double)(axis.reach - margin));
  bk_value edge = gen_constant(g, BK_I32, margin);
  return GEN_EMIT(g, BK_OP_LT, BK_BOOL, 0, edge, axis.value);
}

static bk_value compute_bool(generator *g) {
  static const bk_op logic[] = {BK_OP_AND, BK_OP_AND, BK_OP_OR, BK_OP_XOR, BK_OP_NOT};
  static const bk_op comparisons[] = {BK_OP_EQ, BK_OP_NE, BK_OP_LT, BK_OP_LT, BK_OP_LE, BK_OP_LT_U};
  if (chance(g, 20)) return compare_axis(g);
  if (chance(g, 25)) return apply(g, TEST_PICK(&g->random, logic), BK_BOOL, BK_BOOL);
  bk_op op = TEST_PICK(&g->random, comparisons);
  return apply(g, op, BK_BOOL, op == BK_OP_LT_U ? BK_I32 : gen_number_type(g));
}

bk_value gen_compute(generator *g, bk_type type) {
  if (chance(g, 8)) {
    bk_value operands[3];
    for (int i = 0; i < 3; i++) operands[i] = gen_pick(g, i ? type : BK_BOOL);
    return gen_emit(g, BK_OP_SELECT, type, 0, operands, 3);
  }
  if (type == BK_BOOL) return compute_bool(g);
  return type == BK_I32 ? compute_integer(g) : compute_float(g, type);
}

int gen_buffer(generator *g, gen_role role) {
  int chosen = -1, seen = 0;
  for (uint32_t b = 0; b < g->ir->buffer_count; b++) {
    if (g->roles[b] == role && between(g, 0, seen++) == 0) chosen = (int)b;
  }
  return chosen;
}

// An axis, perhaps shifted and clamped, mirrored or folded, as stencils and resamplers do.
static gen_index coordinate(generator *g, gen_index axis) {
  if (chance(g, 70)) return axis;
  int32_t shift = between(g, -2, 2);
  bk_value value = gen_with(g, BK_OP_ADD, axis.value, shift);
  switch (between(g, 0, 4)) {
    case 0: return (gen_index){value, axis.reach + shift};
    case 1: return (gen_index){gen_with(g, BK_OP_QUOT, axis.value, 2), axis.reach / 2};
    case 2: value = gen_with(g, BK_OP_REM, value, (double)axis.reach + 1); break;
    case 3:
      value = gen_with(g, BK_OP_ADD, gen_with(g, BK_OP_MUL, axis.value, -1), (double)axis.reach);
      break;
    default: value = gen_with(g, BK_OP_MIN, gen_with(g, BK_OP_MAX, value, 0), (double)axis.reach);
  }
  return (gen_index){value, axis.reach};
}

// Parameter 0 is a small positive stride.
static gen_index scale(generator *g, gen_index term, int64_t dense_stride) {
  int64_t stride = chance(g, 75) ? dense_stride : between(g, 1, 4);
  if (stride == 1) return term;
  bk_value factor = 0;
  if (chance(g, 10)) {
    stride = g->c->params[0].i32;
    factor = gen_emit(g, BK_OP_PARAM, BK_I32, 0, NULL, 0);
  } else if (stride == g->c->size[0] && chance(g, 60)) {
    factor = gen_emit(g, BK_OP_SIZE, BK_I32, 0, NULL, 0);
  } else {
    factor = gen_constant(g, BK_I32, (double)stride);
  }
  return (gen_index){GEN_EMIT(g, BK_OP_MUL, BK_I32, 0, term.value, factor), term.reach * stride};
}

bk_value gen_affine_index(generator *g, int buffer) {
  int32_t offset = chance(g, 65) ? 0 : between(g, -3, 5);
  gen_index sum = {gen_constant(g, BK_I32, offset), offset};
  uint32_t first = chance(g, 60) ? 0 : (uint32_t)between(g, 0, (int32_t)g->axis_count - 1);
  int64_t stride = 1;
  for (uint32_t i = 0; i < g->axis_count && stride < 1 << 14; i++) {
    gen_index axis = g->axes[(first + i) % g->axis_count];
    if (chance(g, 35)) continue;
    gen_index term = scale(g, coordinate(g, axis), stride);
    sum.value = GEN_EMIT(g, BK_OP_ADD, BK_I32, 0, sum.value, term.value);
    sum.reach += term.reach;
    stride *= axis.reach + 1;
  }
  if (sum.reach > g->reach[buffer]) g->reach[buffer] = sum.reach;
  return sum.value;
}

bk_value gen_any_index(generator *g, int buffer) {
  if (chance(g, g->roles[buffer] == GEN_LOCAL ? 25 : 65)) return gen_affine_index(g, buffer);
  if (chance(g, 15)) return gen_constant(g, BK_I32, between(g, -1, 6));
  bk_value value = gen_pick(g, BK_I32);
  if (chance(g, 30)) return value;
  if (chance(g, 50)) return gen_with(g, BK_OP_AND, value, chance(g, 50) ? 3 : 31);
  bk_value length = gen_emit(g, BK_OP_LENGTH, BK_I32, buffer, NULL, 0);
  return GEN_EMIT(g, chance(g, 50) ? BK_OP_REM : BK_OP_REM_U, BK_I32, 0, value, length);
}

// Odd buffers interleave their slots, and even ones keep them in planes.
bk_value gen_own_index(generator *g, int buffer, int32_t slot) {
  if (g->slots[buffer] == 1) return g->cell;
  if (buffer % 2) {
    return gen_with(g, BK_OP_ADD, gen_with(g, BK_OP_MUL, g->cell, g->slots[buffer]), slot);
  }
  const int32_t *size = g->c->size;
  return gen_with(g, BK_OP_ADD, g->cell, slot * size[0] * size[1] * size[2]);
}

bk_type gen_buffer_type(const generator *g, int buffer) {
  bk_type type = bk_element_type(g->ir->buffers[buffer].element);
  return type == BK_F64 && !g->has_f64 ? BK_F32 : type;
}

bk_value gen_load(generator *g, int buffer, bk_value index) {
  bk_type stored = bk_element_type(g->ir->buffers[buffer].element);
  return gen_convert(g, GEN_EMIT(g, BK_OP_LOAD, stored, buffer, index), gen_buffer_type(g, buffer));
}

void gen_store(generator *g, int buffer, bk_value index, bk_value value) {
  if (g->roles[buffer] != GEN_OUTPUT) value = gen_tame(g, value);
  value = gen_convert(g, value, bk_element_type(g->ir->buffers[buffer].element));
  GEN_EMIT(g, BK_OP_STORE, BK_VOID, buffer, index, value);
}
