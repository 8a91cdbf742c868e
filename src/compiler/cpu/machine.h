// An idealised vector machine, of which each architecture's encoder is a thin translation.
#ifndef BK_COMPILER_CPU_MACHINE_H
#define BK_COMPILER_CPU_MACHINE_H

#include "compiler/build/program.h"

// Sources are listed after each operation. `address` stands for two: a base (none: the frame) and
// an index (or none), to which `imm` adds bytes; `detail` is then the bk_element.
typedef enum {
  // On 32 bits of general registers, zero-extended. The second source may be an immediate.
  BK_S_ADD,
  BK_S_SUB,
  BK_S_MUL,
  BK_S_AND,
  BK_S_OR,
  BK_S_XOR,
  BK_S_SHL,
  BK_S_SHR,
  BK_S_SHR_U,
  BK_S_MUL_HIGH_U,
  BK_S_SELECT,      // a, b, x, y: all 64 bits of x if a `detail` b holds, else of y
  BK_S_WIDEN,       // sign-extends to 64 bits
  BK_S_ADDRESS,     // address
  BK_S_LOAD,        // address
  BK_S_STORE,       // address, value
  BK_S_ATOMIC_ADD,  // address, value

  // On vectors of `type`. A mask has all bits of a lane set, or none.
  BK_V_ADD,
  BK_V_SUB,
  BK_V_MUL,
  BK_V_DIV,
  BK_V_MIN,  // see bk_target.min_keeps_nan
  BK_V_MAX,
  BK_V_AND,
  BK_V_OR,
  BK_V_XOR,
  BK_V_AND_NOT,  // a & ~b
  BK_V_EQ,
  BK_V_LT,
  BK_V_LE,         // floats only
  BK_V_UNORDERED,  // only for targets whose `min` drops NaN
  BK_V_SHL,        // by a vector of counts below 32, or without one by `imm`
  BK_V_SHR,
  BK_V_SHR_U,
  BK_V_MUL_HIGH_U,
  BK_V_SQRT,
  BK_V_ABS,      // i32 only
  BK_V_ROUND,    // `detail` is the bk_op
  BK_V_FMA,      // a * b + c, with the signs in `detail`
  BK_V_SELECT,   // mask, a, b
  BK_V_BLEND,    // a, b: the 32-bit lanes whose bit is set in `imm` come from b
  BK_V_PERMUTE,  // value, indices
  BK_V_TO_FLOAT,
  BK_V_TO_INT,
  BK_V_WIDEN,       // half `imm` of a vector of 32-bit lanes, as `detail` says
  BK_V_NARROW,      // low, high: the reverse
  BK_V_SPLAT,       // from a general register
  BK_V_FIRST_LANE,  // to a general register
  BK_V_ANY,         // to a general register: zero for an empty mask
  BK_V_LOAD,        // address
  BK_V_LOAD_SPLAT,  // address, of a float or an i32
  BK_V_GATHER,      // base, vector of indices as wide as the lanes
  BK_V_STORE,       // address, value: narrow integers must already be in their unsigned range
  BK_V_STORE_LANE,  // address, value: the first lane's float

  // Before register allocation only. Conditions are `a detail b`.
  BK_L_IF,  // a, b; `imm` says that the second side is rare
  BK_L_ELSE,
  BK_L_END_IF,
  BK_L_LOOP,      // optionally a, b: whether to run at all
  BK_L_EXIT,      // a, b
  BK_L_END_LOOP,  // a, b: whether to go round again

  // After it only. None but `compare` changes the flags.
  BK_S_MOVE,   // from anywhere
  BK_S_SPILL,  // to the frame at `imm`
  BK_V_MOVE,
  BK_V_SPILL,
  BK_M_COMPARE,
  BK_M_BRANCH,  // to label `imm` if `detail` holds
  BK_M_LABEL,   // `detail` says that a loop starts here
  BK_M_RETURN,
} bk_machine_op;

static inline bool bk_is_vector_op(bk_machine_op op) {
  return (op >= BK_V_ADD && op <= BK_V_STORE_LANE) || op == BK_V_MOVE || op == BK_V_SPILL;
}

// Each is the opposite of its neighbour: flip the low bit.
typedef enum {
  BK_IF_EQ,
  BK_IF_NE,
  BK_IF_LT,
  BK_IF_GE,
  BK_IF_LE,
  BK_IF_GT,
  BK_IF_BELOW,
  BK_IF_NOT_BELOW,
  BK_ALWAYS,
} bk_condition;

enum { BK_NEGATE_PRODUCT = 1, BK_NEGATE_ADDEND = 2 };

// What the 32-bit side of a widening or narrowing holds.
typedef enum {
  BK_AS_INT,     // a number, converted
  BK_AS_FLOAT,   // likewise
  BK_AS_SIGNED,  // sign-extended bits; widening only
  BK_AS_TOP,     // the top word's bits
} bk_narrow_kind;

typedef enum { BK_NOWHERE, BK_IN_REGISTER, BK_IMMEDIATE, BK_IN_FRAME, BK_IN_POOL } bk_where;

typedef struct {
  int32_t where;  // bk_where
  int32_t at;     // the register's number, the immediate, or a byte offset
} bk_location;

enum { BK_MAX_SOURCES = 4, BK_MAX_REGISTERS = 32 };

typedef struct {
  uint8_t op, type, detail;
  uint8_t result, temporary;
  int32_t imm;
  bk_location sources[BK_MAX_SOURCES];
} bk_machine_instr;

typedef BK_LIST(uint8_t) bk_bytes;

typedef struct {
  const bk_machine_instr *instrs;
  uint32_t count, labels;
  bk_bytes pool;  // vector constants
} bk_machine_code;

typedef enum { BK_SCALAR, BK_VECTOR, BK_CLASSES } bk_register_class;

typedef struct {
  const char *name;
  int lanes;  // of 32 bits
  int registers[BK_CLASSES];
  bool min_keeps_nan;     // otherwise `min` and `max` give the second source if either is NaN
  bool to_int_saturates;  // otherwise what does not fit gives -2^31
  bool permutes_bytes;    // otherwise `permute` has an index for each 32-bit lane
  // The vector sources, as bits, of which one may stay in memory.
  unsigned (*memory_sources)(const bk_machine_instr *instr);
  // Then the result and a spare vector register are both kept apart from the sources.
  bool (*needs_temporary)(const bk_machine_instr *instr);
  // Gives the pool, and straight after it the routine.
  bk_bytes (*encode)(bk_arena *arena, const bk_machine_code *code);
} bk_target;

extern const bk_target bk_avx2_target;
extern const bk_target bk_neon_target;

#endif
