// Turns small local arrays that are only indexed by constants, as they are once their loops have
// been unrolled, into plain values.
#ifndef BK_COMPILER_PASSES_PROMOTE_H
#define BK_COMPILER_PASSES_PROMOTE_H

#include "compiler/build/program.h"

// NULL when there is no such array.
bk_program *bk_promote_locals(const bk_program *program);

#endif
