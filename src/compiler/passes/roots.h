// Turns a loop's divisions by a square root, or by its cube, into products with `inverse_sqrt`,
// which needs no divider. That changes the last bits, so it is only for programs that allow it.
#ifndef BK_COMPILER_PASSES_ROOTS_H
#define BK_COMPILER_PASSES_ROOTS_H

#include "compiler/build/program.h"

const bk_program *bk_with_inverse_roots(const bk_program *program);

#endif
