// Tiling for GPUs. A workgroup takes a tile of the launch, and each of its threads a few cells of
// that, which share their loads in registers. In the hottest loop, what several threads would load
// is fetched once for the group, some iterations at a time, into shared arrays. No sum is
// reordered.
#ifndef BK_COMPILER_GPU_TILE_TILE_H
#define BK_COMPILER_GPU_TILE_TILE_H

#include "compiler/analysis/depend.h"
#include "compiler/build/builder.h"
#include "compiler/gpu/model.h"

enum { BK_GPU_MAX_STAGED = 24 };

typedef struct {
  bk_value load;
  int axis;               // of the tile, along which it varies; -1 when it is the same for all
  bool along_iterations;  // consecutive iterations lie closer in memory than consecutive threads
} bk_gpu_staged;

typedef struct {
  int32_t group[3];  // threads
  int32_t sides[3];  // cells of each thread
  bk_value loop;
  int32_t chunk;     // iterations staged at a time
  int32_t unrolled;  // iterations written out in a row
  int staged_count;
  bk_gpu_staged staged[BK_GPU_MAX_STAGED];
} bk_gpu_tiling;

static inline int32_t bk_gpu_threads(const bk_gpu_tiling *tiling) {
  return tiling->group[0] * tiling->group[1] * tiling->group[2];
}

// The tile's cells along an axis: a power of two.
static inline int32_t bk_gpu_extent(const bk_gpu_tiling *tiling, int axis) {
  return axis < 0 ? 1 : tiling->group[axis] * tiling->sides[axis];
}

// Elements from one iteration to the next in a shared array. The padding spreads an iteration-wise
// fill over the memory's banks.
static inline int32_t bk_gpu_pitch(const bk_gpu_tiling *tiling, const bk_gpu_staged *staged) {
  int32_t extent = bk_gpu_extent(tiling, staged->axis);
  return extent + (staged->along_iterations && extent > 1 ? BK_GPU_RUN : 0);
}

// How many elements of a chunk each thread fetches.
static inline int32_t bk_gpu_fetches(const bk_gpu_tiling *tiling, const bk_gpu_staged *staged) {
  int64_t elements = (int64_t)tiling->chunk * bk_gpu_extent(tiling, staged->axis);
  return (int32_t)bk_ceil_div(elements, bk_gpu_threads(tiling));
}

struct bk_gpu_ranking;

// search.c. Ranks nothing unless a loop has loads worth staging.
void bk_gpu_rank_staged(const bk_gpu_model *model, struct bk_gpu_ranking *ranking);
// How many cells along these axes can share a thread.
int32_t bk_gpu_most_cells(const bk_gpu_model *model, bk_axes axes);

// jammed.c: tiles without staging.
void bk_gpu_rank_jammed(const bk_gpu_model *model, double plain_time,
                        struct bk_gpu_ranking *ranking);
const bk_program *bk_gpu_jam(const bk_program *program, const bk_gpu_tiling *tiling);

// stage.c. Still the program of one cell, in which `local_id` is the cell's place in the tile
// and `box` is the number, within the group, of the thread that runs it.
const bk_program *bk_gpu_stage(const bk_program *program, const bk_gpu_tiling *tiling);

// tile.c. The program of one thread of a group, which needs no guard around it.
const bk_program *bk_gpu_tile(const bk_program *program, const bk_gpu_tiling *tiling);
bk_value bk_gpu_local_id(bk_builder *builder, int axis, int32_t threads);
// The thread id of a place in this group's tile, which may lie beyond the launch.
bk_value bk_gpu_id(bk_builder *builder, const bk_gpu_tiling *tiling, int axis, bk_value place);
// The nearest id inside the launch.
bk_value bk_gpu_clamp_id(bk_builder *builder, int axis, bk_value id);

#endif
