// Checks every rule of docs/internals/ir.md that can be checked without running the program.
#ifndef BK_COMPILER_IR_VALIDATE_H
#define BK_COMPILER_IR_VALIDATE_H

#include "compiler/ir/ir.h"

bool bk_ir_validate(const bk_ir *ir, bk_ir_level level, bk_error *error);

#endif
