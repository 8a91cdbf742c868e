#include "compiler/cpu/arm64/arm64.h"

enum { SPARE = ARM_VECTOR_SCRATCH, OTHER_SPARE = ARM_VECTOR_SCRATCH + 1 };
enum { VECTOR_SHIFT = 4 };

static void move(bk_assembler *as, unsigned to, unsigned from) {
  if (to != from) arm_put(as, A64_ORR_V, to, from, from);
}

static uint32_t typed(uint32_t opcode, bk_type type) {
  return type == BK_F64 ? opcode | A64_DOUBLES : opcode;
}

// The register's low 2^`shift` bytes.
static void transfer(bk_assembler *as, bool is_load, int shift, unsigned value, unsigned base,
                     int32_t offset) {
  uint32_t opcode = shift == VECTOR_SHIFT ? A64_STR_Q : A64_STR_B | (uint32_t)shift << 30;
  arm_access(as, opcode | (is_load ? A64_LOADS : 0), shift, value, base, offset);
}

static void binary(bk_assembler *as, const bk_machine_instr *instr, unsigned to) {
  static const struct {
    uint32_t on_floats, on_integers;
  } opcodes[] = {
      [BK_V_ADD] = {A64_FADD, A64_ADD_V}, [BK_V_SUB] = {A64_FSUB, A64_SUB_V},
      [BK_V_MUL] = {A64_FMUL, A64_MUL_V}, [BK_V_DIV] = {A64_FDIV, 0},
      [BK_V_MIN] = {A64_FMIN, A64_SMIN},  [BK_V_MAX] = {A64_FMAX, A64_SMAX},
      [BK_V_AND] = {0, A64_AND_V},        [BK_V_OR] = {0, A64_ORR_V},
      [BK_V_XOR] = {0, A64_EOR_V},        [BK_V_AND_NOT] = {0, A64_BIC_V},
      [BK_V_EQ] = {A64_FCMEQ, A64_CMEQ},  [BK_V_LT] = {A64_FCMGT, A64_CMGT},
      [BK_V_LE] = {A64_FCMGE, 0},
  };
  uint32_t on_floats = opcodes[instr->op].on_floats;
  // The hardware asks "greater".
  bool swap = instr->op == BK_V_LT || instr->op == BK_V_LE;
  arm_put(as,
          on_floats && bk_is_float(instr->type) ? typed(on_floats, instr->type)
                                                : opcodes[instr->op].on_integers,
          to, (unsigned)instr->sources[swap].at, (unsigned)instr->sources[!swap].at);
}

static void shift(bk_assembler *as, const bk_machine_instr *instr, unsigned to, unsigned a) {
  uint32_t is_unsigned = instr->op == BK_V_SHR_U ? A64_UNSIGNED : 0;
  unsigned count = (unsigned)instr->sources[1].at;
  if (!instr->sources[1].where && instr->op == BK_V_SHL) {
    arm_put(as, A64_SHL_IMM, to, a, 32 + (unsigned)instr->imm);
  } else if (!instr->sources[1].where) {
    arm_put(as, A64_SSHR_IMM | is_unsigned, to, a, 64 - (unsigned)instr->imm);
  } else if (instr->op == BK_V_SHL) {
    arm_put(as, A64_SSHL, to, a, count);
  } else {
    arm_put(as, A64_NEG_V, SPARE, count, 0);  // right is left by a negative count
    arm_put(as, A64_SSHL | is_unsigned, to, a, SPARE);
  }
}

static void fused(bk_assembler *as, const bk_machine_instr *instr, unsigned to, unsigned a,
                  unsigned b) {
  unsigned addend = (unsigned)instr->sources[2].at;
  bool negates = instr->detail & BK_NEGATE_ADDEND;
  unsigned sum = (to == a || to == b) && (to != addend || negates) ? SPARE : to;
  if (negates) {
    arm_put(as, typed(A64_FNEG, instr->type), sum, addend, 0);
  } else {
    move(as, sum, addend);
  }
  arm_put(as, typed(instr->detail & BK_NEGATE_PRODUCT ? A64_FMLS : A64_FMLA, instr->type), sum, a,
          b);
  move(as, to, sum);
}

// There is a form for whichever source the result overwrites.
static void choose(bk_assembler *as, unsigned to, unsigned mask, unsigned a, unsigned b) {
  if (to == b) {
    arm_put(as, A64_BIT, to, a, mask);
  } else if (to == a) {
    arm_put(as, A64_BIF, to, b, mask);
  } else {
    move(as, to, mask);
    arm_put(as, A64_BSL, to, a, b);
  }
}

