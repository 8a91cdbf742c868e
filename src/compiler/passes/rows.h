// A thread that walks its own row again in each iteration of an outer loop, as in a search for the
// nearest of some points, copies the row into a local array first. Neighbours' rows are far apart,
// but their local arrays are interleaved, so each later read is one vector load.
#ifndef BK_COMPILER_PASSES_ROWS_H
#define BK_COMPILER_PASSES_ROWS_H

#include "compiler/build/program.h"

// NULL if there is no such row.
const bk_program *bk_with_local_rows(const bk_program *program);

#endif
