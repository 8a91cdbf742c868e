// Integer sums as a constant plus multiples of other values. Wrapping arithmetic may be regrouped
// freely, so the builder keeps every sum in one order: what changes least comes first, where it can
// be shared and lifted out of loops, and the lane and the constant last, where an address takes
// them.
#ifndef BK_COMPILER_BUILD_LINEAR_H
#define BK_COMPILER_BUILD_LINEAR_H

#include "compiler/build/builder.h"

enum { BK_MAX_TERMS = 10 };

typedef struct {
  bk_value value;
  int32_t factor;
} bk_term;

typedef struct {
  int32_t constant;
  int count;
  bk_term terms[BK_MAX_TERMS];
} bk_linear;

bk_linear bk_linear_of(const bk_program *program, bk_value value);
bk_value bk_linear_emit(bk_builder *builder, const bk_linear *form);

// Adds `factor` times `other`. False, leaving `form` useless, when that makes too many terms.
bool bk_linear_add(bk_linear *form, const bk_linear *other, int32_t factor);
// Takes out the term of `value` and gives its factor, or 0 when there is none.
int32_t bk_linear_remove(bk_linear *form, bk_value value);
// The least and greatest value of the sum, were it computed without wrapping.
void bk_linear_bounds(const bk_program *program, const bk_linear *form, double *low, double *high);

// An i32 `add`, `sub`, `neg` or `mul` in that order, or BK_NONE to leave it as it is.
bk_value bk_fold_sum(bk_builder *builder, const bk_node *node);
// A non-negative value's quotient or remainder by a constant, if its terms simplify that.
bk_value bk_fold_division(bk_builder *builder, bk_op op, bk_value dividend, int32_t divisor);

#endif
