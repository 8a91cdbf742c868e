// Ranks every tiling with staging that the limits allow.
#include <stdlib.h>

#include "compiler/gpu/shape.h"

enum {
  MAX_JAMMED = 10000,  // instructions, after copying the program for each of a thread's cells
  MIN_ITERATIONS = 16,
  MAX_SIDE = 8,
  MAX_CHUNK = 256,
  MAX_UNROLLED = 16,
  MAX_SHARED_BYTES = 24 * 1024,  // so that several groups fit on a unit
};

typedef struct {
  const bk_gpu_model *model;
  const bk_program *program;
  const bk_gpu_limits *limits;
  const bk_axes *axes;
  const bool *closed;
  int across, down;  // the tile's axes; `down` may be -1
  int32_t max_cells;

  bk_gpu_tiling trial;
  // For each set of axes: the cost of what varies along just those, and its size in the loop.
  double cost[BK_ALL_AXES + 1], loop_size[BK_ALL_AXES + 1];

  bk_gpu_ranking *ranking;
} planner;

static bk_axes tile_axes(const planner *p) {
  return (bk_axes)(1 << p->across | (p->down < 0 ? 0 : 1 << p->down));
}

static int64_t distance(bk_stride stride) { return llabs((int64_t)stride.step); }

// Cells can share a thread unless each needs arrays of its own, or loops for its own time.
int32_t bk_gpu_most_cells(const bk_gpu_model *model, bk_axes axes) {
  const bk_program *program = model->program;
  if (bk_ir_bound_buffers(program->decls) < program->decls->buffer_count) return 1;
  const bk_axes *depends = bk_dependence(program, 0);
  int64_t most = MAX_JAMMED / program->count;
  for (bk_value at = 0; at < program->count; at++) {
    const bk_node *node = &program->nodes[at];
    if (node->op != BK_OP_LOOP) continue;
    if (depends[at] & axes) return 1;
    int32_t words = 0;
    for (uint32_t i = 1; i < node->count; i++)
      words += program->nodes[node->operands[i]].type == BK_F64 ? 2 : 1;
    most = bk_min(most, model->limits->registers / bk_max(words, 1));
  }
  return (int32_t)bk_max(most, 1);
}

// All of the program is copied for each cell, which only repays the driver's compile time if the
// loop dominates.
static int32_t most_cells(const planner *p, bk_value loop) {
  const bk_program *program = p->program;
  double in_loop = p->model->weight[loop] * (program->nodes[loop].end - loop);
  return in_loop < 3.0 * program->count ? 1 : bk_gpu_most_cells(p->model, tile_axes(p));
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
          distance(by_iteration[index]) < distance(p->model->by_thread[staged.axis][index]);
    }
    bool walks_row =
        p->down < 0 && staged.along_iterations && distance(by_iteration[index]) <= BK_GPU_RUN;
    if ((varying != tile_axes(p) || walks_row) && trial->staged_count < BK_GPU_MAX_STAGED) {
      trial->staged[trial->staged_count++] = staged;
    }
  }
}

static double cost_of(const planner *p, bk_value at) {
  for (int i = 0; i < p->trial.staged_count; i++) {
    if (p->trial.staged[i].load == at) return bk_gpu_shared_cost(p->limits);
  }
  return bk_gpu_cost(p->program, at, p->model->by_thread[p->across]);
}

static void count_costs(planner *p) {
  const bk_node *loop = &p->program->nodes[p->trial.loop];
  for (int axes = 0; axes <= BK_ALL_AXES; axes++) p->cost[axes] = p->loop_size[axes] = 0;
  for (bk_value at = 0; at < p->program->count; at++) {
    if (bk_ops[p->program->nodes[at].op].kind == BK_KIND_CONTROL) continue;
    p->cost[p->axes[at] & BK_ALL_AXES] += cost_of(p, at) * p->model->weight[at];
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
  int32_t span[3];
  for (int axis = 0; axis < 3; axis++) {
    if (trial->group[axis] > p->limits->shape[axis]) return;
    span[axis] = bk_gpu_extent(trial, axis);
  }
  int32_t fetches = fit_chunk(p);
  if (!fetches) return;
  double fetch = BK_GPU_GLOBAL_COST * (p->limits->shared_is_global ? 2 : 1);
  double staging = (fetches * fetch + 2 * BK_GPU_BARRIER_COST) / trial->chunk;
  double per_thread = for_all_cells(trial, p->cost) + staging * p->model->weight[trial->loop];
  double time = bk_gpu_time(p->model, span, bk_gpu_threads(trial), per_thread);
  double size = for_all_cells(trial, p->loop_size);
  trial->unrolled = (int32_t)bk_min(trial->chunk, MAX_UNROLLED);
  while (trial->unrolled > 1 && trial->unrolled * size > 24 * p->limits->registers)
    trial->unrolled /= 2;
  bk_gpu_rank(p->ranking, &(bk_gpu_shape){BK_GPU_STAGED, *trial, time});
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
  for (int32_t threads = BK_GPU_MAX_THREADS; threads >= BK_GPU_WARP; threads /= 2) {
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

void bk_gpu_rank_staged(const bk_gpu_model *model, bk_gpu_ranking *ranking) {
  const bk_program *program = model->program;
  if (model->sizes[model->across] == 1) return;
  planner p = {model,
               program,
               model->limits,
               bk_dependence(program, 0),
               bk_closed_forms(program),
               model->across,
               .ranking = ranking};
  for (p.down = -1; p.down < 3; p.down++) {
    if (p.down < 0 || (p.down > p.across && model->sizes[p.down] > 1)) try_loops(&p);
  }
}
