#include "backends/cpu/launch.h"

#include <stdalign.h>
#include <string.h>

#include "backends/cpu/copies.h"
#include "backends/cpu/pool.h"
#include "backends/cpu/scratch.h"
#include "backends/cpu/tasks.h"
#include "base/alloc.h"

enum { APART = 128, STACK_WORKSPACE = 16 * 1024, MAX_SPARE_BYTES = 64 << 20 };

enum { INTERRUPTED = INT32_MIN };  // a fault that no program has

struct bk_workspace {
  size_t size;
  alignas(APART) uint8_t bytes[];
};

// Each worker starts on its own run of tasks, the same at every launch, whose data may still be in
// its cache. Then it helps with the others'.
typedef struct {
  alignas(APART) atomic_uint next;
  uint32_t end;
} task_run;

typedef struct {
  const bk_simd_code *code;
  const bk_launch *launch;
  uint8_t *memory;  // for each worker: a task_run, arrays and a frame
  size_t stride;
  int frames;
  uint8_t *scratch, *copies;
  int copy_count;  // 0 without private sums

  int phase;
  const bk_tasks *tasks;
  int workers;
  uint32_t units;  // that workers take: tasks, or for each copy a group of them
  atomic_bool faulted;
} job;

static task_run *run_of(const job *j, int worker) {
  return (task_run *)(void *)(j->memory + (size_t)worker * j->stride);
}

static bk_frame *frame_of(const job *j, int worker) {
  return (bk_frame *)(void *)((uint8_t *)(run_of(j, worker) + 1) + j->code->generated.array_bytes);
}

static void fill_pad(uint8_t *pad, const bk_frame_buffer *buffer, size_t lanes, size_t size) {
  const uint8_t *data = buffer->data;
  size_t length = (size_t)buffer->length;
  size_t tail = (size_t)buffer->vector_starts;
  memset(pad, 0, 4 * lanes * size);
  memcpy(pad + lanes * size, data, (length < lanes ? length : lanes) * size);
  memcpy(pad + 2 * lanes * size, data + tail * size, (length - tail) * size);
}

static void set_buffer(const bk_simd_code *code, bk_frame *frame, uint32_t number,
                       const uint8_t *data, int64_t length, bool is_readable) {
  const bk_frame_layout *layout = &code->generated.layout;
  bk_frame_buffer *buffer = (bk_frame_buffer *)(frame + 1) + number;
  // A gather's idle lanes read element 0, even of an empty buffer.
  *buffer = (bk_frame_buffer){length ? data : (const void *)&frame->zero, (uint64_t)length,
                              (uint64_t)bk_max(length - code->lanes + 1, 0)};
  if (!is_readable || !code->element_sizes[number]) return;
  fill_pad((uint8_t *)frame + layout->pads_at + (size_t)number * (size_t)layout->pad_bytes, buffer,
           (size_t)code->lanes, code->element_sizes[number]);
}

static void set_buffers(const job *j, bk_frame *frame) {
  const bk_simd_code *code = j->code;
  for (uint32_t i = 0; i < code->bound_buffers; i++) {
    const bk_device_view *view = &j->launch->views[i];
    const uint8_t *data = view->length ? (const uint8_t *)view->host + view->offset : NULL;
    set_buffer(code, frame, i, data, view->length, true);
  }
  const uint8_t *data = j->scratch;
  for (int i = 0; i < code->generated.scratch_count; i++) {
    const bk_scratch *scratch = &code->generated.scratch[i];
    set_buffer(code, frame, scratch->buffer, data, bk_scratch_length(scratch, j->launch->size),
               scratch->phase < j->phase);
    data += bk_scratch_bytes(scratch, j->launch->size);
  }
}