static void blend(bk_assembler *as, unsigned to, unsigned a, unsigned b, unsigned from_b) {
  unsigned wanted = to == b ? ~from_b : from_b;
  if (to != b) move(as, to, a);
  for (unsigned lane = 0; lane < 4; lane++) {
    if (wanted >> lane & 1) arm_put(as, A64_INS | lane << 13, to, to == b ? a : b, lane << 3 | 4);
  }
}

static uint32_t rounding(bk_op op) {
  if (op == BK_OP_FLOOR) return A64_FRINTM;
  if (op == BK_OP_CEIL) return A64_FRINTP;
  return op == BK_OP_TRUNC ? A64_FRINTZ : A64_FRINTN;
}

static void widen(bk_assembler *as, const bk_machine_instr *instr, unsigned to, unsigned a) {
  static const uint32_t opcodes[] = {[BK_AS_INT] = A64_SXTL_FROM_32,
                                     [BK_AS_FLOAT] = A64_FCVTL | A64_DOUBLES,
                                     [BK_AS_SIGNED] = A64_SXTL_FROM_32,
                                     [BK_AS_TOP] = A64_SHLL};
  arm_put(as, opcodes[instr->detail] | (instr->imm ? A64_UPPER_HALF : 0), to, a, 0);
  if (instr->detail == BK_AS_INT) arm_put(as, A64_SCVTF | A64_DOUBLES, to, to, 0);
}

static void narrow(bk_assembler *as, bk_narrow_kind kind, unsigned to, unsigned low,
                   unsigned high) {
  if (kind == BK_AS_TOP) {
    arm_put(as, A64_UZP2, to, low, high);
  } else if (kind == BK_AS_INT) {
    arm_put(as, A64_FCVTZS | A64_DOUBLES, SPARE, low, 0);
    arm_put(as, A64_FCVTZS | A64_DOUBLES, OTHER_SPARE, high, 0);
    arm_put(as, A64_UZP1, to, SPARE, OTHER_SPARE);
  } else {
    arm_put(as, A64_FCVTN | A64_DOUBLES, SPARE, low, 0);
    arm_put(as, A64_FCVTN | A64_DOUBLES | A64_UPPER_HALF, SPARE, high, 0);
    move(as, to, SPARE);
  }
}

// From elements packed at the bottom of `from` to whole lanes.
static void extend(bk_assembler *as, bk_element element, unsigned to, unsigned from) {
  uint32_t is_unsigned = element == BK_ELEMENT_U16 || element == BK_ELEMENT_U8 ? A64_UNSIGNED : 0;
  size_t size = bk_element_size(element);
  if (size >= 4) {
    move(as, to, from);
  } else if (element == BK_ELEMENT_F16) {
    arm_put(as, A64_FCVTL, to, from, 0);
  } else {
    if (size == 1) arm_put(as, A64_SXTL_FROM_8 | is_unsigned, to, from, 0);
    arm_put(as, A64_SXTL_FROM_16 | is_unsigned, to, size == 1 ? to : from, 0);
  }
}

static int vector_shift(int element_shift) { return (int)bk_min(element_shift + 2, VECTOR_SHIFT); }

static void gather(bk_assembler *as, const bk_machine_instr *instr, unsigned to, unsigned base) {
  static const uint32_t lane_loads[] = {A64_LD1_B, A64_LD1_H, A64_LD1_S, A64_LD1_D};
  unsigned shift = (unsigned)bk_element_shift(instr->detail);
  base = arm_offset(as, ARM_SCRATCH, base, instr->imm);
  for (unsigned lane = 0; lane < (shift == 3 ? 2 : 4); lane++) {
    unsigned word = shift == 3 ? 2 * lane : lane;
    unsigned byte = lane << shift;
    arm_put(as, A64_UMOV, ARM_SCRATCH + 1, (unsigned)instr->sources[1].at, word << 3 | 4);
    arm_put(as, A64_ADD_X | shift << 10, ARM_SCRATCH + 1, base, ARM_SCRATCH + 1);
    arm_put(as, lane_loads[shift] | byte >> 3 << 30 | (byte & 7) << 10, SPARE, ARM_SCRATCH + 1, 0);
  }
  extend(as, instr->detail, to, SPARE);
}

