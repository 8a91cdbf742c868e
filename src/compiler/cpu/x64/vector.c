#include "compiler/cpu/frame.h"
#include "compiler/cpu/x64/x64.h"

enum { P = X64_66 | X64_0F, P38 = X64_66 | X64_0F38, P3A = X64_66 | X64_0F3A };
enum {
  MOVAPS = X64_0F | 0x28,
  MOVUPS = X64_0F | 0x10,
  MOVUPS_OUT = X64_0F | 0x11,
  MOVD_OUT = P | X64_XMM | 0x7e,
  EXTRACT_128 = P3A | 0x39,
  INSERT_128 = P3A | 0x38,
  SHUFFLE_WORDS = P | 0x70,
  BLEND = P3A | 0x0c,
  COMPARE = X64_0F | 0xc2,
  TO_HALF = P3A | 0x1d,
  MULTIPLY_WIDE = P | 0xf4,
  ODD_WORDS = 0xf5,
};

static void op2(bk_assembler *as, unsigned opcode, int reg, x64_operand rm) {
  x64_vex(as, opcode, reg, 0, rm, X64_NO_IMMEDIATE);
}

static void op3(bk_assembler *as, unsigned opcode, int to, int a, x64_operand b) {
  x64_vex(as, opcode, to, a, b, X64_NO_IMMEDIATE);
}

static x64_operand operand(bk_location source) {
  if (source.where == BK_IN_FRAME) return x64_memory(X64_FRAME, source.at);
  if (source.where == BK_IN_POOL) return (x64_operand){X64_POOL, X64_NONE, X64_NONE, 0, source.at};
  return x64_register(source.at);
}

static bool in_memory(bk_location source) { return source.where > BK_IN_REGISTER; }

static bool is_register(bk_location source, int number) {
  return source.where == BK_IN_REGISTER && source.at == number;
}

static void move(bk_assembler *as, int to, bk_location from) {
  if (!is_register(from, to)) op2(as, in_memory(from) ? MOVUPS : MOVAPS, to, operand(from));
}

// An f64's opcode is the f32's with a prefix.
static const struct {
  uint16_t on_floats, on_integers;
  int8_t predicate;
} binaries[] = {
    [BK_V_ADD] = {X64_0F | 0x58, P | 0xfe, X64_NO_IMMEDIATE},
    [BK_V_SUB] = {X64_0F | 0x5c, P | 0xfa, X64_NO_IMMEDIATE},
    [BK_V_MUL] = {X64_0F | 0x59, P38 | 0x40, X64_NO_IMMEDIATE},
    [BK_V_DIV] = {X64_0F | 0x5e, 0, X64_NO_IMMEDIATE},
    [BK_V_MIN] = {X64_0F | 0x5d, P38 | 0x39, X64_NO_IMMEDIATE},
    [BK_V_MAX] = {X64_0F | 0x5f, P38 | 0x3d, X64_NO_IMMEDIATE},
    [BK_V_AND] = {X64_0F | 0x54, P | 0xdb, X64_NO_IMMEDIATE},
    [BK_V_OR] = {X64_0F | 0x56, P | 0xeb, X64_NO_IMMEDIATE},
    [BK_V_XOR] = {X64_0F | 0x57, P | 0xef, X64_NO_IMMEDIATE},
    [BK_V_AND_NOT] = {X64_0F | 0x55, P | 0xdf, X64_NO_IMMEDIATE},
    [BK_V_EQ] = {COMPARE, P | 0x76, 0},
    [BK_V_LT] = {COMPARE, P | 0x66, 1},
    [BK_V_LE] = {COMPARE, 0, 2},
    [BK_V_UNORDERED] = {COMPARE, 0, 3},
    [BK_V_SHL] = {0, P38 | 0x47, X64_NO_IMMEDIATE},
    [BK_V_SHR] = {0, P38 | 0x46, X64_NO_IMMEDIATE},
    [BK_V_SHR_U] = {0, P38 | 0x45, X64_NO_IMMEDIATE},
};

// The hardware has only "not a, and b" and "integer a greater than b".
static bool is_reversed(const bk_machine_instr *instr) {
  return instr->op == BK_V_AND_NOT || (instr->op == BK_V_LT && !bk_is_float(instr->type));
}

