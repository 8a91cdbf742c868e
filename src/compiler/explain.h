// Compiles a program under an observer, and tells what happened as JSON: a list of events, each of
// which is a list that starts with its kind. lib/engines/native/remarks.js puts them into words.
//
//   "target"     its name, and the bytes in a CPU's vector or 0
//   "pass"       its name; how many loops, f32 and f64 operations it left; the IR or null
//   "remark"     the topic, the buffer or -1, and the number
//   "routine"    its name, its region's number and its phase's. What follows is about this routine
//   "region"     of that routine: threads and tile along each axis, lanes, lane axis, cycles a tile
//   "workgroup"  its threads along each axis, and the launch's threads that it stands for
//   "code"       a routine's bytes in hexadecimal, or the shader
//   "refusal"    why there is no shader
#ifndef BK_COMPILER_EXPLAIN_H
#define BK_COMPILER_EXPLAIN_H

#include "compiler/pipeline.h"
#include "compiler/targets.h"

typedef struct {
  const bk_named_target *target;
  const char *ir_after;  // a pass's name, "all", or "" for no IR
  bool wants_code;
} bk_question;

// `source` must have facts. Release the text with bk_free; NULL on failure.
char *bk_explain_source(bk_source source, const bk_question *question, bk_error *error);

#endif
