// OpenCL C 1.2. Each view is a typed pointer, and the compiler keeps to IEEE 754.
#include "compiler/gpu/print/printer.h"

static const char spellings[] =
    "#define INT(x) ((int)(x))\n"
    "#define UINT(x) ((uint)(x))\n"
    "#define FLOAT(x) ((float)(x))\n"
    "#define BITS(x) as_uint(x)\n"
    "#define FROM_BITS(x) as_float(x)\n"
    "#define ABS(x) fabs(x)\n"
    "#define INVERSE_SQRT(x) rsqrt(x)\n"
    "#define NEAREST(x) rint(x)\n"
    "#define OPAQUE(x) (x)\n"
    "#define PAIR uint2\n"
    "#define MAKE_PAIR(low, high) ((uint2)(low, high))\n"
    "#define ATOMIC_ADD(place, x) atomic_add(&place, x)\n"
    "#define EXCHANGE(place, x) atomic_xchg(&place, x)\n"
    "#define EXCHANGE_IF(place, old, x) atomic_cmpxchg(&place, old, x)\n"
    "#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)\n"
    "#define WORKGROUP(axis) (WORD(axis) + (uint)get_group_id(axis))\n"
    "#define LOCAL_ID(axis) ((uint)get_local_id(axis))\n";

static void print_preamble(const bk_printer *p) {
  bk_text_add(p->out, "#pragma OPENCL FP_CONTRACT OFF\n");
  if (p->target->has_f64) bk_text_add(p->out, "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n");
  bk_print_define(p, "PRECISE", "");
  bk_print_define(p, "DOUBLE", p->target->has_f64 ? "double" : "PAIR");
  bk_print_define(p, "MAKE_DOUBLE(low, high)",
                  p->target->has_f64 ? "as_double(upsample(high, low))" : "MAKE_PAIR(low, high)");
  if (p->layout->words_binding != BK_UNBOUND) {
    bk_print_define(p, "WORD(i)", "((global const uint *)m0)[i]");
    return;
  }
  bk_text_format(p->out, "typedef struct { uint at[%u]; } launch_words;\n", p->layout->word_count);
  bk_print_define(p, "WORD(i)", "words.at[i]");
}

static void print_view(const bk_printer *p, uint32_t view) {
  static const char *const elements[BK_ELEMENT_COUNT] = {"float", "DOUBLE", "half", "uint",
                                                         "short", "ushort", "char", "uchar"};
  const bk_shader_layout *layout = p->layout;
  bool is_fault = view + 1 == layout->view_count;
  bk_element element = is_fault ? BK_ELEMENT_I32 : p->ir->buffers[view].element;
  const char *access = layout->added_to[view] ? "volatile " : "";
  if (!layout->written[view]) access = "const ";
  uint32_t word = bk_shader_view_word(view);
  bk_text_format(p->out,
                 "  global %s%s *w%u = (global %s%s *)(m%u + "
                 "((size_t)WORD(%u) << 16 << 16 | WORD(%u)) * %zu);\n",
                 access, elements[element], view, access, elements[element], layout->binding[view],
                 word + 1, word, bk_element_size(element));
}

static void print_entry(const bk_printer *p) {
  const bk_shader_layout *layout = p->layout;
  const int32_t *group = p->kernel->group;
  bk_text_format(p->out, "kernel __attribute__((reqd_work_group_size(%d, %d, %d)))\nvoid %s(",
                 group[0], group[1], group[2], BK_SHADER_ENTRY);
  for (uint32_t b = 0; b < layout->binding_count; b++) {
    bk_text_format(p->out, "%sglobal %suchar *restrict m%u", b ? ", " : "",
                   bk_binding_is(layout, b, layout->written) ? "" : "const ", b);
  }
  if (layout->words_binding == BK_UNBOUND) {
    bk_text_format(p->out, "%slaunch_words words", layout->binding_count ? ", " : "");
  }
  bk_text_add(p->out, ") {\n");
  // Aligned, so that the compiler may merge neighbouring loads into one.
  bk_print_arrays(p, BK_SPACE_SHARED, "  local ", " __attribute__((aligned(16)))");
  bk_print_arrays(p, BK_SPACE_LOCAL, "  ", "");
  for (uint32_t w = 0; w < layout->view_count; w++) {
    if (layout->binding[w] != BK_UNBOUND) print_view(p, w);
  }
}

const bk_dialect_rules bk_opencl_dialect = {
    .abilities = {.divides = true,
                  .multiplies_high = true,
                  .has_unsigned = true,
                  .converts_halves = true},
    .has_pointers = true,
    .spellings = {bk_c_spellings, spellings},
    .print_preamble = print_preamble,
    .print_entry = print_entry,
};
