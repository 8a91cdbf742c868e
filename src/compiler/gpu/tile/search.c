// Chooses a tiling: tries every shape that the limits allow, and keeps the one that a simple count
// of instructions says will finish first.
#include <math.h>
#include <stdlib.h>

#include "compiler/analysis/depend.h"
#include "compiler/analysis/stride.h"
#include "compiler/gpu/tile/tile.h"

enum {
  MAX_SOURCE = 2000,   // instructions in a program that is considered
  MAX_JAMMED = 10000,  // and after copying it for each of a thread's cells
  MIN_ITERATIONS = 16,
  MIN_THREADS = 32,
  MAX_THREADS = 256,
  MAX_SIDE = 8,
  MAX_CHUNK = 256,
  MAX_UNROLLED = 16,
  MAX_SHARED_BYTES = 24 * 1024,  // so that several groups fit on a unit
  GUESSED_SIZE = 1024,
  // Costs, with arithmetic as 1.
  SHARED_COST = 2,
  GLOBAL_COST = 8,
  SCATTERED_COST = 32,  // of a load that neighbouring threads cannot merge
  BARRIERS_COST = 40,
  BUSY_THREADS = 256,  // with fewer, a unit waits on latencies and is no faster
};

typedef struct {
  const bk_program *program;
  const bk_gpu_limits *limits;
  const bk_axes *axes;
  const bool *closed;
  double *weight;  // how often it is likely to run
  const bk_stride *by_thread[3];
  int64_t sizes[3];
  int across, down;  // the tile's axes; `down` may be -1
  int32_t max_cells;

  bk_gpu_tiling trial;
  // For each set of axes: the cost of what varies along just those, and its size in the loop.
  double cost[BK_ALL_AXES + 1], loop_size[BK_ALL_AXES + 1];

  bk_gpu_tiling *best;
  double best_time;
} planner;

static bk_axes tile_axes(const planner *p) {
  return (bk_axes)(1 << p->across | (p->down < 0 ? 0 : 1 << p->down));
}

static int64_t distance(bk_stride stride) { return llabs((int64_t)stride.step); }

static void analyse(planner *p) {
  const bk_program *program = p->program;
  p->axes = bk_dependence(program, 0);
  p->closed = bk_closed_forms(program);
  p->weight = BK_NEW(program->arena, double, program->count);
  for (int axis = 0; axis < 3; axis++) {
    p->by_thread[axis] = bk_strides(program, bk_find_leaf(program, BK_OP_THREAD, axis));
  }
  for (bk_value at = 0; at < program->count; at++) {
    const bk_node *node = &program->nodes[at];
    p->weight[at] = node->parent == BK_NONE ? 1 : p->weight[node->parent];
    if (node->op == BK_OP_LOOP) p->weight[at] *= fmax(bk_likely_iterations(program, at), 1);
  }
}

// Cells can share a thread unless each needs arrays of its own, or loops for its own time. All of
// the program is copied for each, which only repays the driver's compile time if the loop
// dominates.
static int32_t most_cells(const planner *p, bk_value loop) {
  const bk_program *program = p->program;
  if (p->weight[loop] * (program->nodes[loop].end - loop) < 3.0 * program->count) return 1;
  if (bk_ir_bound_buffers(program->decls) < program->decls->buffer_count) return 1;
  int64_t most = MAX_JAMMED / program->count;
  for (bk_value at = 0; at < program->count; at++) {
    const bk_node *node = &program->nodes[at];
    if (node->op != BK_OP_LOOP) continue;
    if (p->axes[at] & tile_axes(p)) return 1;
    int32_t words = 0;
    for (uint32_t i = 1; i < node->count; i++)
      words += program->nodes[node->operands[i]].type == BK_F64 ? 2 : 1;
    most = bk_min(most, p->limits->registers / bk_max(words, 1));
  }
  return (int32_t)bk_max(most, 1);
}

