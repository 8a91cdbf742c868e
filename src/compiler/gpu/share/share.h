// Gives each cell a whole workgroup. All its threads run the cell's program alike, so they agree on
// every branch, and only the first writes. But the iterations of a long loop are dealt out among
// them, neighbours to neighbours, and what they find is joined through shared memory. No group ever
// waits for another.
#ifndef BK_COMPILER_GPU_SHARE_SHARE_H
#define BK_COMPILER_GPU_SHARE_SHARE_H

#include "compiler/gpu/model.h"
#include "compiler/passes/reduction.h"

// Chooses how many threads a group has, and gives the model's time; 0 if no loop can be shared.
double bk_gpu_plan_sharing(const bk_gpu_model *model, int32_t *threads);
const bk_program *bk_gpu_share(const bk_program *program, int32_t threads);

// ---- What the files of this folder have in common ----

typedef enum { BK_UNSHARED, BK_REDUCED, BK_SCANNED } bk_sharing;

// loops.c
typedef struct {
  bk_reduction_finder finder;
  uint8_t *how;   // a bk_sharing for each loop
  bk_value tail;  // from here on none is shared; 0 if none is at all
} bk_shared_loops;

bk_shared_loops bk_find_shared_loops(const bk_program *program);
// The loop within a reduction that makes all of its terms, and so may be dealt out too; or BK_NONE.
bk_value bk_feeding_loop(const bk_reduction_finder *finder, bk_value loop);
// How many rounds of a scan are taken together, to wait for their loads and barriers only once.
static inline int bk_scan_ways(uint32_t slots) { return slots == 1 ? 4 : 1; }

// Some of a group's threads, and this one's number among them.
typedef struct {
  int32_t count;
  bk_value number;
} bk_team;

typedef struct {
  bk_shared_loops loops;
  bk_rewriter *rewriter;
  bk_builder *builder;
  bk_team group;
  enum { BK_FIRST_WRITES, BK_EACH_WRITES, BK_NONE_WRITES } writing;
  bk_value feeding;  // the inner loop that is to be dealt out next, among `feeders`
  bk_team feeders;
  uint32_t first_array;
} bk_sharer;

// share.c: shared arrays with an element for each thread, one for each value. Loops reuse them.
void bk_share_arrays(bk_sharer *s, const bk_value *values, uint32_t count, uint32_t *arrays);
// An iteration that may lie past the loop's end, moved back so that what is proven of it holds.
bk_value bk_within_count(bk_builder *builder, bk_value iteration, bk_value count);

// reduce.c and scan.c: each copies a loop, and maps its results.
void bk_share_reduction(bk_sharer *s, bk_value loop);
void bk_share_feeding_loop(bk_sharer *s, bk_value loop);
void bk_share_scan(bk_sharer *s, bk_value loop);

#endif
