// Operations on constants, computed as the backends would compute them.
#ifndef BK_COMPILER_BUILD_EVALUATE_H
#define BK_COMPILER_BUILD_EVALUATE_H

#include "compiler/build/builder.h"

// The constant that `node` gives, or BK_NONE unless it is arithmetic on constants.
bk_value bk_evaluate(bk_builder *builder, const bk_node *node);

#endif
