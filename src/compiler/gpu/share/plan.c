// Whether sharing loops pays, and among how many threads.
#include "compiler/gpu/share/share.h"

enum {
  FEW_CELLS_PER_UNIT = 8,
  TERMS_PER_THREAD = 4,
  ACCESSES_TO_JOIN = 6,  // for each value, by the average thread
};

typedef struct {
  double dealt;         // of the iterations of shared loops
  double repeated;      // of all that each thread does for itself
  double joining;       // likewise, to join what they found
  int32_t array_bytes;  // for each thread
  bool is_certain;      // how long the loops are
  int64_t walked;       // the length of the longest array that they walk through, if that is known
} costs;

static void count_loop(const bk_gpu_model *model, const bk_shared_loops *loops, bk_value loop,
                       costs *total) {
  const bk_program *program = model->program;
  const bk_node *block = &program->nodes[loop];
  bk_value innermost = loop;
  for (bk_value at = loop; at != BK_NONE; at = bk_feeding_loop(&loops->finder, at)) {
    bk_interval count = program->nodes[bk_operand_of(program, at, 0)].range;
    total->is_certain &= count.low == count.high;
    innermost = at;
  }
  bool has_iteration = program->nodes[innermost + 1].op == BK_OP_ITERATION;
  const bk_stride *apart = bk_strides(program, has_iteration ? innermost + 1 : BK_NONE);
  for (bk_value at = loop; at < block->end; at++) {
    const bk_node *node = &program->nodes[at];
    total->dealt += model->weight[at] * bk_gpu_cost(program, at, apart);
    if (node->op != BK_OP_LOAD || apart[node->operands[0]].step != 1) continue;
    total->walked = bk_max(total->walked, bk_known_length(program, bk_buffer_of(node)));
  }

  int32_t words = 1;
  for (uint32_t i = 1; i < block->count; i++)
    words += program->nodes[block->operands[i]].type == BK_F64 ? 2 : 1;
  if (loops->how[loop] == BK_SCANNED) words *= bk_scan_ways(block->count - 1);
  total->array_bytes += 4 * words;
  double joining = 3 * BK_GPU_BARRIER_COST +
                   (double)block->count * ACCESSES_TO_JOIN * bk_gpu_shared_cost(model->limits);
  total->joining += joining * (block->parent == BK_NONE ? 1 : model->weight[block->parent]);
}

static costs count_costs(const bk_gpu_model *model, const bk_shared_loops *loops) {
  const bk_program *program = model->program;
  const bk_stride *alike = bk_strides(program, BK_NONE);
  costs total = {.is_certain = true};
  for (bk_value at = 0; at < loops->tail; at++) {
    if (loops->how[at]) {
      count_loop(model, loops, at, &total);
      at = program->nodes[at].end;
    } else {
      total.repeated += model->weight[at] * bk_gpu_cost(program, at, alike);
    }
  }
  return total;
}

// What one thread does alone takes a whole warp's time.
static double tail_cost(const bk_gpu_model *model, const bk_shared_loops *loops) {
  const bk_stride *alike = bk_strides(model->program, BK_NONE);
  double cost = 0;
  for (bk_value at = loops->tail; at < model->program->count; at++)
    cost += model->weight[at] * bk_gpu_cost(model->program, at, alike);
  return cost;
}

double bk_gpu_plan_sharing(const bk_gpu_model *model, int32_t *threads) {
  const bk_program *program = model->program;
  const bk_gpu_limits *limits = model->limits;
  if (bk_find_leaf(program, BK_OP_LOOP, 0) == BK_NONE) return 0;
  bk_shared_loops loops = bk_find_shared_loops(program);
  if (!loops.tail) return 0;
  costs total = count_costs(model, &loops);
  double cells = 1;
  bool is_open = false;
  for (int axis = 0; axis < 3; axis++) {
    cells *= (double)model->sizes[axis];
    is_open |= program->facts->size[axis] == BK_UNKNOWN && model->sizes[axis] > 1;
  }
  int64_t most = bk_min(bk_min(limits->threads, limits->shape[0]),
                        limits->shared_bytes / bk_max(total.array_bytes, 1));
  bool wants_most = program->decls->for_groups || !total.is_certain;
  if (is_open && !program->decls->for_groups) return 0;
  // A loop whose count only data will tell is taken to be long where there are few cells, as the
  // device would otherwise idle. Many cells are taken to divide an array, as a sparse matrix's rows
  // do.
  if (!program->decls->for_groups && !total.is_certain &&
      cells > (double)FEW_CELLS_PER_UNIT * limits->units) {
    most = bk_min(most, (int64_t)((double)total.walked / cells / TERMS_PER_THREAD));
  }
  double alone = tail_cost(model, &loops);
  double best = 0;
  for (int32_t count = BK_GPU_MAX_THREADS; count >= BK_GPU_WARP / 2; count /= 2) {
    if (count > most || (best > 0 && (wants_most || count < BK_GPU_WARP))) continue;
    double cost = (total.dealt + alone * BK_GPU_WARP) / count + total.repeated;
    if (total.is_certain) cost += total.joining;
    double time = bk_gpu_time(model, (int32_t[]){1, 1, 1}, count, 1 + cost);
    if (best > 0 && time >= best) continue;
    best = time;
    *threads = count;
  }
  return best;
}
