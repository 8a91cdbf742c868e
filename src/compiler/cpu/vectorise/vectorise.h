// Turns a program for one thread into a routine for a box of them: loops over tiles, with
// neighbouring threads in a vector's lanes and every memory access in the cheapest safe form.
#ifndef BK_COMPILER_CPU_VECTORISE_VECTORISE_H
#define BK_COMPILER_CPU_VECTORISE_VECTORISE_H

#include "compiler/cpu/machine.h"

enum { BK_NO_AXIS = -1 };

typedef struct {
  int lanes;
  int lane_axis;  // BK_NO_AXIS when the program itself puts a loop's iterations in the lanes
  int sides[3];   // threads along each axis; along the lane axis, vectors of them
  bool ragged;    // the last vector along the lane axis may stick out of the box, under a mask
  bool overlaps;  // a last tile that would stick out is moved back over the one before
} bk_tile;

static inline int32_t bk_tile_span(const bk_tile *tile, int axis) {
  return tile->sides[axis] * (axis == tile->lane_axis ? tile->lanes : 1);
}

// The axis other than the lanes' along which a tile has several threads, or BK_NO_AXIS.
static inline int bk_second_axis(const bk_tile *tile) {
  for (int axis = 0; axis < 3 && tile->lane_axis != BK_NO_AXIS; axis++) {
    if (axis != tile->lane_axis && tile->sides[axis] > 1) return axis;
  }
  return BK_NO_AXIS;
}

typedef struct {
  const bk_program *program;
  uint32_t fault_buffer;  // stands for the frame's bk_fault; BK_NONE if nothing fails
} bk_vectorised;

bk_vectorised bk_vectorise(const bk_program *program, const bk_tile *tile, const bk_target *target);

#endif
