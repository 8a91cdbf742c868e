// Runs a tile of threads in lockstep as one. What they have in common is computed once, and the
// rest is interleaved, which hides latency. Where their courses may part, branches and loops are
// kept whole under masks, so all control flow in the result is the same for the entire tile.
#ifndef BK_COMPILER_PASSES_JAM_H
#define BK_COMPILER_PASSES_JAM_H

#include "compiler/analysis/depend.h"
#include "compiler/analysis/window.h"
#include "compiler/build/builder.h"

enum { BK_MAX_TILE_SIDE = 16 };

typedef struct bk_jam bk_jam;

// One copy of a source instruction, about to be emitted.
typedef struct {
  bk_value at;
  const bk_node *node;
  const bk_value *operands;  // the new ones
  bk_value mask;             // an effect may happen only where this holds
  int position[3];           // in the tile
  int number;                // the same as one number, below the product of the sides
} bk_copy;

struct bk_jam {
  bk_builder *builder;
  int sides[3];       // copies along each axis
  bk_axes lane_axes;  // what differs between the lanes of one copy; 0 without lanes
  // Each copy's thread id, which the caller has built.
  bk_value threads[3][BK_MAX_TILE_SIDE];
  // Along the `ragged` axes: whether that id lies inside the launch.
  bk_axes ragged;
  bk_value inside[3][BK_MAX_TILE_SIDE];
  // Or NULL. Each row of the tile then lags behind the one before, so that all come to a load of
  // the window at the same time, and it is made once.
  const bk_window *window;
  // Emits everything but control flow and `thread`. NULL stands for bk_jam_plainly.
  bk_value (*emit)(const bk_jam *jam, const bk_copy *copy);
  void *context;
};

// Appends the tile's code to the block that the builder has open.
void bk_jam_program(const bk_jam *jam, const bk_program *source);

// The instruction as it is, with an effect inside an `if` on its mask. Not for effects with lanes.
// A local array is then shared by all copies, so a caller with those must give each its own part.
bk_value bk_jam_plainly(const bk_jam *jam, const bk_copy *copy);

#endif
