#include "compiler/cpu/arm64/arm64.h"

enum { SPARE = ARM_VECTOR_SCRATCH, OTHER_SPARE = ARM_VECTOR_SCRATCH + 1 };
enum { DOUBLES = 1 << 22, UPPER_HALF = 1 << 30, VECTOR_SHIFT = 4 };

static const uint32_t ORR = 0x4ea01c00;
static const uint32_t BSL = 0x6e601c00;
static const uint32_t UZP2 = 0x4e805800;
static const uint32_t FROM_HALVES = 0x0e217800;
static const uint32_t TO_HALVES = 0x0e216800;

static void move(bk_assembler *as, unsigned to, unsigned from) {
  if (to != from) arm_put(as, ORR, to, from, from);
}

static uint32_t typed(uint32_t opcode, bk_type type) {
  return type == BK_F64 ? opcode | DOUBLES : opcode;
}

// The register's low 2^`shift` bytes.
static void transfer(bk_assembler *as, bool is_load, int shift, unsigned value, unsigned base,
                     int32_t offset) {
  uint32_t opcode = shift == VECTOR_SHIFT ? 0x3d800000 : 0x3d000000 | (uint32_t)shift << 30;
  arm_access(as, opcode | (is_load ? 1U << 22 : 0), shift, value, base, offset);
}

