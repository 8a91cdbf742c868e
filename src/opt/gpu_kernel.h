// A program made ready for a GPU: optimised, and shaped into workgroups.
#ifndef BK_OPT_GPU_KERNEL_H
#define BK_OPT_GPU_KERNEL_H

#include "ir/ir.h"

typedef struct {
  int32_t threads;   // in one group
  int32_t shape[3];  // in one group, along each axis
  int32_t shared_bytes;
  int32_t units;      // how many groups it takes to occupy the device
  int32_t registers;  // how many values a thread may keep for its tile of outputs
} bk_gpu_limits;

typedef struct {
  bk_ir *ir;
  bool *in_bounds;   // by instruction: an access that needs no check
  int32_t group[3];  // threads in a workgroup
  int32_t span[3];   // how many of the launch's threads a workgroup stands for
  // The program reads `group` and `member` instead of `thread`, and must run for every member,
  // whether inside the launch or not.
  bool cooperative;
  // How often all of a thread's loops together can come to their end; may be infinite.
  double most_turns;
} bk_gpu_kernel;

// With `plain` the program stays as it is. Release the kernel with bk_gpu_kernel_free either way.
bool bk_gpu_prepare(const bk_ir *ir, const bk_facts *facts, const bk_gpu_limits *limits, bool plain,
                    bk_gpu_kernel *kernel, bk_error *error);
void bk_gpu_kernel_free(bk_gpu_kernel *kernel);

#endif
