// Cuts a launch into boxes of tiles for threads to take. Which routine computes a cell never
// depends on the number of threads, so neither do results.
#ifndef BK_BACKENDS_CPU_TASKS_H
#define BK_BACKENDS_CPU_TASKS_H

#include "compiler/cpu/regions.h"

// A box that one routine covers.
typedef struct {
  const bk_region *region;
  uint32_t routine;
  int32_t start[3], end[3], span[3], tiles[3];
  int32_t parts[3];  // tasks along each axis
  double cycles;
  uint32_t first_task;
} bk_piece;

typedef struct {
  // A region's whole tiles, and what they leave along each axis.
  bk_piece pieces[4 * BK_MAX_REGIONS];
  int piece_count;
  double cycles;
  int workers;
  uint32_t count;
} bk_tasks;

// Finds the pieces, and gives the most cycles that they are likely to take.
double bk_find_pieces(const bk_phase *phase, const int32_t size[3], bk_tasks *tasks);

// Then cuts them into tasks.
void bk_plan_tasks(const bk_phase *phase, int most_workers, bk_tasks *tasks);

void bk_run_task(const bk_tasks *tasks, uint32_t task, const uint8_t *code, bk_frame *frame);

#endif
