// A program made ready for a GPU: optimised, and shaped into workgroups.
#ifndef BK_COMPILER_GPU_KERNEL_H
#define BK_COMPILER_GPU_KERNEL_H

#include "compiler/gpu/vectors.h"

typedef struct {
  int32_t threads;   // in one group
  int32_t shape[3];  // in one group, along each axis
  int32_t shared_bytes;
  int32_t units;          // how many groups it takes to occupy the device
  int32_t registers;      // how many values a thread may keep for its tile of outputs
  bool has_vectors;       // its dialect can spell them, and the launch's views are aligned
  bool shared_is_global;  // what a group shares lies in ordinary memory, and is no faster
  int32_t choice;         // which of the best shapes to take, from 0
} bk_gpu_limits;

enum {
  BK_GPU_MAX_LIFTED = 48,
  BK_GPU_MAX_ARRAYS = 48,  // that shaping may declare
  BK_GPU_MAX_CHOICES = 4,
};

typedef struct {
  bk_ir *ir;
  bool *in_bounds;                       // by instruction: an access that needs no check
  bk_gpu_vector *vectors;                // by instruction, or NULL
  bool needs_alignment[BK_MAX_BUFFERS];  // for those
  int32_t choices;                       // how many shapes the model could not tell from the best
  int32_t group[3];                      // threads in a workgroup
  int32_t span[3];                       // how many of the launch's threads a workgroup stands for
  // The program reads `workgroup` and `local_id` instead of `thread`, and must run for every
  // member, whether inside the launch or not.
  bool cooperative;
  // How often all of a thread's loops together can come to their end; may be infinite.
  double most_iterations;
  uint32_t lifted_count;  // constants that have become the program's last parameters
  bk_scalar lifted[BK_GPU_MAX_LIFTED];
} bk_gpu_kernel;

static inline const bk_scalar *bk_gpu_param(const bk_gpu_kernel *kernel, const bk_scalar *given,
                                            uint32_t index) {
  uint32_t given_count = kernel->ir->param_count - kernel->lifted_count;
  return index < given_count ? &given[index] : &kernel->lifted[index - given_count];
}

// Copies the program, and what the printer needs to know of it, out of its arena.
void bk_gpu_kernel_finish(const bk_program *program, const bk_gpu_limits *limits,
                          bk_gpu_kernel *kernel);
void bk_gpu_kernel_free(bk_gpu_kernel *kernel);

#endif
