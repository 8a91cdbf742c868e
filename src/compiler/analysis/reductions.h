// Recognises loops that only gather sums, extremes or the place of an extreme. Their iterations may
// be shared out, among lanes or threads, and the partial results merged.
#ifndef BK_COMPILER_ANALYSIS_REDUCTIONS_H
#define BK_COMPILER_ANALYSIS_REDUCTIONS_H

#include "compiler/build/program.h"

enum { BK_MAX_REDUCED = 16 };

typedef struct {
  uint32_t count;  // of the loop's slots, below BK_MAX_REDUCED
  // How two partial values of a slot become one: by an operation, or (SELECT) by going with
  // whichever won the loop's search. A compensated sum and its excess both merge by ADD.
  bk_op merge[BK_MAX_REDUCED];
  bk_value test;  // `if (test) { best = ...; ... }`, or BK_NONE
  uint32_t best;
  bool best_on_right;
  bool has_inner_loops;
  bool has_effects;  // each iteration may store to elements of its own, or fail
} bk_reduction;

typedef struct {
  const bk_program *program;
  const uint32_t *uses;
  bool *reached;  // room to follow one carried value
} bk_reduction_finder;

bk_reduction_finder bk_reduction_finder_for(const bk_program *program);

// False for a loop with an exit, or whose iterations may meet in memory that it writes, and for a
// sum of floats that is `reproducible`.
bool bk_find_reduction(const bk_reduction_finder *finder, bk_value loop, bk_reduction *found);

#endif