static bool may_swap(const bk_machine_instr *instr) {
  switch (instr->op) {
    case BK_V_ADD:
    case BK_V_MUL:
    case BK_V_AND:
    case BK_V_OR:
    case BK_V_XOR:
    case BK_V_EQ: return true;
    case BK_V_MIN:
    case BK_V_MAX: return !bk_is_float(instr->type);
    case BK_V_LT:
    case BK_V_LE: return bk_is_float(instr->type);
    default: return false;
  }
}

unsigned x64_memory_sources(const bk_machine_instr *instr) {
  if (instr->op >= BK_V_ADD && instr->op <= BK_V_SHR_U) {
    return may_swap(instr) ? 3 : is_reversed(instr) ? 1 : 2;
  }
  switch (instr->op) {
    case BK_V_FMA: return 7;
    case BK_V_SELECT:
    case BK_V_BLEND: return 2;
    case BK_V_SQRT:
    case BK_V_ABS:
    case BK_V_ROUND:
    case BK_V_PERMUTE:
    case BK_V_TO_FLOAT:
    case BK_V_TO_INT: return 1;
    default: return 0;
  }
}

bool x64_needs_temporary(const bk_machine_instr *instr) {
  switch (instr->op) {
    case BK_V_MUL_HIGH_U:
    case BK_V_GATHER: return true;
    case BK_V_NARROW: return instr->detail != BK_AS_TOP;
    case BK_V_STORE:
    case BK_V_STORE_LANE: return bk_element_size(instr->detail) < 4;
    default: return false;
  }
}

static unsigned typed(unsigned opcode, bk_type type) {
  return type == BK_F64 ? opcode | X64_66 : opcode;
}

static void binary(bk_assembler *as, const bk_machine_instr *instr) {
  bk_machine_op op = instr->op;
  if (!instr->sources[1].where) {
    int kind = op == BK_V_SHL ? 6 : op == BK_V_SHR ? 4 : 2;
    x64_vex(as, P | 0x72, kind, instr->result, operand(instr->sources[0]), instr->imm);
    return;
  }
  bool is_float = bk_is_float(instr->type);
  bool swap = is_reversed(instr) || in_memory(instr->sources[0]);
  int predicate = is_float ? binaries[op].predicate : X64_NO_IMMEDIATE;
  if (swap && is_float && (op == BK_V_LT || op == BK_V_LE)) predicate = op == BK_V_LT ? 14 : 13;
  x64_vex(as, is_float ? typed(binaries[op].on_floats, instr->type) : binaries[op].on_integers,
          instr->result, instr->sources[swap].at, operand(instr->sources[!swap]), predicate);
}

// The result has to overwrite a source, and the opcode says which.
static void fused(bk_assembler *as, const bk_machine_instr *instr) {
  enum { FORM_132 = 0x98, FORM_213 = 0xa8, FORM_231 = 0xb8 };
  unsigned opcode = P38 | (instr->type == BK_F64 ? X64_W : 0) |
                    (instr->detail & BK_NEGATE_PRODUCT ? 4 : 0) |
                    (instr->detail & BK_NEGATE_ADDEND ? 2 : 0);
  int to = instr->result;
  bool swap = is_register(instr->sources[1], to) || in_memory(instr->sources[0]);
  bk_location a = instr->sources[swap];
  bk_location b = instr->sources[!swap];
  bk_location c = instr->sources[2];
  if (is_register(c, to) || !is_register(a, to)) {
    move(as, to, c);
    op3(as, opcode | FORM_231, to, a.at, operand(b));
  } else if (in_memory(c)) {
    op3(as, opcode | FORM_213, to, b.at, operand(c));
  } else {
    op3(as, opcode | FORM_132, to, c.at, operand(b));
  }
}

static void multiply_high(bk_assembler *as, const bk_machine_instr *instr) {
  int to = instr->result;
  int odd = instr->temporary;
  x64_vex(as, SHUFFLE_WORDS, odd, 0, operand(instr->sources[0]), ODD_WORDS);
  x64_vex(as, SHUFFLE_WORDS, to, 0, operand(instr->sources[1]), ODD_WORDS);
  op3(as, MULTIPLY_WIDE, odd, odd, x64_register(to));
  op3(as, MULTIPLY_WIDE, to, instr->sources[0].at, operand(instr->sources[1]));
  x64_vex(as, SHUFFLE_WORDS, to, 0, x64_register(to), ODD_WORDS);
  x64_vex(as, BLEND, to, to, x64_register(odd), 0xaa);
}

