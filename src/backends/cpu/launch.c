#include "backends/cpu/launch.h"

#include <stdalign.h>
#include <string.h>

#include "backends/cpu/pool.h"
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
  const bk_tasks *tasks;
  uint8_t *memory;  // for each worker: a task_run, arrays and a frame
  size_t stride;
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

static void fill_frame(const bk_simd_code *code, const bk_launch *launch, bk_frame *frame) {
  const bk_frame_layout *layout = &code->generated.layout;
  uint8_t *bytes = (uint8_t *)frame;
  frame->zero = 0;
  for (int axis = 0; axis < 3; axis++) frame->size[axis] = (uint64_t)launch->size[axis];
  bk_frame_buffer *buffers = (bk_frame_buffer *)(frame + 1);
  for (uint32_t i = 0; i < layout->buffers; i++) {
    const bk_device_view *view = &launch->views[i];
    // A gather's idle lanes read element 0, even of an empty buffer.
    buffers[i].data =
        view->length ? (const uint8_t *)view->host + view->offset : (const void *)&frame->zero;
    buffers[i].length = (uint64_t)view->length;
    buffers[i].vector_starts = (uint64_t)bk_max(view->length - code->lanes + 1, 0);
    if (!code->element_sizes[i]) continue;
    fill_pad(bytes + layout->pads_at + (size_t)i * (size_t)layout->pad_bytes, &buffers[i],
             (size_t)code->lanes, code->element_sizes[i]);
  }
  for (uint32_t i = 0; i < layout->params; i++) {
    uint64_t field = (uint32_t)launch->params[i].i32;
    if (code->is_double[i]) memcpy(&field, &launch->params[i].f64, sizeof field);
    memcpy(bytes + layout->params_at + i * sizeof field, &field, sizeof field);
  }
}

// Makes each long loop return at its next iteration.
static void interrupt(void *context) {
  const job *j = context;
  for (int worker = 0; worker < j->tasks->workers; worker++) {
    __atomic_store_n(&frame_of(j, worker)->fault.code, INTERRUPTED, __ATOMIC_SEQ_CST);
  }
}

static bool goes_on(job *j) { return !j->faulted && !bk_is_stopped(j->launch->stop); }

// One cell's fault ends the launch.
static void run_task(job *j, uint32_t task, bk_frame *frame) {
  bk_run_task(j->tasks, task, j->code->code, frame);
  bk_fault fault = {__atomic_load_n(&frame->fault.code, __ATOMIC_SEQ_CST), frame->fault.detail};
  if (!fault.code || fault.code == INTERRUPTED || atomic_exchange(&j->faulted, true)) return;
  const bk_device_view *report = &j->launch->fault;
  if (report->host) memcpy((uint8_t *)report->host + report->offset, &fault, sizeof fault);
  interrupt(j);
}

static bk_frame *begin_work(const job *j, int worker) {
  bk_frame *frame = frame_of(j, worker);
  fill_frame(j->code, j->launch, frame);
  // This may undo an interruption, but then `goes_on` sees its cause.
  __atomic_store_n(&frame->fault.code, 0, __ATOMIC_SEQ_CST);
  return frame;
}

// False when the run has no task left.
static bool run_next_task(job *j, task_run *run, bk_frame *frame) {
  if (atomic_load_explicit(&run->next, memory_order_relaxed) >= run->end || !goes_on(j))
    return false;
  uint32_t task = atomic_fetch_add_explicit(&run->next, 1, memory_order_relaxed);
  if (task < run->end) run_task(j, task, frame);
  return true;
}

static void work(void *context, int worker) {
  job *j = context;
  bk_frame *frame = begin_work(j, worker);
  for (int i = 0; i < j->tasks->workers; i++) {
    while (run_next_task(j, run_of(j, (worker + i) % j->tasks->workers), frame)) continue;
  }
}

static void run_alone(job *j) {
  bk_frame *frame = begin_work(j, 0);
  for (uint32_t task = 0; task < j->tasks->count && goes_on(j); task++) run_task(j, task, frame);
}

// While another launch has the pool, this one goes on alone, and asks again after each task.
static void run_shared(job *j) {
  uint64_t workers = (uint64_t)j->tasks->workers;
  for (uint64_t worker = 0; worker < workers; worker++) {
    task_run *run = run_of(j, (int)worker);
    atomic_init(&run->next, (uint32_t)(j->tasks->count * worker / workers));
    run->end = (uint32_t)(j->tasks->count * (worker + 1) / workers);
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
  bool is_interruptible = launch->stop && code->generated.polls;
  if (is_interruptible) bk_stop_on_request(launch->stop, interrupt, &j);
  (tasks.workers > 1 ? run_shared : run_alone)(&j);
  if (is_interruptible) bk_stop_on_request(launch->stop, NULL, NULL);
  if (workspace)
    bk_free(workspace->size > MAX_SPARE_BYTES ? workspace : atomic_exchange(spare, workspace));
  return !bk_is_stopped(launch->stop) || bk_fail_stopped(error);
}