static void store(bk_assembler *as, const bk_machine_instr *instr, unsigned base) {
  unsigned value = (unsigned)instr->sources[2].at;
  int shift = bk_element_shift(instr->detail);
  if (shift < 2) {
    arm_put(as, instr->detail == BK_ELEMENT_F16 ? A64_FCVTN : A64_XTN_TO_16, SPARE, value, 0);
    if (!shift) arm_put(as, A64_XTN_TO_8, SPARE, SPARE, 0);
    value = SPARE;
  }
  transfer(as, false, instr->op == BK_V_STORE ? vector_shift(shift) : shift, value, base,
           instr->imm);
}

static void memory_op(bk_assembler *as, const bk_machine_instr *instr, unsigned to) {
  unsigned base = arm_indexed_base(as, instr);
  int shift = bk_element_shift(instr->detail);
  if (instr->op == BK_V_LOAD) {
    transfer(as, true, vector_shift(shift), to, base, instr->imm);
    extend(as, instr->detail, to, to);
  } else if (instr->op == BK_V_LOAD_SPLAT) {
    arm_put(as, A64_LD1R | (uint32_t)shift << 10, to, arm_offset(as, ARM_SCRATCH, base, instr->imm),
            0);
    extend(as, instr->detail, to, to);
  } else if (instr->op == BK_V_GATHER) {
    gather(as, instr, to, base);
  } else {
    store(as, instr, base);
  }
}

void arm_encode_vector(bk_assembler *as, const bk_machine_instr *instr) {
  const bk_location *sources = instr->sources;
  unsigned to = instr->result;
  unsigned a = (unsigned)sources[0].at;
  unsigned b = (unsigned)sources[1].at;
  switch (instr->op) {
    case BK_V_SHL:
    case BK_V_SHR:
    case BK_V_SHR_U: shift(as, instr, to, a); break;
    case BK_V_MUL_HIGH_U:
      arm_put(as, A64_UMULL_V, SPARE, a, b);
      arm_put(as, A64_UMULL_V | A64_UPPER_HALF, OTHER_SPARE, a, b);
      arm_put(as, A64_UZP2, to, SPARE, OTHER_SPARE);
      break;
    case BK_V_SQRT: arm_put(as, typed(A64_FSQRT, instr->type), to, a, 0); break;
    case BK_V_ABS: arm_put(as, A64_ABS_V, to, a, 0); break;
    case BK_V_ROUND: arm_put(as, typed(rounding(instr->detail), instr->type), to, a, 0); break;
    case BK_V_FMA: fused(as, instr, to, a, b); break;
    case BK_V_SELECT: choose(as, to, a, b, (unsigned)sources[2].at); break;
    case BK_V_BLEND: blend(as, to, a, b, (unsigned)instr->imm); break;
    case BK_V_PERMUTE: arm_put(as, A64_TBL, to, a, b); break;
    case BK_V_TO_FLOAT: arm_put(as, A64_SCVTF, to, a, 0); break;
    case BK_V_TO_INT: arm_put(as, A64_FCVTZS, to, a, 0); break;
    case BK_V_WIDEN: widen(as, instr, to, a); break;
    case BK_V_NARROW: narrow(as, instr->detail, to, a, b); break;
    case BK_V_SPLAT: arm_put(as, A64_DUP, to, arm_general(sources[0].at), 0); break;
    case BK_V_FIRST_LANE: arm_put(as, A64_FMOV_TO_W, arm_general(instr->result), a, 0); break;
    case BK_V_ANY:
      arm_put(as, A64_UMAXV, SPARE, a, 0);
      arm_put(as, A64_FMOV_TO_W, arm_general(instr->result), SPARE, 0);
      break;
    case BK_V_LOAD:
    case BK_V_LOAD_SPLAT:
    case BK_V_GATHER:
    case BK_V_STORE:
    case BK_V_STORE_LANE: memory_op(as, instr, to); break;
    case BK_V_MOVE:
      if (sources[0].where == BK_IN_REGISTER) {
        move(as, to, a);
      } else {
        transfer(as, true, VECTOR_SHIFT, to, sources[0].where == BK_IN_POOL ? ARM_POOL : ARM_FRAME,
                 sources[0].at);
      }
      break;
    case BK_V_SPILL: transfer(as, false, VECTOR_SHIFT, a, ARM_FRAME, instr->imm); break;
    default: binary(as, instr, to);
  }
}
