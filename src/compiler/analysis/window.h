// A stencil's window: loads at constant distances from each other, many of which the next thread
// along an axis makes too.
#ifndef BK_COMPILER_ANALYSIS_WINDOW_H
#define BK_COMPILER_ANALYSIS_WINDOW_H

#include "compiler/build/program.h"

typedef struct {
  int axis;
  int32_t step;       // of the index, from one thread to the next
  bk_value from, to;  // the straight-line code that holds the loads
  const bool *members;
  const int32_t *offsets;  // for each instruction there, that of the last load so far: they ascend
  int count, shared;       // loads, and those that the thread before has made
} bk_window;

// The one that shares the most. Its `count` is 0 if there is none worth the name.
bk_window bk_find_window(const bk_program *program, int axis);

#endif
