// The instruction formats of x86-64.
#ifndef BK_COMPILER_CPU_X64_X64_H
#define BK_COMPILER_CPU_X64_X64_H

#include "compiler/cpu/assembler.h"

enum { X64_NONE = -1, X64_RAX = 0, X64_FRAME = 7, X64_NO_IMMEDIATE = -1 };

// The operand that a ModRM byte describes.
typedef struct {
  enum { X64_REGISTER, X64_MEMORY, X64_POOL } kind;
  int base, index, shift;  // a register is its own base
  int32_t displacement;
} x64_operand;

// A VEX opcode: its last byte, and these.
enum {
  X64_66 = 1 << 8,
  X64_F3 = 2 << 8,
  X64_F2 = 3 << 8,
  X64_0F = 1 << 10,
  X64_0F38 = 2 << 10,
  X64_0F3A = 3 << 10,
  X64_W = 1 << 12,     // also REX.W, on an ordinary opcode
  X64_XMM = 1 << 13,   // 128 bits, where the default is 256
  X64_BYTE = 1 << 14,  // an ordinary opcode's register is read as a byte
};

static inline x64_operand x64_register(int number) {
  return (x64_operand){X64_REGISTER, number, X64_NONE, 0, 0};
}

static inline x64_operand x64_memory(int base, int32_t displacement) {
  return (x64_operand){X64_MEMORY, base, X64_NONE, 0, displacement};
}

// `reg` is the ModRM field, a register or more of the opcode. The caller adds any immediate.
void x64_plain(bk_assembler *as, unsigned opcode, int reg, x64_operand rm);
// `extra` is the register in the prefix, 0 if there is none.
void x64_vex(bk_assembler *as, unsigned opcode, int reg, int extra, x64_operand rm, int immediate);

// The hardware's number for one of the allocator's general registers.
int x64_general(int number);
x64_operand x64_address(const bk_machine_instr *instr);

void x64_encode_scalar(bk_assembler *as, const bk_machine_instr *instr);
void x64_encode_vector(bk_assembler *as, const bk_machine_instr *instr);
unsigned x64_memory_sources(const bk_machine_instr *instr);
bool x64_needs_temporary(const bk_machine_instr *instr);

#endif
