// What the parts of lowering share: lower.c (control flow), lower_values.c and lower_memory.c.
#ifndef BK_COMPILER_CPU_LOWER_LOWERING_H
#define BK_COMPILER_CPU_LOWER_LOWERING_H

#include "compiler/cpu/lower/lower.h"

// Holds when `a condition b`.
typedef struct {
  bk_condition condition;
  bk_vreg a, b;
} bk_test;

// Every form in which a value may be wanted. All are made where it is defined, so that they are
// lifted out of loops with it, and those that nobody wanted are dropped later.
typedef struct {
  bk_vreg scalar;     // of a uniform i32, or of a uniform bool as 0 or -1
  bk_vreg vector[2];  // an f64 takes two; other types, and uniform values, repeat the first
  bool inverted;      // a bool's vector holds its opposite
  bk_test test;       // of a uniform bool
  bk_vreg widened;    // of a uniform i32, for an address
} bk_forms;

typedef struct {
  const bk_program *program;
  const bk_frame_layout *layout;
  bk_virtual_code *code;
  bk_forms *forms;
  bk_vreg zero, all_ones;           // immediates
  bk_vreg patterns[BK_F64 + 1][2];  // constants that several operations need, once made
  bk_vreg bases[BK_MAX_BUFFERS];    // none for an array beside the frame
  int32_t offsets[BK_MAX_BUFFERS];
  bool reads_pads;
} bk_lowering;

bk_vreg bk_scalar_op(bk_lowering *l, bk_machine_op op, bk_vreg a, bk_vreg b);
bk_vreg bk_scalar_select(bk_lowering *l, bk_test test, bk_vreg x, bk_vreg y);
bk_vreg bk_vector_op(bk_lowering *l, bk_machine_op op, bk_type type, bk_vreg a, bk_vreg b);
bk_vreg bk_widen(bk_lowering *l, bk_narrow_kind kind, bk_vreg value, int half);
bk_vreg bk_repeated(bk_lowering *l, uint32_t lane);
bk_vreg bk_frame_field(bk_lowering *l, int32_t offset);
// A value's vector, a mask the right way up.
bk_vreg bk_plain_vector(bk_lowering *l, bk_value value, int half);

// Derives the forms of `value` that are still missing from those it has.
void bk_complete_forms(bk_lowering *l, bk_value value);

void bk_lower_value(bk_lowering *l, bk_value at);
void bk_lower_access(bk_lowering *l, bk_value at);

// Appends control flow. Gives the first of the registers that it defines.
bk_vreg bk_append_control(bk_lowering *l, bk_machine_op op, bk_test test, const bk_vreg *passed,
                          uint32_t count);

#endif
