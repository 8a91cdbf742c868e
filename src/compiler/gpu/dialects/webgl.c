// GLSL ES 3.0. A binding is a texture of words, and a fragment can write only its own texel. So
// each fragment runs the threads whose cells lie in that texel, and keeps the stores that hit it.
//
// The texture of view N is `inputN`. The outputs of this draw, in order, take the first
// attachments, and a fault the next.
#include "compiler/gpu/print/printer.h"

// Browsers turn ?:, && and || into branches unless their operands are plain variables, as a
// function's parameters are. They also make a stray fetch harmless.
static const char spellings[] =
    "#define PRECISE\n"
    "#define WORKGROUP(axis) place[axis]\n"
    "#define LOCAL_ID(axis) 0u\n"
    "#define PEEK(word) word\n"
    "#define EXCHANGE(word, x) word = x\n"
    "#define FAIL(word, code, next, detail) if (word == 0u) { word = code; next = detail; }\n"
    "#define SELECTING(T) T SELECT(bool test, T yes, T no) { return test ? yes : no; }\n"
    "SELECTING(bool) SELECTING(uint) SELECTING(float) SELECTING(uvec2)\n"
    "bool BOTH(bool a, bool b) { return all(bvec2(a, b)); }\n"
    "bool EITHER(bool a, bool b) { return any(bvec2(a, b)); }\n"
    "ivec2 in_square(uint at, uint shift) { return ivec2(at & ((1u << shift) - 1u), at >> shift); "
    "}\n"
    // Few GPUs have integer division. This estimate of the row is never too high.
    "ivec2 in_picture(uint at, uint width) {\n"
    "  uint row = uint(float(at) * (0.99999 / float(width)));\n"
    "  row += uint(at - row * width >= width);\n"
    "  return ivec2(at - row * width, row);\n"
    "}\n"
    "void keep(inout uvec4 texel, uint lane, uint x) {\n"
    "  uvec4 hit = uvec4(0) - uvec4(equal(uvec4(lane), uvec4(0, 1, 2, 3)));\n"
    "  texel = (texel & ~hit) | (x & hit);\n"
    "}\n"
    "uint own_word, zero;\n";

static const bk_view_format *format_of(const bk_printer *p, uint32_t view) {
  return &p->target->formats[view];
}

static bool is_drawn(const bk_printer *p, uint32_t view) {
  return p->ir->buffers[view].space != BK_SPACE_INPUT && format_of(p, view)->lanes;
}

// The outputs of one draw are all alike.
static const bk_view_format *drawn_format(const bk_printer *p) {
  uint32_t view = 0;
  while (!is_drawn(p, view)) view++;
  return format_of(p, view);
}

static uint32_t fault_binding(const bk_printer *p) {
  return p->layout->binding[p->layout->view_count - 1];
}

static void print_preamble(const bk_printer *p) {
  bk_text_add(p->out, "#version 300 es\n");
  bk_text_add(p->out, bk_glsl_spellings);
  bk_text_format(p->out, "uniform uvec4 " BK_SHADER_WORDS "[%u];\n", p->layout->word_count / 4);
  bk_print_word_macros(p, "zero");
}

static void print_input(const bk_printer *p, uint32_t view, uint32_t b) {
  const bk_view_format *format = format_of(p, view);
  uint32_t row = bk_shader_view_word(view) + 1;
  bk_text_format(p->out, "uniform highp %ssampler2D input%u;\n", format->is_picture ? "" : "u",
                 view);
  if (format->is_picture) {
    bk_text_format(p->out,
                   "#define pixel%u(byte) uvec4(texelFetch(input%u, "
                   "in_picture((byte) >> 2, WORD(%u)), 0) * 255.0 + 0.5)\n"
                   "uint get%u(uint at) {\n"
                   "  uvec4 bytes = pixel%u(at << 2) << uvec4(0, 8, 16, 24);\n"
                   "  return bytes.r | bytes.g | bytes.b | bytes.a;\n"
                   "}\n",
                   b, view, row, b, b);
    return;
  }
  bk_text_format(p->out, "uint get%u(uint at) { return texelFetch(input%u, in_square(", b, view);
  if (format->lanes == 1) {
    bk_text_format(p->out, "at, WORD(%u)), 0).x; }\n", row);
  } else {
    bk_text_format(p->out, "at >> %u, WORD(%u)), 0)[at & %uu]; }\n", format->lanes / 2, row,
                   format->lanes - 1);
  }
}

