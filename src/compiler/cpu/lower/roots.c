// One over a float32's square root: the hardware's estimate g, refined by its error e = 1 - x g^2.
#include <float.h>
#include <string.h>

#include "compiler/cpu/lower/lowering.h"

static bk_vreg constant(bk_lowering *l, float value) {
  uint32_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  return bk_repeated(l, bits);
}

static bk_vreg on_floats(bk_lowering *l, bk_machine_op op, bk_vreg a, bk_vreg b) {
  return bk_vector_op(l, op, BK_F32, a, b);
}

static bk_vreg multiply_add(bk_lowering *l, int signs, bk_vreg a, bk_vreg b, bk_vreg c) {
  return bk_append(l->code, (bk_virtual_instr){BK_V_FMA, BK_F32, signs, .sources = {a, b, c}});
}

// g (1 + e / 2). Where g is 0 or infinite e is NaN, and `min` puts a number in its place.
static bk_vreg refine_fine(bk_lowering *l, bk_vreg guess, bk_vreg error, bk_vreg one) {
  error = on_floats(l, BK_V_MIN, error, one);
  return multiply_add(l, 0, on_floats(l, BK_V_MUL, guess, constant(l, 0.5F)), error, guess);
}

// g (1 + e / 2 + 3 e^2 / 8)
static bk_vreg refine_rough(bk_lowering *l, bk_vreg guess, bk_vreg error) {
  bk_vreg series = multiply_add(l, 0, error, constant(l, 0.375F), constant(l, 0.5F));
  return multiply_add(l, 0, on_floats(l, BK_V_MUL, guess, error), series, guess);
}

// Lanes whose e is not small, as for 0 and subnormal numbers, divide instead.
static bk_vreg mend(bk_lowering *l, bk_vreg value, bk_vreg refined, bk_vreg error, bk_vreg one) {
  enum { ALL_LANES = 0xff };
  bk_vreg is_close = on_floats(l, BK_V_LT, constant(l, -1), error);
  bk_test all_are_close = {BK_IF_EQ, bk_vector_op(l, BK_V_ANY, BK_I32, is_close, 0),
                           bk_immediate_vreg(l->code, ALL_LANES)};
  bk_append_control(l, BK_L_IF, all_are_close, NULL, 0);
  l->code->instrs.items[l->code->instrs.count - 1].imm = true;
  bk_append_control(l, BK_L_ELSE, (bk_test){0}, &refined, 1);
  bk_vreg exact = on_floats(l, BK_V_DIV, one, on_floats(l, BK_V_SQRT, value, 0));
  bk_vreg mended = bk_select_lanes(l, BK_F32, is_close, refined, exact);
  return bk_append_control(l, BK_L_END_IF, (bk_test){0}, &mended, 1);
}

bk_vreg bk_lower_inverse_root(bk_lowering *l, bk_vreg value, bool is_positive) {
  bool is_fine = l->code->target->has_fine_estimates;
  bk_vreg one = constant(l, 1);
  bk_vreg guess = on_floats(l, BK_V_ESTIMATE, value, 0);
  // Only infinity is left to go wrong then, where g is 0. Integers are the quicker to compare.
  if (is_positive && !is_fine)
    value = bk_vector_op(l, BK_V_MIN, BK_I32, value, constant(l, FLT_MAX));
  bk_vreg error =
      multiply_add(l, BK_NEGATE_PRODUCT, on_floats(l, BK_V_MUL, value, guess), guess, one);
  if (is_fine) return refine_fine(l, guess, error, one);
  bk_vreg refined = refine_rough(l, guess, error);
  return is_positive ? refined : mend(l, value, refined, error, one);
}
