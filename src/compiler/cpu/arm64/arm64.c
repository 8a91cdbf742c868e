#include "compiler/cpu/arm64/arm64.h"

// A conditional branch reaches a mebibyte, and no machine instruction takes more bytes than this.
enum { BRANCH_REACH = 1 << 20, LONGEST_INSTR = 96 };
enum { STACK = 31 };

void arm_move_immediate(bk_assembler *as, unsigned to, uint32_t value) {
  if (value >> 16 == UINT16_MAX) {
    bk_put_word(as, A64_MOVN | (~value & UINT16_MAX) << 5 | to);
    return;
  }
  bk_put_word(as, A64_MOVZ | (value & UINT16_MAX) << 5 | to);
  if (value >> 16) bk_put_word(as, A64_MOVK_HIGH | value >> 16 << 5 | to);
}

unsigned arm_offset(bk_assembler *as, unsigned to, unsigned base, int32_t offset) {
  if (!offset) return base;
  if (offset > -4096 && offset < 4096) {
    uint32_t opcode = offset > 0 ? A64_ADD_X_IMM | (uint32_t)offset << 10
                                 : A64_SUB_X_IMM | (uint32_t)-offset << 10;
    arm_put(as, opcode, to, base, 0);
  } else {
    arm_move_immediate(as, ARM_SCRATCH + 1, (uint32_t)offset);
    arm_put(as, A64_ADD_X_SXTW, to, base, ARM_SCRATCH + 1);
  }
  return to;
}

void arm_access(bk_assembler *as, uint32_t opcode, int shift, unsigned value, unsigned base,
                int32_t offset) {
  const uint32_t unscaled = opcode & ~A64_SCALED_OFFSET;
  if (offset >= 0 && offset >> shift < 4096 && !(offset & ((1 << shift) - 1))) {
    arm_put(as, opcode | (uint32_t)offset >> shift << 10, value, base, 0);
  } else if (offset >= -256 && offset < 256) {
    arm_put(as, unscaled | (offset & 0x1ffU) << 12, value, base, 0);
  } else {
    arm_move_immediate(as, ARM_SCRATCH + 1, (uint32_t)offset);
    arm_put(as, unscaled | A64_SXTW_OFFSET, value, base, ARM_SCRATCH + 1);
  }
}

unsigned arm_indexed_base(bk_assembler *as, const bk_machine_instr *instr) {
  const bk_location *sources = instr->sources;
  unsigned base = sources[0].where ? arm_general(sources[0].at) : ARM_FRAME;
  if (!sources[1].where || instr->op == BK_V_GATHER) return base;
  uint32_t shift = (uint32_t)bk_element_shift(instr->detail);
  arm_put(as, A64_ADD_X | shift << 10, ARM_SCRATCH, base, arm_general(sources[1].at));
  return ARM_SCRATCH;
}

// The low halves of v8 to v15 are the caller's to keep.
static void enter(bk_assembler *as) {
  for (unsigned number = 8; number < 16; number += 2) {
    arm_put(as, A64_STP_D_PUSH | (number + 1) << 10, number, STACK, 0);
  }
  uint32_t to_pool = as->bytes.count;
  arm_put(as, A64_ADR, ARM_POOL, 0, 0);
  arm_offset(as, ARM_POOL, ARM_POOL, -(int32_t)to_pool);
}

static void leave(bk_assembler *as) {
  for (unsigned number = 14; number >= 8; number -= 2) {
    arm_put(as, A64_LDP_D_POP | (number + 1) << 10, number, STACK, 0);
  }
  bk_put_word(as, A64_RET);
}

static void branch(bk_assembler *as, const bk_machine_instr *instr, bool may_be_far) {
  bool is_conditional = instr->detail != BK_ALWAYS;
  if (is_conditional && may_be_far) {
    bk_put_word(as, A64_B_COND | 2 << 5 | arm_condition(instr->detail ^ 1U));
  }
  bk_refer_to(as, instr->imm);
  bk_put_word(as,
              is_conditional && !may_be_far ? A64_B_COND | arm_condition(instr->detail) : A64_B);
}

static bk_bytes encode(bk_arena *arena, const bk_machine_code *code) {
  bk_assembler as = bk_start_assembling(arena, code);
  enter(&as);
  for (const bk_machine_instr *instr = code->instrs; instr < code->instrs + code->count; instr++) {
    if (instr->op == BK_M_LABEL) {
      as.labels[instr->imm] = as.bytes.count;
    } else if (instr->op == BK_M_BRANCH) {
      branch(&as, instr, code->count >= BRANCH_REACH / LONGEST_INSTR);
    } else if (instr->op == BK_M_RETURN) {
      leave(&as);
    } else {
      (bk_is_vector_op(instr->op) ? arm_encode_vector : arm_encode_scalar)(&as, instr);
    }
  }
  for (uint32_t i = 0; i < as.fixups.count; i++) {
    bk_fixup fixup = as.fixups.items[i];
    uint32_t words = (as.labels[fixup.label] - fixup.at) >> 2;
    bool is_jump = as.bytes.items[fixup.at + 3] == A64_B >> 24;
    bk_or_into_word(&as, fixup.at, is_jump ? words & 0x3ffffff : (words & 0x7ffff) << 5);
  }
  return as.bytes;
}

static unsigned memory_sources(const bk_machine_instr *instr) {
  (void)instr;
  return 0;
}

static bk_register_class temporary_for(const bk_machine_instr *instr) {
  (void)instr;
  return BK_NO_CLASS;
}

const bk_target bk_neon_target = {
    .name = "NEON",
    .lanes = 4,
    .vector_bytes = 16,
    .registers = {[BK_SCALAR] = ARM_POOL - 1, [BK_VECTOR] = ARM_VECTOR_SCRATCH},
    .min_keeps_nan = true,
    .to_int_saturates = true,
    .permutes_bytes = true,
    .memory_sources = memory_sources,
    .stores_truncate = true,
    .temporary_for = temporary_for,
    .encode = encode,
};
