// What the parts of lowering share: lower.c has the control flow, and each other file one kind of
// value.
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
  bk_vreg vector[2];  // an f64 may take two; other types, and uniform values, repeat the first
  bk_vreg wide[2];    // a bool's masks for those two
  bool was_born_wide;
  bool inverted;       // a bool's masks hold its opposite
  bk_test test;        // of a uniform bool
  bk_vreg widened;     // of a uniform i32, for an address
  bk_vreg doubled[2];  // a vector load, read again as doubles
} bk_forms;

typedef struct {
  const bk_program *program;
  const bk_frame_layout *layout;
  bk_virtual_code *code;
  bk_forms *forms;
  const uint32_t *uses;
  bk_vreg zero, all_ones;           // immediates
  bk_vreg patterns[BK_F64 + 1][2];  // constants that several operations need, once made
  bk_vreg bases[BK_MAX_BUFFERS];    // none for an array beside the frame
  int32_t offsets[BK_MAX_BUFFERS];
  bool reads_pads, polls;
} bk_lowering;

bk_vreg bk_scalar_op(bk_lowering *l, bk_machine_op op, bk_vreg a, bk_vreg b);
bk_vreg bk_scalar_select(bk_lowering *l, bk_test test, bk_vreg x, bk_vreg y);
bk_vreg bk_vector_op(bk_lowering *l, bk_machine_op op, bk_type type, bk_vreg a, bk_vreg b);
bk_vreg bk_widen(bk_lowering *l, bk_narrow_kind kind, bk_vreg value, int half);
bk_vreg bk_repeated(bk_lowering *l, uint32_t lane);
bk_vreg bk_frame_field(bk_lowering *l, int32_t offset);
// The sign bit of each lane, or all but it. For i32 that stands for 31, and for bool for no bit.
bk_vreg bk_pattern(bk_lowering *l, bk_type type, bool inverted);
bk_vreg bk_ternary(bk_lowering *l, bk_type type, int table, bk_vreg a, bk_vreg b, bk_vreg c);
bk_vreg bk_select_lanes(bk_lowering *l, bk_type type, bk_vreg mask, bk_vreg a, bk_vreg b);
// The mask of the lanes whose bits are set.
bk_vreg bk_mask_constant(bk_lowering *l, uint32_t lanes);
// A value's vector, a mask the right way up.
bk_vreg bk_plain_vector(bk_lowering *l, bk_value value, int half);

// How many vector registers a value takes.
static inline int bk_parts(const bk_lowering *l, const bk_node *node) {
  return node->varying ? bk_parts_of(l->code->target, node->type) : 1;
}

// Derives the forms of `value` that are still missing from those it has.
void bk_complete_forms(bk_lowering *l, bk_value value);
void bk_add_wide_masks(bk_lowering *l, bk_value value);

// The shift that an i32 shift or multiplication by a constant comes to, or -1.
int bk_constant_shift(const bk_lowering *l, const bk_node *node);
bk_vreg bk_lower_shift(bk_lowering *l, const bk_node *node);
bk_vreg bk_lower_logic(bk_lowering *l, const bk_node *node);
bk_forms bk_lower_comparison(bk_lowering *l, const bk_node *node);
bk_forms bk_lower_mask_logic(bk_lowering *l, const bk_node *node);
bk_vreg bk_lower_select(bk_lowering *l, const bk_node *node, int half);
bk_vreg bk_lower_inverse_root(bk_lowering *l, bk_vreg value, bool is_positive);
void bk_lower_value(bk_lowering *l, bk_value at);
void bk_lower_access(bk_lowering *l, bk_value at);

// Appends control flow. Gives the first of the registers that it defines.
bk_vreg bk_append_control(bk_lowering *l, bk_machine_op op, bk_test test, const bk_vreg *passed,
                          uint32_t count);

#endif
