// Statements and control flow. What an `if` or a `loop` at position N yields lives in the
// variables rN_0, rN_1 and so on.
#include "base/alloc.h"
#include "compiler/gpu/print/printer.h"

typedef struct {
  bk_printer p;
  bk_value *partner;  // of an `if`: its `else`. Of what ends a block or exits it: its opener
  bk_error *error;
} walk;

static void indent(const bk_printer *p) {
  enum { DEEPEST = 16 };  // or the source would grow with the square of the nesting
  bk_text_format(p->out, "%*s", 2 * (p->depth < DEEPEST ? p->depth + 1 : DEEPEST), "");
}

static void line(const bk_printer *p, const char *pattern, const bk_value *values) {
  indent(p);
  bk_print_pattern(p, pattern, values);
  bk_text_add(p->out, "\n");
}

static bool find_partners(walk *w) {
  const bk_ir *ir = w->p.ir;
  bk_value open[2 * BK_MAX_DEPTH + 1] = {0};
  uint32_t depth = 0;
  for (bk_value value = 0; value < ir->count; value++) {
    bk_op op = ir->instrs[value].op;
    w->partner[value] = open[depth];
    if (op == BK_OP_ELSE) w->partner[open[depth]] = value;
    if (op == BK_OP_END_IF || op == BK_OP_END_LOOP) depth--;
    if (op == BK_OP_IF || op == BK_OP_LOOP) open[++depth] = value;
    if (op == BK_OP_ATOMIC_ADD && ir->buffers[ir->instrs[value].imm.i].element == BK_ELEMENT_F64)
      return bk_fail(w->error, BK_ERROR_UNSUPPORTED, "a GPU cannot add to float64 atomically");
    if (depth > w->p.target->max_depth) {
      return bk_fail(w->error, BK_ERROR_UNSUPPORTED,
                     "the kernel's blocks nest deeper than this driver's limit of %u",
                     w->p.target->max_depth);
    }
  }
  return true;
}

static const char *operand_type(const bk_printer *p, bk_value value, uint32_t position) {
  return bk_shader_type(p->ir->instrs[bk_operands(p->ir, value)[position]].type);
}

static void declare_yields(const bk_printer *p, bk_value opener, bk_value model, uint32_t skip) {
  for (uint32_t i = skip; i < p->ir->instrs[model].count; i++) {
    indent(p);
    bk_text_format(p->out, "%s r%u_%u;\n", operand_type(p, model, i), opener, i - skip);
  }
}

static void assign_yields(const bk_printer *p, bk_value opener, bk_value from, uint32_t skip) {
  for (uint32_t i = skip; i < p->ir->instrs[from].count; i++) {
    indent(p);
    bk_text_format(p->out, "r%u_%u = ", opener, i - skip);
    bk_print_pattern(p, "$0;\n", bk_operands(p->ir, from) + i);
  }
}

static void begin_block(bk_printer *p, const char *pattern, const bk_value *values) {
  line(p, pattern, values);
  p->depth++;
}

static void end_block(bk_printer *p) {
  p->depth--;
  line(p, "}", NULL);
}

static void print_control(walk *w, bk_value value) {
  bk_printer *p = &w->p;
  const bk_value *operands = bk_operands(p->ir, value);
  switch (p->ir->instrs[value].op) {
    case BK_OP_IF:
      declare_yields(p, value, w->partner[value], 0);
      begin_block(p, "if ($0) {", operands);
      break;
    case BK_OP_ELSE:
      assign_yields(p, w->partner[value], value, 0);
      p->depth--;
      begin_block(p, "} else {", NULL);
      break;
    case BK_OP_LOOP:
      declare_yields(p, value, value, 1);
      assign_yields(p, value, value, 1);
      indent(p);
      bk_text_format(p->out, "for (int turn%u = 0; turn%u < INT(", value, value);
      bk_print_value(p, operands[0]);
      bk_text_format(p->out, "); turn%u++) {\n", value);
      p->depth++;
      break;
    case BK_OP_EXIT:
      begin_block(p, "if ($0) {", operands);
      assign_yields(p, w->partner[value], value, 1);
      line(p, "break;", NULL);
      end_block(p);
      break;
    default:
      assign_yields(p, w->partner[value], value, 0);
      end_block(p);
      break;
  }
}

