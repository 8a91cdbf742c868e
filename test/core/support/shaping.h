// For tests of the shapes that kernels take on a GPU.
#ifndef BK_TEST_SHAPING_H
#define BK_TEST_SHAPING_H

#include "backends/gpu/gpu.h"
#include "differential.h"
#include "shim.h"

extern const bk_gpu_limits test_large_gpu;

// Compiles for OpenCL, and checks that the result is valid IR.
bk_gpu_kernel test_shape(const bk_ir *ir, const bk_facts *facts, const bk_gpu_limits *limits);
bk_gpu_kernel test_shape_case(const test_case *c, const bk_gpu_limits *limits);

// Runs the first `count` random programs that take a wanted shape, or TEST_PROGRAMS of them.
void test_random_shapes(bk_backend_device *device, bool (*is_wanted)(const bk_gpu_kernel *kernel),
                        int64_t count);

#endif
