// GLSL ES 3.1. A binding is an array of words, of which access.c takes elements apart.
#include "compiler/gpu/print/printer.h"

static const char spellings[] =
    "#define INT(x) int(x)\n"
    "#define UINT(x) uint(x)\n"
    "#define FLOAT(x) float(x)\n"
    "#define BITS(x) floatBitsToUint(x)\n"
    "#define FROM_BITS(x) uintBitsToFloat(x)\n"
    "#define ABS(x) abs(x)\n"
    "#define INVERSE_SQRT(x) inversesqrt(x)\n"
    "#define NEAREST(x) roundEven(x)\n"
    "#define LEADING_ZEROS(x) uint(31 - findMSB(x))\n"
    "#define PAIR uvec2\n"
    "#define MAKE_PAIR(low, high) uvec2(low, high)\n"
    "#define ATOMIC_ADD(place, x) atomicAdd(place, x)\n"
    "#define EXCHANGE(place, x) atomicExchange(place, x)\n"
    "#define EXCHANGE_IF(place, old, x) atomicCompSwap(place, old, x)\n"
    "#define BARRIER memoryBarrierShared(); barrier()\n"
    "#define WORKGROUP(axis) (WORD(axis) + gl_WorkGroupID[axis])\n"
    "#define LOCAL_ID(axis) gl_LocalInvocationID[axis]\n"
    "#define DOUBLE PAIR\n"
    "#define MAKE_DOUBLE(low, high) MAKE_PAIR(low, high)\n";

// Its compilers may assume that there is no NaN...
static const char *const patterns[BK_OP_COUNT] = {
    [BK_OP_MIN] = "least($0, $1)",
    [BK_OP_MAX] = "greatest($0, $1)",
    [BK_OP_FMA] = "fma($0, $1, $2)",
};

// ... and without `precise` they may treat floats as real numbers. Each result is then made opaque.
static const char *const imprecise_patterns[BK_OP_COUNT] = {
    [BK_OP_SUB] = "$0 - OPAQUE($1)",
    [BK_OP_DIV] = "divide($0, OPAQUE($1))",
    [BK_OP_EQ] = "$0 == $1 && !is_nan($0) && !is_nan($1)",
    [BK_OP_NE] = "$0 != $1 || is_nan($0) || is_nan($1)",
    [BK_OP_LT] = "$0 < $1 && !is_nan($0) && !is_nan($1)",
    [BK_OP_LE] = "$0 <= $1 && !is_nan($0) && !is_nan($1)",
    [BK_OP_FMA] = "$0 * $1 + $2",
};

static const char *f32_pattern(const bk_printer *p, bk_op op, bool same_operands) {
  if (same_operands && op == BK_OP_NE) return "is_nan($0)";
  if (same_operands && (op == BK_OP_EQ || op == BK_OP_LE)) return "!is_nan($0)";
  return p->imprecise && imprecise_patterns[op] ? imprecise_patterns[op] : patterns[op];
}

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
  bk_text_add(p->out, "precision highp float;\nprecision highp int;\n");
  bk_text_format(p->out, "layout(local_size_x = %d, local_size_y = %d, local_size_z = %d) in;\n",
                 group[0], group[1], group[2]);
  print_bindings(p);
  bk_print_define(p, "PRECISE", p->target->precise ? "precise" : "");
  if (p->layout->words_binding != BK_UNBOUND) {
    bk_print_define(p, "WORD(i)", "m0[i]");
  } else {
    bk_text_format(p->out, "uniform uvec4 " BK_SHADER_WORDS "[%u];\n", p->layout->word_count / 4);
    bk_print_define(p, "WORD(i)", BK_SHADER_WORDS "[(i) / 4][(i) % 4]");
  }
  // Without `precise`, only a detour through integers stops a compiler from regrouping floats.
  // It adds, because two exclusive ors in a row would cancel.
  bk_text_format(p->out, "#define OPAQUE(x) FROM_BITS(BITS(x) + WORD(%d))\n", BK_WORD_ZERO);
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

static void print_entry(const bk_printer *p) {
  bk_print_arrays(p, BK_SPACE_SHARED, "shared ", "");
  bk_text_add(p->out, "void main() {\n");
  if (p->layout->spill_bytes) print_spills(p);
}

const bk_dialect_rules bk_glsl_dialect = {
    // Mesa's umulExtended goes wrong when a factor is a constant power of two.
    .abilities = {.divides = true, .multiplies_high = false, .has_unsigned = true},
    .takes_liberties = true,
    .spellings = spellings,
    .f32_pattern = f32_pattern,
    .print_preamble = print_preamble,
    .print_entry = print_entry,
};
