// A GPU's own division and square root are a few ulp off, and several times as fast as exact ones.
// They serve where the result only goes into a loop's sum, whose last bits are open anyway.
#ifndef BK_COMPILER_GPU_ROUGH_H
#define BK_COMPILER_GPU_ROUGH_H

#include "compiler/build/program.h"

enum { BK_ROUGH = 1 };  // the immediate of such a `div` or `sqrt`

// For an `approximate` program. Changes it in place, and gives it back.
const bk_program *bk_gpu_mark_rough(const bk_program *program);

#endif
