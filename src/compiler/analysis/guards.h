// What the branches around an instruction say of a condition. A program that tests an index itself
// needs no second test of it inside.
#ifndef BK_COMPILER_ANALYSIS_GUARDS_H
#define BK_COMPILER_ANALYSIS_GUARDS_H

#include "compiler/build/rewrite.h"

// Whether `condition`, a new value, is true wherever the source's instruction `at` is reached.
bool bk_guards_imply(const bk_rewriter *rewriter, bk_value at, bk_value condition);

#endif
