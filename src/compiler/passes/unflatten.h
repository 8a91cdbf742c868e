// Gives a kernel that works out its own row and column, as `i / width` and `i % width`, a thread
// axis for each, so that it can be tiled like one written in two dimensions.
#ifndef BK_COMPILER_PASSES_UNFLATTEN_H
#define BK_COMPILER_PASSES_UNFLATTEN_H

#include "compiler/build/program.h"

// The same threads, numbered anew as the result's `threads` say. Gives `program` itself unless the
// launch's size is known and it has an axis to spare.
const bk_program *bk_unflattened(const bk_program *program);

#endif