static void fill_frame(const job *j, bk_frame *frame) {
  const bk_simd_code *code = j->code;
  const bk_launch *launch = j->launch;
  const bk_frame_layout *layout = &code->generated.layout;
  uint8_t *bytes = (uint8_t *)frame;
  frame->zero = 0;
  for (int axis = 0; axis < 3; axis++) frame->size[axis] = (uint64_t)launch->size[axis];
  set_buffers(j, frame);
  for (uint32_t i = 0; i < layout->params; i++) {
    uint64_t field = (uint32_t)launch->params[i].i32;
    if (code->is_double[i]) memcpy(&field, &launch->params[i].f64, sizeof field);
    memcpy(bytes + layout->params_at + i * sizeof field, &field, sizeof field);
  }
}

// Makes each long loop return at its next iteration.
static void interrupt(void *context) {
  const job *j = context;
  for (int worker = 0; worker < j->frames; worker++) {
    __atomic_store_n(&frame_of(j, worker)->fault.code, INTERRUPTED, __ATOMIC_SEQ_CST);
  }
}

static bool goes_on(job *j) { return !j->faulted && !bk_is_stopped(j->launch->stop); }

static bool is_summing(const job *j) {
  return j->copy_count && j->phase == j->code->generated.phase_count - 1;
}

// One cell's fault ends the launch.
static void run_task(job *j, uint32_t task, bk_frame *frame) {
  bk_run_task(j->tasks, task, j->code->code, frame);
  bk_fault fault = {__atomic_load_n(&frame->fault.code, __ATOMIC_SEQ_CST), frame->fault.detail};
  if (!fault.code || fault.code == INTERRUPTED || atomic_exchange(&j->faulted, true)) return;
  const bk_device_view *report = &j->launch->fault;
  if (report->host) memcpy((uint8_t *)report->host + report->offset, &fault, sizeof fault);
  interrupt(j);
}

static void run_unit(job *j, uint32_t unit, bk_frame *frame) {
  if (!is_summing(j)) {
    run_task(j, unit, frame);
    return;
  }
  bk_begin_copy(&j->code->generated.sums, j->launch, j->copies, (int)unit, frame);
  uint64_t tasks = j->tasks->count;
  for (uint64_t task = tasks * unit / j->units; task < tasks * (unit + 1) / j->units && goes_on(j);
       task++) {
    run_task(j, (uint32_t)task, frame);
  }
}

static bk_frame *begin_work(const job *j, int worker) {
  bk_frame *frame = frame_of(j, worker);
  fill_frame(j, frame);
  // This may undo an interruption, but then `goes_on` sees its cause.
  __atomic_store_n(&frame->fault.code, 0, __ATOMIC_SEQ_CST);
  return frame;
}

// False when the run has no task left.
static bool run_next_task(job *j, task_run *run, bk_frame *frame) {
  if (atomic_load_explicit(&run->next, memory_order_relaxed) >= run->end || !goes_on(j))
    return false;
  uint32_t task = atomic_fetch_add_explicit(&run->next, 1, memory_order_relaxed);
  if (task < run->end) run_unit(j, task, frame);
  return true;
}

static void work(void *context, int worker) {
  job *j = context;
  bk_frame *frame = begin_work(j, worker);
  for (int i = 0; i < j->workers; i++) {
    while (run_next_task(j, run_of(j, (worker + i) % j->workers), frame)) continue;
  }
}

static void run_alone(job *j) {
  bk_frame *frame = begin_work(j, 0);
  for (uint32_t unit = 0; unit < j->units && goes_on(j); unit++) run_unit(j, unit, frame);
}

// While another launch has the pool, this one goes on alone, and asks again after each task.
static void run_shared(job *j) {
  uint64_t workers = (uint64_t)j->workers;
  for (uint64_t worker = 0; worker < workers; worker++) {
    task_run *run = run_of(j, (int)worker);
    atomic_init(&run->next, (uint32_t)(j->units * worker / workers));
    run->end = (uint32_t)(j->units * (worker + 1) / workers);
  }
  for (int worker = 0; worker < (int)workers && !bk_pool_run((int)workers, work, j);) {
    worker += !run_next_task(j, run_of(j, worker), begin_work(j, 0));
  }
}

