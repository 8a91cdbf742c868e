// What a program does with each fact of its launches, which says whether that is worth knowing.
#ifndef BK_COMPILER_ANALYSIS_ROLES_H
#define BK_COMPILER_ANALYSIS_ROLES_H

#include "compiler/ir/ir.h"

typedef enum {
  BK_ROLE_SHAPE = 1,  // it feeds an index, a divisor or a loop's count: knowing it makes code fast
  BK_ROLE_COUNT = 2,  // it feeds a loop's count, so the work of a thread depends on it
} bk_role;

// One entry for each of a row of facts. Free with bk_free.
uint8_t *bk_fact_roles(const bk_ir *ir);

#endif
