// A kernel's machine code, with what launching it needs to know.
#ifndef BK_BACKENDS_CPU_CODE_H
#define BK_BACKENDS_CPU_CODE_H

#include "compiler/cpu/regions.h"

typedef struct {
  bk_generated generated;
  uint8_t *code;
  size_t code_size;
  int lanes;
  uint32_t bound_buffers;
  uint8_t element_sizes[BK_MAX_BUFFERS];  // of the buffers that have pads; otherwise 0
  bool is_double[BK_MAX_PARAMS];
} bk_simd_code;

// Fills in all that follows from `generated`.
void bk_complete_simd_code(bk_simd_code *code, const bk_ir *ir, const bk_target *target);

#endif
