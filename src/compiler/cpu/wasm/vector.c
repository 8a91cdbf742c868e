// Arithmetic on vectors.
#include "compiler/cpu/wasm/wasm.h"

typedef struct {
  wasm_opcode i32, f32, f64;
} by_type;

static const by_type direct[] = {
    [BK_V_ADD] = {I32X4_ADD, F32X4_ADD, F64X2_ADD},
    [BK_V_SUB] = {I32X4_SUB, F32X4_SUB, F64X2_SUB},
    [BK_V_MUL] = {I32X4_MUL, F32X4_MUL, F64X2_MUL},
    [BK_V_DIV] = {0, F32X4_DIV, F64X2_DIV},
    [BK_V_MIN] = {I32X4_MIN_S, F32X4_PMIN, F64X2_PMIN},
    [BK_V_MAX] = {I32X4_MAX_S, F32X4_PMAX, F64X2_PMAX},
    [BK_V_AND] = {V128_AND, V128_AND, V128_AND},
    [BK_V_OR] = {V128_OR, V128_OR, V128_OR},
    [BK_V_XOR] = {V128_XOR, V128_XOR, V128_XOR},
    [BK_V_AND_NOT] = {V128_ANDNOT, V128_ANDNOT, V128_ANDNOT},
    [BK_V_EQ] = {I32X4_EQ, F32X4_EQ, F64X2_EQ},
    [BK_V_LT] = {I32X4_LT_S, F32X4_LT, F64X2_LT},
    [BK_V_LT_U] = {I32X4_LT_U, 0, 0},
    [BK_V_LE] = {0, F32X4_LE, F64X2_LE},
    [BK_V_SQRT] = {0, F32X4_SQRT, F64X2_SQRT},
    [BK_V_ABS] = {I32X4_ABS, 0, 0},
    [BK_V_SPLAT] = {I32X4_SPLAT, 0, 0},
    [BK_V_ANY] = {V128_ANY_TRUE, 0, 0},
};

static void typed(wasm_writer *w, bk_type type, by_type opcodes) {
  wasm_op(w, type == BK_F64 ? opcodes.f64 : type == BK_F32 ? opcodes.f32 : opcodes.i32);
}

static void on_floats(wasm_writer *w, bk_type type, wasm_opcode f32, wasm_opcode f64) {
  wasm_op(w, type == BK_F64 ? f64 : f32);
}

static void apply(wasm_writer *w, wasm_opcode opcode, bk_vreg a, bk_vreg b) {
  wasm_get(w, a);
  if (b) wasm_get(w, b);
  wasm_op(w, opcode);
}

// Of the two vectors on the stack, picks the words that the hexadecimal digits name, highest first.
static void shuffle_words(wasm_writer *w, uint32_t digits) {
  wasm_op(w, I8X16_SHUFFLE);
  for (uint32_t byte = 0; byte < 16; byte++)
    bk_put(&w->as, (digits >> (12 - byte / 4 * 4) & 15) * 4 + byte % 4);
}

static void shuffle(wasm_writer *w, bk_vreg a, bk_vreg b, uint32_t digits) {
  wasm_get(w, a);
  wasm_get(w, b);
  shuffle_words(w, digits);
}

static void permute(wasm_writer *w, bk_vreg value, bk_vreg order) {
  const uint8_t *bytes = w->code->pool.items + w->code->vregs.items[order].home.at;
  apply(w, I8X16_SHUFFLE, value, value);
  for (int byte = 0; byte < 16; byte++) bk_put(&w->as, bytes[byte]);
}

static void blend(wasm_writer *w, bk_vreg a, bk_vreg b, uint32_t from_b) {
  uint32_t digits = 0;
  for (uint32_t lane = 0; lane < 4; lane++)
    digits = digits << 4 | (lane + 4 * (from_b >> lane & 1));
  shuffle(w, a, b, digits);
}

// Lowering has put an `and` with 31 around the counts.
static bool are_counts_equal(const wasm_writer *w, bk_vreg counts) {
  const bk_virtual_instr *given = w->definitions[w->definitions[counts]->sources[0]];
  return given && (given->op == BK_V_SPLAT || given->op == BK_V_LOAD_SPLAT);
}

static void get_lane(wasm_writer *w, bk_vreg value, uint32_t lane) {
  wasm_get(w, value);
  wasm_op_at(w, I32X4_EXTRACT_LANE, lane);
}

// A vector can be shifted by one count only.
static void shift(wasm_writer *w, const bk_virtual_instr *instr) {
  static const wasm_opcode of_vectors[] = {I32X4_SHL, I32X4_SHR_S, I32X4_SHR_U};
  static const wasm_opcode of_scalars[] = {I32_SHL, I32_SHR_S, I32_SHR_U};
  bk_vreg counts = instr->sources[1];
  wasm_get(w, instr->sources[0]);
  if (!counts || are_counts_equal(w, counts)) {
    if (counts) get_lane(w, counts, 0);
    if (!counts) wasm_constant(w, instr->imm);
    wasm_op(w, of_vectors[instr->op - BK_V_SHL]);
    return;
  }
  for (uint32_t lane = 0; lane < 4; lane++) {
    get_lane(w, instr->sources[0], lane);
    get_lane(w, counts, lane);
    wasm_op(w, of_scalars[instr->op - BK_V_SHL]);
    wasm_op_at(w, I32X4_REPLACE_LANE, lane);
  }
}

