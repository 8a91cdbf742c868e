// A launch may be several in a row, which hand values on through scratch memory. Each phase is
// compiled and run as a launch of its own, with views of that memory after the caller's.
#include <string.h>

#include "backends/gpu/internal.h"
#include "base/alloc.h"
#include "compiler/pipeline.h"

enum { ALIGNMENT = 256 };

struct bk_gpu_phased {
  int count;
  bk_gpu_code *codes[BK_MAX_PHASES];
  uint32_t given_views, views;
};

static bool compile_phases(bk_gpu *gpu, const bk_compile_request *request, bk_gpu_phased *phased,
                           bk_error *error) {
  bk_gpu_phases phases;
  bk_source source = {request->ir, request->facts, .plain = request->plain};
  bool compiled = bk_split_for_gpu(&source, &gpu->limits, &phases, error);
  for (; compiled && phased->count < phases.count; phased->count += compiled) {
    bk_compile_request own = *request;
    own.ir = phases.sources[phased->count].ir;
    own.facts = phases.sources[phased->count].facts;
    phased->views = bk_ir_bound_buffers(own.ir);
    compiled = (phased->codes[phased->count] = bk_gpu_code_create(gpu, &own, error)) != NULL;
  }
  bk_gpu_phases_free(&phases);
  return compiled;
}

bk_gpu_phased *bk_gpu_phased_create(bk_gpu *gpu, const bk_compile_request *request,
                                    bk_error *error) {
  bk_gpu_phased *phased = bk_alloc(1, sizeof *phased);
  if (!phased) {
    bk_fail_memory(error);
    return NULL;
  }
  phased->given_views = bk_ir_bound_buffers(request->ir);
  if (compile_phases(gpu, request, phased, error)) return phased;
  bk_gpu_phased_free(gpu, phased);
  return NULL;
}

void bk_gpu_phased_free(bk_gpu *gpu, bk_gpu_phased *phased) {
  for (int i = 0; i < phased->count; i++) bk_gpu_code_free(gpu, phased->codes[i]);
  bk_free(phased);
}

bool bk_gpu_can_fault(const bk_code *code) {
  const bk_gpu_phased *phased = (const bk_gpu_phased *)code;
  bool can_fault = false;
  for (int i = 0; i < phased->count; i++) can_fault |= phased->codes[i]->can_fault;
  return can_fault;
}

static bool view_scratch(bk_gpu *gpu, const bk_gpu_phased *phased, bk_device_view *views,
                         bk_error *error) {
  const bk_gpu_code *code = phased->codes[0];
  size_t bytes = 0;
  for (uint32_t w = phased->given_views; w < phased->views; w++) {
    views[w] = (bk_device_view){.offset = bytes, .length = (int32_t)code->known[3 + w]};
    size_t own = (size_t)views[w].length * bk_element_size(code->ir->buffers[w].element);
    bytes += (own / ALIGNMENT + 1) * ALIGNMENT;
  }
  if (!bk_gpu_reserve(gpu, &gpu->handed_on, bytes, error)) return false;
  for (uint32_t w = phased->given_views; w < phased->views; w++)
    views[w].memory = (bk_memory *)gpu->handed_on;
  return true;
}

bool bk_gpu_phased_run(bk_gpu *gpu, bk_gpu_phased *phased, const bk_launch *launch,
                       bk_error *error) {
  if (phased->count == 1) return bk_gpu_run(gpu, phased->codes[0], launch, error);
  bk_device_view views[BK_MAX_BUFFERS];
  memcpy(views, launch->views, phased->given_views * sizeof *views);
  bool ran = view_scratch(gpu, phased, views, error);
  double total = 0;
  for (int i = 0; ran && i < phased->count; i++) {
    bk_launch own = *launch;
    own.views = views;
    for (int axis = 0; axis < 3; axis++) own.size[axis] = (int32_t)phased->codes[i]->known[axis];
    ran = bk_gpu_run(gpu, phased->codes[i], &own, error);
    if (!ran || !own.device_seconds) continue;
    *own.device_seconds = total =
        total < 0 || *own.device_seconds < 0 ? -1 : total + *own.device_seconds;
  }
  bk_gpu_trim(gpu, &gpu->handed_on);
  return ran;
}
