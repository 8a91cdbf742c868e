// The instruction formats of x86-64.
#ifndef BK_COMPILER_CPU_X64_X64_H
#define BK_COMPILER_CPU_X64_X64_H

#include "compiler/cpu/assembler.h"
#include "compiler/cpu/x64/opcodes.h"

enum { X64_NONE = -1, X64_RAX = 0, X64_FRAME = 7, X64_NO_IMMEDIATE = -1, X64_GENERAL_COUNT = 13 };
enum { X64_MOV = 0x8b };

// The operand that a ModRM byte describes.
typedef struct {
  enum { X64_REGISTER, X64_MEMORY, X64_POOL } kind;
  int base, index, shift;  // a register is its own base
  int32_t displacement;
} x64_operand;

static inline x64_operand x64_register(int number) {
  return (x64_operand){X64_REGISTER, number, X64_NONE, 0, 0};
}

static inline x64_operand x64_memory(int base, int32_t displacement) {
  return (x64_operand){X64_MEMORY, base, X64_NONE, 0, displacement};
}

// `reg` is the ModRM field, a register or more of the opcode. The caller adds any immediate.
void x64_plain(bk_assembler *as, unsigned opcode, int reg, x64_operand rm);
// With a VEX prefix where that can say it all, and otherwise EVEX. `extra` is the register in the
// prefix, 0 if there is none.
void x64_vex(bk_assembler *as, unsigned opcode, int reg, int extra, x64_operand rm, int immediate);

// The hardware's number for one of the allocator's general registers.
int x64_general(int number);
// And for a mask register: k0 cannot mask anything, so it is left out.
static inline int x64_mask(int number) { return number + 1; }
x64_operand x64_address(const bk_machine_instr *instr);

typedef void x64_encoder(bk_assembler *as, const bk_machine_instr *instr);
void x64_encode_scalar(bk_assembler *as, const bk_machine_instr *instr);
bk_bytes x64_encode_routine(bk_arena *arena, const bk_machine_code *code,
                            x64_encoder *encode_vector);

#endif
