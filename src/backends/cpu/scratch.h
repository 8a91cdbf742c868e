// Where a launch's scratch buffers lie: see compiler/passes/phases.h.
#ifndef BK_BACKENDS_CPU_SCRATCH_H
#define BK_BACKENDS_CPU_SCRATCH_H

#include "compiler/passes/phases.h"

static inline int64_t bk_scratch_length(const bk_scratch *scratch, const int32_t size[3]) {
  int64_t length = scratch->length;
  for (int axis = 0; axis < 3; axis++) length *= scratch->open >> axis & 1 ? size[axis] : 1;
  return length;
}

// Each starts where the one before ends.
static inline size_t bk_scratch_bytes(const bk_scratch *scratch, const int32_t size[3]) {
  enum { APART = 128 };
  size_t bytes = (size_t)bk_scratch_length(scratch, size) * bk_element_size(scratch->element);
  return (bytes + APART - 1) / APART * APART;
}

#endif
