// A program as text, for people and for tests. docs/internals/ir.md describes the form.
#ifndef BK_COMPILER_IR_PRINT_H
#define BK_COMPILER_IR_PRINT_H

#include "compiler/ir/ir.h"

extern const char *const bk_type_names[BK_F64 + 1];
extern const char *const bk_element_names[BK_ELEMENT_COUNT];
extern const char *const bk_space_names[BK_SPACE_SHARED + 1];

// Release with bk_free; NULL when out of memory. The program need not be valid.
char *bk_ir_print(const bk_ir *ir);

#endif
