// Where each virtual register is defined and used, and how crowded each loop is.
#ifndef BK_COMPILER_CPU_REGALLOC_LIVENESS_H
#define BK_COMPILER_CPU_REGALLOC_LIVENESS_H

#include "compiler/cpu/lower/virtual.h"

typedef struct {
  int32_t defined;  // -1 for one that has a home
  int32_t last;     // the end of the outermost loop that needs it again, if there is one
  uint32_t use_count;
  int32_t *uses;  // ascending
} bk_lifetime;

typedef struct {
  int32_t loop;  // the start of the innermost loop around this instruction, or -1
  int32_t end;   // of the `if` or `loop` that starts here
  bool rare;
  int32_t live[BK_CLASSES];  // registers wanted after it
} bk_position;

typedef struct {
  const bk_virtual_code *code;
  bk_lifetime *lifetimes;
  bk_position *positions;
} bk_liveness;

bk_liveness bk_analyse_liveness(const bk_virtual_code *code);

// How soon after `at` the value is used again, following the loops round. Only for comparing.
int64_t bk_next_use(const bk_liveness *liveness, bk_vreg value, int32_t at);

// The most values of a class, among those that the loop defines, that are live at once on its
// usual path.
int bk_loop_pressure(const bk_liveness *liveness, int32_t loop, bk_register_class class);

// Up to `most` values from outside the loop that it uses most often, best first. Gives their
// number.
int bk_loop_favourites(const bk_liveness *liveness, int32_t loop, bk_register_class class,
                       bk_vreg *favourites, int most);

#endif