static void widen(bk_assembler *as, const bk_machine_instr *instr) {
  static const unsigned opcodes[] = {[BK_AS_INT] = X64_F3 | X64_0F | 0xe6,
                                     [BK_AS_FLOAT] = X64_0F | 0x5a,
                                     [BK_AS_SIGNED] = P38 | 0x25,
                                     [BK_AS_TOP] = P38 | 0x35};
  int to = instr->result;
  int from = instr->sources[0].at;
  if (instr->imm) x64_vex(as, EXTRACT_128, from, 0, x64_register(to), 1);
  op2(as, opcodes[instr->detail], to, x64_register(instr->imm ? to : from));
  if (instr->detail == BK_AS_TOP) x64_vex(as, P | 0x73, 6, to, x64_register(to), 32);
}

static void narrow(bk_assembler *as, const bk_machine_instr *instr) {
  int to = instr->result;
  if (instr->detail == BK_AS_TOP) {
    x64_vex(as, X64_0F | 0xc6, to, instr->sources[0].at, operand(instr->sources[1]), 0xdd);
    x64_vex(as, P3A | X64_W | 0x01, to, 0, x64_register(to), 0xd8);
    return;
  }
  unsigned convert = instr->detail == BK_AS_INT ? P | 0xe6 : P | 0x5a;
  op2(as, convert, to, operand(instr->sources[0]));
  op2(as, convert, instr->temporary, operand(instr->sources[1]));
  x64_vex(as, INSERT_128, to, to, x64_register(instr->temporary), 1);
}

static const unsigned extending_loads[BK_ELEMENT_COUNT] = {
    [BK_ELEMENT_F32] = MOVUPS,    [BK_ELEMENT_F64] = MOVUPS,     [BK_ELEMENT_F16] = P38 | 0x13,
    [BK_ELEMENT_I32] = MOVUPS,    [BK_ELEMENT_I16] = P38 | 0x23, [BK_ELEMENT_U16] = P38 | 0x33,
    [BK_ELEMENT_I8] = P38 | 0x21, [BK_ELEMENT_U8] = P38 | 0x31};

static void load_splat(bk_assembler *as, const bk_machine_instr *instr) {
  int to = instr->result;
  if (instr->detail != BK_ELEMENT_F16) {
    op2(as, P38 | (instr->detail == BK_ELEMENT_F64 ? 0x19 : 0x18), to, x64_address(instr));
    return;
  }
  op2(as, P38 | X64_XMM | 0x79, to, x64_address(instr));
  op2(as, extending_loads[BK_ELEMENT_F16], to, x64_register(to));
}

static void gather(bk_assembler *as, const bk_machine_instr *instr) {
  int to = instr->result;
  x64_operand address = x64_address(instr);
  op3(as, P | X64_XMM | 0xef, to, to, x64_register(to));  // or it would wait for the old value
  if (address.shift >= 2) {
    op3(as, P | 0x76, instr->temporary, instr->temporary, x64_register(instr->temporary));
    op3(as, P38 | (address.shift == 3 ? X64_W | 0x93 : 0x92), to, instr->temporary, address);
    return;
  }
  // The hardware's would read past the last narrow element.
  op2(as, MOVUPS_OUT, address.index, x64_memory(X64_FRAME, BK_FRAME_FIELD(lanes, 0)));
  address.index = X64_RAX;
  for (int lane = 0; lane < bk_avx2_target.lanes; lane++) {
    x64_plain(as, 0x8b, X64_RAX, x64_memory(X64_FRAME, BK_FRAME_FIELD(lanes, 0) + 4 * lane));
    x64_vex(as, X64_XMM | (address.shift ? P | 0xc4 : P3A | 0x20), to, to, address, lane);
  }
  op2(as, extending_loads[instr->detail], to, x64_register(to));
}

