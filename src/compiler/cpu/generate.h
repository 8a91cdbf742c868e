// From a program and what is known of its launches to machine code: a few regions of the launch,
// each with the routines that suit it.
#ifndef BK_COMPILER_CPU_GENERATE_H
#define BK_COMPILER_CPU_GENERATE_H

#include "compiler/cpu/frame.h"
#include "compiler/cpu/machine.h"
#include "compiler/cpu/vectorise/vectorise.h"

// An interior, and a border on each side.
enum { BK_MAX_REGIONS = 7 };

// Routines are given by their offset in the code; 0 is none.
typedef struct {
  bk_interval box[3];
  bool is_open[3];  // ends where the launch does
  bk_tile tile;
  uint32_t main;
  uint32_t edge;  // one masked vector at a time, for what whole tiles leave
  uint32_t fill;  // stages data for one column of tiles along `down`
  int down;
  int32_t max_rows;  // of tiles in one such column
  double cycles;     // for each tile
} bk_region;

typedef struct {
  bk_frame_layout layout;
  size_t array_bytes, frame_bytes;  // before the frame's pointer, and from it on
  bool reads_pads, can_fault;
  bool is_open_ended;  // has loops that `cycles` only guesses at
  int region_count;
  bk_region regions[BK_MAX_REGIONS];
} bk_generated;

bk_bytes bk_generate(bk_arena *arena, const bk_compile_request *request, const bk_target *target,
                     bk_generated *generated);

#endif
