// The boundary at which a program enters the core. docs/internals/ir.md gives the encoding.
#ifndef BK_COMPILER_IR_DECODE_H
#define BK_COMPILER_IR_DECODE_H

#include "compiler/ir/ir.h"

enum { BK_IR_MAGIC = 0x52494b42 };

// A valid program, to be released with bk_ir_free, or NULL. Safe on any words at all.
bk_ir *bk_ir_decode(const uint32_t *words, size_t count, bk_error *error);
// The same for a program that will only be printed as a shader.
bk_ir *bk_ir_decode_for_shaders(const uint32_t *words, size_t count, bk_error *error);

// The reverse, to be released with bk_free. NULL when out of memory.
uint32_t *bk_ir_encode(const bk_ir *ir, size_t *count);

#endif
