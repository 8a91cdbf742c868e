// How far each integer moves when one value, such as a thread id or an iteration, goes up by one.
// It guides choices between layouts and proves nothing.
#ifndef BK_COMPILER_ANALYSIS_STRIDE_H
#define BK_COMPILER_ANALYSIS_STRIDE_H

#include "compiler/build/program.h"

#define BK_IRREGULAR INT32_MIN

typedef struct {
  int32_t step;  // or BK_IRREGULAR
  bool mostly;   // holds except where a clamp, a wrap or a choice steps in
} bk_stride;

// One entry for each instruction. With BK_NONE for `moving`, nothing moves.
const bk_stride *bk_strides(const bk_program *program, bk_value moving);

// The program's `thread` or `lane` instruction, or BK_NONE. Only `thread` heeds `axis`.
bk_value bk_find_leaf(const bk_program *program, bk_op op, int axis);

#endif
