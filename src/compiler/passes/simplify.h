// The clean-up that every native backend starts with: applies what is known of the launch, folds,
// turns small branches into selects, finds counters, unrolls short loops and keeps small local
// arrays in values. No result changes.
#ifndef BK_COMPILER_PASSES_SIMPLIFY_H
#define BK_COMPILER_PASSES_SIMPLIFY_H

#include "compiler/build/program.h"

bk_program *bk_simplified(const bk_program *program);

// The same, with a limit on the instructions that one nest of loops may become.
bk_program *bk_unrolled(const bk_program *program, int max_size);

// The same without unrolling.
bk_program *bk_tidied(const bk_program *program);

#endif
