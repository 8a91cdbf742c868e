// What the parts of the shader printer share.
//
// Every dialect gets the same statements, spelled through the macros that it defines. An i32
// is a `uint`, on which overflow is defined in all; signed operations cast. On a device without
// f64 a double is a pair of words, which can be moved and converted but not computed with.
#ifndef BK_COMPILER_GPU_PRINT_PRINTER_H
#define BK_COMPILER_GPU_PRINT_PRINTER_H

#include "base/text.h"
#include "compiler/gpu/print/shader.h"

typedef struct bk_printer bk_printer;

// Each has a file in ../dialects.
typedef struct {
  bk_abilities abilities;
  bool has_pointers;  // a typed one for each view; otherwise there are only arrays of words
  // Its compilers may assume that there is no NaN, and regroup floats that are not PRECISE.
  bool takes_liberties;
  const char *spellings;  // the macros that depend on no kernel
  // Optional: its own way to write an operation on f32, or NULL for the usual one.
  const char *(*f32_pattern)(const bk_printer *p, bk_op op, bool same_operands);
  void (*print_preamble)(const bk_printer *p);  // all else that comes before the helpers
  void (*print_entry)(const bk_printer *p);     // from them to the thread's local arrays
} bk_dialect_rules;

extern const bk_dialect_rules bk_opencl_dialect;
extern const bk_dialect_rules bk_glsl_dialect;

struct bk_printer {
  const bk_gpu_kernel *kernel;
  const bk_ir *ir;
  const bk_facts *facts;
  const bk_shader_target *target;
  const bk_shader_layout *layout;
  const bk_dialect_rules *dialect;
  bool watch_loops;
  bool imprecise;  // the dialect takes liberties, and the device has no `precise` to stop them
  bk_text *out;
  int depth;
};

// layout.c
void bk_shader_lay_out(const bk_printer *p, bk_shader_layout *layout);
uint32_t bk_shader_view_word(uint32_t view);
// The room that a local array takes among a thread's spilled bytes; 0 if it is not spilled.
uint32_t bk_shader_spilled_bytes(const bk_printer *p, uint32_t buffer);

// declarations.c
const char *bk_shader_type(bk_type type);
void bk_print_define(const bk_printer *p, const char *name, const char *meaning);
// Whether any view at this binding has the property.
bool bk_binding_is(const bk_shader_layout *layout, uint32_t binding, const bool *property);
void bk_print_arrays(const bk_printer *p, bk_space space, const char *prefix, const char *suffix);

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
// The statement that must come before the instruction, if it is the first load of a vector.
void bk_print_vector_load(const bk_printer *p, bk_value value);
void bk_print_load(const bk_printer *p, bk_value value);
void bk_print_write(const bk_printer *p, bk_value value);
// An element of the fault view, as something to assign to.
void bk_print_fault_word(const bk_printer *p, int word);

#endif
