// Loads and stores for all lanes at once, made from what a CPU does well: one element, a run of
// consecutive elements, or a gather that is known to stay in bounds. A target with mask registers
// can also scatter, and leave out the lanes that are idle or out of bounds.
#ifndef BK_COMPILER_CPU_VECTORISE_ACCESS_H
#define BK_COMPILER_CPU_VECTORISE_ACCESS_H

#include "compiler/analysis/stride.h"
#include "compiler/build/builder.h"
#include "compiler/cpu/machine.h"

// Strides up to this are loaded as whole vectors and shuffled.
enum { BK_MAX_SHUFFLED_STRIDE = 4 };

typedef struct {
  bk_builder *builder;
  const bk_target *target;
  int32_t lanes;
  bool lanes_are_threads;
  uint32_t scratch[BK_F64 + 1];  // arrays for taking vectors apart, by type; 0 until needed
  bool is_inside;                // a branch has tested that this access stays within its buffer
} bk_accessor;

static inline bk_accessor bk_accessor_for(bk_builder *builder, const bk_target *target,
                                          bool lanes_are_threads) {
  return (bk_accessor){builder, target, target->lanes, lanes_are_threads, {0}, false};
}

// `likely` is a guess at the index's stride, and `may_be_close` that its lanes ascend slowly. Both
// are tested as the code runs.
bk_value bk_vector_load(bk_accessor *accessor, uint32_t buffer, bk_value index, bk_stride likely,
                        bool may_be_close);

// Stores `size` values from each lane's index on.
void bk_vector_store(bk_accessor *accessor, uint32_t buffer, bk_value index, const bk_value *fields,
                     int size, bk_value mask);

void bk_vector_add(bk_accessor *accessor, uint32_t buffer, bk_value index, bk_value value,
                   bk_value mask);

#endif
