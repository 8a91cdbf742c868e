#include "runtime/calibration.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "compiler/analysis/work.h"
#include "runtime/system.h"

enum { CHAINS = 4, REPEATS = 3, MAX_ITERATIONS = 1 << 14, TRANSFER_BYTES = 4 << 20 };
static const double SMALLEST = 1e-15;

typedef struct {
  bk_ir *ir;
  bool failed;
} builder;

static bk_value emit(builder *b, bk_op op, bk_type type, bk_immediate imm, const bk_value *operands,
                     uint32_t count) {
  b->failed |= !bk_ir_append(b->ir, op, type, imm, operands, count);
  return b->ir->count - 1;
}

static bk_value unary(builder *b, bk_op op, bk_type type, int64_t imm, bk_value operand) {
  return emit(b, op, type, (bk_immediate){.i = imm}, &operand, 1);
}

static bk_value binary(builder *b, bk_op op, bk_value left, bk_value right) {
  return emit(b, op, BK_F32, (bk_immediate){0}, (bk_value[]){left, right}, 2);
}

// Each thread loads an element, runs a few chains of arithmetic for `param 0` iterations, and
// stores. With no iterations it measures memory, and with many, arithmetic.
static bk_ir *build_probe(void) {
  builder b = {.ir = bk_ir_create(NULL)};
  if (!b.ir) return NULL;
  const bk_immediate none = {0};
  b.ir->buffer_count = 2;
  b.ir->buffers[1].space = BK_SPACE_OUTPUT;
  b.ir->param_count = 1;
  b.ir->param_types[0] = BK_I32;
  bk_value cell = emit(&b, BK_OP_THREAD, BK_I32, none, NULL, 0);
  bk_value half = emit(&b, BK_OP_CONST, BK_F32, (bk_immediate){.f = 0.5}, NULL, 0);
  bk_value starts[1 + CHAINS] = {emit(&b, BK_OP_PARAM, BK_I32, none, NULL, 0)};
  starts[1] = unary(&b, BK_OP_LOAD, BK_F32, 0, cell);
  for (int i = 2; i <= CHAINS; i++) starts[i] = binary(&b, BK_OP_ADD, starts[i - 1], half);

  bk_value loop = emit(&b, BK_OP_LOOP, BK_VOID, none, starts, 1 + CHAINS);
  bk_value chains[CHAINS];
  for (int i = 0; i < CHAINS; i++) chains[i] = unary(&b, BK_OP_CARRIED, BK_F32, i, loop);
  for (int i = 0; i < CHAINS; i++) {
    chains[i] = binary(&b, BK_OP_ADD, binary(&b, BK_OP_MUL, chains[i], half), half);
  }
  emit(&b, BK_OP_END_LOOP, BK_VOID, none, chains, CHAINS);
  for (int i = 0; i < CHAINS; i++) chains[i] = unary(&b, BK_OP_RESULT, BK_F32, i, loop);
  for (int i = 1; i < CHAINS; i++) chains[0] = binary(&b, BK_OP_ADD, chains[0], chains[i]);
  emit(&b, BK_OP_STORE, BK_VOID, (bk_immediate){.i = 1}, (bk_value[]){cell, chains[0]}, 2);
  if (!b.failed) return b.ir;
  bk_ir_free(b.ir);
  return NULL;
}

typedef struct {
  bk_system *system;
  bk_device *device;
  int cpu_threads;
  bk_ir *ir;
  bk_code *code;
  int32_t length;        // of each buffer
  char *host;            // the two buffers on the host; for a GPU, what is transferred
  bk_memory *memory[3];  // a GPU's input, output and fault
  bk_error *error;
  bool failed;  // once set, every step does nothing
} bench;

static void launch(bench *b, int32_t threads, int32_t iterations) {
  size_t output_offset = b->device->is_host ? (size_t)b->length * sizeof(float) : 0;
  bk_fault fault = {0};
  bk_launch request = {
      .size = {threads, 1, 1},
      .views = (bk_device_view[]){{b->memory[0], b->host, 0, threads},
                                  {b->memory[1], b->host, output_offset, threads}},
      .params = &(bk_scalar){.i32 = iterations},
      .fault = {b->memory[2], &fault, 0, 2},
      .cpu_threads = b->cpu_threads,
  };
  b->failed = b->failed || !bk_device_launch(b->device, b->code, &request, b->error);
}

static void finish(bench *b) { b->failed = b->failed || !bk_device_finish(b->device, b->error); }

// The best of a few tries, for each of `count` launches in a row.
static double time_launches(bench *b, int32_t threads, int32_t iterations, int count) {
  double best = INFINITY;
  for (int repeat = 0; repeat < REPEATS; repeat++) {
    double start = b->system->clock();
    for (int i = 0; i < count; i++) launch(b, threads, iterations);
    finish(b);
    best = fmin(best, (b->system->clock() - start) / count);
  }
  return best;
}

