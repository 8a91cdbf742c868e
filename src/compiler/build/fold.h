// Local simplifications. None changes any result, so all apply to reproducible kernels too.
#ifndef BK_COMPILER_BUILD_FOLD_H
#define BK_COMPILER_BUILD_FOLD_H

#include "compiler/build/builder.h"

// A simpler value equal to `node`, or BK_NONE.
bk_value bk_fold(bk_builder *builder, const bk_node *node);

#endif
