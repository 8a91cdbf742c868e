// Where OpenCL C and GLSL differ: spellings, and how the entry point gets its buffers.
#include "compiler/gpu/print/printer.h"

static const struct {
  const char *name, *opencl, *glsl;
} spellings[] = {
    {"INT(x)", "((int)(x))", "int(x)"},
    {"UINT(x)", "((uint)(x))", "uint(x)"},
    {"FLOAT(x)", "((float)(x))", "float(x)"},
    {"BITS(x)", "as_uint(x)", "floatBitsToUint(x)"},
    {"FROM_BITS(x)", "as_float(x)", "uintBitsToFloat(x)"},
    {"ABS(x)", "fabs(x)", "abs(x)"},
    {"NEAREST(x)", "rint(x)", "roundEven(x)"},
    {"LEADING_ZEROS(x)", "clz(x)", "uint(31 - findMSB(x))"},
    {"PAIR", "uint2", "uvec2"},
    {"MAKE_PAIR(low, high)", "((uint2)(low, high))", "uvec2(low, high)"},
    {"ATOMIC_ADD(place, x)", "atomic_add(&place, x)", "atomicAdd(place, x)"},
    {"EXCHANGE(place, x)", "atomic_xchg(&place, x)", "atomicExchange(place, x)"},
    {"EXCHANGE_IF(place, old, x)", "atomic_cmpxchg(&place, old, x)",
     "atomicCompSwap(place, old, x)"},
    {"BARRIER", "barrier(CLK_LOCAL_MEM_FENCE)", "memoryBarrierShared(); barrier()"},
    {"WORKGROUP(axis)", "(WORD(axis) + (uint)get_group_id(axis))",
     "(WORD(axis) + gl_WorkGroupID[axis])"},
    {"LOCAL_ID(axis)", "((uint)get_local_id(axis))", "gl_LocalInvocationID[axis]"},
};

const char *bk_shader_type(bk_type type) {
  static const char *const names[] = {"void", "bool", "uint", "float", "DOUBLE"};
  return names[type];
}

static void define(const bk_printer *p, const char *name, const char *meaning) {
  bk_text_format(p->out, "#define %s %s\n", name, meaning);
}

static void print_opencl_macros(const bk_printer *p) {
  bk_text_add(p->out, "#pragma OPENCL FP_CONTRACT OFF\n");
  if (p->target->has_f64) bk_text_add(p->out, "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n");
  define(p, "PRECISE", "");
  if (p->layout->words_binding != BK_UNBOUND) {
    define(p, "WORD(i)", "((global const uint *)m0)[i]");
    return;
  }
  bk_text_format(p->out, "typedef struct { uint at[%u]; } launch_words;\n", p->layout->word_count);
  define(p, "WORD(i)", "words.at[i]");
}

static bool binding_is(const bk_shader_layout *layout, uint32_t binding, const bool *property) {
  for (uint32_t w = 0; w < layout->view_count; w++) {
    if (layout->binding[w] == binding && property[w]) return true;
  }
  return false;
}

static void print_glsl_bindings(const bk_printer *p) {
  const bk_shader_layout *layout = p->layout;
  // Atomics bypass the cache from which a thread would read its own element back.
  bool rereads_atomics[BK_MAX_VIEWS] = {false};
  for (uint32_t w = 0; w + 1 < layout->view_count; w++) {
    rereads_atomics[w] = layout->added_to[w] || bk_shader_retries_stores(&p->ir->buffers[w]);
  }
  for (uint32_t b = 0; b < layout->binding_count; b++) {
    const char *access = binding_is(layout, b, rereads_atomics) ? " coherent" : "";
    bool spills = layout->spill_bytes && b == layout->pack_binding;
    if (!spills && !binding_is(layout, b, layout->written)) access = " readonly";
    bk_text_format(p->out, "layout(std430, binding = %u) restrict%s buffer M%u { uint m%u[]; };\n",
                   b, access, b, b);
  }
}

