// How much work a launch is, judged from its IR.
#ifndef BK_RUNTIME_WORK_H
#define BK_RUNTIME_WORK_H

#include "ir/ir.h"

typedef enum {
  BK_ROLE_SHAPE = 1,  // it feeds an index, a divisor or a loop's count: knowing it makes code fast
  BK_ROLE_COUNT = 2,  // it feeds a loop's count, so the work of a thread depends on it
} bk_role;

typedef struct {
  double operations;  // of a typical thread, in units of one addition
  double turns;       // the most loop turns that a thread can take
} bk_work;

// The roles of the three sizes, each bound buffer's length and each parameter. Free with bk_free.
uint8_t *bk_fact_roles(const bk_ir *ir);

// `facts` holds the launch's values in that same order. False when out of memory.
bool bk_estimate_work(const bk_ir *ir, const double *facts, bk_work *work);

#endif