// Barriers go inside, so all of a group must take the same iterations of it and of the loops around
// it.
static bool can_stage_in(const planner *p, bk_value loop) {
  const bk_node *nodes = p->program->nodes;
  bk_interval iterations = nodes[nodes[loop].operands[0]].range;
  // A loop of unknown length within another may well be too short to repay its barriers.
  if ((nodes[loop].parent == BK_NONE ? iterations.high : iterations.low) < MIN_ITERATIONS)
    return false;
  for (bk_value at = loop; at != BK_NONE; at = nodes[at].parent) {
    if (nodes[at].op != BK_OP_LOOP || p->axes[at] & tile_axes(p) ||
        !p->closed[nodes[at].operands[0]] || bk_has_exit(p->program, at)) {
      return false;
    }
  }
  return nodes[loop + 1].op == BK_OP_ITERATION;
}

// Worth staging are loads that the tile repeats along an axis, and rows that each thread walks
// alone, which a group can fetch in the order of memory.
static void find_staged(planner *p, bk_value loop) {
  const bk_program *program = p->program;
  const bk_stride *by_iteration = bk_strides(program, loop + 1);
  bk_gpu_tiling *trial = &p->trial;
  *trial = (bk_gpu_tiling){.loop = loop};
  for (bk_value at = loop; at < program->nodes[loop].end; at++) {
    if (program->nodes[at].op != BK_OP_LOAD || !p->closed[at] || bk_loop_of(program, at) != loop)
      continue;
    bk_axes varying = p->axes[at] & tile_axes(p);
    bk_value index = bk_operand_of(program, at, 0);
    bk_gpu_staged staged = {at, -1, true};
    if (varying) {
      staged.axis = varying >> p->across & 1 ? p->across : p->down;
      staged.along_iterations =
          distance(by_iteration[index]) < distance(p->by_thread[staged.axis][index]);
    }
    bool walks_row =
        p->down < 0 && staged.along_iterations && distance(by_iteration[index]) <= BK_GPU_RUN;
    if ((varying != tile_axes(p) || walks_row) && trial->staged_count < BK_GPU_MAX_STAGED) {
      trial->staged[trial->staged_count++] = staged;
    }
  }
}

static double cost_of(const planner *p, bk_value at) {
  const bk_node *node = &p->program->nodes[at];
  if (node->op != BK_OP_LOAD) return bk_ops[node->op].kind != BK_KIND_LEAF;
  for (int i = 0; i < p->trial.staged_count; i++) {
    if (p->trial.staged[i].load == at) return SHARED_COST;
  }
  bool scattered = distance(p->by_thread[p->across][node->operands[0]]) > BK_GPU_RUN;
  return scattered ? SCATTERED_COST : GLOBAL_COST;
}

static void count_costs(planner *p) {
  const bk_node *loop = &p->program->nodes[p->trial.loop];
  for (int axes = 0; axes <= BK_ALL_AXES; axes++) p->cost[axes] = p->loop_size[axes] = 0;
  for (bk_value at = 0; at < p->program->count; at++) {
    if (bk_ops[p->program->nodes[at].op].kind == BK_KIND_CONTROL) continue;
    p->cost[p->axes[at] & BK_ALL_AXES] += cost_of(p, at) * p->weight[at];
    p->loop_size[p->axes[at] & BK_ALL_AXES] += at > p->trial.loop && at < loop->end;
  }
}

// A total for a thread, from amounts for one cell.
static double for_all_cells(const bk_gpu_tiling *tiling, const double *by_axes) {
  double total = 0;
  for (int axes = 0; axes <= BK_ALL_AXES; axes++) {
    double copies = 1;
    for (int axis = 0; axis < 3; axis++) copies *= axes >> axis & 1 ? tiling->sides[axis] : 1;
    total += copies * by_axes[axes];
  }
  return total;
}

// Sets the longest chunk that fits, and gives a thread's fetches for one; 0 if none fits.
static int32_t fit_chunk(planner *p) {
  bk_gpu_tiling *trial = &p->trial;
  int32_t iterations = p->program->nodes[bk_operand_of(p->program, trial->loop, 0)].range.high;
  int64_t most_fetches = bk_max(p->limits->registers / 4 + 4, 2 * (int64_t)trial->staged_count);
  for (trial->chunk = MAX_CHUNK; trial->chunk > 0; trial->chunk /= 2) {
    int32_t fetches = 0, bytes = 0;
    for (int i = 0; i < trial->staged_count; i++) {
      const bk_gpu_staged *staged = &trial->staged[i];
      int32_t size = p->program->nodes[staged->load].type == BK_F64 ? 8 : 4;
      fetches += bk_gpu_fetches(trial, staged);
      bytes += (trial->chunk * bk_gpu_pitch(trial, staged) + BK_GPU_RUN) * size;
    }
    if (trial->chunk <= iterations && fetches <= most_fetches &&
        bytes <= bk_min(p->limits->shared_bytes, MAX_SHARED_BYTES)) {
      return fetches;
    }
  }
  return 0;
}