static bk_workspace *borrow_workspace(bk_spare_workspace *spare, size_t size) {
  bk_workspace *workspace = atomic_exchange(spare, NULL);
  if (workspace && workspace->size >= size) return workspace;
  bk_free(workspace);
  workspace = bk_alloc_aligned(APART, sizeof *workspace + size);
  if (workspace) workspace->size = size;
  return workspace;
}

static void run_phase(job *j, const bk_tasks *tasks) {
  j->tasks = tasks;
  j->units = is_summing(j) ? (uint32_t)j->copy_count : tasks->count;
  j->workers = (int)bk_min(bk_min(tasks->workers, j->frames), j->units);
  (j->workers > 1 ? run_shared : run_alone)(j);
  j->tasks = NULL;
}

static void run_phases(job *j, const bk_tasks *last) {
  const bk_generated *generated = &j->code->generated;
  for (; j->phase < generated->phase_count - 1; j->phase++) {
    bk_tasks tasks;
    bk_find_pieces(&generated->phases[j->phase], j->launch->size, &tasks);
    bk_plan_tasks(&generated->phases[j->phase], j->frames, &tasks);
    run_phase(j, &tasks);
    // A frame would read scratch that was never written.
    if (!goes_on(j)) return;
  }
  run_phase(j, last);
  if (j->copy_count > 1 && goes_on(j))
    bk_add_up_copies(&generated->sums, j->launch, j->copies, j->copy_count);
}

// The last phase's tasks say how much memory the launch needs.
static void plan_last_phase(job *j, int most_workers, bk_tasks *tasks) {
  const bk_generated *generated = &j->code->generated;
  const bk_phase *phase = &generated->phases[generated->phase_count - 1];
  double cycles = bk_find_pieces(phase, j->launch->size, tasks);
  if (generated->sums.count)
    j->copy_count = bk_count_copies(&generated->sums, j->launch, cycles, most_workers);
  bk_plan_tasks(phase, j->copy_count ? j->copy_count : most_workers, tasks);
  j->frames = generated->phase_count > 1 ? most_workers : (int)bk_min(tasks->workers, most_workers);
}

bool bk_simd_launch(const bk_simd_code *code, const bk_launch *launch, int most_workers,
                    bk_spare_workspace *spare, bk_error *error) {
  const bk_generated *generated = &code->generated;
  size_t each = sizeof(task_run) + generated->array_bytes + generated->frame_bytes;
  alignas(APART) uint8_t on_stack[STACK_WORKSPACE];
  job j = {code, launch, on_stack, .stride = (each + APART - 1) / APART * APART};
  bk_tasks tasks;
  plan_last_phase(&j, most_workers, &tasks);
  size_t scratch_at = j.stride * (size_t)j.frames;
  size_t copies_at = scratch_at;
  for (int i = 0; i < generated->scratch_count; i++)
    copies_at += bk_scratch_bytes(&generated->scratch[i], launch->size);
  size_t bytes = copies_at;
  if (j.copy_count > 1)
    bytes += (size_t)(j.copy_count - 1) * bk_copy_bytes(&generated->sums, launch);
  bk_workspace *workspace = NULL;
  if (bytes > sizeof on_stack) {
    workspace = borrow_workspace(spare, bytes);
    if (!workspace) return bk_fail_memory(error);
    j.memory = workspace->bytes;
  }
  j.scratch = j.memory + scratch_at;
  j.copies = j.memory + copies_at;
  bool is_interruptible = launch->stop && generated->polls;
  if (is_interruptible) bk_stop_on_request(launch->stop, interrupt, &j);
  run_phases(&j, &tasks);
  if (is_interruptible) bk_stop_on_request(launch->stop, NULL, NULL);
  if (workspace)
    bk_free(workspace->size > MAX_SPARE_BYTES ? workspace : atomic_exchange(spare, workspace));
  return !bk_is_stopped(launch->stop) || bk_fail_stopped(error);
}
