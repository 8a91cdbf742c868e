// Packing. A loop's loads that move along one thread axis but not along another are the same for
// every row of tiles. They are copied once, in the order of their use, into a dense array that
// stays in the cache, whatever stride or transposition the caller's data has.
#ifndef BK_COMPILER_PASSES_STAGE_H
#define BK_COMPILER_PASSES_STAGE_H

#include "compiler/build/program.h"

enum { BK_MAX_STAGED = 8 };

typedef struct {
  int count;
  bk_value loads[BK_MAX_STAGED];
  bk_value values[BK_MAX_STAGED];  // what is kept: the load, or the conversion that is its only use
} bk_staged_loads;

// The conversion that is the only use of a load inside a loop, or else the load.
bk_value bk_converted_load(const bk_program *program, const uint32_t *uses, bk_value load);

// The loads worth staging for tiles that run along `across` and are repeated along `down`.
bk_staged_loads bk_find_staged_loads(const bk_program *program, int across, int down);

// How many values they come to for each thread.
int64_t bk_staged_iterations(const bk_program *program, const bk_staged_loads *loads);

// Both programs declare the same shared arrays, and read `local_id` along `across` for a thread's
// place among the tile's `width`, and `workgroup` for the tile's among `columns`. `fill` has to run
// before `use`, for the same ids but `down`.
typedef struct {
  const bk_program *fill, *use;
} bk_staged;

bk_staged bk_stage(const bk_program *program, const bk_staged_loads *loads, int across, int width,
                   int columns);

#endif
