#include "simulator.h"

#include <fenv.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "compiler/analysis/work.h"
#include "differential.h"
#include "harness.h"
#include "runtime/cache/program_cache.h"

simulation sim;
static _Thread_local double now;

typedef struct {
  bk_backend_device base;
  sim_device *state;
  atomic_int callers;
} device;

struct bk_memory {
  const device *owner;
  size_t bytes;
  bool shared, lent;
  char *data;
};

struct bk_code {
  bk_code *interpreted;  // which is the program
  int64_t facts[BK_MAX_FACTS];
};

double sim_clock(void) { return now; }

void sim_reset(void) {
  memset(&sim, 0, sizeof sim);
  sim.host_threads = 4;
  sim.wake_seconds = 1e-5;
  for (int i = 0; i < SIM_DEVICES; i++) {
    sim_device *d = &sim.devices[i];
    d->present = i != SIM_OTHER_GPU;
    d->info = (bk_device_info){.type = i ? BK_DEVICE_DISCRETE : BK_DEVICE_CPU,
                               .memory = 1ULL << 33,
                               .max_buffer = 1ULL << 31,
                               .has_f64 = true};
    snprintf(d->info.name, sizeof d->info.name, "simulated %d", i);
    d->costs = (bk_costs){1e-5, 1e-13, 1e-9, 1e-12, 1e-5, 1e-10, 1e-10, 0.2};
    d->absence = BK_ERROR_UNAVAILABLE;
    d->slowdown = 1;
    d->capacity = UINT64_MAX;
  }
  sim.devices[SIM_HOST].costs = (bk_costs){.launch = 2e-7, .operation = 1e-10, .byte = 1e-10};
}

// Anything large takes its time and does nothing, so that tests can afford it.
static bool is_small(double amount) { return amount < SIM_LARGE; }

static void demand(bool holds, const char *rule) {
  if (holds) return;
  fprintf(stderr, "the runtime broke a rule of the backend interface: %s\n", rule);
  abort();
}

static bool works(const sim_device *state, bk_error *error) {
  if (state->lost) return bk_fail(error, BK_ERROR_DEVICE, "the context was lost");
  if (sim.fail_call > 0 && --sim.fail_call == 0) return bk_fail(error, sim.fail_with, "injected");
  return true;
}

static void stall(const sim_device *state, bk_stop *stop) {
  while (state->stalled && !bk_is_stopped(stop)) usleep(100);
}

// Brackets the calls that must come one at a time.
static device *enter(bk_backend_device *base) {
  device *d = (device *)base;
  demand(++d->callers == 1 || base->backend->is_host, "one call at a time");
  return d;
}

static bool leave(device *d, bool result) {
  d->callers--;
  return result;
}

static size_t list(int index, bk_device_info *devices, bk_error *why) {
  sim_device *state = &sim.devices[index];
  state->lists++;
  if (index != SIM_HOST) stall(state, NULL);
  if (!state->present) return bk_fail(why, state->absence, "no device was found");
  if (state->changes_rounding) fesetround(FE_UPWARD);
  devices[0] = state->info;
  return 1;
}

static bk_backend_device *open_device(int index, bk_error *error) {
  sim_device *state = &sim.devices[index];
  if (!works(state, error)) return NULL;
  if (state->changes_rounding) fesetround(FE_UPWARD);
  state->opens++;
  device *d = test_need(calloc(1, sizeof *d));
  d->base = (bk_backend_device){.backend = sim_backends[index], .info = state->info};
  d->state = state;
  return &d->base;
}

static void close_device(bk_backend_device *base) { free(base); }

static bk_code *compile(bk_backend_device *base, const bk_compile_request *request,
                        bk_error *error) {
  sim_device *state = ((device *)base)->state;
  state->compiles++;
  now += state->costs.compile;
  if (!base->backend->is_host) stall(state, NULL);
  if (!works(state, error)) return NULL;
  if (state->refusal) {
    bk_fail(error, state->refusal, "the compiler refused");
    return NULL;
  }
  bk_code *interpreted = test_interpreter_backend.compile(base, request, error);
  if (!interpreted) return NULL;
  bk_code *code = test_need(calloc(1, sizeof *code));
  code->interpreted = interpreted;
  const bk_facts *facts = request->facts;
  int64_t *next = code->facts;
  for (int axis = 0; axis < 3; axis++) *next++ = facts->size[axis];
  for (uint32_t i = 0; i < bk_ir_bound_buffers(request->ir); i++) {
    *next++ = facts->lengths ? facts->lengths[i] : BK_UNKNOWN;
  }
  for (uint32_t i = 0; i < request->ir->param_count; i++) {
    *next++ = facts->params ? facts->params[i] : BK_UNKNOWN;
  }
  state->codes++;
  return code;
}

