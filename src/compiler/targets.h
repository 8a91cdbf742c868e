// Everything that the compiler can write for, by name.
#ifndef BK_COMPILER_TARGETS_H
#define BK_COMPILER_TARGETS_H

#include "compiler/cpu/machine.h"
#include "compiler/gpu/print/shader.h"

typedef struct {
  const char *name;
  const bk_target *cpu;  // NULL for a GPU
  // A driver states its own device's; these stand in where there is no device to ask.
  bk_shader_target shader;
  bk_gpu_limits limits;
} bk_named_target;

// Ends with an entry that has no name.
extern const bk_named_target bk_targets[];

// NULL if there is none.
const bk_named_target *bk_find_target(const char *name);

#endif
