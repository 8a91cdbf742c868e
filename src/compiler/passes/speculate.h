// Lifts a short, pure loop out of branches that differ along an axis on which the loop does not
// depend, as after `if (x > y) return 0`. A later pass can then run it once for that whole axis.
#ifndef BK_COMPILER_PASSES_SPECULATE_H
#define BK_COMPILER_PASSES_SPECULATE_H

#include "compiler/build/program.h"

const bk_program *bk_speculate_loops(const bk_program *program);

#endif
