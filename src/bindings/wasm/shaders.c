// Compiles a program for a browser's GPU. lib/engines/browser/shaders.js reads the results.
#include <string.h>

#include "base/alloc.h"
#include "bindings/wasm/compiler.h"
#include "compiler/pipeline.h"

typedef struct {
  int32_t is_webgl, plain, favours_speed;
  int32_t loop_limit;  // after which the driver ends a thread's loops without a word; or 0
  int32_t bindings, threads, shared_bytes, units, registers, shared_is_global;
  bk_view_format formats[];
} request;

typedef struct {
  int32_t size[3];  // of a phase that is one of several
  int32_t group[3], span[3];
  int32_t is_cooperative, binding_count, pack_binding, spill_bytes;
} description;

// The words of a launch, with only the lifted constants filled in.
static void give_words(const bk_gpu_kernel *kernel, const bk_shader_layout *layout) {
  uint32_t words[BK_MAX_WORDS] = {0};
  uint32_t *next = words + BK_WORD_VIEWS + BK_WORDS_PER_VIEW * layout->view_count;
  uint32_t given = kernel->ir->param_count - kernel->lifted_count;
  for (uint32_t i = 0; i < kernel->ir->param_count; i++) {
    size_t count = kernel->ir->param_types[i] == BK_F64 ? 2 : 1;
    if (i >= given) memcpy(next, &kernel->lifted[i - given], count * sizeof *next);
    next += count;
  }
  give(words, layout->word_count * sizeof *words);
}

static void give_phase(const bk_source *source, const request *r, const bk_gpu_limits *limits,
                       const bk_shader_target *target) {
  bk_gpu_kernel kernel;
  bk_shader_layout layout;
  bk_error error = {0};
  if (!bk_compile_for_gpu(source, limits, target, &kernel, &error)) bk_abandon(&error);
  bool watch_loops = r->loop_limit && kernel.most_iterations + 1 >= r->loop_limit;
  char *text = bk_shader_print(&kernel, source->facts, target, watch_loops, &layout, &error);
  if (!text) bk_abandon(&error);
  description d = {.is_cooperative = kernel.cooperative,
                   .binding_count = (int32_t)layout.binding_count,
                   .pack_binding = layout.pack_binding,
                   .spill_bytes = (int32_t)layout.spill_bytes};
  for (int axis = 0; axis < 3; axis++) {
    d.size[axis] = (int32_t)source->facts->size[axis];
    d.group[axis] = kernel.group[axis];
    d.span[axis] = kernel.span[axis];
  }
  give(&d, sizeof d);
  give(layout.binding, layout.view_count * sizeof *layout.binding);
  give(layout.written, layout.view_count * sizeof *layout.written);
  give_words(&kernel, &layout);
  give(text, strlen(text));
  bk_free(text);
  bk_gpu_kernel_free(&kernel);
}

// Gives the length and the element's size of each scratch buffer, and then each phase.
EXPORT("compileShaders")
void compile_shaders(const uint32_t *words, size_t count, const double *known, const request *r) {
  bk_ir *ir = bk_wasm_decode(words, count, true);
  int64_t row[BK_MAX_FACTS];
  bk_facts facts = bk_wasm_facts(ir, known, row);
  bk_source source = {ir, &facts, .plain = r->plain};
  uint32_t bound = bk_ir_bound_buffers(ir);
  bk_view_format formats[BK_MAX_BUFFERS] = {0};
  memcpy(formats, r->formats, bound * sizeof *formats);
  bk_shader_target target = {r->is_webgl ? BK_DIALECT_WEBGL : BK_DIALECT_WGSL,
                             .max_bindings = (uint32_t)r->bindings,
                             .max_words = BK_MAX_WORDS,
                             .max_depth = 2 * BK_MAX_DEPTH,  // the browser will say
                             .max_local = r->is_webgl ? INT32_MAX : BK_WGSL_LOCAL_WORDS,
                             .favours_speed = r->favours_speed,
                             .formats = formats};
  bk_gpu_limits limits = {r->threads,      {r->threads, r->threads, 64},
                          r->shared_bytes, r->units,
                          r->registers,    .shared_is_global = r->shared_is_global};
  bk_gpu_phases phases = {.count = 1};
  phases.sources[0] = source;
  bk_error error = {0};
  if (!r->is_webgl && !bk_split_for_gpu(&source, &limits, &phases, &error)) bk_abandon(&error);

  const bk_ir *first = phases.sources[0].ir;
  uint32_t scratch[2 * BK_MAX_BUFFERS], *next = scratch;
  for (uint32_t b = bound; phases.lengths && b < bk_ir_bound_buffers(first); b++) {
    *next++ = (uint32_t)phases.lengths[b];
    *next++ = bk_element_size(first->buffers[b].element);
  }
  give(scratch, (size_t)(next - scratch) * sizeof *next);
  for (int i = 0; i < phases.count; i++) give_phase(&phases.sources[i], r, &limits, &target);
  bk_gpu_phases_free(&phases);
  bk_ir_free(ir);
}
