// A kernel in memory: a flat list of instructions in single assignment. See docs/internals/ir.md.
#ifndef BK_COMPILER_IR_IR_H
#define BK_COMPILER_IR_IR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

enum {
  BK_MAX_BUFFERS = 256,
  BK_MAX_PARAMS = 1024,
  BK_MAX_DEPTH = 256,
  BK_MAX_INSTRUCTIONS = 1 << 18,
  BK_MAX_LOCAL_ELEMENTS = 1 << 16,  // all of a kernel's local arrays together
};

typedef enum { BK_VOID, BK_BOOL, BK_I32, BK_F32, BK_F64 } bk_type;

typedef enum {
  BK_ELEMENT_F32,
  BK_ELEMENT_F64,
  BK_ELEMENT_F16,
  BK_ELEMENT_I32,  // Uint32Array too: signedness belongs to the operations
  BK_ELEMENT_I16,
  BK_ELEMENT_U16,
  BK_ELEMENT_I8,
  BK_ELEMENT_U8,
  BK_ELEMENT_COUNT
} bk_element;

typedef enum {
  BK_SPACE_INPUT,   // only read
  BK_SPACE_OUTPUT,  // only written, and every element is
  BK_SPACE_UPDATE,  // keeps what the kernel does not write, and may be read
  BK_SPACE_LOCAL,   // private to a thread
  BK_SPACE_SHARED,  // private to a workgroup; only the optimiser declares these
} bk_space;

typedef enum {
#define BK_OPCODE(constant, name, operands, kind, weight) BK_OP_##constant,
#include "compiler/ir/opcodes.def"
#undef BK_OPCODE
  BK_OP_COUNT,
  BK_OP_FIRST_INTERNAL = BK_OP_DRIVER_MATH
} bk_op;

// The immediate of `driver_math`. A function of one operand is given it twice.
typedef enum {
  BK_MATH_SIN,
  BK_MATH_COS,
  BK_MATH_TAN,
  BK_MATH_ASIN,
  BK_MATH_ACOS,
  BK_MATH_ATAN,
  BK_MATH_ATAN2,
  BK_MATH_EXP,
  BK_MATH_LOG,
  BK_MATH_LOG2,
  BK_MATH_LOG10,
  BK_MATH_POW,
  BK_MATH_COUNT
} bk_driver_math;

typedef enum {
  BK_IR_PUBLIC,       // what a front end may write, within the stated limits
  BK_IR_FOR_SHADERS,  // and `driver_math`, which no CPU has
  BK_IR_INTERNAL,     // the optimiser's output: internal opcodes, shared arrays, spare immediates
} bk_ir_level;

typedef enum {
  BK_KIND_LEAF,
  BK_KIND_NUMBER,   // operands and result share one type: i32, f32 or f64
  BK_KIND_FLOAT,    // ... f32 or f64
  BK_KIND_INTEGER,  // ... i32
  BK_KIND_LOGIC,    // ... i32 or bool
  BK_KIND_COMPARE,
  BK_KIND_MIXED,  // pure, with a typing rule of its own
  BK_KIND_MEMORY,
  BK_KIND_SUBGROUP,  // takes other threads' operands too, so it stays where it is
  BK_KIND_EFFECT,
  BK_KIND_CONTROL,
} bk_op_kind;

typedef struct {
  const char *name;
  int operands;
  bk_op_kind kind;
  int weight;
} bk_op_info;

extern const bk_op_info bk_ops[BK_OP_COUNT];

// The position of the instruction that defines it.
typedef uint32_t bk_value;

typedef union {
  int64_t i;
  double f;  // `const` of type f32 (already rounded) or f64
} bk_immediate;

// The value of a parameter.
typedef union {
  int32_t i32;
  float f32;
  double f64;
} bk_scalar;

static inline double bk_scalar_value(bk_scalar scalar, bk_type type) {
  if (type == BK_I32) return scalar.i32;
  return type == BK_F32 ? scalar.f32 : scalar.f64;
}

typedef struct {
  uint8_t op;    // bk_op
  uint8_t type;  // bk_type
  uint16_t count;
  uint32_t first;  // of its `count` entries in bk_ir.operands
  bk_immediate imm;
} bk_instr;

typedef struct {
  bk_element element;
  bk_space space;
  int32_t length;  // of a local or shared array; the launch gives the others'
} bk_buffer_decl;

// Buffers that a launch binds come first, then local and shared arrays.
typedef struct {
  bk_instr *instrs;
  bk_value *operands;
  uint32_t count, operand_count, capacity, operand_capacity;
  uint32_t buffer_count, param_count;
  bool reproducible;  // forbids reordering a sum of floats
  bool approximate;   // allows an f32 division by a square root to be a few ulp off
  // It is written for a workgroup to run each thread. So no two iterations of a loop store to one
  // element of an output, and a sum may be regrouped even where the loop looks at it.
  bool for_groups;
  bk_buffer_decl buffers[BK_MAX_BUFFERS];
  uint8_t param_types[BK_MAX_PARAMS];  // bk_type: i32, f32 or f64
} bk_ir;

// The operands of a `fail` that some thread reached; all zeros when none did.
typedef struct {
  int32_t code;
  int32_t detail;
} bk_fault;

// Codes above zero belong to the program.
enum { BK_FAULT_DRIVER_LOOP_LIMIT = -1 };

// What is known of a launch when its code is generated: each entry is a value or BK_UNKNOWN.
#define BK_UNKNOWN INT64_MIN
typedef struct {
  int64_t size[3];
  const int64_t *lengths;  // one for each bound buffer, or NULL when none is known
  const int64_t *params;   // one for each parameter (only i32 can be known), or NULL
} bk_facts;

// The same in one row: three sizes, each bound buffer's length, then each parameter.
enum { BK_MAX_FACTS = 3 + BK_MAX_BUFFERS + BK_MAX_PARAMS };

static inline bk_facts bk_facts_in_row(const int64_t *row, uint32_t binding_count) {
  return (bk_facts){{row[0], row[1], row[2]}, row + 3, row + 3 + binding_count};
}

// The place in that row of what the instruction reads or, for `thread`, stays below; or -1.
int bk_fact_of(const bk_instr *instr, uint32_t binding_count);

// An empty program with the declarations of `like`, or with none. NULL when out of memory.
bk_ir *bk_ir_create(const bk_ir *like);
bk_ir *bk_ir_copy(const bk_ir *ir);
void bk_ir_free(bk_ir *ir);

// The new instruction is `ir->count - 1`. False when out of memory.
bool bk_ir_append(bk_ir *ir, bk_op op, bk_type type, bk_immediate imm, const bk_value *operands,
                  uint32_t count);

// How many buffers a launch binds.
uint32_t bk_ir_bound_buffers(const bk_ir *ir);

// Whether its blocks nest so deeply that passes, which recurse into each, need a deep stack.
bool bk_ir_nests_deeply(const bk_ir *ir);

static inline const bk_value *bk_operands(const bk_ir *ir, bk_value value) {
  return ir->operands + ir->instrs[value].first;
}

static inline bool bk_is_float(bk_type type) { return type == BK_F32 || type == BK_F64; }

// Whether the opcode gives its immediate a meaning. In a front end's program the others' is 0.
bool bk_takes_immediate(bk_op op);

size_t bk_element_size(bk_element element);
// The type that a load gives and a store takes.
bk_type bk_element_type(bk_element element);
// The element that holds an i32, an f32 or an f64 as it is.
bk_element bk_element_for(bk_type type);

#endif
