// What vector.c shares with avx2.c and avx512.c, which each encode only what their own instruction
// set does in its own way.
#ifndef BK_COMPILER_CPU_X64_VECTOR_H
#define BK_COMPILER_CPU_X64_VECTOR_H

#include "compiler/cpu/x64/x64.h"

static inline void x64_op2(bk_assembler *as, unsigned opcode, int reg, x64_operand rm) {
  x64_vex(as, opcode, reg, 0, rm, X64_NO_IMMEDIATE);
}

static inline void x64_op3(bk_assembler *as, unsigned opcode, int to, int a, x64_operand b) {
  x64_vex(as, opcode, to, a, b, X64_NO_IMMEDIATE);
}

static inline bool x64_in_memory(bk_location source) { return source.where > BK_IN_REGISTER; }

static inline x64_operand x64_source(bk_location source) {
  if (source.where == BK_IN_FRAME) return x64_memory(X64_FRAME, source.at);
  if (source.where == BK_IN_POOL) return (x64_operand){X64_POOL, X64_NONE, X64_NONE, 0, source.at};
  return x64_register(source.at);
}

// The length of the vectors that hold `type`. For BK_F64 that is a whole register.
static inline unsigned x64_length(const bk_assembler *as, bk_type type) {
  int bytes = type == BK_F64 ? as->target->vector_bytes : 4 * as->target->lanes;
  return bytes == 64 ? X64_ZMM : X64_YMM;
}

// A VxxxPS of the 0F map, for vectors of `type`.
static inline unsigned x64_on_floats(const bk_assembler *as, unsigned opcode, bk_type type) {
  return opcode | (type == BK_F64 ? X64_PD : 0) | x64_length(as, type);
}

// The mask register that an access is under, as an opcode's bits.
unsigned x64_under_mask(bk_location mask);
void x64_move(bk_assembler *as, int to, bk_location from);
// VCMPPS's immediate for the comparison, with its sources as they are or swapped.
int x64_predicate(bk_machine_op op, bool swapped);
// Reads one narrow element for each lane: the hardware's gather would read past the last one.
void x64_gather_by_lane(bk_assembler *as, const bk_machine_instr *instr);
// Any operation that both instruction sets do alike.
void x64_encode_shared(bk_assembler *as, const bk_machine_instr *instr);
unsigned x64_memory_sources(const bk_machine_instr *instr);

#endif
