// Programs written as text, in the form that bk_ir_print gives, and their encoding.
//
//   input f32; output f32; parameter f32
//   %x = thread 0
//   %a = load 0 %x
//   %k = param 0
//   %b = mul %a %k
//   store 1 %x %b
//
// A line ends at a newline or `;`, and `#` starts a comment. Names are any word after `%`.
// A type suffix (`const.f32 1.5`, `to_float.f64 %x`) may be left out: constants are then i32,
// conversions give f32, and the rest follow from their operands.
#ifndef BK_TEST_IR_TEXT_H
#define BK_TEST_IR_TEXT_H

#include "compiler/ir/ir.h"

// Does not validate. Ends the test program on a syntax error.
bk_ir *test_parse_unchecked(const char *text);

// Ends the test program unless the text is a valid program; internal opcodes are allowed.
bk_ir *test_parse(const char *text);

// The words that bk_ir_decode takes. Release with free.
uint32_t *test_encode(const bk_ir *ir, size_t *count);

void test_print(const bk_ir *ir);

// How many of the program's instructions have this opcode.
uint32_t test_count_op(const bk_ir *ir, bk_op op);

#endif
