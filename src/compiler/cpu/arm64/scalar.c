#include "compiler/cpu/arm64/arm64.h"

// Puts an immediate in `scratch`.
static unsigned in_register(bk_assembler *as, bk_location source, unsigned scratch) {
  if (source.where != BK_IMMEDIATE) return arm_general(source.at);
  if (!source.at) return ARM_ZERO;
  arm_move_immediate(as, scratch, (uint32_t)source.at);
  return scratch;
}

static bool is_short(bk_location source) {
  return source.where == BK_IMMEDIATE && source.at >= 0 && source.at < 4096;
}

static void compare(bk_assembler *as, const bk_location *sources) {
  bool is_in_frame = sources[0].where == BK_IN_FRAME;
  unsigned a = is_in_frame ? ARM_SCRATCH : arm_general(sources[0].at);
  if (is_in_frame) arm_access(as, A64_LDR, 2, a, ARM_FRAME, sources[0].at);
  if (is_short(sources[1])) {
    arm_put(as, A64_SUBS_IMM | (uint32_t)sources[1].at << 10, ARM_ZERO, a, 0);
  } else {
    arm_put(as, A64_SUBS, ARM_ZERO, a, in_register(as, sources[1], ARM_SCRATCH));
  }
}

static void arithmetic(bk_assembler *as, const bk_machine_instr *instr, unsigned to) {
  static const uint32_t opcodes[] = {
      [BK_S_ADD] = A64_ADD,         [BK_S_SUB] = A64_SUB, [BK_S_MUL] = A64_MUL,
      [BK_S_AND] = A64_AND,         [BK_S_OR] = A64_ORR,  [BK_S_XOR] = A64_EOR,
      [BK_S_SHL] = A64_LSL,         [BK_S_SHR] = A64_ASR, [BK_S_SHR_U] = A64_LSR,
      [BK_S_MUL_HIGH_U] = A64_UMULL};
  unsigned a = arm_general(instr->sources[0].at);
  bk_location b = instr->sources[1];
  if (instr->op == BK_S_ADD && is_short(b)) {
    arm_put(as, A64_ADD_IMM | (uint32_t)b.at << 10, to, a, 0);
  } else if (instr->op == BK_S_SHL && is_short(b)) {
    arm_put(as, A64_ORR | (b.at & 31U) << 10, to, ARM_ZERO, a);
  } else {
    arm_put(as, opcodes[instr->op], to, a, in_register(as, b, ARM_SCRATCH));
  }
  if (instr->op == BK_S_MUL_HIGH_U) arm_put(as, A64_LSR_X_BY_32, to, to, 0);
}

// Load-exclusive works on every ARMv8, which the single atomic instructions do not.
static void atomic_add(bk_assembler *as, unsigned pointer, unsigned value) {
  const unsigned sum = ARM_SCRATCH + 1;
  const unsigned failed = 30;
  arm_put(as, A64_FMOV_FROM_X, ARM_VECTOR_SCRATCH, failed,
          0);  // the link register waits in a vector
  arm_put(as, A64_LDXR, sum, pointer, 0);
  arm_put(as, A64_ADD, sum, sum, value);
  arm_put(as, A64_STXR, sum, pointer, failed);
  bk_put_word(as, A64_CBNZ | (-3U & 0x7ffff) << 5 | failed);  // back to the load
  arm_put(as, A64_FMOV_TO_X, failed, ARM_VECTOR_SCRATCH, 0);
}

static void memory_op(bk_assembler *as, const bk_machine_instr *instr, unsigned to) {
  static const uint32_t loads[BK_ELEMENT_COUNT] = {[BK_ELEMENT_I32] = A64_LDR,
                                                   [BK_ELEMENT_I16] = A64_LDRSH,
                                                   [BK_ELEMENT_U16] = A64_LDRH,
                                                   [BK_ELEMENT_I8] = A64_LDRSB,
                                                   [BK_ELEMENT_U8] = A64_LDRB};
  unsigned base = arm_indexed_base(as, instr);
  unsigned value = arm_general(instr->sources[2].at);
  int shift = bk_element_shift(instr->detail);
  if (instr->op == BK_S_LOAD) {
    arm_access(as, loads[instr->detail], shift, to, base, instr->imm);
  } else if (instr->op == BK_S_STORE) {
    arm_access(as, A64_STRB | (uint32_t)shift << 30, shift, value, base, instr->imm);
  } else if (instr->op == BK_S_ATOMIC_ADD) {
    atomic_add(as, arm_offset(as, ARM_SCRATCH, base, instr->imm), value);
  } else if (arm_offset(as, to, base, instr->imm) != to) {
    arm_put(as, A64_ORR_X, to, ARM_ZERO, base);
  }
}

void arm_encode_scalar(bk_assembler *as, const bk_machine_instr *instr) {
  const bk_location *sources = instr->sources;
  unsigned to = arm_general(instr->result);
  switch (instr->op) {
    case BK_S_SELECT: {
      compare(as, sources);
      unsigned x = in_register(as, sources[2], ARM_SCRATCH);
      unsigned y = in_register(as, sources[3], ARM_SCRATCH + 1);
      arm_put(as, A64_CSEL_X | arm_condition(instr->detail) << 12, to, x, y);
      break;
    }
    case BK_S_WIDEN: arm_put(as, A64_SXTW, to, arm_general(sources[0].at), 0); break;
    case BK_S_ADDRESS:
    case BK_S_LOAD:
    case BK_S_STORE:
    case BK_S_ATOMIC_ADD: memory_op(as, instr, to); break;
    case BK_S_MOVE:
      if (sources[0].where == BK_IN_FRAME) {
        arm_access(as, A64_LDR_X, 3, to, ARM_FRAME, sources[0].at);
      } else if (in_register(as, sources[0], to) != to) {
        arm_put(as, A64_ORR_X, to, ARM_ZERO, in_register(as, sources[0], to));
      }
      break;
    case BK_S_SPILL:
      arm_access(as, A64_STR_X, 3, arm_general(sources[0].at), ARM_FRAME, instr->imm);
      break;
    case BK_M_COMPARE: compare(as, sources); break;
    default: arithmetic(as, instr, to);
  }
}
