// Interval arithmetic on i32 values.
#ifndef BK_COMPILER_ANALYSIS_RANGE_H
#define BK_COMPILER_ANALYSIS_RANGE_H

#include "compiler/build/program.h"

// From the ranges of its operands. Whatever may wrap can be anything.
bk_interval bk_interval_of(const bk_program *program, const bk_node *node);

static inline bk_interval bk_interval_between(int64_t low, int64_t high) {
  if (low < INT32_MIN || high > INT32_MAX) return BK_ANY_INT;
  return (bk_interval){(int32_t)low, (int32_t)high};
}

static inline bk_interval bk_interval_union(bk_interval a, bk_interval b) {
  return bk_interval_between(bk_min(a.low, b.low), bk_max(a.high, b.high));
}

#endif