static void print_effect(const bk_printer *p, bk_value value) {
  const bk_instr *instr = &p->ir->instrs[value];
  indent(p);
  if (instr->op == BK_OP_BARRIER) {
    bk_text_add(p->out, "BARRIER;");
  } else if (instr->op == BK_OP_FAIL) {
    bk_text_add(p->out, "FAIL(");
    bk_print_fault_word(p, 0);
    bk_text_format(p->out, ", %uu, ", (uint32_t)instr->imm.i);
    bk_print_fault_word(p, 1);
    bk_print_pattern(p, ", $0)", bk_operands(p->ir, value));
  } else {
    bk_print_write(p, value);
  }
  bk_text_add(p->out, "\n");
}

static bool print_definition(const bk_printer *p, bk_value value) {
  const bk_instr *instr = &p->ir->instrs[value];
  const bk_value *operands = bk_operands(p->ir, value);
  bool precise = p->dialect->takes_liberties && (instr->type == BK_F32 || instr->type == BK_BOOL);
  bool printed = true;
  indent(p);
  bk_print_vector_load(p, value);
  bk_text_format(p->out, "%s%s v%u = ", precise ? "PRECISE " : "", bk_shader_type(instr->type),
                 value);
  bool only_moves = instr->op == BK_OP_SELECT || instr->op == BK_OP_LOAD ||
                    bk_ops[instr->op].kind == BK_KIND_LEAF ||
                    bk_ops[instr->op].kind == BK_KIND_CONTROL;
  bool opaque = p->imprecise && instr->type == BK_F32 && !only_moves;
  if (opaque) bk_text_add(p->out, "OPAQUE(");
  if (instr->op == BK_OP_ITERATION) {
    bk_text_format(p->out, "UINT(turn%u)", operands[0]);
  } else if (instr->op == BK_OP_CARRIED || instr->op == BK_OP_RESULT) {
    bk_text_format(p->out, "r%u_%u", operands[0], (uint32_t)instr->imm.i);
  } else if (instr->op == BK_OP_LOAD) {
    bk_print_load(p, value);
  } else {
    printed = bk_print_expression(p, value);
  }
  bk_text_add(p->out, opaque ? ");\n" : ";\n");
  return printed;
}

// Groups are whole, so the last along an axis may have threads beyond the launch.
static void print_thread_ids(const bk_printer *p) {
  for (int axis = 0; axis < 3; axis++) {
    int32_t width = p->kernel->group[axis];
    bk_text_format(p->out, "  uint thread%d = WORKGROUP(%d) * %du + LOCAL_ID(%d);\n", axis, axis,
                   width, axis);
    int64_t size = p->facts->size[axis];
    if (width == 1 || (size != BK_UNKNOWN && size % width == 0)) continue;
    bk_text_format(p->out, "  if (thread%d >= WORD(%d)) { return; }\n", axis, BK_WORD_SIZE + axis);
  }
}

// llvmpipe counts the iterations of all of a thread's loops together, and once they run out it ends
// every loop after one iteration. So a last loop of two iterations shows whether any was cut short.
static void print_loop_watch(const bk_printer *p) {
  bk_text_format(p->out,
                 "  uint witness = 0u;\n"
                 "  for (uint i = 0u; i < WORD(%d) + 2u; i++) { witness = witness * 3u + 1u; }\n"
                 "  if (witness != 4u) { EXCHANGE(",
                 BK_WORD_ZERO);
  bk_print_fault_word(p, 0);
  bk_text_format(p->out, ", %uu); }\n", (uint32_t)BK_FAULT_DRIVER_LOOP_LIMIT);
}