static void free_code(bk_backend_device *base, bk_code *code) {
  ((device *)base)->state->codes--;
  test_interpreter_backend.free_code(base, code->interpreted);
  free(code);
}

static bool can_fault(const bk_code *code) {
  return test_interpreter_backend.can_fault(code->interpreted);
}

static char *bytes_at(const device *d, const bk_memory *memory, size_t offset, size_t bytes) {
  demand(memory->owner == d, "memory is used on its own device");
  demand(offset + bytes <= memory->bytes, "views lie within their memory");
  demand(!memory->shared || memory->lent, "shared memory is lent before the device uses it");
  return memory->data + offset;
}

static bk_device_view in_host(const device *d, bk_device_view view, size_t element) {
  if (d->base.backend->is_host || !view.length) return view;
  char *data = bytes_at(d, view.memory, view.offset, (size_t)view.length * element);
  return (bk_device_view){.host = data, .length = view.length};
}

static void check_views(const bk_ir *ir, const bk_device_view *views) {
  uint32_t count = bk_ir_bound_buffers(ir);
  for (uint32_t i = 0; i < count * count; i++) {
    uint32_t pair[] = {i / count, i % count};
    if (pair[0] == pair[1] || ir->buffers[pair[0]].space == BK_SPACE_INPUT) continue;
    uintptr_t start[2], end[2];
    for (int k = 0; k < 2; k++) {
      start[k] = (uintptr_t)views[pair[k]].host + views[pair[k]].offset;
      end[k] = start[k] + views[pair[k]].length * bk_element_size(ir->buffers[pair[k]].element);
    }
    demand(start[0] >= end[1] || start[1] >= end[0], "written views overlap no other");
  }
}

static double seconds_for(const device *d, const bk_code *code, const bk_launch *launch,
                          double *all_operations) {
  const bk_ir *ir = (const bk_ir *)code->interpreted;
  double facts[BK_MAX_FACTS] = {launch->size[0], launch->size[1], launch->size[2]};
  uint32_t count = 3;
  double bytes = 0;
  for (uint32_t i = 0; i < bk_ir_bound_buffers(ir); i++) {
    facts[count++] = launch->views[i].length;
    bytes += (double)launch->views[i].length * (double)bk_element_size(ir->buffers[i].element);
  }
  for (uint32_t i = 0; i < ir->param_count; i++) facts[count++] = launch->params[i].i32;
  for (uint32_t i = 0; i < count; i++) {
    demand(code->facts[i] == BK_UNKNOWN || (double)code->facts[i] == facts[i], "facts are true");
  }
  bk_work work = {0};
  while (!bk_estimate_work(ir, facts, &work)) continue;  // past an injected failure
  const bk_costs *costs = &d->state->costs;
  double operations = work.operations * facts[0] * facts[1] * facts[2];
  *all_operations = operations;
  double seconds = fmax(operations * costs->operation, work.operations * costs->serial_operation);
  seconds = (seconds + bytes * costs->byte) * d->state->slowdown;
  if (d->base.backend->is_host && launch->cpu_threads != 1) {
    seconds = sim.wake_seconds + seconds / sim.host_threads;
  }
  return costs->launch + seconds;
}

static bool launch_on(bk_backend_device *base, bk_code *code, const bk_launch *launch,
                      bk_error *error) {
  device *d = enter(base);
  d->state->launches++;
  d->state->single_threaded += launch->cpu_threads == 1;
  stall(d->state, launch->stop);
  if (bk_is_stopped(launch->stop)) {
    return leave(d, bk_fail(error, BK_ERROR_CANCELLED, "cancelled"));
  }
  if (!works(d->state, error)) return leave(d, false);
  const bk_ir *ir = (const bk_ir *)code->interpreted;
  bk_device_view views[BK_MAX_BUFFERS];
  for (uint32_t i = 0; i < bk_ir_bound_buffers(ir); i++) {
    views[i] = in_host(d, launch->views[i], bk_element_size(ir->buffers[i].element));
  }
  check_views(ir, views);
  bk_launch local = *launch;
  local.views = views;
  if (can_fault(code)) local.fault = in_host(d, launch->fault, sizeof(int32_t));
  double operations = 0;
  double seconds = seconds_for(d, code, launch, &operations);
  now += seconds;
  if (is_small(operations)) {
    test_interpreter_backend.launch(base, code->interpreted, &local, error);
  }
  if (launch->device_seconds) *launch->device_seconds = seconds;
  return leave(d, true);
}

// Large memory is mapped, which spares the sanitizer from tracking it.
static char *map(size_t bytes) {
  if (is_small((double)bytes)) return memset(test_need(malloc(bytes)), 0x5a, bytes);
  void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return test_need(pages == MAP_FAILED ? NULL : pages);
}

