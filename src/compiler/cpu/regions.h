// Divides a launch into a few regions, and gives each the routines that suit it. In the interior a
// stencil's clamps and guards have folded away; the borders around it keep them.
#ifndef BK_COMPILER_CPU_REGIONS_H
#define BK_COMPILER_CPU_REGIONS_H

#include "compiler/cpu/frame.h"
#include "compiler/cpu/sums.h"
#include "compiler/cpu/vectorise/tiling.h"
#include "compiler/passes/phases.h"

// An interior, and a border on each side.
enum { BK_MAX_REGIONS = 7 };

// Routines are given by their offset in the code; 0 is none.
typedef struct bk_region {
  bk_interval box[3];
  bool is_open[3];  // ends where the launch does
  bk_tile tile;
  uint32_t main;
  uint32_t edge;  // one masked vector at a time, for what whole tiles leave
  uint32_t fill;  // stages data for one column of tiles along `down`
  int down;
  int32_t columns;   // that are staged at once
  int32_t max_rows;  // of tiles in one such column
  double cycles;     // for each tile
} bk_region;

// All of one phase ends before the next begins.
typedef struct {
  bool is_open_ended;  // has loops that `cycles` only guesses at
  int region_count;
  bk_region regions[BK_MAX_REGIONS];
} bk_phase;

typedef struct {
  bk_frame_layout layout;
  size_t array_bytes, frame_bytes;  // before the frame's pointer, and from it on
  bool reads_pads, can_fault;
  bool polls;  // a long loop returns as soon as its frame has a fault, whoever wrote that
  int phase_count, scratch_count;
  bk_phase phases[BK_MAX_PHASES];
  bk_scratch scratch[BK_MAX_SCRATCH];
  bk_private_sums sums;  // of the last phase
} bk_generated;

typedef struct {
  bk_tiling_rules rules;
  bk_tiling interior;         // region 0
  const bk_program *outside;  // what the borders run
  int region_count;
  bk_interval boxes[BK_MAX_REGIONS][3];  // of the borders
  bool is_open_ended;
} bk_partition;

// Both programs compute the same; `rolled` is from before loops were unrolled.
bk_partition bk_partition_launch(const bk_program *rolled, const bk_program *whole,
                                 const bk_target *target);
// One region, with no transformation.
bk_partition bk_plain_partition(const bk_program *program, const bk_target *target);

// A program for one thread, and the tile of threads that its code is to run.
typedef struct {
  const char *name;
  const bk_program *program;
  bk_tile tile;
  uint32_t *entry;  // where its region wants the code's offset
} bk_routine;

typedef struct {
  int count;
  bk_routine items[3];
} bk_routines;

// Chooses the region's tile, describes it in `region`, and gives the routines that it needs.
bk_routines bk_tile_region(const bk_partition *partition, int index, bk_region *region);

#endif