// Once one thread has run out of iterations, the rest of the launch should not do so too.
static void print_return_if_faulted(const bk_printer *p) {
  bool can_fail = false;
  for (bk_value at = 0; at < p->ir->count; at++) can_fail |= p->ir->instrs[at].op == BK_OP_FAIL;
  if (!can_fail) return;
  bk_text_add(p->out, "  if (PEEK(");
  bk_print_fault_word(p, 0);
  bk_text_add(p->out, ") != 0u) { return; }\n");
}

static bool print_body(walk *w) {
  const bk_printer *p = &w->p;
  if (!p->kernel->cooperative) {
    print_thread_ids(p);
    print_return_if_faulted(p);
  }
  for (bk_value value = 0; value < p->ir->count; value++) {
    const bk_instr *instr = &p->ir->instrs[value];
    if (bk_ops[instr->op].kind == BK_KIND_EFFECT) {
      print_effect(p, value);
    } else if (instr->type == BK_VOID) {
      print_control(w, value);
    } else if ((instr->op != BK_OP_CONST || p->dialect->names_constants) &&
               !print_definition(p, value)) {
      return bk_fail(w->error, BK_ERROR_UNSUPPORTED,
                     "the kernel needs doubles, which this device lacks. Set precision: 'single' "
                     "to run it there");
    }
  }
  if (p->watch_loops) print_loop_watch(p);
  return true;
}

static char *print_around(bk_printer *p, const char *body) {
  const bk_dialect_rules *dialect = p->dialect;
  dialect->print_preamble(p);
  for (int i = 0; i < 2 && dialect->spellings[i]; i++) bk_text_add(p->out, dialect->spellings[i]);
  bk_print_helpers(p, body);
  dialect->print_entry(p);
  bk_text_add(p->out, body);
  bk_text_add(p->out, "}\n");
  if (dialect->print_exit) dialect->print_exit(p);
  char *source = bk_text_finish(p->out);
  if (!source || !dialect->translate) return source;
  char *translated = dialect->translate(source);
  bk_free(source);
  return translated;
}

static const bk_dialect_rules *const dialects[] = {
#ifndef __wasm__  // which a browser would download for nothing
    [BK_DIALECT_OPENCL] = &bk_opencl_dialect,
    [BK_DIALECT_GLSL] = &bk_glsl_dialect,
#endif
    [BK_DIALECT_WGSL] = &bk_wgsl_dialect,
    [BK_DIALECT_WEBGL] = &bk_webgl_dialect,
};

bk_abilities bk_shader_abilities(const bk_shader_target *target) {
  return dialects[target->dialect]->abilities;
}

char *bk_shader_print(const bk_gpu_kernel *kernel, const bk_facts *facts,
                      const bk_shader_target *target, bool watch_loops, bk_shader_layout *layout,
                      bk_error *error) {
  const bk_dialect_rules *dialect = dialects[target->dialect];
  bk_text text = {0};
  walk w = {.p = {.kernel = kernel,
                  .ir = kernel->ir,
                  .facts = facts,
                  .target = target,
                  .layout = layout,
                  .dialect = dialect,
                  .imprecise = dialect->takes_liberties && !target->precise,
                  .watch_loops = watch_loops,
                  .out = &text},
            .partner = bk_alloc(kernel->ir->count, sizeof *w.partner),
            .error = error};
  bk_shader_lay_out(&w.p, layout);
  bool printed = w.partner ? find_partners(&w) && print_body(&w) : bk_fail_memory(error);
  char *body = bk_text_finish(&text);
  char *source = printed && body ? print_around(&w.p, body) : NULL;
  if (printed && !source) bk_fail_memory(error);
  bk_free(body);
  bk_free(w.partner);
  return source;
}
