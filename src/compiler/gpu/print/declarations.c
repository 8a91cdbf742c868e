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
