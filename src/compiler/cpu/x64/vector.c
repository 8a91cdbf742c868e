// The vector operations that AVX2 and AVX-512 do with the same instructions. x64_vex() picks the
// prefix, so these only have to say how long the vectors are.
#include "compiler/cpu/x64/vector.h"

#include "compiler/cpu/frame.h"

static bool is_register(bk_location source, int number) {
  return source.where == BK_IN_REGISTER && source.at == number;
}

unsigned x64_under_mask(bk_location mask) { return mask.where ? X64_K1 * x64_mask(mask.at) : 0; }

void x64_move(bk_assembler *as, int to, bk_location from) {
  if (is_register(from, to)) return;
  x64_op2(as, (x64_in_memory(from) ? VMOVUPS : VMOVAPS) | x64_length(as, BK_F64), to,
          x64_source(from));
}

static const struct {
  unsigned on_floats, on_integers;
} binaries[] = {
    [BK_V_ADD] = {VADDPS, VPADDD},  [BK_V_SUB] = {VSUBPS, VPSUBD},
    [BK_V_MUL] = {VMULPS, VPMULLD}, [BK_V_DIV] = {VDIVPS, 0},
    [BK_V_MIN] = {VMINPS, VPMINSD}, [BK_V_MAX] = {VMAXPS, VPMAXSD},
    [BK_V_AND] = {VANDPS, VPAND},   [BK_V_OR] = {VORPS, VPOR},
    [BK_V_XOR] = {VXORPS, VPXOR},   [BK_V_AND_NOT] = {VANDNPS, VPANDN},
    [BK_V_EQ] = {VCMPPS, VPCMPEQD}, [BK_V_LT] = {VCMPPS, VPCMPGTD},
    [BK_V_LE] = {VCMPPS, 0},        [BK_V_UNORDERED] = {VCMPPS, 0},
    [BK_V_SHL] = {0, VPSLLVD},      [BK_V_SHR] = {0, VPSRAVD},
    [BK_V_SHR_U] = {0, VPSRLVD},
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

int x64_predicate(bk_machine_op op, bool swapped) {
  switch (op) {
    case BK_V_EQ: return X64_CMP_EQ;
    case BK_V_LT:
    case BK_V_LT_U: return swapped ? X64_CMP_GT : X64_CMP_LT;
    case BK_V_LE: return swapped ? X64_CMP_GE : X64_CMP_LE;
    case BK_V_UNORDERED: return X64_CMP_UNORDERED;
    default: return X64_NO_IMMEDIATE;
  }
}

static void binary(bk_assembler *as, const bk_machine_instr *instr) {
  bk_machine_op op = instr->op;
  unsigned length = x64_length(as, instr->type);
  if (!instr->sources[1].where) {
    int way = op == BK_V_SHL ? X64_SLL : op == BK_V_SHR ? X64_SRA : X64_SRL;
    x64_vex(as, VPSHIFTD | length, way, instr->result, x64_source(instr->sources[0]), instr->imm);
    return;
  }
  bool is_float = bk_is_float(instr->type);
  bool swap = is_reversed(instr) || x64_in_memory(instr->sources[0]);
  x64_vex(as,
          is_float ? x64_on_floats(as, binaries[op].on_floats, instr->type)
                   : binaries[op].on_integers | length,
          instr->result, instr->sources[swap].at, x64_source(instr->sources[!swap]),
          is_float ? x64_predicate(op, swap) : X64_NO_IMMEDIATE);
}

// The result has to overwrite a source, and the opcode says which.
static void fused(bk_assembler *as, const bk_machine_instr *instr) {
  unsigned kind = x64_length(as, instr->type) | (instr->type == BK_F64 ? X64_W : 0) |
                  (instr->detail & BK_NEGATE_PRODUCT ? X64_FNMADD : 0) |
                  (instr->detail & BK_NEGATE_ADDEND ? X64_FMSUB : 0);
  int to = instr->result;
  bool swap = is_register(instr->sources[1], to) || x64_in_memory(instr->sources[0]);
  bk_location a = instr->sources[swap];
  bk_location b = instr->sources[!swap];
  bk_location c = instr->sources[2];
  if (is_register(c, to) || !is_register(a, to)) {
    x64_move(as, to, c);
    x64_op3(as, VFMADD231PS | kind, to, a.at, x64_source(b));
  } else if (x64_in_memory(c)) {
    x64_op3(as, VFMADD213PS | kind, to, b.at, x64_source(c));
  } else {
    x64_op3(as, VFMADD132PS | kind, to, c.at, x64_source(b));
  }
}

// The even lanes' products and the odd lanes', whose top words are then put back in order.
static void multiply_high(bk_assembler *as, const bk_machine_instr *instr) {
  enum { ODD_TWICE = 0xf5, ODD_OF_EACH = 0xdd, INTERLEAVED = 0xd8, ODD_LANES = 0xaa };
  unsigned length = x64_length(as, BK_I32);
  int to = instr->result;
  int odd = instr->temporary;
  x64_vex(as, VPSHUFD | length, odd, 0, x64_source(instr->sources[0]), ODD_TWICE);
  x64_vex(as, VPSHUFD | length, to, 0, x64_source(instr->sources[1]), ODD_TWICE);
  x64_op3(as, VPMULUDQ | length, odd, odd, x64_register(to));
  x64_op3(as, VPMULUDQ | length, to, instr->sources[0].at, x64_source(instr->sources[1]));
  if (bk_has_masks(as->target)) {
    x64_vex(as, VSHUFPS | length, to, to, x64_register(odd), ODD_OF_EACH);
    x64_vex(as, VPSHUFD | length, to, 0, x64_register(to), INTERLEAVED);
  } else {
    x64_vex(as, VPSHUFD | length, to, 0, x64_register(to), ODD_TWICE);
    x64_vex(as, VBLENDPS | length, to, to, x64_register(odd), ODD_LANES);
  }
}

static void widen(bk_assembler *as, const bk_machine_instr *instr) {
  static const unsigned opcodes[] = {[BK_AS_INT] = VCVTDQ2PD,
                                     [BK_AS_UNSIGNED] = VCVTUDQ2PD,
                                     [BK_AS_FLOAT] = VCVTPS2PD,
                                     [BK_AS_SIGNED] = VPMOVSXDQ,
                                     [BK_AS_TOP] = VPMOVZXDQ};
  unsigned length = x64_length(as, BK_F64);
  int to = instr->result;
  int from = instr->sources[0].at;
  if (instr->imm) {
    x64_vex(as, length == X64_ZMM ? VEXTRACTI64X4 : VEXTRACTI128, from, 0, x64_register(to), 1);
  }
  x64_op2(as, opcodes[instr->detail] | length, to, x64_register(instr->imm ? to : from));
  if (instr->detail == BK_AS_TOP) x64_vex(as, VPSHIFTQ | length, X64_SLL, to, x64_register(to), 32);
}

static void narrow_half(bk_assembler *as, bk_narrow_kind kind, int to, bk_location from) {
  unsigned length = x64_length(as, BK_F64);
  if (kind != BK_AS_TOP) {
    x64_op2(as, (kind == BK_AS_INT ? VCVTTPD2DQ : VCVTPD2PS) | length, to, x64_source(from));
    return;
  }
  x64_vex(as, VPSHIFTQ | length, X64_SRL, to, x64_source(from), 32);
  x64_op2(as, VPMOVQD | length, to, x64_register(to));
}

static void narrow(bk_assembler *as, const bk_machine_instr *instr) {
  int to = instr->result;
  narrow_half(as, instr->detail, to, instr->sources[0]);
  if (!instr->sources[1].where) return;
  narrow_half(as, instr->detail, instr->temporary, instr->sources[1]);
  x64_vex(as, x64_length(as, BK_F64) == X64_ZMM ? VINSERTI64X4 : VINSERTI128, to, to,
          x64_register(instr->temporary), 1);
}

static const unsigned extending_loads[BK_ELEMENT_COUNT] = {
    [BK_ELEMENT_F32] = VMOVUPS,  [BK_ELEMENT_F64] = VMOVUPD,   [BK_ELEMENT_F16] = VCVTPH2PS,
    [BK_ELEMENT_I32] = VMOVUPS,  [BK_ELEMENT_I16] = VPMOVSXWD, [BK_ELEMENT_U16] = VPMOVZXWD,
    [BK_ELEMENT_I8] = VPMOVSXBD, [BK_ELEMENT_U8] = VPMOVZXBD};

static void load(bk_assembler *as, const bk_machine_instr *instr) {
  unsigned opcode = extending_loads[instr->detail] | x64_length(as, bk_element_type(instr->detail));
  if (instr->op == BK_V_LOAD_WIDE) {
    opcode = (instr->detail == BK_ELEMENT_F32 ? VCVTPS2PD : VCVTDQ2PD) | x64_length(as, BK_F64);
  }
  if (instr->sources[3].where) opcode |= x64_under_mask(instr->sources[3]) | X64_ZEROING;
  x64_op2(as, opcode, instr->result, x64_address(instr));
}

static void load_splat(bk_assembler *as, const bk_machine_instr *instr) {
  unsigned length = x64_length(as, bk_element_type(instr->detail));
  int to = instr->result;
  if (instr->detail == BK_ELEMENT_F16) {
    x64_op2(as, VPBROADCASTW | (length - X64_YMM), to, x64_address(instr));
    x64_op2(as, VCVTPH2PS | length, to, x64_register(to));
  } else {
    x64_op2(as, (instr->detail == BK_ELEMENT_F64 ? VBROADCASTSD : VBROADCASTSS) | length, to,
            x64_address(instr));
  }
}

void x64_gather_by_lane(bk_assembler *as, const bk_machine_instr *instr) {
  const int32_t indices = BK_FRAME_FIELD(lanes, 0);
  unsigned length = x64_length(as, BK_I32);
  x64_operand address = x64_address(instr);
  int in_xmm = 16 >> address.shift;
  int to = instr->result;
  x64_op2(as, VMOVUPS_OUT | length, address.index, x64_memory(X64_FRAME, indices));
  address.index = X64_RAX;
  for (int lane = 0; lane < as->target->lanes; lane++) {
    int part = lane < in_xmm ? to : instr->temporary;
    // Or it would wait for the old value.
    if (lane % in_xmm == 0) x64_op3(as, VPXOR | X64_XMM, part, part, x64_register(part));
    x64_plain(as, X64_MOV, X64_RAX, x64_memory(X64_FRAME, indices + 4 * lane));
    x64_vex(as, address.shift ? VPINSRW : VPINSRB, part, part, address, lane % in_xmm);
  }
  if (as->target->lanes > in_xmm)
    x64_vex(as, VINSERTI128, to, to, x64_register(instr->temporary), 1);
  x64_op2(as, extending_loads[instr->detail] | length, to, x64_register(to));
}

static void store(bk_assembler *as, const bk_machine_instr *instr) {
  static const unsigned by_shift[] = {VPMOVDB, VPMOVDW, VMOVUPS_OUT, VMOVUPD_OUT};
  x64_operand address = x64_address(instr);
  bool to_halves = instr->detail == BK_ELEMENT_F16;
  x64_vex(as,
          (to_halves ? VCVTPS2PH : by_shift[address.shift]) |
              x64_length(as, bk_element_type(instr->detail)) | x64_under_mask(instr->sources[3]),
          instr->sources[2].at, 0, address, to_halves ? 0 : X64_NO_IMMEDIATE);
}

static void store_lane(bk_assembler *as, const bk_machine_instr *instr) {
  int value = instr->sources[2].at;
  if (instr->detail == BK_ELEMENT_F16) {
    x64_vex(as, VCVTPS2PH | X64_XMM, value, 0, x64_register(instr->temporary), 0);
    x64_vex(as, VPEXTRW, instr->temporary, 0, x64_address(instr), 0);
  } else {
    x64_op2(as, instr->detail == BK_ELEMENT_F64 ? VMOVSD_OUT : VMOVSS_OUT, value,
            x64_address(instr));
  }
}

static int rounding_mode(bk_op op) {
  enum { TO_NEAREST, DOWN, UP, TO_ZERO, QUIETLY = 8 };
  if (op == BK_OP_NEAREST) return QUIETLY | TO_NEAREST;
  return QUIETLY | (op == BK_OP_FLOOR ? DOWN : op == BK_OP_CEIL ? UP : TO_ZERO);
}

void x64_encode_shared(bk_assembler *as, const bk_machine_instr *instr) {
  const bk_location *sources = instr->sources;
  unsigned length = x64_length(as, instr->type);
  int to = instr->result;
  x64_operand first = x64_source(sources[0]);
  switch (instr->op) {
    case BK_V_MUL_HIGH_U: multiply_high(as, instr); break;
    case BK_V_SQRT: x64_op2(as, x64_on_floats(as, VSQRTPS, instr->type), to, first); break;
    case BK_V_ABS: x64_op2(as, VPABSD | length, to, first); break;
    case BK_V_ROUND:
      x64_vex(as, (instr->type == BK_F64 ? VROUNDPD : VROUNDPS) | length, to, 0, first,
              rounding_mode(instr->detail));
      break;
    case BK_V_FMA: fused(as, instr); break;
    case BK_V_PERMUTE: x64_op3(as, VPERMPS | length, to, sources[1].at, first); break;
    case BK_V_TO_FLOAT:
      x64_op2(as, (instr->detail == BK_AS_UNSIGNED ? VCVTUDQ2PS : VCVTDQ2PS) | length, to, first);
      break;
    case BK_V_TO_INT: x64_op2(as, VCVTTPS2DQ | length, to, first); break;
    case BK_V_WIDEN: widen(as, instr); break;
    case BK_V_NARROW: narrow(as, instr); break;
    case BK_V_FIRST_LANE:
      x64_op2(as, VMOVD_OUT, sources[0].at, x64_register(x64_general(to)));
      break;
    case BK_V_LOAD:
    case BK_V_LOAD_WIDE: load(as, instr); break;
    case BK_V_LOAD_SPLAT: load_splat(as, instr); break;
    case BK_V_STORE: store(as, instr); break;
    case BK_V_STORE_LANE: store_lane(as, instr); break;
    case BK_V_MOVE: x64_move(as, to, sources[0]); break;
    case BK_V_SPILL:
      x64_op2(as, VMOVUPS_OUT | x64_length(as, BK_F64), sources[0].at,
              x64_memory(X64_FRAME, instr->imm));
      break;
    default: binary(as, instr);
  }
}
