// GLSL ES 3.0. A binding is a texture of words, and a fragment can write only its own texel. So each
// fragment runs the threads whose cells lie in that texel, and keeps the stores that hit it.
//
// The texture of view N is `inputN`. The outputs of this draw, in order, take the first attachments,
// and a fault the next.
#include "compiler/gpu/print/printer.h"

static const char spellings[] =
    "#define PRECISE\n"
    "#define WORKGROUP(axis) place[axis]\n"
    "#define LOCAL_ID(axis) 0u\n"
    "#define EXCHANGE(place, x) place = x\n"
    "#define TEXEL(m, at, shift) texelFetch(m, ivec2((at) & ((1u << shift) - 1u), (at) >> shift), 0)\n"
    // A browser makes a stray fetch harmless. As an argument it needs no branch.
    "#define DEFINE_CHECKED(T) T CHECKED(bool test, T x, T zero) { return test ? x : zero; }\n"
    "DEFINE_CHECKED(uint) DEFINE_CHECKED(float) DEFINE_CHECKED(uvec2)\n"
    "uint EXCHANGE_IF(inout uint place, uint old, uint x) {\n"
    "  uint seen = place;\n"
    "  if (seen == old) place = x;\n"
    "  return seen;\n"
    "}\n"
    "uint own_word;\n";

static const bk_view_format *format_of(const bk_printer *p, uint32_t view) {
  return &p->target->formats[view];
}

static bool is_drawn(const bk_printer *p, uint32_t view) {
  return p->ir->buffers[view].space != BK_SPACE_INPUT && format_of(p, view)->lanes;
}

static uint32_t fault_binding(const bk_printer *p) {
  return p->layout->binding[p->layout->view_count - 1];
}

static void print_preamble(const bk_printer *p) {
  bk_text_add(p->out, "#version 300 es\n");
  bk_text_add(p->out, bk_glsl_spellings);
  bk_text_format(p->out, "uniform uvec4 " BK_SHADER_WORDS "[%u];\n", p->layout->word_count / 4);
  bk_print_word_macros(p);
}

static void print_input(const bk_printer *p, uint32_t view, uint32_t b) {
  uint32_t lanes = format_of(p, view)->lanes;
  bk_text_format(p->out,
                 "uniform highp usampler2D input%u;\n"
                 "uint get%u(uint at) { return TEXEL(input%u, at / %uu, WORD(%u))",
                 view, b, view, lanes, bk_shader_view_word(view) + 1);
  bk_text_format(p->out, lanes == 1 ? ".x; }\n" : "[at %% %uu]; }\n", lanes);
}

static void print_output(const bk_printer *p, uint32_t view, uint32_t b) {
  if (!is_drawn(p, view)) {
    bk_print_accessors(p, b, "0u", "");
    return;
  }
  bool is_single = format_of(p, view)->lanes == 1;
  bk_text_format(p->out, "#define m%u own%u\n", b, view);
  if (is_single) {
    bk_print_accessors(p, b, "m%u[0]", "if (at == own_word) m%u[0] = x");
    return;
  }
  bk_print_accessors(p, b, "m%u[(at - own_word) & 3u]", "keep(m%u, at - own_word, x)");
}

static void print_size(const bk_printer *p, int axis) {
  if (p->facts->size[axis] == BK_UNKNOWN) {
    bk_text_format(p->out, "#define SIZE%d WORD(%d)\n", axis, BK_WORD_SIZE + axis);
  } else {
    bk_text_format(p->out, "#define SIZE%d %uu\n", axis, (uint32_t)p->facts->size[axis]);
  }
}

static void print_entry(const bk_printer *p) {
  uint32_t attachments = 0;
  bk_text_add(p->out,
              "void keep(inout uvec4 texel, uint lane, uint x) {\n"
              "  uvec4 hit = uvec4(0) - uvec4(equal(uvec4(lane), uvec4(0, 1, 2, 3)));\n"
              "  texel = (texel & ~hit) | (x & hit);\n"
              "}\n");
  for (uint32_t w = 0; w + 1 < p->layout->view_count; w++) {
    uint32_t binding = p->layout->binding[w];
    // An output itself cannot be indexed by a variable.
    if (is_drawn(p, w)) {
      bk_text_format(p->out, "layout(location = %u) out uvec4 output%u;\nuvec4 own%u = uvec4(0);\n",
                     attachments++, w, w);
    }
    if (binding == BK_UNBOUND) continue;
    (p->ir->buffers[w].space == BK_SPACE_INPUT ? print_input : print_output)(p, w, binding);
  }
  if (fault_binding(p) != BK_UNBOUND) {
    bk_text_format(p->out, "layout(location = %u) out uvec4 fault;\nuvec4 m%u = uvec4(0);\n",
                   attachments, fault_binding(p));
  }
  print_size(p, 0);
  print_size(p, 1);
  bk_text_add(p->out, "void run(uint cell) {\n  uvec3 place = ");
  if (p->facts->size[1] == 1 && p->facts->size[2] == 1) {
    bk_text_add(p->out, "uvec3(cell, 0, 0);\n");
  } else {
    bk_text_add(p->out, "uvec3(cell, cell / SIZE0, 0);\n  place.x -= place.y * SIZE0;\n");
    if (p->facts->size[2] != 1)
      bk_text_add(p->out, "  place.z = place.y / SIZE1;\n  place.y -= place.z * SIZE1;\n");
  }
  bk_print_arrays(p, BK_SPACE_LOCAL, "  ", "");
}

static void print_exit(const bk_printer *p) {
  bk_view_format format = {0};
  bk_text_format(p->out,
                 "void main() {\n"
                 "  uint texel = (uint(gl_FragCoord.y) << WORD(%d)) + uint(gl_FragCoord.x);\n",
                 BK_WORD_ROW_SHIFT);
  for (uint32_t w = 0; w + 1 < p->layout->view_count; w++) {
    if (is_drawn(p, w)) format = *format_of(p, w);
  }
  uint32_t texel_bytes = 4 * format.lanes;
  bk_text_format(p->out, "  own_word = texel * %uu;\n", format.lanes);
  if (texel_bytes == format.cell_bytes) {
    bk_text_format(p->out, "  if (texel < WORD(%d)) run(texel);\n", BK_WORD_CELLS);
  } else {
    bk_text_format(p->out,
                   "  uint end = min(((texel + 1u) * %uu - 1u) / %uu + 1u, WORD(%d));\n"
                   "  for (uint cell = texel * %uu / %uu; cell < end; cell++) run(cell);\n",
                   texel_bytes, format.cell_bytes, BK_WORD_CELLS, texel_bytes, format.cell_bytes);
  }
  for (uint32_t w = 0; w + 1 < p->layout->view_count; w++) {
    if (is_drawn(p, w)) bk_text_format(p->out, "  output%u = own%u;\n", w, w);
  }
  if (fault_binding(p) != BK_UNBOUND) bk_text_format(p->out, "  fault = m%u;\n", fault_binding(p));
  bk_text_add(p->out, "}\n");
}

const bk_dialect_rules bk_webgl_dialect = {
    .abilities = {.divides = true},
    .takes_liberties = true,
    .owns_words = true,
    .spellings = {bk_c_spellings, spellings},
    .print_preamble = print_preamble,
    .print_entry = print_entry,
    .print_exit = print_exit,
};
