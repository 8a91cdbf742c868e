// The sequences that expand.c puts in place of single instructions.
#ifndef BK_COMPILER_PASSES_EXPAND_EXPANSIONS_H
#define BK_COMPILER_PASSES_EXPAND_EXPANSIONS_H

#include "compiler/build/builder.h"
#include "compiler/passes/expand/expand.h"

// integers.c
bk_value bk_expand_division(bk_builder *builder, bk_abilities can, bk_op op, bk_value a,
                            bk_value b);
bk_value bk_expand_mul_mod(bk_builder *builder, bk_abilities can, const bk_value *operands);
bk_value bk_expand_mul_high(bk_builder *builder, bk_value a, bk_value b);
bk_value bk_expand_to_float_u(bk_builder *builder, bk_type type, bk_value value);
bk_value bk_expand_lt_u(bk_builder *builder, bk_value a, bk_value b);
bk_value bk_expand_to_int(bk_builder *builder, bk_value value);

// halves.c: between an f32 and the 16 bits of a half.
bk_value bk_from_half(bk_builder *builder, bk_value half);
bk_value bk_to_half(bk_builder *builder, bk_value value);

#endif