static void print_output(const bk_printer *p, uint32_t view, uint32_t b) {
  const bk_view_format *format = format_of(p, view);
  bk_text_format(p->out, "#define m%u own%u\n#define pixel%u(byte) own%u\n", b, view, b, view);
  if (!format->lanes) {
    bk_print_accessors(p, b, "0u", "");
  } else if (format->lanes == 1) {
    bool is_one_cell = format->cell_bytes == 4;
    bk_print_accessors(p, b, "m%u.r", is_one_cell ? "m%u.r = x" : "if (at == own_word) m%u.r = x");
  } else {
    bk_print_accessors(p, b, "m%u[(at - own_word) & 3u]", "keep(m%u, at - own_word, x)");
  }
}

static void print_place(const bk_printer *p) {
  const int64_t *size = p->facts->size;
  bk_text_add(p->out, "  uvec3 place = ");
  if (drawn_format(p)->is_picture) {
    bk_text_add(p->out, "uvec3(gl_FragCoord.xy, 0);\n");
    return;
  }
  bk_text_add(p->out, "uvec3(cell, 0, 0);\n");
  int last = size[2] != 1 ? 2 : size[1] != 1;
  for (int axis = 0; axis < last; axis++) {
    bk_text_format(p->out, "  uint size%d = ", axis);
    bool is_known = size[axis] != BK_UNKNOWN;
    bk_text_format(p->out, is_known ? "%uu;\n" : "WORD(%u);\n",
                   (uint32_t)(is_known ? size[axis] : BK_WORD_SIZE + axis));
    bk_text_format(p->out,
                   "  place[%d] = place[%d] / size%d;\n  place[%d] -= place[%d] * size%d;\n",
                   axis + 1, axis, axis, axis, axis + 1, axis);
  }
}

// An output itself cannot be indexed by a variable, so its texel is put together in `ownN`.
static void print_entry(const bk_printer *p) {
  uint32_t attachments = 0;
  for (uint32_t w = 0; w + 1 < p->layout->view_count; w++) {
    uint32_t binding = p->layout->binding[w];
    if (is_drawn(p, w)) {
      bk_text_format(p->out,
                     "layout(location = %u) out %svec4 output%u;\nuvec4 own%u = uvec4(0);\n",
                     attachments++, format_of(p, w)->is_picture ? "" : "u", w, w);
    }
    if (binding == BK_UNBOUND) continue;
    (p->ir->buffers[w].space == BK_SPACE_INPUT ? print_input : print_output)(p, w, binding);
  }
  if (fault_binding(p) != BK_UNBOUND) {
    bk_text_format(p->out, "layout(location = %u) out uvec4 fault;\nuvec4 m%u = uvec4(0);\n",
                   attachments, fault_binding(p));
  }
  bk_text_add(p->out, "void run(uint cell) {\n");
  print_place(p);
  bk_print_arrays(p, BK_SPACE_LOCAL, "  ", "");
}

static void print_exit(const bk_printer *p) {
  const bk_view_format *format = drawn_format(p);
  uint32_t texel_bytes = 4 * format->lanes;
  bk_text_format(p->out,
                 "void main() {\n"
                 "  uint texel = uint(gl_FragCoord.y) * WORD(%d) + uint(gl_FragCoord.x);\n"
                 "  own_word = texel * %uu;\n"
                 "  zero = ZERO;\n",
                 BK_WORD_WIDTH, format->lanes);
  if (format->is_picture) {
    bk_text_add(p->out, "  run(texel);\n");
  } else if (texel_bytes == format->cell_bytes) {
    bk_text_format(p->out, "  if (texel < WORD(%d)) run(texel);\n", BK_WORD_CELLS);
  } else {
    bk_text_format(p->out,
                   "  uint end = min(((texel + 1u) * %uu - 1u) / %uu + 1u, WORD(%d));\n"
                   "  for (uint cell = texel * %uu / %uu; cell < end; cell++) run(cell);\n",
                   texel_bytes, format->cell_bytes, BK_WORD_CELLS, texel_bytes, format->cell_bytes);
  }
  // With the quarter, a byte comes out right whether the GPU rounds or truncates.
  const char *copy =
      format->is_picture ? "  output%u = (vec4(own%u) + 0.25) / 255.0;\n" : "  output%u = own%u;\n";
  for (uint32_t w = 0; w + 1 < p->layout->view_count; w++) {
    if (is_drawn(p, w)) bk_text_format(p->out, copy, w, w);
  }
  if (fault_binding(p) != BK_UNBOUND) bk_text_format(p->out, "  fault = m%u;\n", fault_binding(p));
  bk_text_add(p->out, "}\n");
}

const bk_dialect_rules bk_webgl_dialect = {
    .abilities = {.divides = true},
    .takes_liberties = true,
    .owns_words = true,
    .spellings = {spellings},
    .print_preamble = print_preamble,
    .print_entry = print_entry,
    .print_exit = print_exit,
};