static void round_off(wasm_writer *w, bk_type type, bk_op op) {
  if (op == BK_OP_FLOOR) on_floats(w, type, F32X4_FLOOR, F64X2_FLOOR);
  if (op == BK_OP_CEIL) on_floats(w, type, F32X4_CEIL, F64X2_CEIL);
  if (op == BK_OP_TRUNC) on_floats(w, type, F32X4_TRUNC, F64X2_TRUNC);
  if (op == BK_OP_NEAREST) on_floats(w, type, F32X4_NEAREST, F64X2_NEAREST);
}

static void multiply_add(wasm_writer *w, const bk_virtual_instr *instr) {
  const bk_vreg *sources = instr->sources;
  bk_type type = instr->type;
  bool subtracts = instr->detail & BK_NEGATE_PRODUCT;
  for (int i = 0; i < 3; i++) {
    int source = w->is_relaxed ? i : (i + 2) % 3;
    wasm_get(w, sources[source]);
    if (source == 2 && instr->detail & BK_NEGATE_ADDEND) on_floats(w, type, F32X4_NEG, F64X2_NEG);
  }
  if (!w->is_relaxed) {
    typed(w, type, direct[BK_V_MUL]);
    typed(w, type, direct[subtracts ? BK_V_SUB : BK_V_ADD]);
  } else if (subtracts) {
    on_floats(w, type, F32X4_RELAXED_NMADD, F64X2_RELAXED_NMADD);
  } else {
    on_floats(w, type, F32X4_RELAXED_MADD, F64X2_RELAXED_MADD);
  }
}

static void widen(wasm_writer *w, bk_narrow_kind kind, bk_vreg value, bool is_high) {
  static const wasm_opcode conversions[] = {[BK_AS_INT] = F64X2_CONVERT_LOW_I32X4_S,
                                            [BK_AS_FLOAT] = F64X2_PROMOTE_LOW_F32X4,
                                            [BK_AS_UNSIGNED] = F64X2_CONVERT_LOW_I32X4_U};
  if (kind == BK_AS_SIGNED) {
    apply(w, is_high ? I64X2_EXTEND_HIGH_I32X4_S : I64X2_EXTEND_LOW_I32X4_S, value, 0);
  } else if (kind == BK_AS_TOP) {
    apply(w, V128_XOR, value, value);
    wasm_get(w, value);
    shuffle_words(w, is_high ? 0x2637 : 0x0415);
  } else {
    if (is_high) shuffle(w, value, value, 0x2323);
    if (!is_high) wasm_get(w, value);
    wasm_op(w, conversions[kind]);
  }
}

static void narrow(wasm_writer *w, bk_narrow_kind kind, bk_vreg low, bk_vreg high) {
  if (kind == BK_AS_TOP) {
    shuffle(w, low, high, 0x1357);
    return;
  }
  wasm_opcode to_int =
      w->is_relaxed ? I32X4_RELAXED_TRUNC_F64X2_S_ZERO : I32X4_TRUNC_SAT_F64X2_S_ZERO;
  wasm_opcode opcode = kind == BK_AS_INT ? to_int : F32X4_DEMOTE_F64X2_ZERO;
  apply(w, opcode, low, 0);
  apply(w, opcode, high, 0);
  shuffle_words(w, 0x0145);
}

void wasm_encode_vector(wasm_writer *w, const bk_virtual_instr *instr) {
  bk_vreg a = instr->sources[0];
  bk_vreg b = instr->sources[1];
  bk_type type = instr->type;
  switch (instr->op) {
    case BK_V_UNORDERED:
      apply(w, type == BK_F64 ? F64X2_NE : F32X4_NE, a, a);
      apply(w, type == BK_F64 ? F64X2_NE : F32X4_NE, b, b);
      wasm_op(w, V128_OR);
      break;
    case BK_V_SHL:
    case BK_V_SHR:
    case BK_V_SHR_U: shift(w, instr); break;
    case BK_V_MUL_HIGH_U:
      apply(w, I64X2_EXTMUL_LOW_I32X4_U, a, b);
      apply(w, I64X2_EXTMUL_HIGH_I32X4_U, a, b);
      shuffle_words(w, 0x1357);
      break;
    case BK_V_ROUND:
      wasm_get(w, a);
      round_off(w, type, instr->detail);
      break;
    case BK_V_FMA: multiply_add(w, instr); break;
    case BK_V_SELECT:
      wasm_get(w, b);
      apply(w, w->is_relaxed ? I32X4_RELAXED_LANESELECT : V128_BITSELECT, instr->sources[2], a);
      break;
    case BK_V_BLEND: blend(w, a, b, (uint32_t)instr->imm); break;
    case BK_V_PERMUTE: permute(w, a, b); break;
    case BK_V_TO_FLOAT:
      apply(w, instr->detail == BK_AS_UNSIGNED ? F32X4_CONVERT_I32X4_U : F32X4_CONVERT_I32X4_S, a,
            0);
      break;
    case BK_V_TO_INT:
      apply(w, w->is_relaxed ? I32X4_RELAXED_TRUNC_F32X4_S : I32X4_TRUNC_SAT_F32X4_S, a, 0);
      break;
    case BK_V_WIDEN: widen(w, instr->detail, a, instr->imm); break;
    case BK_V_NARROW: narrow(w, instr->detail, a, b); break;
    case BK_V_FIRST_LANE: get_lane(w, a, 0); break;
    default: {
      // `pmin` and `pmax` give their first operand for a NaN.
      bool swaps = instr->op == BK_V_MIN || instr->op == BK_V_MAX;
      wasm_get(w, swaps ? b : a);
      if (b) wasm_get(w, swaps ? a : b);
      typed(w, type, direct[instr->op]);
    }
  }
}
