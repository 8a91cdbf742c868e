// What the parts of the WebAssembly encoder share. The engine that loads a module allocates its
// registers, so this target starts from virtual code, whose registers become locals.
#ifndef BK_COMPILER_CPU_WASM_WASM_H
#define BK_COMPILER_CPU_WASM_WASM_H

#include "compiler/cpu/assembler.h"
#include "compiler/cpu/lower/virtual.h"
#include "compiler/cpu/wasm/opcodes.h"

// A routine's parameter, and the address of the arrays that lie before the frame.
enum { WASM_FRAME_LOCAL, WASM_ARRAYS_LOCAL, WASM_FIRST_LOCAL };

typedef struct {
  bk_assembler as;
  const bk_virtual_code *code;
  bool is_relaxed;
  int32_t array_bytes;
  const uint32_t *locals;                // by register; 0 for one that is never used
  const bk_virtual_instr **definitions;  // by register, for those written so far
} wasm_writer;

// module.c
void wasm_put_unsigned(bk_assembler *as, uint32_t number);
void wasm_put_signed(bk_assembler *as, int32_t number);
// Its size, and then it.
void wasm_put_sized(bk_assembler *as, bk_bytes bytes);

// locals.c: gives registers that are never live together the same local. Scalars come first.
const uint32_t *wasm_assign_locals(const bk_virtual_code *code, uint32_t counts[BK_CLASSES]);

// routine.c
void wasm_op(wasm_writer *w, wasm_opcode opcode);
// An opcode with an immediate: a lane, a label or a local.
void wasm_op_at(wasm_writer *w, wasm_opcode opcode, uint32_t immediate);
void wasm_constant(wasm_writer *w, int32_t value);
void wasm_get(wasm_writer *w, bk_vreg value);

// These leave the instruction's result on the stack.
void wasm_encode_vector(wasm_writer *w, const bk_virtual_instr *instr);
void wasm_encode_access(wasm_writer *w, const bk_virtual_instr *instr);

#endif
