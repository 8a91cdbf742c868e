// WGSL. It has no preprocessor and its own order of words, so translate.c has the last say.
#include "compiler/gpu/print/printer.h"

// && and || would be compiled as branches, and thousands of those take a compiler minutes. A
// browser makes a stray load harmless, so that needs no branch either.
static const char spellings[] =
    "#define uint u32\n"
    "#define int i32\n"
    "#define float f32\n"
    "#define PRECISE\n"
    "#define INT(x) i32(x)\n"
    "#define UINT(x) u32(x)\n"
    "#define FLOAT(x) f32(x)\n"
    "#define BITS(x) bitcast<u32>(x)\n"
    "#define ABS(x) abs(x)\n"
    "#define INVERSE_SQRT(x) inverseSqrt(x)\n"
    "#define NEAREST(x) round(x)\n"
    "#define PAIR vec2u\n"
    "#define MAKE_PAIR(low, high) vec2u(low, high)\n"
    "#define DOUBLE PAIR\n"
    "#define MAKE_DOUBLE(low, high) MAKE_PAIR(low, high)\n"
    "#define SELECT(test, yes, no) select((no), (yes), (test))\n"
    "#define BOTH(a, b) ((a) & (b))\n"
    "#define EITHER(a, b) ((a) | (b))\n"
    "#define PEEK(place) atomicLoad(&place)\n"
    "#define EXCHANGE(place, x) atomicStore(&place, x)\n"
    "#define ATOMIC_ADD(place, x) atomicAdd(&place, x)\n"
    "#define SET_BITS(place, mask, bits) atomicAnd(&place, ~mask); atomicOr(&place, bits)\n"
    "#define SWAPPED(place, old, x) atomicCompareExchangeWeak(&place, old, x).exchanged\n"
    "#define FAIL(place, code, next, detail) while (PEEK(place) == 0u) { "
    "if (SWAPPED(place, 0u, code)) { atomicStore(&next, detail); } }\n"
    "#define RETRY(place, changed) loop { let expected = PEEK(place); "
    "if (SWAPPED(place, expected, changed)) { break; } }\n"
    "#define BARRIER workgroupBarrier()\n"
    "#define WORKGROUP(axis) (WORD(axis) + GROUP[axis])\n"
    "#define LOCAL_ID(axis) LOCAL[axis]\n"
    // A function, since a constant expression may not be NaN or infinite.
    "float FROM_BITS(uint x) { return bitcast<f32>(x); }\n";

static void print_preamble(const bk_printer *p) {
  const bk_shader_layout *layout = p->layout;
  bool is_atomic[BK_MAX_VIEWS];
  for (uint32_t w = 0; w < layout->view_count; w++) is_atomic[w] = bk_shader_is_atomic(p, w);
  for (uint32_t b = 0; b < layout->binding_count; b++) {
    bool atomic = bk_binding_is(layout, b, is_atomic);
    bool written = bk_binding_is(layout, b, layout->written) ||
                   (layout->spill_bytes && b == layout->pack_binding);
    bk_text_format(p->out, "@group(0) @binding(%u) var<storage, read%s> m%u: array<%s>;\n", b,
                   written ? "_write" : "", b, atomic ? "atomic<u32>" : "u32");
    bk_print_accessors(p, b, atomic ? "atomicLoad(&m%u[at])" : "m%u[at]",
                       atomic ? "atomicStore(&m%u[at], x)" : "m%u[at] = x");
  }
  bk_text_format(p->out,
                 "@group(0) @binding(%u) var<uniform> " BK_SHADER_WORDS ": array<vec4u, %u>;\n",
                 layout->binding_count, layout->word_count / 4);
  bk_print_word_macros(p, "ZERO");
}

static void print_entry(const bk_printer *p) {
  for (uint32_t b = 0; b < p->ir->buffer_count; b++) {
    const bk_buffer_decl *buffer = &p->ir->buffers[b];
    if (buffer->length == 0 || bk_shader_spilled_bytes(p, b)) continue;
    bk_text_format(p->out, "var<%s> a%u: array<%s, %d>;\n",
                   buffer->space == BK_SPACE_SHARED ? "workgroup" : "private", b,
                   bk_shader_type(bk_element_type(buffer->element)), buffer->length);
  }
  const int32_t *group = p->kernel->group;
  bk_text_format(p->out,
                 "@compute @workgroup_size(%d, %d, %d)\n"
                 "fn main(@builtin(workgroup_id) GROUP: vec3u, "
                 "@builtin(num_workgroups) GROUPS: vec3u,\n"
                 "        @builtin(local_invocation_id) LOCAL: vec3u, "
                 "@builtin(local_invocation_index) LOCAL_INDEX: u32) {\n"
                 "  _ = WORD(0);",
                 group[0], group[1], group[2]);
  // A binding that the code does not use would be left out of the pipeline's layout.
  for (uint32_t b = 0; b < p->layout->binding_count; b++)
    bk_text_format(p->out, " _ = arrayLength(&m%u);", b);
  bk_text_add(p->out, "\n");
  bk_print_spills(p);
}

const bk_dialect_rules bk_wgsl_dialect = {
    // Some drivers' conversion of an unsigned integer rounds twice.
    .abilities = {.divides = true}, .takes_liberties = true,
    .names_constants = true,        .pools_locals = true,
    .spellings = {spellings},       .print_preamble = print_preamble,
    .print_entry = print_entry,     .translate = bk_translate_to_wgsl,
};
