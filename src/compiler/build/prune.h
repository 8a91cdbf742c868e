// Dead-code removal, down to the single values that a loop carries or a branch yields.
#ifndef BK_COMPILER_BUILD_PRUNE_H
#define BK_COMPILER_BUILD_PRUNE_H

#include "compiler/build/program.h"

// For a builder's output: every loop has its `iteration` and all `carried` and `result`, in order.
void bk_prune(bk_program *program);

#endif
