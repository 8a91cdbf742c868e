// Turns one launch into several in a row, which hand values on through scratch buffers. That serves
// two ends:
// - A loop that gives the same results all along an axis, as a row's mean does for each cell of
//   the row, runs once in an earlier phase that lacks the axis.
// - A long reduction in a launch of few threads is cut into chunks, which are the threads of an
//   earlier phase. The chunks depend on the loop's count alone, and so the result does too.
#ifndef BK_COMPILER_PASSES_PHASES_H
#define BK_COMPILER_PASSES_PHASES_H

#include "compiler/analysis/depend.h"

enum { BK_MAX_PHASES = 8, BK_MAX_SCRATCH = 48 };

// One phase writes all of it, and later ones read it.
typedef struct {
  uint32_t buffer;
  bk_element element;
  int phase;
  int64_t length;  // to be multiplied by the launch's size along each `open` axis
  bk_axes open;
} bk_scratch;

// All programs declare the same buffers, with the scratch ones last. Each has its own box of
// threads.
typedef struct {
  int count, scratch_count;
  const bk_program *programs[BK_MAX_PHASES];
  bk_scratch scratch[BK_MAX_SCRATCH];
} bk_phases;

typedef struct {
  int32_t most_chunked_cells;  // with more, a launch has threads enough
  bool merges_in_doubles;
} bk_phase_options;

#define BK_CPU_PHASES ((bk_phase_options){255, true})

bk_phases bk_split_into_phases(const bk_program *program, bk_phase_options options);

#endif
