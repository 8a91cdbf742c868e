#include "compiler/explain.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "compiler/ir/print.h"

typedef struct {
  bk_observer observer;
  const bk_source *source;
  const bk_question *question;
  bk_text out;
} explainer;

static explainer *explainer_of(bk_observer *observer) { return (explainer *)observer; }

// The compiler's own text has no control character but the line break.
static void add_string(bk_text *out, const char *text) {
  bk_text_add(out, "\"");
  for (; *text; text++) {
    if (*text == '\n' || *text == '"' || *text == '\\') bk_text_add(out, "\\");
    bk_text_append(out, *text == '\n' ? "n" : text, 1);
  }
  bk_text_add(out, "\"");
}

static void add_text_event(bk_text *out, const char *kind, const char *text) {
  bk_text_format(out, ",[\"%s\",", kind);
  add_string(out, text);
  bk_text_add(out, "]");
}

static void add_listing(bk_text *out, const bk_program *program) {
  bk_ir *ir = bk_program_export(program);
  char *listing = bk_ir_print(ir);
  bk_ir_free(ir);
  if (!listing) bk_arena_out_of_memory(program->arena);
  add_string(out, listing);
  bk_free(listing);
}

static void add_pass(bk_observer *observer, const char *pass, const bk_program *program) {
  explainer *e = explainer_of(observer);
  uint32_t loops = 0;
  uint32_t operations[BK_F64 + 1] = {0};
  for (bk_value at = 0; at < program->count; at++) {
    const bk_node *node = &program->nodes[at];
    bk_op_kind kind = bk_ops[node->op].kind;
    loops += node->op == BK_OP_LOOP;
    operations[node->type] += kind == BK_KIND_NUMBER || kind == BK_KIND_FLOAT;
  }
  bk_text_format(&e->out, ",[\"pass\",\"%s\",%u,%u,%u,", pass, loops, operations[BK_F32],
                 operations[BK_F64]);
  if (!strcmp(e->question->ir_after, pass) || !strcmp(e->question->ir_after, "all")) {
    add_listing(&e->out, program);
  } else {
    bk_text_add(&e->out, "null");
  }
  bk_text_add(&e->out, "]");
}

static void add_remark(bk_observer *observer, bk_remark remark) {
  bk_text_format(&explainer_of(observer)->out, ",[\"remark\",\"%s\",%d,%lld]", remark.topic,
                 remark.buffer == BK_NONE ? -1 : (int)remark.buffer, (long long)remark.number);
}

static void add_routine(bk_observer *observer, const char *name, int phase, int index,
                        const bk_region *region) {
  bk_text *out = &explainer_of(observer)->out;
  const bk_tile *tile = &region->tile;
  bk_text_format(out, ",[\"routine\",\"%s\",%d,%d],[\"region\",[%lld,%lld,%lld],[%d,%d,%d],%d,%d,",
                 name, index, phase, (long long)bk_extent(region->box[0]),
                 (long long)bk_extent(region->box[1]), (long long)bk_extent(region->box[2]),
                 bk_tile_span(tile, 0), bk_tile_span(tile, 1), bk_tile_span(tile, 2), tile->lanes,
                 tile->lane_axis);
  // Without a point, which a locale could spell otherwise.
  bk_text_format(out, "%.0fe-2]", fmin(100 * region->cycles, 1e30));
}

static void add_machine_code(bk_observer *observer, const uint8_t *bytes, size_t count) {
  explainer *e = explainer_of(observer);
  if (!e->question->wants_code) return;
  bk_text_add(&e->out, ",[\"code\",\"");
  for (size_t i = 0; i < count; i++) bk_text_format(&e->out, "%02x", bytes[i]);
  bk_text_add(&e->out, "\"]");
}

static void explain_for_cpu(bk_arena *arena, void *context) {
  const explainer *e = context;
  bk_compile_for_cpu(arena, e->source, e->question->target->cpu, BK_NEW(arena, bk_generated, 1));
}

static bool add_shader(explainer *e, const bk_gpu_kernel *kernel, const bk_facts *facts,
                       bk_error *error) {
  const int32_t *group = kernel->group;
  const int32_t *span = kernel->span;
  bk_text_format(&e->out, ",[\"workgroup\",[%d,%d,%d],[%d,%d,%d],[", group[0], group[1], group[2],
                 span[0], span[1], span[2]);
  for (int axis = 0; axis < 3; axis++)
    bk_text_format(&e->out, axis < 2 ? "%d," : "%d]]", (int)bk_max(facts->size[axis], 0));
  bk_shader_layout layout;
  bk_error why = {0};
  char *shader = bk_shader_print(kernel, facts, &e->question->target->shader, false, &layout, &why);
  if (!shader && why.status != BK_ERROR_UNSUPPORTED) return bk_fail_memory(error);
  if (!shader) add_text_event(&e->out, "refusal", why.message);
  if (shader && e->question->wants_code) add_text_event(&e->out, "code", shader);
  bk_free(shader);
  return true;
}

static bool explain_for_gpu(explainer *e, bk_error *error) {
  const bk_named_target *target = e->question->target;
  bk_gpu_phases phases;
  bool explained = bk_split_for_gpu(e->source, &target->limits, &phases, error);
  for (int i = 0; explained && i < phases.count; i++) {
    const bk_source *source = &phases.sources[i];
    bk_gpu_kernel kernel;
    explained = bk_compile_for_gpu(source, &target->limits, &target->shader, &kernel, error) &&
                add_shader(e, &kernel, source->facts, error);
    bk_gpu_kernel_free(&kernel);
  }
  bk_gpu_phases_free(&phases);
  return explained;
}

char *bk_explain_source(bk_source source, const bk_question *question, bk_error *error) {
  const bk_named_target *target = question->target;
  explainer e = {{add_pass, add_remark, add_routine, add_machine_code}, &source, question, {0}};
  source.observer = &e.observer;
  bk_text_format(&e.out, "[[\"target\",\"%s\",%d]", target->name,
                 target->cpu ? target->cpu->vector_bytes : 0);
  bool explained =
      target->cpu ? bk_arena_run(explain_for_cpu, &e, error) : explain_for_gpu(&e, error);
  bk_text_add(&e.out, "]");
  char *text = bk_text_finish(&e.out);
  if (explained && !text) bk_fail_memory(error);
  if (explained) return text;
  bk_free(text);
  return NULL;
}