static void store(bk_assembler *as, const bk_machine_instr *instr) {
  x64_operand address = x64_address(instr);
  int value = instr->sources[2].at;
  int packed = instr->temporary;
  if (address.shift >= 2) {
    op2(as, MOVUPS_OUT, value, address);
  } else if (instr->detail == BK_ELEMENT_F16) {
    x64_vex(as, TO_HALF, value, 0, address, 0);
  } else {
    x64_vex(as, EXTRACT_128, value, 0, x64_register(packed), 1);
    op3(as, P38 | X64_XMM | 0x2b, packed, value, x64_register(packed));
    if (!address.shift) op3(as, P | X64_XMM | 0x67, packed, packed, x64_register(packed));
    op2(as, X64_XMM | (address.shift ? MOVUPS_OUT : P | 0xd6), packed, address);
  }
}

static void store_lane(bk_assembler *as, const bk_machine_instr *instr) {
  int value = instr->sources[2].at;
  if (instr->detail != BK_ELEMENT_F16) {
    unsigned prefix = instr->detail == BK_ELEMENT_F64 ? X64_F2 : X64_F3;
    op2(as, prefix | X64_XMM | MOVUPS_OUT, value, x64_address(instr));
    return;
  }
  x64_vex(as, TO_HALF | X64_XMM, value, 0, x64_register(instr->temporary), 0);
  x64_vex(as, P3A | X64_XMM | 0x15, instr->temporary, 0, x64_address(instr), 0);
}

static int rounding_mode(bk_op op) {
  enum { QUIETLY = 8 };
  return QUIETLY | (op == BK_OP_FLOOR ? 1 : op == BK_OP_CEIL ? 2 : op == BK_OP_TRUNC ? 3 : 0);
}

void x64_encode_vector(bk_assembler *as, const bk_machine_instr *instr) {
  const bk_location *sources = instr->sources;
  int to = instr->result;
  x64_operand first = operand(sources[0]);
  switch (instr->op) {
    case BK_V_MUL_HIGH_U: multiply_high(as, instr); break;
    case BK_V_SQRT: op2(as, typed(X64_0F | 0x51, instr->type), to, first); break;
    case BK_V_ABS: op2(as, P38 | 0x1e, to, first); break;
    case BK_V_ROUND:
      x64_vex(as, P3A | (instr->type == BK_F64 ? 9 : 8), to, 0, first,
              rounding_mode(instr->detail));
      break;
    case BK_V_FMA: fused(as, instr); break;
    case BK_V_SELECT:
      x64_vex(as, P3A | 0x4a, to, sources[2].at, operand(sources[1]), sources[0].at << 4);
      break;
    case BK_V_BLEND: x64_vex(as, BLEND, to, sources[0].at, operand(sources[1]), instr->imm); break;
    case BK_V_PERMUTE: op3(as, P38 | 0x16, to, sources[1].at, first); break;
    case BK_V_TO_FLOAT: op2(as, X64_0F | 0x5b, to, first); break;
    case BK_V_TO_INT: op2(as, X64_F3 | X64_0F | 0x5b, to, first); break;
    case BK_V_WIDEN: widen(as, instr); break;
    case BK_V_NARROW: narrow(as, instr); break;
    case BK_V_SPLAT:
      op2(as, P | X64_XMM | 0x6e, to, x64_register(x64_general(sources[0].at)));
      op2(as, P38 | 0x58, to, x64_register(to));
      break;
    case BK_V_FIRST_LANE: op2(as, MOVD_OUT, sources[0].at, x64_register(x64_general(to))); break;
    case BK_V_ANY: op2(as, X64_0F | 0x50, x64_general(to), first); break;
    case BK_V_LOAD: op2(as, extending_loads[instr->detail], to, x64_address(instr)); break;
    case BK_V_LOAD_SPLAT: load_splat(as, instr); break;
    case BK_V_GATHER: gather(as, instr); break;
    case BK_V_STORE: store(as, instr); break;
    case BK_V_STORE_LANE: store_lane(as, instr); break;
    case BK_V_MOVE: move(as, to, sources[0]); break;
    case BK_V_SPILL: op2(as, MOVUPS_OUT, sources[0].at, x64_memory(X64_FRAME, instr->imm)); break;
    default: binary(as, instr);
  }
}
