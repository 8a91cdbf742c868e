// What the parts of the shader printer share.
//
// Every dialect gets the same statements, spelled through the macros that it defines. An i32
// is a `uint`, on which overflow is defined in all; signed operations cast. On a device without
// f64 a double is a pair of words, which can be moved and converted but not computed with.
//
// For WGSL's sake all that is printed keeps to a part of C: one variable to a declaration, braces
// around every branch, SELECT, BOTH and EITHER for ?:, && and ||, and brackets around any operation
// that is an operand of a shift or of a bitwise one.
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
  bool owns_words;  // no two threads run at once on one word of an output
  // It refuses operations on literals that would overflow, so constants are given names.
  bool names_constants;
  bool pools_locals;                            // `max_local` is for all local arrays together
  const char *spellings[2];                     // the macros that depend on no kernel
  void (*print_preamble)(const bk_printer *p);  // the other macros, and declarations
  void (*print_entry)(const bk_printer *p);     // from the helpers to the thread's first statement
  void (*print_exit)(const bk_printer *p);      // optional: what follows the thread's function
  char *(*translate)(const char *source);       // optional: gives new text, or NULL
} bk_dialect_rules;

extern const bk_dialect_rules bk_opencl_dialect, bk_glsl_dialect, bk_wgsl_dialect, bk_webgl_dialect;

// What dialects have in common: those with C's statements, and both kinds of GLSL.
extern const char bk_c_spellings[], bk_glsl_spellings[];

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
// Without pointers, binding N is read with getN(at) and written with putN(at, x). Each definition
// may have a %u for N.
void bk_print_accessors(const bk_printer *p, uint32_t binding, const char *get, const char *put);
// WORD(i), from a uniform array of vectors; ZERO; and OPAQUE(x), which adds that or a copy of it.
void bk_print_word_macros(const bk_printer *p, const char *zero);
// Where each spilled array starts. It needs GROUP and GROUPS, within the dispatch, and LOCAL_INDEX.
void bk_print_spills(const bk_printer *p);

// translate.c: expands macros, and puts declarations in WGSL's order.
char *bk_translate_to_wgsl(const char *source);

// liberties.c: how to write an operation on f32 for a dialect that takes them; NULL for as usual.
const char *bk_guarded_pattern(const bk_printer *p, bk_op op, bool same_operands);

// helpers.c: the functions that `body` calls.
void bk_print_helpers(const bk_printer *p, const char *body);

// expression.c
void bk_print_value(const bk_printer *p, bk_value value);
// Prints `pattern` with $0, $1 and $2 replaced by those values, and $N0 by whether $0 is NaN.
void bk_print_pattern(const bk_printer *p, const char *pattern, const bk_value *values);
// False when the device cannot compute it.
bool bk_print_expression(const bk_printer *p, bk_value value);

// subgroups.c: false for any other instruction.
bool bk_print_subgroup_operation(const bk_printer *p, bk_value value);

// access.c
void bk_print_length(const bk_printer *p, uint32_t buffer);
// The statement that must come before the instruction, if it is the first load of a vector.
void bk_print_vector_load(const bk_printer *p, bk_value value);
void bk_print_load(const bk_printer *p, bk_value value);
void bk_print_write(const bk_printer *p, bk_value value);
// Whether atomics are used on this view.
bool bk_shader_is_atomic(const bk_printer *p, uint32_t view);
// An element of the fault view, as something to assign to.
void bk_print_fault_word(const bk_printer *p, int word);

#endif