static void try_shape(planner *p) {
  bk_gpu_tiling *trial = &p->trial;
  double groups = 1;
  for (int axis = 0; axis < 3; axis++) {
    if (trial->group[axis] > p->limits->shape[axis]) return;
    groups *= (double)bk_ceil_div(p->sizes[axis], bk_gpu_extent(trial, axis));
  }
  int32_t fetches = fit_chunk(p);
  if (!fetches) return;
  double staging = (double)(fetches * GLOBAL_COST + BARRIERS_COST) / trial->chunk;
  double per_thread = for_all_cells(trial, p->cost) + staging * p->weight[trial->loop];
  double per_unit = ceil(groups / (double)bk_max(p->limits->units, 1)) * bk_gpu_threads(trial);
  double time = fmax(per_unit, BUSY_THREADS) * per_thread;
  if (time >= p->best_time) return;
  double size = for_all_cells(trial, p->loop_size);
  trial->unrolled = (int32_t)bk_min(trial->chunk, MAX_UNROLLED);
  while (trial->unrolled > 1 && trial->unrolled * size > 24 * p->limits->registers)
    trial->unrolled /= 2;
  p->best_time = time;
  *p->best = *trial;
}

static void set_shape(const planner *p, int32_t shape[3], int32_t across, int32_t down) {
  shape[0] = shape[1] = shape[2] = 1;
  shape[p->across] = across;
  if (p->down >= 0) shape[p->down] = down;
}

static void try_sides(planner *p) {
  for (int32_t wide = 1; wide <= MAX_SIDE; wide *= 2) {
    for (int32_t tall = 1; tall <= (p->down < 0 ? 1 : MAX_SIDE) && wide * tall <= p->max_cells;
         tall *= 2) {
      set_shape(p, p->trial.sides, wide, tall);
      try_shape(p);
    }
  }
}

// Of equals the first is kept: the largest group, and the widest.
static void try_groups(planner *p) {
  for (int32_t threads = MAX_THREADS; threads >= MIN_THREADS; threads /= 2) {
    if (threads > p->limits->threads) continue;
    for (int32_t wide = threads; wide >= (p->down < 0 ? threads : 1); wide /= 2) {
      set_shape(p, p->trial.group, wide, threads / wide);
      try_sides(p);
    }
  }
}

static void try_loops(planner *p) {
  enum { MAX_LOOPS = 8 };
  const bk_program *program = p->program;

  int tried = 0;
  for (bk_value loop = 0; loop < program->count && tried < MAX_LOOPS; loop++) {
    if (program->nodes[loop].op != BK_OP_LOOP || !can_stage_in(p, loop)) continue;
    tried++;
    find_staged(p, loop);
    if (!p->trial.staged_count) continue;
    p->max_cells = most_cells(p, loop);
    count_costs(p);
    try_groups(p);
  }
}

bool bk_gpu_plan(const bk_program *program, const int64_t sizes[3], const bk_gpu_limits *limits,
                 bk_gpu_tiling *tiling) {
  if (!program->count || program->count > MAX_SOURCE) return false;
  if (program->decls->buffer_count > BK_MAX_BUFFERS - BK_GPU_MAX_STAGED) return false;
  planner p = {.program = program, .limits = limits, .best = tiling, .best_time = INFINITY};
  for (int axis = 0; axis < 3; axis++) {
    p.sizes[axis] =
        program->facts->size[axis] == BK_UNKNOWN ? bk_min(sizes[axis], GUESSED_SIZE) : sizes[axis];
  }
  while (p.across < 3 && p.sizes[p.across] == 1) p.across++;
  if (p.across == 3) return false;
  analyse(&p);
  for (p.down = -1; p.down < 3; p.down++) {
    if (p.down < 0 || (p.down > p.across && p.sizes[p.down] > 1)) try_loops(&p);
  }
  return p.best_time < INFINITY;
}