static void binary(bk_assembler *as, const bk_machine_instr *instr, unsigned to) {
  static const struct {
    uint32_t on_floats, on_integers;
  } opcodes[] = {
      [BK_V_ADD] = {0x4e20d400, 0x4ea08400}, [BK_V_SUB] = {0x4ea0d400, 0x6ea08400},
      [BK_V_MUL] = {0x6e20dc00, 0x4ea09c00}, [BK_V_DIV] = {0x6e20fc00, 0},
      [BK_V_MIN] = {0x4ea0f400, 0x4ea06c00}, [BK_V_MAX] = {0x4e20f400, 0x4ea06400},
      [BK_V_AND] = {0, 0x4e201c00},          [BK_V_OR] = {0, 0x4ea01c00},
      [BK_V_XOR] = {0, 0x6e201c00},          [BK_V_AND_NOT] = {0, 0x4e601c00},
      [BK_V_EQ] = {0x4e20e400, 0x6ea08c00},  [BK_V_LT] = {0x6ea0e400, 0x4ea03400},
      [BK_V_LE] = {0x6e20e400, 0},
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
  uint32_t is_unsigned = instr->op == BK_V_SHR_U ? 1U << 29 : 0;
  unsigned count = (unsigned)instr->sources[1].at;
  if (!instr->sources[1].where && instr->op == BK_V_SHL) {
    arm_put(as, 0x4f005400, to, a, 32 + (unsigned)instr->imm);
  } else if (!instr->sources[1].where) {
    arm_put(as, 0x4f000400 | is_unsigned, to, a, 64 - (unsigned)instr->imm);
  } else if (instr->op == BK_V_SHL) {
    arm_put(as, 0x4ea04400, to, a, count);
  } else {
    arm_put(as, 0x6ea0b800, SPARE, count, 0);  // right is left by a negative count
    arm_put(as, 0x4ea04400 | is_unsigned, to, a, SPARE);
  }
}

static void fused(bk_assembler *as, const bk_machine_instr *instr, unsigned to, unsigned a,
                  unsigned b) {
  unsigned addend = (unsigned)instr->sources[2].at;
  bool negates = instr->detail & BK_NEGATE_ADDEND;
  unsigned sum = (to == a || to == b) && (to != addend || negates) ? SPARE : to;
  if (negates) {
    arm_put(as, typed(0x6ea0f800, instr->type), sum, addend, 0);
  } else {
    move(as, sum, addend);
  }
  arm_put(as, typed(instr->detail & BK_NEGATE_PRODUCT ? 0x4ea0cc00 : 0x4e20cc00, instr->type), sum,
          a, b);
  move(as, to, sum);
}

// There is a form for whichever source the result overwrites.
static void choose(bk_assembler *as, unsigned to, unsigned mask, unsigned a, unsigned b) {
  if (to == b) {
    arm_put(as, 0x6ea01c00, to, a, mask);  // bit
  } else if (to == a) {
    arm_put(as, 0x6ee01c00, to, b, mask);  // bif
  } else {
    move(as, to, mask);
    arm_put(as, BSL, to, a, b);
  }
}

static void blend(bk_assembler *as, unsigned to, unsigned a, unsigned b, unsigned from_b) {
  unsigned wanted = to == b ? ~from_b : from_b;
  if (to != b) move(as, to, a);
  for (unsigned lane = 0; lane < 4; lane++) {
    if (wanted >> lane & 1)
      arm_put(as, 0x6e000400 | lane << 13, to, to == b ? a : b, lane << 3 | 4);
  }
}

static uint32_t rounding(bk_op op) {
  if (op == BK_OP_FLOOR) return 0x4e219800;
  if (op == BK_OP_CEIL) return 0x4ea18800;
  return op == BK_OP_TRUNC ? 0x4ea19800 : 0x4e218800;
}

static void widen(bk_assembler *as, const bk_machine_instr *instr, unsigned to, unsigned a) {
  static const uint32_t opcodes[] = {[BK_AS_INT] = 0x0f20a400,
                                     [BK_AS_FLOAT] = 0x0e617800,
                                     [BK_AS_SIGNED] = 0x0f20a400,
                                     [BK_AS_TOP] = 0x2ea13800};
  arm_put(as, opcodes[instr->detail] | (instr->imm ? UPPER_HALF : 0), to, a, 0);
  if (instr->detail == BK_AS_INT) arm_put(as, 0x4e61d800, to, to, 0);
}

static void narrow(bk_assembler *as, bk_narrow_kind kind, unsigned to, unsigned low,
                   unsigned high) {
  if (kind == BK_AS_TOP) {
    arm_put(as, UZP2, to, low, high);
  } else if (kind == BK_AS_INT) {
    arm_put(as, 0x4ee1b800, SPARE, low, 0);
    arm_put(as, 0x4ee1b800, OTHER_SPARE, high, 0);
    arm_put(as, 0x4e801800, to, SPARE, OTHER_SPARE);  // uzp1
  } else {
    arm_put(as, 0x0e616800, SPARE, low, 0);
    arm_put(as, 0x0e616800 | UPPER_HALF, SPARE, high, 0);
    move(as, to, SPARE);
  }
}

// From elements packed at the bottom of `from` to whole lanes.
static void extend(bk_assembler *as, bk_element element, unsigned to, unsigned from) {
  uint32_t is_unsigned = element == BK_ELEMENT_U16 || element == BK_ELEMENT_U8 ? 1U << 29 : 0;
  size_t size = bk_element_size(element);
  if (size >= 4) {
    move(as, to, from);
  } else if (element == BK_ELEMENT_F16) {
    arm_put(as, FROM_HALVES, to, from, 0);
  } else {
    if (size == 1) arm_put(as, 0x0f08a400 | is_unsigned, to, from, 0);
    arm_put(as, 0x0f10a400 | is_unsigned, to, size == 1 ? to : from, 0);
  }
}

static int vector_shift(int element_shift) { return (int)bk_min(element_shift + 2, VECTOR_SHIFT); }

static void gather(bk_assembler *as, const bk_machine_instr *instr, unsigned to, unsigned base) {
  static const uint32_t lane_loads[] = {0x0d400000, 0x0d404000, 0x0d408000, 0x0d408400};
  unsigned shift = (unsigned)bk_element_shift(instr->detail);
  base = arm_offset(as, ARM_SCRATCH, base, instr->imm);
  for (unsigned lane = 0; lane < (shift == 3 ? 2 : 4); lane++) {
    unsigned word = shift == 3 ? 2 * lane : lane;
    unsigned byte = lane << shift;
    arm_put(as, 0x0e003c00, ARM_SCRATCH + 1, (unsigned)instr->sources[1].at,
            word << 3 | 4);  // umov
    arm_put(as, 0x8b000000 | shift << 10, ARM_SCRATCH + 1, base, ARM_SCRATCH + 1);
    arm_put(as, lane_loads[shift] | byte >> 3 << 30 | (byte & 7) << 10, SPARE, ARM_SCRATCH + 1, 0);
  }
  extend(as, instr->detail, to, SPARE);
}

static void store(bk_assembler *as, const bk_machine_instr *instr, unsigned base) {
  unsigned value = (unsigned)instr->sources[2].at;
  int shift = bk_element_shift(instr->detail);
  if (shift < 2) {
    arm_put(as, instr->detail == BK_ELEMENT_F16 ? TO_HALVES : 0x0e612800, SPARE, value, 0);
    if (!shift) arm_put(as, 0x0e212800, SPARE, SPARE, 0);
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
    arm_put(as, 0x4d40c000 | (uint32_t)shift << 10, to,
            arm_offset(as, ARM_SCRATCH, base, instr->imm), 0);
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
      arm_put(as, 0x2ea0c000, SPARE, a, b);
      arm_put(as, 0x2ea0c000 | UPPER_HALF, OTHER_SPARE, a, b);
      arm_put(as, UZP2, to, SPARE, OTHER_SPARE);
      break;
    case BK_V_SQRT: arm_put(as, typed(0x6ea1f800, instr->type), to, a, 0); break;
    case BK_V_ABS: arm_put(as, 0x4ea0b800, to, a, 0); break;
    case BK_V_ROUND: arm_put(as, typed(rounding(instr->detail), instr->type), to, a, 0); break;
    case BK_V_FMA: fused(as, instr, to, a, b); break;
    case BK_V_SELECT: choose(as, to, a, b, (unsigned)sources[2].at); break;
    case BK_V_BLEND: blend(as, to, a, b, (unsigned)instr->imm); break;
    case BK_V_PERMUTE: arm_put(as, 0x4e000000, to, a, b); break;
    case BK_V_TO_FLOAT: arm_put(as, 0x4e21d800, to, a, 0); break;
    case BK_V_TO_INT: arm_put(as, 0x4ea1b800, to, a, 0); break;
    case BK_V_WIDEN: widen(as, instr, to, a); break;
    case BK_V_NARROW: narrow(as, instr->detail, to, a, b); break;
    case BK_V_SPLAT: arm_put(as, 0x4e040c00, to, arm_general(sources[0].at), 0); break;
    case BK_V_FIRST_LANE: arm_put(as, 0x1e260000, arm_general(instr->result), a, 0); break;
    case BK_V_ANY:
      arm_put(as, 0x6eb0a800, SPARE, a, 0);  // umaxv
      arm_put(as, 0x1e260000, arm_general(instr->result), SPARE, 0);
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