static bk_memory *alloc(bk_backend_device *base, size_t bytes, bk_error *error) {
  device *d = enter(base);
  bk_memory *memory = NULL;
  if (d->state->bytes + bytes > d->state->capacity) {
    bk_fail(error, BK_ERROR_MEMORY, "the device is full");
  } else if (works(d->state, error)) {
    memory = test_need(malloc(sizeof *memory));
    *memory = (bk_memory){.owner = d, .bytes = bytes, .data = map(bytes)};
    d->state->bytes += bytes;
    d->state->allocations++;
  }
  leave(d, true);
  return memory;
}

static bk_memory *alloc_shared(bk_backend_device *base, size_t bytes, void **host,
                               bk_error *error) {
  bk_memory *memory = alloc(base, bytes, error);
  if (!memory) return NULL;
  memory->shared = true;
  *host = memory->data;
  return memory;
}

static bool lend_shared(bk_backend_device *base, bk_memory *memory, bool to_device,
                        bk_error *error) {
  device *d = enter(base);
  bool done = works(d->state, error);
  demand(memory->lent != to_device, "shared memory changes hands in turn");
  memory->lent = to_device && done;
  return leave(d, done);
}

static void release(bk_backend_device *base, bk_memory *memory) {
  device *d = enter(base);
  d->state->bytes -= memory->bytes;
  if (is_small((double)memory->bytes)) {
    free(memory->data);
  } else {
    munmap(memory->data, memory->bytes);
  }
  free(memory);
  leave(d, true);
}

// Zeroes where `from` is NULL.
static bool move(device *d, void *to, const void *from, size_t bytes, double per_byte,
                 bk_error *error) {
  now += d->state->costs.transfer + per_byte * (double)bytes;
  if (!works(d->state, error)) return leave(d, false);
  if (!is_small((double)bytes)) return leave(d, true);
  if (from) memcpy(to, from, bytes);
  if (!from) memset(to, 0, bytes);
  return leave(d, true);
}

static bool write_to(bk_backend_device *base, bk_memory *to, size_t offset, const void *from,
                     size_t bytes, bk_error *error) {
  device *d = enter(base);
  return move(d, bytes_at(d, to, offset, bytes), from, bytes, d->state->costs.upload_byte, error);
}

static bool read_from(bk_backend_device *base, bk_memory *from, size_t offset, void *to,
                      size_t bytes, bk_error *error) {
  device *d = enter(base);
  d->state->waits++;
  const char *source = bytes_at(d, from, offset, bytes);
  return move(d, to, source, bytes, d->state->costs.download_byte, error);
}

static bool copy(bk_backend_device *base, bk_memory *to, size_t to_offset, bk_memory *from,
                 size_t from_offset, size_t bytes, bk_error *error) {
  device *d = enter(base);
  return move(d, bytes_at(d, to, to_offset, bytes), bytes_at(d, from, from_offset, bytes), bytes,
              d->state->costs.byte, error);
}

static bool zero(bk_backend_device *base, bk_memory *memory, size_t offset, size_t bytes,
                 bk_error *error) {
  device *d = enter(base);
  return move(d, bytes_at(d, memory, offset, bytes), NULL, bytes, d->state->costs.byte, error);
}

static bool finish(bk_backend_device *base, bk_error *error) {
  device *d = enter(base);
  d->state->waits++;
  return leave(d, works(d->state, error));
}

#define SIMULATED_BACKEND(id, index)                                                 \
  static size_t list_##id(bk_device_info *devices, size_t capacity, bk_error *why) { \
    return capacity ? list(index, devices, why) : 0;                                 \
  }                                                                                  \
  static bk_backend_device *open_##id(size_t position, bk_error *error) {            \
    return position ? NULL : open_device(index, error);                              \
  }                                                                                  \
  static const bk_backend id##_backend = {.label.name = #id,                         \
                                          .is_host = (index) == SIM_HOST,            \
                                          .list = list_##id,                         \
                                          .open = open_##id,                         \
                                          .close = close_device,                     \
                                          .compile = compile,                        \
                                          .free_code = free_code,                    \
                                          .can_fault = can_fault,                    \
                                          .launch = launch_on,                       \
                                          .alloc = alloc,                            \
                                          .alloc_shared = alloc_shared,              \
                                          .lend_shared = lend_shared,                \
                                          .release = release,                        \
                                          .write = write_to,                         \
                                          .read = read_from,                         \
                                          .copy = copy,                              \
                                          .zero = zero,                              \
                                          .finish = finish};

SIMULATED_BACKEND(host, SIM_HOST)
SIMULATED_BACKEND(gpu, SIM_GPU)
SIMULATED_BACKEND(other, SIM_OTHER_GPU)

const bk_backend *const sim_backends[SIM_DEVICES] = {&host_backend, &gpu_backend, &other_backend};
