// From IR to a driver's program, by way of the cache of binaries.
#include <math.h>
#include <string.h>

#include "backends/gpu/internal.h"
#include "base/alloc.h"
#include "base/deep_stack.h"
#include "base/os.h"
#include "base/text.h"
#include "compiler/gpu/rough.h"
#include "compiler/pipeline.h"

// Build options follow from the device and this code, so raise the number when they change.
#define KEY_FORMAT "breakeven gpu 1\n%s\n%s\n%s\n%s"

static const double LEAST_COMPILE_SECONDS = 0.1;

static void *build_from_cache(bk_gpu *gpu, const bk_binary_cache *cache, const char *key,
                              bk_gpu_build build) {
  void *binary = cache->load(cache, key, strlen(key), &build.binary_size);
  build.binary = binary;
  void *program = binary && build.binary_size ? gpu->driver->build(gpu, &build, NULL) : NULL;
  bk_free(binary);
  return program;
}

static void *build_program(bk_gpu *gpu, const bk_binary_cache *cache, bk_gpu_build *build,
                           bk_error *error) {
  const bk_backend_device *device = &gpu->device;
  bk_text text = {0};
  if (cache) {
    bk_text_format(&text, KEY_FORMAT, device->backend->label.name, device->info.name,
                   device->info.driver, build->source);
  }
  char *key = cache ? bk_text_finish(&text) : NULL;
  void *program = key ? build_from_cache(gpu, cache, key, *build) : NULL;
  if (!program) {
    program = gpu->driver->build(gpu, build, error);
    size_t size = 0;
    void *binary = program && key ? gpu->driver->save(gpu, program, &size) : NULL;
    if (binary) cache->store(cache, key, strlen(key), binary, size);
    bk_free(binary);
  }
  bk_free(key);
  return program;
}

static bool may_be_cut_short(const bk_gpu *gpu, const bk_gpu_kernel *kernel) {
  uint64_t limit = gpu->device.info.loop_limit;
  if (!limit) return false;
  for (uint32_t b = 0; b < kernel->ir->buffer_count; b++) {
    if (bk_shader_retries_stores(&kernel->ir->buffers[b])) return true;
  }
  for (const bk_instr *at = kernel->ir->instrs; at < kernel->ir->instrs + kernel->ir->count; at++) {
    if (at->op == BK_OP_ATOMIC_ADD && kernel->ir->buffers[at->imm.i].element != BK_ELEMENT_I32)
      return true;
  }
  return kernel->most_iterations >= (double)limit;
}

static void unbuild(bk_gpu *gpu, bk_gpu_code *code) {
  if (code->program) gpu->driver->free_program(gpu, code->program);
  bk_gpu_kernel_free(&code->kernel);
  bk_free(code->guesses);
  code->program = code->guesses = NULL;
  code->facts[0] = 0;  // which no launch has, so its work is estimated afresh
}

static int32_t threads_of(const bk_gpu_kernel *kernel) {
  return kernel->group[0] * kernel->group[1] * kernel->group[2];
}

// A driver that finds a group too large may mean its threads or the memory that they share.
static bool shrink_limits(bk_gpu_code *code, int32_t threads) {
  if (threads <= 0 || threads >= threads_of(&code->kernel)) return false;
  code->limits.threads = threads;
  code->limits.shared_bytes /= 2;
  code->tuning.is_open &= code->tuning.has_begun;
  return true;
}

static bool divides_exactly(const bk_ir *ir) {
  for (const bk_instr *instr = ir->instrs; instr < ir->instrs + ir->count; instr++) {
    bool divides = instr->op == BK_OP_DIV || instr->op == BK_OP_SQRT;
    if (divides && instr->type == BK_F32 && instr->imm.i != BK_ROUGH) return true;
  }
  return false;
}

// Sets `*threads` as bk_gpu_build does.
static bool try_build(bk_gpu *gpu, const bk_binary_cache *cache, bk_gpu_code *code,
                      int32_t *threads, bk_error *error) {
  bk_facts facts = bk_facts_in_row(code->known, bk_ir_bound_buffers(code->ir));
  bk_gpu_kernel *kernel = &code->kernel;
  *threads = 0;
  unbuild(gpu, code);
  bk_source program = {code->ir, &facts, .plain = code->plain};
  if (!bk_compile_for_gpu(&program, &code->limits, &gpu->target, kernel, error)) return false;
  code->guesses = bk_alloc(kernel->ir->count, sizeof *code->guesses);
  if (!code->guesses) return bk_fail_memory(error);
  char *source = bk_shader_print(kernel, &facts, &gpu->target, may_be_cut_short(gpu, kernel),
                                 &code->layout, error);
  if (!source) return false;
  if (bk_gpu_recall_shape(gpu, code, source)) {
    bk_free(source);
    return try_build(gpu, cache, code, threads, error);
  }
  bk_gpu_build build = {.source = source,
                        .threads = threads_of(kernel),
                        .divides_exactly = divides_exactly(kernel->ir)};
  code->program = build_program(gpu, cache, &build, error);
  bk_free(source);
  *threads = build.threads;
  return code->program != NULL;
}

