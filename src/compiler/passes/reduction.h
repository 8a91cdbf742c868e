// Vectorises along a loop instead of across threads. That suits kernels with few outputs, and those
// whose threads each walk a row of their own, as in a matrix times a vector.
#ifndef BK_COMPILER_PASSES_REDUCTION_H
#define BK_COMPILER_PASSES_REDUCTION_H

#include "compiler/build/program.h"

// Gives each lane every `lanes`-th iteration of each innermost loop that only gathers sums,
// extremes or the place of an extreme, in `ways` sets so that their latencies overlap. NULL without
// such a loop.
const bk_program *bk_split_reductions(const bk_program *program, int lanes, int ways);

#endif
