// Scattered sums. An atomic addition is slow, and slower where threads meet, so each group of tasks
// adds to a copy of the buffer that is its own, and the launch adds the copies up at the end.
#ifndef BK_COMPILER_CPU_SUMS_H
#define BK_COMPILER_CPU_SUMS_H

#include "compiler/build/program.h"

typedef struct {
  int count;
  uint8_t buffers[BK_MAX_BUFFERS], elements[BK_MAX_BUFFERS];
  bool has_floats;  // so the order of additions matters
  bool is_serial;   // a buffer is also read or stored to, so it can have no copies
} bk_private_sums;

// Chooses the buffers, and marks them in the program that it gives.
const bk_program *bk_with_private_sums(const bk_program *program, bk_private_sums *sums);

#endif
