// Finds accesses to four neighbouring words that start at a multiple of four, which a GPU makes as
// one. Their view must start at a multiple of 16 bytes.
#ifndef BK_COMPILER_GPU_VECTORS_H
#define BK_COMPILER_GPU_VECTORS_H

#include "compiler/build/program.h"

typedef struct {
  bk_value members[4];  // in the order of memory; all 0 for an instruction that is in no vector
} bk_gpu_vector;

static inline bool bk_gpu_is_vector(const bk_gpu_vector *vector) { return vector->members[0]; }

// Fills in the entry of each member. There is one for each instruction, and they start as zeros.
// A vector's loads may all be made at the first of them, and its stores at the last.
void bk_gpu_find_vectors(const bk_program *program, bk_gpu_vector *vectors);

#endif
