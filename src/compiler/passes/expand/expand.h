// Rewrites what a target lacks in terms of what it has, so that no encoder or printer needs to.
// No target keeps signed division, division by zero or `mul_mod_u`.
#ifndef BK_COMPILER_PASSES_EXPAND_EXPAND_H
#define BK_COMPILER_PASSES_EXPAND_EXPAND_H

#include "compiler/build/program.h"

typedef struct {
  // Has `quot_u` and `rem_u`, for any divisor but 0. A target without them must have doubles.
  bool divides;
  bool multiplies_high;
  bool has_unsigned;      // `to_float_u`, and `lt_u` on vectors
  bool converts_halves;   // otherwise buffers of f16 become buffers of u16
  bool to_int_saturates;  // where the IR wants -2^31
} bk_abilities;

const bk_program *bk_expanded(const bk_program *program, bk_abilities abilities);

#endif
