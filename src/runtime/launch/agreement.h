// Whether two devices' results differ by more than rounding can explain.
#ifndef BK_RUNTIME_LAUNCH_AGREEMENT_H
#define BK_RUNTIME_LAUNCH_AGREEMENT_H

#include "compiler/ir/ir.h"

// The relative difference that correct devices may show. It is 0 unless the program has a product
// that they may fuse, or a sum that they may reorder.
double bk_leeway_of(const bk_ir *ir);

typedef struct {
  bool differs;
  size_t at;  // then the first such element, and its values
  double actual, expected;
  bool is_blank;  // every expected element is alike, as when the inputs were all zeros
} bk_agreement;

bk_agreement bk_compare_results(const void *actual, const void *expected, size_t count,
                                bk_element element, double leeway);

#endif