// Lengthens the loop until it takes `seconds` more than none does.
static double time_operation(bench *b, int32_t threads, double seconds) {
  double idle = time_launches(b, threads, 0, 1);
  int32_t iterations = 1;
  double extra = 0;
  while (extra < seconds && iterations < MAX_ITERATIONS && !b->failed) {
    iterations *= 4;
    extra = time_launches(b, threads, iterations, 1) - idle;
  }
  bk_work work = {.operations = 1};
  double facts[] = {threads, 1, 1, threads, threads, iterations};
  if (!b->failed && !bk_estimate_work(b->ir, facts, &work)) b->failed = !bk_fail_memory(b->error);
  return fmax(extra / (work.operations * threads), SMALLEST);
}

static double time_transfer(bench *b, bool upload, size_t bytes) {
  const bk_backend *backend = b->device->backend;
  double best = INFINITY;
  for (int repeat = 0; repeat < REPEATS && !b->failed; repeat++) {
    double start = b->system->clock();
    bk_backend_device *handle = bk_device_enter(b->device);
    b->failed = upload ? !backend->write(handle, b->memory[0], 0, b->host, bytes, b->error)
                       : !backend->read(handle, b->memory[1], 0, b->host, bytes, b->error);
    bk_device_leave(b->device);
    finish(b);
    best = fmin(best, b->system->clock() - start);
  }
  return best;
}

static void measure(bench *b, bk_costs *costs) {
  bool is_host = b->device->is_host;
  // On the host, threads enough to be shared out.
  costs->launch = time_launches(b, is_host ? 4096 : 1, 0, 4);
  double streaming = time_launches(b, b->length, 0, 1) - costs->launch;
  costs->byte = fmax(streaming / (2.0 * b->length * sizeof(float)), SMALLEST);
  costs->operation = time_operation(b, b->length / (is_host ? 16 : 4), is_host ? 2e-4 : 1e-3);
  // The host can share a lone thread's loop among its lanes, so only a GPU is held up by one.
  if (is_host) return;
  costs->serial_operation = time_operation(b, 1, 2e-4);
  double small_upload = time_transfer(b, true, sizeof(float));
  double small_download = time_transfer(b, false, sizeof(float));
  costs->transfer = (small_upload + small_download) / 2;
  costs->upload_byte = fmax(time_transfer(b, true, TRANSFER_BYTES) - small_upload, 0);
  costs->download_byte = fmax(time_transfer(b, false, TRANSFER_BYTES) - small_download, 0);
  costs->upload_byte /= TRANSFER_BYTES;
  costs->download_byte /= TRANSFER_BYTES;
}

static bool allocate(bench *b) {
  size_t bytes = (size_t)b->length * sizeof(float);
  size_t host_bytes = b->device->is_host ? 2 * bytes : TRANSFER_BYTES;
  b->host = bk_alloc_aligned(64, host_bytes);
  if (!b->host) return bk_fail_memory(b->error);
  memset(b->host, 0, host_bytes);
  bool allocated = true;
  for (int i = 0; i < 3 && allocated && !b->device->is_host; i++) {
    size_t size = i < 2 ? bytes : sizeof(bk_fault);
    bk_backend_device *handle = bk_device_enter(b->device);
    b->memory[i] = b->device->backend->alloc(handle, size, b->error);
    allocated = b->memory[i] && b->device->backend->zero(handle, b->memory[i], 0, size, b->error);
    bk_device_leave(b->device);
  }
  return allocated;
}

static void release(bench *b) {
  const bk_backend *backend = b->device->backend;
  for (int i = 0; i < 3 && b->memory[i]; i++) {
    backend->release(bk_device_enter(b->device), b->memory[i]);
    bk_device_leave(b->device);
  }
  if (b->code) backend->free_code(b->device->handle, b->code);
  bk_free(b->host);
  bk_ir_free(b->ir);
}

bool bk_measure_costs(bk_system *system, bk_device *device, int cpu_threads, bk_costs *costs,
                      bk_error *error) {
  bench b = {.system = system, .device = device, .cpu_threads = cpu_threads, .error = error};
  b.length = device->is_host ? 1 << 18 : 1 << 22;
  b.ir = build_probe();
  if (!b.ir) return bk_fail_memory(error);
  *costs = (bk_costs){0};
  double start = system->clock();
  bk_facts facts = {{BK_UNKNOWN, 1, 1}, NULL, NULL};
  b.code = bk_device_compile(system, device, b.ir, &facts, error);
  costs->compile = system->clock() - start;
  b.failed = !b.code || !allocate(&b);
  if (!b.failed) measure(&b, costs);
  release(&b);
  return !b.failed;
}

bool bk_costs_are_sound(const bk_costs *costs) {
  double values[sizeof *costs / sizeof(double)];
  memcpy(values, costs, sizeof values);
  for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
    if (!(values[i] >= 0 && values[i] < 60)) return false;
  }
  return costs->operation > 0;
}
