// The instruction formats of AArch64.
#ifndef BK_COMPILER_CPU_ARM64_ARM64_H
#define BK_COMPILER_CPU_ARM64_ARM64_H

#include "compiler/cpu/arm64/opcodes.h"
#include "compiler/cpu/assembler.h"

enum {
  ARM_FRAME = 0,
  ARM_POOL = 15,
  ARM_SCRATCH = 16,  // and 17
  ARM_ZERO = 31,
  ARM_VECTOR_SCRATCH = 30,  // and 31
};

// The hardware's number for one of the allocator's general registers.
static inline unsigned arm_general(int number) { return (unsigned)number + 1; }

static inline void arm_put(bk_assembler *as, uint32_t opcode, unsigned d, unsigned n, unsigned m) {
  bk_put_word(as, opcode | m << 16 | n << 5 | d);
}

static inline uint32_t arm_condition(unsigned condition) {
  enum { EQ, NE, HS, LO, GE = 10, LT, GT, LE };
  static const uint8_t codes[BK_ALWAYS] = {EQ, NE, LT, GE, LE, GT, LO, HS};
  return codes[condition];
}

void arm_move_immediate(bk_assembler *as, unsigned to, uint32_t value);
// A register that holds `base` + `offset`: `base` itself, or else `to`. Spoils the second scratch.
unsigned arm_offset(bk_assembler *as, unsigned to, unsigned base, int32_t offset);
// `opcode` is the load or store with a scaled unsigned offset, of 2^`shift` bytes.
void arm_access(bk_assembler *as, uint32_t opcode, int shift, unsigned value, unsigned base,
                int32_t offset);
// A register that holds the instruction's base plus its scaled index.
unsigned arm_indexed_base(bk_assembler *as, const bk_machine_instr *instr);

void arm_encode_scalar(bk_assembler *as, const bk_machine_instr *instr);
void arm_encode_vector(bk_assembler *as, const bk_machine_instr *instr);

#endif
