// Vectorises along a loop instead of across threads. That suits kernels with few outputs, and those
// whose threads each walk a row of their own, as in a matrix times a vector.
#ifndef BK_COMPILER_PASSES_REDUCTION_H
#define BK_COMPILER_PASSES_REDUCTION_H

#include "compiler/analysis/reductions.h"
#include "compiler/build/rewrite.h"

// Gives each lane every `lanes`-th iteration of each innermost loop that only gathers sums,
// extremes or the place of an extreme, in `ways` sets so that their latencies overlap. NULL without
// such a loop.
const bk_program *bk_split_reductions(const bk_program *program, int lanes, int ways);

// ---- Partial results, for whatever shares out a reduction's iterations ----

// They have a value for each slot. A search has one more, the iteration at which it found its best,
// so that ties go as they would have gone in order.
static inline uint32_t bk_partial_width(const bk_reduction *r) {
  return r->count + (r->test != BK_NONE);
}

// The result of no iterations. Sums start from zero: their `inits` are to be added once, at the
// end.
bk_value *bk_first_partial(bk_builder *builder, const bk_reduction *r, const bk_value *inits);

// Copies one iteration of the loop, onto the consecutive values from `first_carried` on.
void bk_extend_partial(bk_rewriter *rewriter, bk_value loop, const bk_reduction *r,
                       bk_value iteration, bk_value first_carried, bk_value *next);

// `source` is the program that the loop is in.
void bk_merge_partials(bk_builder *builder, const bk_program *source, const bk_reduction *r,
                       bk_value *own, const bk_value *other);

#endif
