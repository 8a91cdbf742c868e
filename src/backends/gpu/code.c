// From IR to a driver's program, by way of the cache of binaries.
#include <string.h>

#include "backends/gpu/internal.h"
#include "base/alloc.h"
#include "base/text.h"
#include "compiler/pipeline.h"

// Build options follow from the device and this code, so raise the number when they change.
#define KEY_FORMAT "breakeven gpu 1\n%s\n%s\n%s\n%s"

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
    bk_text_format(&text, KEY_FORMAT, device->backend->name, device->info.name, device->info.driver,
                   build->source);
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
  return kernel->most_iterations >= (double)limit;
}

// Lowers `limits->threads` when it fails only because its groups are too large for the program.
static bool try_build(bk_gpu *gpu, const bk_compile_request *request, bk_gpu_limits *limits,
                      bk_gpu_code *code, bk_error *error) {
  static const bk_facts no_facts = {{BK_UNKNOWN, BK_UNKNOWN, BK_UNKNOWN}, NULL, NULL};
  const bk_facts *facts = request->facts ? request->facts : &no_facts;
  bk_gpu_kernel *kernel = &code->kernel;
  bk_gpu_kernel_free(kernel);
  bk_source program = {request->ir, facts, .plain = request->plain};
  if (!bk_compile_for_gpu(&program, limits, &gpu->target, kernel, error)) return false;
  char *source = bk_shader_print(kernel, facts, &gpu->target, may_be_cut_short(gpu, kernel),
                                 &code->layout, error);
  if (!source) return false;
  int32_t threads = kernel->group[0] * kernel->group[1] * kernel->group[2];
  bk_gpu_build build = {.source = source, .threads = threads};
  code->program = build_program(gpu, request->cache, &build, error);
  bk_free(source);
  if (build.threads > 0 && build.threads < threads) limits->threads = build.threads;
  return code->program != NULL;
}

bk_gpu_code *bk_gpu_code_create(bk_gpu *gpu, const bk_compile_request *request, bk_error *error) {
  size_t facts = 3 + request->ir->buffer_count + request->ir->param_count + BK_GPU_MAX_LIFTED;
  bk_gpu_code *code = bk_alloc(1, sizeof *code + facts * sizeof *code->facts);
  if (!code) {
    bk_fail_memory(error);
    return NULL;
  }
  bk_gpu_limits limits = gpu->limits;
  int32_t tried = 0;
  do {
    tried = limits.threads;
  } while (!try_build(gpu, request, &limits, code, error) && limits.threads < tried);
  if (code->program) {
    code->guesses = bk_alloc(code->kernel.ir->count, sizeof *code->guesses);
    if (code->guesses) return code;
    bk_fail_memory(error);
  }
  bk_gpu_code_free(gpu, code);
  return NULL;
}

void bk_gpu_code_free(bk_gpu *gpu, bk_gpu_code *code) {
  if (code->program) gpu->driver->free_program(gpu, code->program);
  bk_gpu_kernel_free(&code->kernel);
  bk_free(code->guesses);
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

bool bk_gpu_can_fault(const bk_code *code) {
  const bk_shader_layout *layout = &((const bk_gpu_code *)code)->layout;
  return layout->binding[layout->view_count - 1] != BK_UNBOUND;
}
