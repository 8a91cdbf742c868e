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

// A launch as one or several in a row. All take the same views: the launch's own, and then scratch
// buffers of the lengths in their facts. Where there are several, those have their sizes too.
typedef struct {
  int count;
  bk_source sources[BK_MAX_PHASES];
  bk_ir *programs[BK_MAX_PHASES];
  bk_facts facts[BK_MAX_PHASES];
  int64_t *lengths;
} bk_gpu_phases;

// They borrow from `source`. Release them either way.
bool bk_split_for_gpu(const bk_source *source, const bk_gpu_limits *limits, bk_gpu_phases *phases,
                      bk_error *error);
void bk_gpu_phases_free(bk_gpu_phases *phases);

// Gives what bk_shader_print takes. Release the kernel with bk_gpu_kernel_free either way.
bool bk_compile_for_gpu(const bk_source *source, const bk_gpu_limits *limits,
                        const bk_shader_target *target, bk_gpu_kernel *kernel, bk_error *error);

#endif
