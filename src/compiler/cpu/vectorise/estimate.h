// A rough model of a CPU core, good enough to rank the ways of tiling one program.
#ifndef BK_COMPILER_CPU_VECTORISE_ESTIMATE_H
#define BK_COMPILER_CPU_VECTORISE_ESTIMATE_H

#include "compiler/analysis/depend.h"
#include "compiler/analysis/window.h"
#include "compiler/cpu/machine.h"
#include "compiler/cpu/vectorise/vectorise.h"
#include "compiler/passes/stage.h"

enum { BK_AXIS_SETS = BK_ALL_AXES + 1 };

// What one loop's body, or the code outside all loops, asks of a core. A tile repeats each figure
// for its copies along the axes that index it.
typedef struct {
  double runs;     // for each thread
  double latency;  // cycles that one run takes however idle the core is
  double scalar;   // cycles
  double arithmetic[BK_AXIS_SETS], memory[BK_AXIS_SETS];  // cycles
  int values[BK_AXIS_SETS], loads[BK_AXIS_SETS];          // live at the most crowded point
  double shared_memory[BK_AXIS_SETS];  // the part of `memory` that only a tile's first row needs
  int window_registers;                // that each of the window's loads takes
  int carried;                         // registers, for one copy
  bool is_counted;                     // has a count that differs between threads
  bk_axes course;
  bk_axes entry;  // along which threads enter it here and there, with no order
} bk_block_cost;

typedef struct {
  const bk_target *target;
  BK_LIST(bk_block_cost) blocks;
  int window_axis;
  double fill_cycles;           // to stage what one vector of threads loads
  double stores, stored_bytes;  // for each thread; the bytes only to outputs
} bk_cost_profile;

// `staged` loads are taken to be dense. `window` is the one along the tiles' second axis.
bk_cost_profile bk_profile_costs(const bk_program *program, const bk_target *target, int lane_axis,
                                 const bk_staged_loads *staged, const bk_window *window);

double bk_tile_cycles(const bk_cost_profile *profile, const bk_tile *tile);

#endif
