// How much work a thread of a launch does, judged from its IR and the launch's own numbers.
#ifndef BK_COMPILER_ANALYSIS_WORK_H
#define BK_COMPILER_ANALYSIS_WORK_H

#include "compiler/ir/ir.h"

typedef struct {
  double operations;  // in units of one addition
  double iterations;  // of all its loops, if none is left early
  bool doubles;       // it computes with them, which is more than moving and converting them
} bk_work;

// What a value is likely to be.
typedef struct {
  double typical;  // halfway through the launch and its loops; NaN where it depends on data
  double most;     // then a rough bound, which may be infinite; otherwise the same
} bk_guess;

typedef struct {
  const double *facts;  // a row of them
  // Errs on the high side, for keeping below a watchdog rather than for comparing devices.
  bool cautious;
  const int32_t *group, *span;  // a GPU kernel's, if it reads `workgroup` or `local_id`
} bk_work_query;

// `guesses` has room for one for each instruction.
bk_work bk_work_of(const bk_ir *ir, const bk_work_query *query, bk_guess *guesses);

// The likely work. False when out of memory.
bool bk_estimate_work(const bk_ir *ir, const double *facts, bk_work *work);

#endif
