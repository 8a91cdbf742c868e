// Interval arithmetic on i32 values.
#ifndef BK_OPT_RANGE_H
#define BK_OPT_RANGE_H

#include "opt/program.h"

// From the ranges of its operands. Whatever may wrap can be anything.
bk_range bk_range_of(const bk_program *program, const bk_node *node);

static inline bk_range bk_range_between(int64_t low, int64_t high) {
  if (low < INT32_MIN || high > INT32_MAX) return BK_ANY_INT;
  return (bk_range){(int32_t)low, (int32_t)high};
}

static inline bk_range bk_range_union(bk_range a, bk_range b) {
  return bk_range_between(bk_min(a.low, b.low), bk_max(a.high, b.high));
}

#endif
