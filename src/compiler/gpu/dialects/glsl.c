// GLSL ES 3.1. A binding is an array of words, of which access.c takes elements apart.
#include "compiler/gpu/print/printer.h"

static const char spellings[] =
    "#define ATOMIC_ADD(place, x) atomicAdd(place, x)\n"
    "#define SET_BITS(place, mask, bits) atomicAnd(place, ~mask); atomicOr(place, bits)\n"
    "#define EXCHANGE(place, x) atomicExchange(place, x)\n"
    "#define EXCHANGE_IF(place, old, x) atomicCompSwap(place, old, x)\n"
    "#define BARRIER memoryBarrierShared(); barrier()\n"
    "#define GROUP gl_WorkGroupID\n"
    "#define GROUPS gl_NumWorkGroups\n"
    "#define WORKGROUP(axis) (WORD(axis) + GROUP[axis])\n"
    "#define LOCAL_ID(axis) gl_LocalInvocationID[axis]\n"
    "#define LOCAL_INDEX gl_LocalInvocationIndex\n";

static void print_bindings(const bk_printer *p) {
  const bk_shader_layout *layout = p->layout;
  // Atomics bypass the cache from which a thread would read its own element back.
  bool rereads_atomics[BK_MAX_VIEWS] = {false};
  for (uint32_t w = 0; w + 1 < layout->view_count; w++) {
    rereads_atomics[w] = layout->added_to[w] || bk_shader_retries_stores(&p->ir->buffers[w]);
  }
  for (uint32_t b = 0; b < layout->binding_count; b++) {
    const char *access = bk_binding_is(layout, b, rereads_atomics) ? " coherent" : "";
    bool spills = layout->spill_bytes && b == layout->pack_binding;
    if (!spills && !bk_binding_is(layout, b, layout->written)) access = " readonly";
    bk_text_format(p->out, "layout(std430, binding = %u) restrict%s buffer M%u { uint m%u[]; };\n",
                   b, access, b, b);
    bk_print_accessors(p, b, "m%u[at]", "m%u[at] = x");
  }
}

static void print_preamble(const bk_printer *p) {
  static const char *const versions[] = {
      [BK_PRECISE_NONE] = "#version 310 es\n",
      [BK_PRECISE_CORE] = "#version 320 es\n",
      [BK_PRECISE_EXT] = "#version 310 es\n#extension GL_EXT_gpu_shader5 : require\n",
      [BK_PRECISE_OES] = "#version 310 es\n#extension GL_OES_gpu_shader5 : require\n",
  };
  const int32_t *group = p->kernel->group;
  bk_text_add(p->out, versions[p->target->precise]);
  bk_text_add(p->out, bk_glsl_spellings);
  bk_text_format(p->out, "layout(local_size_x = %d, local_size_y = %d, local_size_z = %d) in;\n",
                 group[0], group[1], group[2]);
  print_bindings(p);
  bk_print_define(p, "PRECISE", p->target->precise ? "precise" : "");
  if (p->layout->words_binding == BK_UNBOUND)
    bk_text_format(p->out, "uniform uvec4 " BK_SHADER_WORDS "[%u];\n", p->layout->word_count / 4);
  bk_print_word_macros(p, "ZERO");
}

static void print_entry(const bk_printer *p) {
  bk_print_arrays(p, BK_SPACE_SHARED, "shared ", "");
  bk_text_add(p->out, "void main() {\n");
  bk_print_spills(p);
  bk_print_arrays(p, BK_SPACE_LOCAL, "  ", "");
}

const bk_dialect_rules bk_glsl_dialect = {
    // Mesa's umulExtended goes wrong when a factor is a constant power of two.
    .abilities = {.divides = true, .multiplies_high = false, .has_unsigned = true},
    .takes_liberties = true,
    .spellings = {bk_c_spellings, spellings},
    .print_preamble = print_preamble,
    .print_entry = print_entry,
};