static bool build(bk_gpu *gpu, const bk_binary_cache *cache, bk_gpu_code *code, bk_error *error) {
  int32_t threads = 0;
  while (!try_build(gpu, cache, code, &threads, error)) {
    if (!shrink_limits(code, threads)) return false;
  }
  return true;
}

static bool has_fault_view(const bk_shader_layout *layout) {
  return layout->binding[layout->view_count - 1] != BK_UNBOUND;
}

static bool keep_request(const bk_compile_request *request, bk_gpu_code *code) {
  const bk_ir *ir = request->ir;
  const bk_facts *facts = request->facts;
  uint32_t buffers = bk_ir_bound_buffers(ir);
  int64_t *known = code->known = bk_alloc(3 + buffers + ir->param_count, sizeof *known);
  if (!known) return false;
  for (int axis = 0; axis < 3; axis++) *known++ = facts ? facts->size[axis] : BK_UNKNOWN;
  for (uint32_t b = 0; b < buffers; b++) {
    *known++ = facts && facts->lengths ? facts->lengths[b] : BK_UNKNOWN;
  }
  for (uint32_t p = 0; p < ir->param_count; p++) {
    *known++ = facts && facts->params ? facts->params[p] : BK_UNKNOWN;
  }
  code->plain = request->plain;
  code->ir = bk_ir_copy(ir);
  return code->ir != NULL;
}

bk_gpu_code *bk_gpu_code_create(bk_gpu *gpu, const bk_compile_request *request, bk_error *error) {
  size_t facts = 3 + request->ir->buffer_count + request->ir->param_count + BK_GPU_MAX_LIFTED;
  bk_gpu_code *code = bk_alloc(1, sizeof *code + facts * sizeof *code->facts);
  if (!code) {
    bk_fail_memory(error);
    return NULL;
  }
  code->limits = gpu->limits;
  code->slice_work = bk_gpu_first_slice_work(gpu);
  code->cache = request->cache;
  double start = bk_now();
  if (keep_request(request, code) ? build(gpu, request->cache, code, error)
                                  : bk_fail_memory(error)) {
    code->can_fault = has_fault_view(&code->layout);
    // This one may have come from a cache, which the other shapes will not.
    code->tuning.compile_seconds = fmax(bk_now() - start, LEAST_COMPILE_SECONDS);
    return code;
  }
  bk_gpu_code_free(gpu, code);
  return NULL;
}

typedef struct {
  bk_gpu *gpu;
  bk_gpu_code *code;
  bk_error *error;
  bool built;
} rebuilding;

static void rebuild(void *argument) {
  rebuilding *r = argument;
  r->built = build(r->gpu, r->code->cache, r->code, r->error);
}

bool bk_gpu_code_rebuild(bk_gpu *gpu, bk_gpu_code *code, bk_error *error) {
  rebuilding r = {gpu, code, error, false};
  code->was_rebuilt = true;
  code->sizes_launched = 0;
  // A driver with a thread of its own is on it already, and its stack is deep.
  if (gpu->driver->call) {
    rebuild(&r);
  } else {
    bk_run_on_deep_stack(rebuild, &r);
  }
  // The runtime has been told whether to expect faults.
  if (!r.built || code->can_fault || !has_fault_view(&code->layout)) return r.built;
  unbuild(gpu, code);
  return bk_fail(error, BK_ERROR_COMPILE, "the kernel does not fit the device in smaller groups");
}

bool bk_gpu_code_shrink(bk_gpu_code *code) {
  return shrink_limits(code, bk_gpu_smaller_group(threads_of(&code->kernel)));
}

void bk_gpu_code_free(bk_gpu *gpu, bk_gpu_code *code) {
  unbuild(gpu, code);
  bk_ir_free(code->ir);
  bk_free(code->known);
  bk_free(code);
}

// True if that changes it.
static bool note(double *fact, double value) {
  bool differs = *fact != value;
  *fact = value;
  return differs;
}

double bk_gpu_thread_work(bk_gpu_code *code, const bk_launch *launch) {
  const bk_gpu_kernel *kernel = &code->kernel;
  double *fact = code->facts;
  bool is_stale = false;
  for (int axis = 0; axis < 3; axis++) is_stale |= note(fact++, launch->size[axis]);
  for (uint32_t w = 0; w + 1 < code->layout.view_count; w++)
    is_stale |= note(fact++, launch->views[w].length);
  for (uint32_t p = 0; p < kernel->ir->param_count; p++) {
    bk_scalar param = *bk_gpu_param(kernel, launch->params, p);
    is_stale |= note(fact++, bk_scalar_value(param, kernel->ir->param_types[p]));
  }
  if (is_stale) {
    bk_work_query query = {code->facts, true, kernel->group, kernel->span};
    code->thread_work = 1 + bk_work_of(kernel->ir, &query, code->guesses).operations;
  }
  return code->thread_work;
}
