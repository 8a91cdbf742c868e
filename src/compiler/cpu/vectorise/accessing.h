// What loads.c and stores.c share.
#ifndef BK_COMPILER_CPU_VECTORISE_ACCESSING_H
#define BK_COMPILER_CPU_VECTORISE_ACCESSING_H

#include "compiler/build/linear.h"
#include "compiler/build/observer.h"
#include "compiler/cpu/frame.h"
#include "compiler/cpu/vectorise/access.h"

// An index that is `base` in the first lane and grows by `stride` in each next one.
typedef struct {
  bk_value base;  // BK_NONE when it has no such form
  int32_t stride;
} progression;

static inline progression analyse(const bk_accessor *a, bk_value index) {
  if (!bk_built(a->builder, index)->varying) return (progression){index, 0};
  bk_linear form = bk_linear_of(&a->builder->program, index);
  int32_t stride = bk_linear_remove(&form, bk_leaf(a->builder, BK_OP_LANE, a->lanes));
  for (int i = 0; i < form.count; i++) {
    if (bk_built(a->builder, form.terms[i].value)->varying) return (progression){BK_NONE, 0};
  }
  return (progression){bk_linear_emit(a->builder, &form), stride};
}

static inline bk_space space_of(const bk_accessor *a, uint32_t buffer) {
  return a->builder->program.decls->buffers[buffer].space;
}

static inline bk_type type_of(const bk_accessor *a, uint32_t buffer) {
  return bk_element_type(a->builder->program.decls->buffers[buffer].element);
}

// Private and staged arrays are indexed safely by the code that made them.
static inline bool is_proven(const bk_accessor *a, uint32_t buffer, bk_value index, int32_t span) {
  return a->is_inside || space_of(a, buffer) >= BK_SPACE_LOCAL ||
         bk_in_bounds(&a->builder->program, buffer, bk_built(a->builder, index)->range, span);
}

// Whether `span` elements from `index` on all lie in the buffer.
static inline bk_value fits(const bk_accessor *a, uint32_t buffer, bk_value index, int32_t span) {
  bk_builder *builder = a->builder;
  if (is_proven(a, buffer, index, span)) return bk_bool(builder, true);
  bk_note(&builder->program, "check", buffer, 0);
  bk_value starts =
      bk_with_int(builder, BK_OP_SUB, bk_leaf(builder, BK_OP_LENGTH, buffer), span - 1);
  return bk_binary(builder, BK_OP_LT_U, index, bk_with_int(builder, BK_OP_MAX, starts, 0));
}

static inline bk_value load(const bk_accessor *a, uint32_t buffer, int flags, bk_value index) {
  return bk_emit_exactly(a->builder, BK_OP_LOAD, type_of(a, buffer), buffer | flags, &index, 1);
}

static inline bk_element element_of(const bk_accessor *a, uint32_t buffer) {
  return a->builder->program.decls->buffers[buffer].element;
}

// Whether the lanes of a value from this buffer are all in one register, where they can be moved.
static inline bool can_shuffle(const bk_accessor *a, uint32_t buffer) {
  return bk_parts_of(a->target, type_of(a, buffer)) == 1;
}

// Whether a gather or scatter can be under a mask.
static inline bool masks_each_lane(const bk_accessor *a, uint32_t buffer) {
  return bk_has_masks(a->target) && bk_element_size(element_of(a, buffer)) >= 4;
}

static inline bool is_true(const bk_accessor *a, bk_value condition) {
  int32_t known = 0;
  return bk_is_int(&a->builder->program, condition, &known) && known;
}

// Whether records of `size` narrow integers, such as pixels, fill exactly one lane each.
static inline bool fills_word(const bk_accessor *a, uint32_t buffer, int32_t size) {
  return type_of(a, buffer) == BK_I32 && size > 1 &&
         (size_t)size * bk_element_size(element_of(a, buffer)) == 4;
}

static inline bk_value shift(bk_builder *builder, bk_op op, bk_value value, int count) {
  if (!count) return value;
  return bk_emit_exactly(builder, op, BK_I32, 0, (bk_value[]){value, bk_int(builder, count)}, 2);
}

static inline bk_value all(bk_builder *builder, bk_value mask) {
  return bk_unary(builder, BK_OP_NOT,
                  bk_unary(builder, BK_OP_ANY, bk_unary(builder, BK_OP_NOT, mask)));
}

#endif
