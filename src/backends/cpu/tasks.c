#include "backends/cpu/tasks.h"

#include <math.h>

#include "base/os.h"

static const double MIN_WORKER_CYCLES = 2000;
static const double MIN_TASK_CYCLES = 4000;
static const double MAX_TASK_CYCLES = 2e7;  // so that a cancelled launch stops soon
enum { TASKS_PER_WORKER = 24, MAX_TASKS_PER_PIECE = 1 << 20 };

static void add_piece(bk_tasks *tasks, const bk_region *region, bool is_edge,
                      const int32_t start[3], const int32_t end[3]) {
  bk_piece *piece = &tasks->pieces[tasks->piece_count];
  piece->region = region;
  piece->routine = is_edge ? region->edge : region->main;
  piece->cycles = region->cycles;
  for (int axis = 0; axis < 3; axis++) {
    if (start[axis] >= end[axis]) return;
    uint32_t span =
        (uint32_t)(bk_tile_span(&region->tile, axis) / (is_edge ? region->tile.sides[axis] : 1));
    piece->start[axis] = start[axis];
    piece->end[axis] = end[axis];
    piece->span[axis] = (int32_t)span;
    piece->tiles[axis] = (int32_t)((uint32_t)(end[axis] - start[axis] - 1) / span) + 1;
    piece->cycles *= piece->tiles[axis];
  }
  tasks->piece_count++;
}

static void add_region(bk_tasks *tasks, const bk_region *region, const int32_t size[3]) {
  int32_t start[3];
  int32_t end[3];
  for (int axis = 0; axis < 3; axis++) {
    start[axis] = region->box[axis].low;
    end[axis] = region->is_open[axis] ? size[axis] : region->box[axis].high + 1;
  }
  for (int axis = 2; axis >= 0 && region->edge; axis--) {
    int32_t extent = end[axis] - start[axis];
    int32_t span = bk_tile_span(&region->tile, axis);
    if (region->tile.overlaps ? extent >= span
                              : region->tile.ragged && axis == region->tile.lane_axis)
      continue;
    int32_t first = start[axis];
    start[axis] = end[axis] - extent % span;
    add_piece(tasks, region, true, start, end);
    end[axis] = start[axis];
    start[axis] = first;
  }
  add_piece(tasks, region, false, start, end);
}

static bool is_staged(const bk_piece *piece) {
  return piece->region->fill && piece->routine == piece->region->main;
}

// Slowest axes first, so that a task's memory is in one run. A staged task is part of a few
// columns.
static uint32_t divide(bk_piece *piece, double wanted) {
  const bk_region *region = piece->region;
  int64_t left = (int64_t)fmin(ceil(wanted), MAX_TASKS_PER_PIECE);
  int64_t count = 1;
  for (int axis = 2; axis >= 0; axis--) {
    int64_t parts = bk_min(left, piece->tiles[axis]);
    if (is_staged(piece)) {
      int columns = axis == region->tile.lane_axis ? region->columns : 1;
      parts = axis == region->down ? 1 : bk_ceil_div(piece->tiles[axis], columns);
    }
    piece->parts[axis] = (int32_t)parts;
    left = left == 1 ? 1 : bk_ceil_div(left, parts);
    count *= parts;
  }
  if (!is_staged(piece)) return (uint32_t)count;
  // Every part of a column is staged again, so it must not be short.
  enum { MIN_ROWS = 16 };
  int32_t rows = piece->tiles[region->down];
  int64_t parts = bk_max(bk_ceil_div(rows, region->max_rows), bk_min(left, rows / MIN_ROWS));
  piece->parts[region->down] = (int32_t)parts;
  return (uint32_t)(count * parts);
}

static double cautious_cycles(const bk_phase *phase, const bk_tasks *tasks) {
  return (phase->is_open_ended ? 64 : 1) * tasks->cycles;
}

double bk_find_pieces(const bk_phase *phase, const int32_t size[3], bk_tasks *tasks) {
  tasks->piece_count = 0;
  tasks->cycles = 0;
  for (int i = 0; i < phase->region_count; i++) add_region(tasks, &phase->regions[i], size);
  for (int i = 0; i < tasks->piece_count; i++) tasks->cycles += tasks->pieces[i].cycles;
  return cautious_cycles(phase, tasks);
}

void bk_plan_tasks(const bk_phase *phase, int most_workers, bk_tasks *tasks) {
  tasks->count = 0;
  double cycles = cautious_cycles(phase, tasks);
  double workers = fmax(1, fmin(most_workers, floor(cycles / MIN_WORKER_CYCLES)));
  double wanted = fmax(workers, fmin(workers * TASKS_PER_WORKER, cycles / MIN_TASK_CYCLES));
  wanted = fmax(workers > 1 ? wanted : 1, cycles / MAX_TASK_CYCLES);
  for (int i = 0; i < tasks->piece_count; i++) {
    bk_piece *piece = &tasks->pieces[i];
    piece->first_task = tasks->count;
    tasks->count += divide(piece, fmax(1, wanted * piece->cycles / fmax(tasks->cycles, 1)));
  }
  tasks->workers = (int)fmin(workers, tasks->count);
}

void bk_run_task(const bk_tasks *tasks, uint32_t task, const uint8_t *code, bk_frame *frame) {
  const bk_piece *piece = &tasks->pieces[tasks->piece_count - 1];
  while (piece->first_task > task) piece--;
  task -= piece->first_task;
  // Columns that lie side by side read the same rows, and so follow each other.
  int first_axis = is_staged(piece) ? piece->region->tile.lane_axis : 0;
  for (int i = 0; i < 3; i++) {
    int axis = (first_axis + i) % 3;
    uint64_t parts = (uint64_t)piece->parts[axis];
    uint64_t from = 0;
    uint64_t to = (uint64_t)piece->tiles[axis];
    if (parts > 1) {
      from = task % parts * to / parts;
      to = (task % parts + 1) * to / parts;
      task /= (uint32_t)parts;
    }
    frame->box[BK_BOX_START + axis] =
        (uint64_t)piece->start[axis] + from * (uint64_t)piece->span[axis];
    frame->box[BK_BOX_TILES + axis] = to - from;
    frame->box[BK_BOX_END + axis] = (uint64_t)piece->end[axis];
  }
  if (is_staged(piece)) bk_call_code(code, piece->region->fill, frame);
  bk_call_code(code, piece->routine, frame);
}
