// A driver takes a good part of a second to compile, and a GPU reads a parameter as cheaply as a
// literal. So constants that are only data become parameters: kernels that differ in nothing else,
// as in a sweep, then have the same shader, and all but the first find it in a cache.
#ifndef BK_COMPILER_GPU_LIFT_H
#define BK_COMPILER_GPU_LIFT_H

#include "compiler/build/program.h"
#include "compiler/gpu/kernel.h"

// Changes `program` in place and gives it back. The new parameters' values go in the kernel.
const bk_program *bk_gpu_lift_constants(const bk_program *program, bk_gpu_kernel *kernel);

#endif