static void print_glsl_macros(const bk_printer *p) {
  static const char *const versions[] = {
      [BK_PRECISE_NONE] = "#version 310 es\n",
      [BK_PRECISE_CORE] = "#version 320 es\n",
      [BK_PRECISE_EXT] = "#version 310 es\n#extension GL_EXT_gpu_shader5 : require\n",
      [BK_PRECISE_OES] = "#version 310 es\n#extension GL_OES_gpu_shader5 : require\n",
  };
  const int32_t *group = p->kernel->group;
  bk_text_add(p->out, versions[p->target->precise]);
  bk_text_add(p->out, "precision highp float;\nprecision highp int;\n");
  bk_text_format(p->out, "layout(local_size_x = %d, local_size_y = %d, local_size_z = %d) in;\n",
                 group[0], group[1], group[2]);
  print_glsl_bindings(p);
  define(p, "PRECISE", p->target->precise ? "precise" : "");
  if (p->layout->words_binding != BK_UNBOUND) {
    define(p, "WORD(i)", "m0[i]");
  } else {
    bk_text_format(p->out, "uniform uvec4 " BK_SHADER_WORDS "[%u];\n", p->layout->word_count / 4);
    define(p, "WORD(i)", BK_SHADER_WORDS "[(i) / 4][(i) % 4]");
  }
  // Without `precise`, only a detour through integers stops a compiler from regrouping floats.
  // It adds, because two exclusive ors in a row would cancel.
  bk_text_format(p->out, "#define OPAQUE(x) FROM_BITS(BITS(x) + WORD(%d))\n", BK_WORD_ZERO);
}

void bk_print_macros(const bk_printer *p) {
  if (p->glsl) {
    print_glsl_macros(p);
  } else {
    print_opencl_macros(p);
  }
  define(p, "DOUBLE", p->target->has_f64 ? "double" : "PAIR");
  define(p, "MAKE_DOUBLE(low, high)",
         p->target->has_f64 ? "as_double(upsample(high, low))" : "MAKE_PAIR(low, high)");
  for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++) {
    define(p, spellings[i].name, p->glsl ? spellings[i].glsl : spellings[i].opencl);
  }
}

static void print_arrays(const bk_printer *p, bk_space space, const char *prefix,
                         const char *suffix) {
  for (uint32_t b = 0; b < p->ir->buffer_count; b++) {
    const bk_buffer_decl *buffer = &p->ir->buffers[b];
    if (buffer->space != space || buffer->length == 0 || bk_shader_spilled_bytes(p, b)) continue;
    bk_text_format(p->out, "%s%s a%u[%d]%s;\n", prefix,
                   bk_shader_type(bk_element_type(buffer->element)), b, buffer->length, suffix);
  }
}

static void print_opencl_view(const bk_printer *p, uint32_t view) {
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

static void print_opencl_entry(const bk_printer *p) {
  const bk_shader_layout *layout = p->layout;
  const int32_t *group = p->kernel->group;
  bk_text_format(p->out, "kernel __attribute__((reqd_work_group_size(%d, %d, %d)))\nvoid %s(",
                 group[0], group[1], group[2], BK_SHADER_ENTRY);
  for (uint32_t b = 0; b < layout->binding_count; b++) {
    bk_text_format(p->out, "%sglobal %suchar *restrict m%u", b ? ", " : "",
                   binding_is(layout, b, layout->written) ? "" : "const ", b);
  }
  if (layout->words_binding == BK_UNBOUND) {
    bk_text_format(p->out, "%slaunch_words words", layout->binding_count ? ", " : "");
  }
  bk_text_add(p->out, ") {\n");
  // Aligned, so that the compiler may merge neighbouring loads into one.
  print_arrays(p, BK_SPACE_SHARED, "  local ", " __attribute__((aligned(16)))");
  for (uint32_t w = 0; w < layout->view_count; w++) {
    if (layout->binding[w] != BK_UNBOUND) print_opencl_view(p, w);
  }
}

// For a spilled array, aN is the offset of this thread's copy, in elements.
static void print_spills(const bk_printer *p) {
  const int32_t *group = p->kernel->group;
  bk_text_format(p->out,
                 "  uvec3 at = gl_WorkGroupID, groups = gl_NumWorkGroups;\n"
                 "  uint spill = (((at.z * groups.y + at.y) * groups.x + at.x) * %du + "
                 "gl_LocalInvocationIndex) * %uu;\n",
                 group[0] * group[1] * group[2], p->layout->spill_bytes);
  for (uint32_t b = 0, before = 0; b < p->ir->buffer_count;
       before += bk_shader_spilled_bytes(p, b++)) {
    if (!bk_shader_spilled_bytes(p, b)) continue;
    bk_text_format(p->out, "  uint a%u = (spill + %uu) / %zuu;\n", b, before,
                   bk_element_size(p->ir->buffers[b].element));
  }
}

void bk_print_entry(const bk_printer *p) {
  if (p->glsl) {
    print_arrays(p, BK_SPACE_SHARED, "shared ", "");
    bk_text_add(p->out, "void main() {\n");
    if (p->layout->spill_bytes) print_spills(p);
  } else {
    print_opencl_entry(p);
  }
  print_arrays(p, BK_SPACE_LOCAL, "  ", "");
}
