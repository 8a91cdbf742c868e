// Runs generated code over a launch, in the caller's memory.
#ifndef BK_BACKENDS_CPU_LAUNCH_H
#define BK_BACKENDS_CPU_LAUNCH_H

#include "backends/backend.h"
#include "backends/cpu/code.h"

// Threads' frames, kept between launches because fresh pages are slow to touch.
typedef struct bk_workspace bk_workspace;
typedef _Atomic(bk_workspace *) bk_spare_workspace;

bool bk_simd_launch(const bk_simd_code *code, const bk_launch *launch, int most_workers,
                    bk_spare_workspace *spare, bk_error *error);

#endif
