// Chooses what goes in the lanes, how many threads share a tile, and what is staged.
#ifndef BK_COMPILER_CPU_VECTORISE_TILING_H
#define BK_COMPILER_CPU_VECTORISE_TILING_H

#include "compiler/cpu/machine.h"
#include "compiler/cpu/vectorise/vectorise.h"
#include "compiler/passes/stage.h"

typedef struct {
  const bk_program
      *program;  // with multiply-adds fused, and its reductions split if they are to be
  bk_tile tile;
  bk_staged_loads staged;
  bool has_local_rows;
  bool has_window;  // whose loads take one register each
  int down;         // the axis along which staged data is reused
  double cycles;    // for each tile
  double cost;      // of the whole box, for comparing tilings
} bk_tiling;

typedef struct {
  const bk_target *target;
  bool may_repeat;    // running a thread twice does no harm
  uint32_t max_size;  // instructions in all of a tile's copies
} bk_tiling_rules;

bk_tiling bk_choose_tiling(const bk_program *program, const bk_tiling_rules *rules);

// One masked vector of threads along x, with no other transformation.
bk_tiling bk_plain_tiling(const bk_program *program, const bk_target *target);

#endif
