// What every dialect declares in the same way.
#include "compiler/gpu/print/printer.h"

const char *bk_shader_type(bk_type type) {
  static const char *const names[] = {"void", "bool", "uint", "float", "DOUBLE"};
  return names[type];
}

void bk_print_define(const bk_printer *p, const char *name, const char *meaning) {
  bk_text_format(p->out, "#define %s %s\n", name, meaning);
}

bool bk_binding_is(const bk_shader_layout *layout, uint32_t binding, const bool *property) {
  for (uint32_t w = 0; w < layout->view_count; w++) {
    if (layout->binding[w] == binding && property[w]) return true;
  }
  return false;
}

void bk_print_arrays(const bk_printer *p, bk_space space, const char *prefix, const char *suffix) {
  for (uint32_t b = 0; b < p->ir->buffer_count; b++) {
    const bk_buffer_decl *buffer = &p->ir->buffers[b];
    if (buffer->space != space || buffer->length == 0 || bk_shader_spilled_bytes(p, b)) continue;
    bk_text_format(p->out, "%s%s a%u[%d]%s;\n", prefix,
                   bk_shader_type(bk_element_type(buffer->element)), b, buffer->length, suffix);
  }
}

void bk_print_accessors(const bk_printer *p, uint32_t binding, const char *get, const char *put) {
  bk_text_format(p->out, "#define get%u(at) ", binding);
  bk_text_format(p->out, get, binding);
  bk_text_format(p->out, "\n#define put%u(at, x) ", binding);
  bk_text_format(p->out, put, binding);
  bk_text_add(p->out, "\n");
}

void bk_print_word_macros(const bk_printer *p, const char *zero) {
  bool is_uniform = p->layout->words_binding == BK_UNBOUND;
  bk_print_define(p, "WORD(i)", is_uniform ? BK_SHADER_WORDS "[(i) / 4][(i) % 4]" : "m0[i]");
  // Without `precise`, only a detour through integers stops a compiler from regrouping floats.
  // It adds, because two exclusive ors in a row would cancel.
  bk_text_format(p->out, "#define ZERO WORD(%d)\n#define OPAQUE(x) FROM_BITS(BITS(x) + %s)\n",
                 BK_WORD_ZERO, zero);
}

// For a spilled array, aN is the offset of this thread's copy, in elements.
void bk_print_spills(const bk_printer *p) {
  const int32_t *group = p->kernel->group;
  if (!p->layout->spill_bytes) return;
  bk_text_format(p->out,
                 "  uint spill = (((GROUP.z * GROUPS.y + GROUP.y) * GROUPS.x + GROUP.x) * %du + "
                 "LOCAL_INDEX) * %uu;\n",
                 group[0] * group[1] * group[2], p->layout->spill_bytes);
  for (uint32_t b = 0, before = 0; b < p->ir->buffer_count;
       before += bk_shader_spilled_bytes(p, b++)) {
    if (!bk_shader_spilled_bytes(p, b)) continue;
    bk_text_format(p->out, "  uint a%u = (spill + %uu) / %uu;\n", b, before,
                   (uint32_t)bk_element_size(p->ir->buffers[b].element));
  }
}
