// What the parts of the shader printer share.
//
// Both dialects get the same statements, spelled through the macros that dialect.c defines. An i32
// is a `uint`, on which overflow is defined in both; signed operations cast. On a device without
// f64 a double is a pair of words, which can be moved and converted but not computed with.
#ifndef BK_COMPILER_GPU_PRINT_PRINTER_H
#define BK_COMPILER_GPU_PRINT_PRINTER_H

#include "base/text.h"
#include "compiler/gpu/print/shader.h"

typedef struct {
  const bk_gpu_kernel *kernel;
  const bk_ir *ir;
  const bk_facts *facts;
  const bk_shader_target *target;
  const bk_shader_layout *layout;
  bool glsl, watch_loops;
  bool imprecise;  // GLSL without `precise`
  bk_text *out;
  int depth;
} bk_printer;

// layout.c
void bk_shader_lay_out(const bk_printer *p, bk_shader_layout *layout);
uint32_t bk_shader_view_word(uint32_t view);
// The room that a local array takes among a thread's spilled bytes; 0 if it is not spilled.
uint32_t bk_shader_spilled_bytes(const bk_printer *p, uint32_t buffer);

// dialect.c: all that comes before the helpers, and between them and the first statement.
void bk_print_macros(const bk_printer *p);
void bk_print_entry(const bk_printer *p);
const char *bk_shader_type(bk_type type);

// helpers.c: the functions that `body` calls.
void bk_print_helpers(const bk_printer *p, const char *body);

// expression.c
void bk_print_value(const bk_printer *p, bk_value value);
// Prints `pattern` with $0, $1 and $2 replaced by those values.
void bk_print_pattern(const bk_printer *p, const char *pattern, const bk_value *values);
// False when the device cannot compute it.
bool bk_print_expression(const bk_printer *p, bk_value value);

// access.c
void bk_print_length(const bk_printer *p, uint32_t buffer);
void bk_print_load(const bk_printer *p, bk_value value);
void bk_print_write(const bk_printer *p, bk_value value);
// An element of the fault view, as something to assign to.
void bk_print_fault_word(const bk_printer *p, int word);

#endif
