// The compiler's entry points. Like all of src/compiler they use no threads, files, clocks or
// devices, so any host can compile for any target.
#ifndef BK_COMPILER_PIPELINE_H
#define BK_COMPILER_PIPELINE_H

#include "compiler/build/observer.h"
#include "compiler/cpu/regions.h"
#include "compiler/gpu/print/shader.h"

typedef struct {
  const bk_ir *ir;        // validated
  const bk_facts *facts;  // optional
  bool plain;             // skip every optional pass, for testing them
  bk_observer *observer;  // optional
} bk_source;

// Gives all the routines that `generated` describes.
bk_bytes bk_compile_for_cpu(bk_arena *arena, const bk_source *source, const bk_target *target,
                            bk_generated *generated);

// Gives what bk_shader_print takes. Release the kernel with bk_gpu_kernel_free either way.
bool bk_compile_for_gpu(const bk_source *source, const bk_gpu_limits *limits,
                        const bk_shader_target *target, bk_gpu_kernel *kernel, bk_error *error);

#endif
