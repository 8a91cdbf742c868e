#include "backends/cpu/launch.h"

#include <stdalign.h>
#include <string.h>

#include "backends/cpu/copies.h"
#include "backends/cpu/pool.h"
#include "backends/cpu/scratch.h"
#include "backends/cpu/tasks.h"
#include "base/alloc.h"

enum { APART = 128, STACK_WORKSPACE = 16 * 1024, MAX_SPARE_BYTES = 64 << 20 };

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
  frame->fault = (bk_fault){0, 0};
  frame->zero = 0;
  for (int axis = 0; axis < 3; axis++) frame->size[axis] = (uint64_t)launch->size[axis];
  set_buffers(j, frame);
  for (uint32_t i = 0; i < layout->params; i++) {
    uint64_t field = (uint32_t)launch->params[i].i32;
    if (code->is_double[i]) memcpy(&field, &launch->params[i].f64, sizeof field);
    memcpy(bytes + layout->params_at + i * sizeof field, &field, sizeof field);
  }
}

static bool is_cancelled(const bk_launch *launch) {
  return launch->cancelled && atomic_load_explicit(launch->cancelled, memory_order_relaxed);
}

static void work(void *context, int worker) {
  job *j = context;
  const bk_tasks *tasks = j->tasks;
  bk_frame *frame = frame_of(j, worker);
  fill_frame(j->code, j->launch, frame);
  for (uint32_t task = 0; tasks->workers == 1 && task < tasks->count && !is_cancelled(j->launch);
       task++) {
    bk_run_task(tasks, task, j->code->code, frame);
  }
  for (int i = 0; tasks->workers > 1 && i < tasks->workers; i++) {
    task_run *run = run_of(j, (worker + i) % tasks->workers);
    while (atomic_load_explicit(&run->next, memory_order_relaxed) < run->end &&
           !is_cancelled(j->launch)) {
      uint32_t task = atomic_fetch_add_explicit(&run->next, 1, memory_order_relaxed);
      if (task < run->end) bk_run_task(tasks, task, j->code->code, frame);
    }
  }
  const bk_device_view *report = &j->launch->fault;
  if (frame->fault.code && report->host && !atomic_exchange(&j->faulted, true)) {
    memcpy((uint8_t *)report->host + report->offset, &frame->fault, sizeof frame->fault);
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

bool bk_simd_launch(const bk_simd_code *code, const bk_launch *launch, int most_workers,
                    bk_spare_workspace *spare, bk_error *error) {
  bk_tasks tasks;
  bk_plan_tasks(&code->generated, launch->size, most_workers, &tasks);
  size_t each = sizeof(task_run) + code->generated.array_bytes + code->generated.frame_bytes;
  alignas(APART) uint8_t on_stack[STACK_WORKSPACE];
  job j = {code, launch, &tasks, on_stack, (each + APART - 1) / APART * APART, false};
  bk_workspace *workspace = NULL;
  if (j.stride * (size_t)tasks.workers > sizeof on_stack) {
    workspace = borrow_workspace(spare, j.stride * (size_t)tasks.workers);
    if (!workspace) return bk_fail_memory(error);
    j.memory = workspace->bytes;
  }
  for (uint64_t worker = 0, workers = (uint64_t)tasks.workers; workers > 1 && worker < workers;
       worker++) {
    task_run *run = run_of(&j, (int)worker);
    atomic_init(&run->next, (uint32_t)(tasks.count * worker / workers));
    run->end = (uint32_t)(tasks.count * (worker + 1) / workers);
  }
  bk_pool_run(tasks.workers, work, &j);
  if (workspace)
    bk_free(workspace->size > MAX_SPARE_BYTES ? workspace : atomic_exchange(spare, workspace));
  return !is_cancelled(launch) || bk_fail(error, BK_ERROR_CANCELLED, "the call was cancelled");
}
