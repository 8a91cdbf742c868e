// Checks every rule of docs/internals/ir.md that can be checked without running the program.
#ifndef BK_COMPILER_IR_VALIDATE_H
#define BK_COMPILER_IR_VALIDATE_H

#include "compiler/ir/ir.h"

typedef enum {
  BK_IR_PUBLIC,    // what a front end may write, within the stated limits
  BK_IR_INTERNAL,  // the optimiser's output: internal opcodes, shared arrays, spare immediates
} bk_ir_level;

bool bk_ir_validate(const bk_ir *ir, bk_ir_level level, bk_error *error);

#endif
