// How a launch's threads, here called cells, are dealt out to a GPU's.
#ifndef BK_COMPILER_GPU_SHAPE_H
#define BK_COMPILER_GPU_SHAPE_H

#include "compiler/gpu/tile/tile.h"

typedef enum {
  BK_GPU_PLAIN,   // a thread for each cell
  BK_GPU_JAMMED,  // a thread for a few neighbouring cells
  BK_GPU_STAGED,  // the same, with a loop's loads fetched for the whole group
  BK_GPU_SHARED,  // a group for each cell
} bk_gpu_form;

typedef struct bk_gpu_shape {
  bk_gpu_form form;
  bk_gpu_tiling tiling;
  double time;  // by the model
} bk_gpu_shape;

// The best of each form and number of cells to a thread, fastest first.
typedef struct bk_gpu_ranking {
  int count;
  bk_gpu_shape shapes[BK_GPU_MAX_CHOICES + 1];
} bk_gpu_ranking;

void bk_gpu_rank(bk_gpu_ranking *ranking, const bk_gpu_shape *shape);

// Gives the program of one of the GPU's threads, and describes its groups in `kernel`.
const bk_program *bk_gpu_shaped(const bk_program *program, const bk_gpu_limits *device, bool plain,
                                bk_gpu_kernel *kernel);

#endif
