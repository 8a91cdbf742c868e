// The `simd` backend: this machine's processor as a device.
#include "backends/backend.h"

#include <stdio.h>

#include "backends/cpu/host.h"
#include "backends/cpu/launch.h"
#include "backends/cpu/pool.h"
#include "base/alloc.h"
#include "base/deep_stack.h"
#include "base/os.h"
#include "compiler/pipeline.h"
#include "compiler/targets.h"

typedef struct {
  bk_backend_device base;
  const bk_target *target;
  int threads;
  bk_spare_workspace spare;
} simd_device;

typedef struct {
  const bk_compile_request *request;
  const bk_target *target;
  bk_simd_code *code;
  bk_error *error;
} compilation;

static void generate(bk_arena *arena, void *context) {
  compilation *c = context;
  bk_source source = {c->request->ir, c->request->facts, .plain = c->request->plain};
  bk_bytes bytes = bk_compile_for_cpu(arena, &source, c->target, &c->code->generated);
  c->code->code = bk_map_code(bytes.items, bytes.count, c->error);
  c->code->code_size = bytes.count;
}

static bk_code *compile(bk_backend_device *device, const bk_compile_request *request,
                        bk_error *error) {
  compilation c = {request, ((simd_device *)device)->target, bk_alloc(1, sizeof *c.code), error};
  if (!c.code) bk_fail_memory(error);
  bool is_deep = bk_ir_nests_deeply(request->ir);
  if (!c.code || !bk_arena_run_nested(is_deep, generate, &c, error) || !c.code->code) {
    bk_free(c.code);
    return NULL;
  }
  bk_complete_simd_code(c.code, request->ir, c.target);
  return (bk_code *)c.code;
}

static void free_code(bk_backend_device *device, bk_code *code) {
  (void)device;
  bk_simd_code *own = (bk_simd_code *)code;
  if (own) bk_unmap_code(own->code, own->code_size);
  bk_free(own);
}

static bool can_fault(const bk_code *code) {
  return ((const bk_simd_code *)code)->generated.can_fault;
}

static bool launch(bk_backend_device *device, bk_code *code, const bk_launch *request,
                   bk_error *error) {
  simd_device *own = (simd_device *)device;
  int workers = request->cpu_threads > 0 ? request->cpu_threads : own->threads;
  double start = request->device_seconds ? bk_now() : 0;
  bool done = bk_simd_launch((bk_simd_code *)code, request, (int)bk_min(workers, BK_MAX_THREADS),
                             &own->spare, error);
  if (request->device_seconds) *request->device_seconds = bk_now() - start;
  return done;
}

// out[x] = x * x, as a float
static bk_ir *create_trial(void) {
  static const struct {
    bk_op op;
    bk_type type;
    bk_value operands[2];
  } steps[] = {{BK_OP_THREAD, BK_I32, {0}},
               {BK_OP_TO_FLOAT, BK_F32, {0}},
               {BK_OP_MUL, BK_F32, {1, 1}},
               {BK_OP_STORE, BK_VOID, {0, 2}}};
  bk_ir *ir = bk_ir_create(NULL);
  if (!ir) return NULL;
  ir->buffers[ir->buffer_count++] = (bk_buffer_decl){BK_ELEMENT_F32, BK_SPACE_OUTPUT, 0};
  for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
    if (bk_ir_append(ir, steps[i].op, steps[i].type, (bk_immediate){0}, steps[i].operands,
                     (uint32_t)bk_ops[steps[i].op].operands)) {
      continue;
    }
    bk_ir_free(ir);
    return NULL;
  }
  return ir;
}

// A sandbox or an emulator may refuse generated code, or get it wrong.
static bool passes_trial(bk_backend_device *device, bk_error *error) {
  enum { CELLS = BK_MAX_LANES + 3 };
  float cells[CELLS] = {0};
  bk_ir *ir = create_trial();
  if (!ir) return bk_fail_memory(error);
  bk_code *code = compile(device, &(bk_compile_request){.ir = ir, .plain = true}, error);
  bk_device_view view = {.host = cells, .length = CELLS};
  bk_launch trial = {.size = {CELLS, 1, 1}, .views = &view, .cpu_threads = 1};
  bool ran = code && launch(device, code, &trial, error);
  free_code(device, code);
  bk_ir_free(ir);
  for (int x = 0; ran && x < CELLS; x++) {
    if (cells[x] == (float)(x * x)) continue;
    return bk_fail(error, BK_ERROR_UNAVAILABLE,
                   "generated code gave a wrong answer on this processor");
  }
  return ran;
}

static bool describe(simd_device *device, bk_error *error) {
  device->base.backend = &bk_simd_backend;
  device->target = bk_host_target(error);
  if (!device->target) return false;
  device->threads = bk_host_threads();
  bk_device_info *info = &device->base.info;
  *info = (bk_device_info){.type = BK_DEVICE_CPU,
                           .memory = bk_host_memory(),
                           .unified_memory = true,
                           .has_f64 = true,
                           .keeps_nan = true};
  info->max_buffer = info->memory;
  bk_host_name(info->name, sizeof info->name);
  (void)snprintf(info->driver, sizeof info->driver, "%s, %d threads", device->target->name,
                 device->threads);
  return passes_trial(&device->base, error);
}

static size_t list(bk_device_info *devices, size_t capacity, bk_error *why) {
  simd_device device = {0};
  if (!capacity || !describe(&device, why)) return 0;
  devices[0] = device.base.info;
  return 1;
}

static void close_device(bk_backend_device *device) {
  if (device) bk_free(atomic_load(&((simd_device *)device)->spare));
  bk_free(device);
}

static bk_backend_device *open_device(size_t index, bk_error *error) {
  simd_device *device = index ? NULL : bk_alloc(1, sizeof *device);
  if (device && describe(device, error)) return &device->base;
  if (index) bk_fail(error, BK_ERROR_UNAVAILABLE, "there is only one simd device");
  if (!index && !device) bk_fail_memory(error);
  close_device((bk_backend_device *)device);
  return NULL;
}

static const char *target_name(void) {
  const bk_target *host = bk_host_target(NULL);
  const bk_named_target *target = bk_targets;
  while (target->name && (!host || target->cpu != host)) target++;
  return target->name;
}

const bk_backend bk_simd_backend = {
    .label = {.name = "simd"},
    .is_host = true,
    .list = list,
    .open = open_device,
    .close = close_device,
    .target_name = target_name,
    .compile = compile,
    .free_code = free_code,
    .can_fault = can_fault,
    .launch = launch,
};
