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

  // On vectors of `type`. A mask is of type bool: a bit for each lane where the target has
  // registers
  // for masks, and otherwise a vector with all bits of a lane set, or none.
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
  BK_V_LT_U,       // see bk_target.has_unsigned
  BK_V_LE,         // floats only
  BK_V_UNORDERED,  // only for targets whose `min` drops NaN
  BK_V_SHL,        // by a vector of counts below 32, or without one by `imm`
  BK_V_SHR,
  BK_V_SHR_U,
  BK_V_MUL_HIGH_U,
  BK_V_NOT,       // only on mask registers
  BK_V_LOGIC,     // a, b, c: each bit is bit 4a + 2b + c of `imm`. See bk_target.has_logic
  BK_V_ROTATE,    // left by `imm`; likewise
  BK_V_ESTIMATE,  // of one over an f32's square root. See bk_target.has_estimates
  BK_V_SQRT,
  BK_V_ABS,      // i32 only
  BK_V_ROUND,    // `detail` is the bk_op
  BK_V_FMA,      // a * b + c, with the signs in `detail`
  BK_V_SELECT,   // mask, a, b
  BK_V_BLEND,    // a, b: the 32-bit lanes whose bit is set in `imm` come from b; without masks only
  BK_V_PERMUTE,  // value, indices
  BK_V_LOOKUP,   // low, high, indices into both, as wide as the lanes; with masks only
  BK_V_TO_FLOAT,  // from what `detail` says
  BK_V_TO_INT,
  BK_V_WIDEN,       // half `imm` of a vector of 32-bit lanes, as `detail` says
  BK_V_NARROW,      // low, and high where doubles take two registers: the reverse
  BK_V_SPLAT,       // from a general register
  BK_V_FIRST_LANE,  // to a general register
  BK_V_ANY,         // to a general register: zero for an empty mask, and on x64 a bit for each lane
  // With mask registers, a mask may be the fourth source of a load, gather, store or scatter. Lanes
  // outside it touch no memory, and load zero.
  BK_V_LOAD,        // address
  BK_V_LOAD_WIDE,   // address, of f32 or i32 elements that become doubles. See has_wide_loads
  BK_V_LOAD_SPLAT,  // address, of a float or an i32
  BK_V_GATHER,      // base, vector of indices as wide as the lanes
  BK_V_STORE,       // address, value. See bk_target.stores_truncate
  BK_V_SCATTER,     // as a gather, then the value; with masks only, and not of narrow elements
  BK_V_STORE_LANE,  // address, value: the first lane's float

  // Before register allocation only. Conditions are `a detail b`.
  BK_L_IF,  // a, b; `imm` says that the second side is rare
  BK_L_ELSE,
  BK_L_END_IF,
  BK_L_LOOP,      // optionally a, b: whether to run at all; `imm` says that it polls
  BK_L_EXIT,      // a, b
  BK_L_END_LOOP,  // a, b: whether to go round again

  // After it only. None but `compare` changes the flags.
  BK_S_MOVE,   // from anywhere
  BK_S_SPILL,  // to the frame at `imm`
  BK_V_MOVE,
  BK_V_SPILL,
  BK_M_COMPARE,  // a, b: `a` may be in the frame if `b` is 0
  BK_M_BRANCH,   // to label `imm` if `detail` holds
  BK_M_LABEL,    // `detail` says that a loop starts here
  BK_M_RETURN,
} bk_machine_op;

static inline bool bk_is_vector_op(bk_machine_op op) {
  return (op >= BK_V_ADD && op <= BK_V_STORE_LANE) || op == BK_V_MOVE || op == BK_V_SPILL;
}

static inline bool bk_is_comparison(bk_machine_op op) {
  return op >= BK_V_EQ && op <= BK_V_UNORDERED;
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
// Any function of these three is its own truth table.
enum { BK_LOGIC_A = 0xf0, BK_LOGIC_B = 0xcc, BK_LOGIC_C = 0xaa };

// What the 32-bit side of a widening or narrowing holds.
typedef enum {
  BK_AS_INT,       // a number, converted
  BK_AS_FLOAT,     // likewise
  BK_AS_UNSIGNED,  // likewise; widening only. See bk_target.has_unsigned
  BK_AS_SIGNED,    // sign-extended bits; widening only
  BK_AS_TOP,       // the top word's bits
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

typedef struct bk_target bk_target;
typedef struct bk_virtual_code bk_virtual_code;

typedef struct {
  const bk_target *target;
  const bk_machine_instr *instrs;
  uint32_t count, labels;
  bk_bytes pool;  // vector constants
} bk_machine_code;

typedef enum { BK_SCALAR, BK_VECTOR, BK_MASK, BK_CLASSES, BK_NO_CLASS } bk_register_class;

struct bk_target {
  const char *name;
  int lanes;
  int vector_bytes;           // of a register
  int registers[BK_CLASSES];  // none for masks, if those are vectors
  const bk_target *narrower;  // the same instructions on fewer lanes, or NULL
  bool min_keeps_nan;         // otherwise `min` and `max` give the second source if either is NaN
  bool to_int_saturates;      // otherwise what does not fit gives -2^31
  bool permutes_bytes;        // otherwise `permute` has an index for each 32-bit lane
  bool stores_truncate;       // otherwise narrow integers must already be in their unsigned range
  bool has_wide_loads, has_unsigned, has_logic;
  bool lacks_halves;
  bool prefers_blends;      // to a gather, where the lanes' addresses are known
  bool has_estimates;       // good to 11 bits, but perhaps infinite for subnormal numbers
  bool has_fine_estimates;  // good to 14 bits, for those too
  // The vector sources, as bits, of which one may stay in memory.
  unsigned (*memory_sources)(const bk_machine_instr *instr);
  // The class of a spare register that the instruction needs, if any. Both that and the result are
  // then kept apart from the sources.
  bk_register_class (*temporary_for)(const bk_machine_instr *instr);
  // Gives the pool, and straight after it the routine.
  bk_bytes (*encode)(bk_arena *arena, const bk_machine_code *code);
  // In place of those three, where someone else allocates the registers.
  bk_bytes (*translate)(const bk_virtual_code *code, size_t array_bytes);
};

static inline bool bk_has_masks(const bk_target *target) { return target->registers[BK_MASK]; }

// How many registers all lanes of `type` take.
static inline int bk_parts_of(const bk_target *target, bk_type type) {
  return type == BK_F64 ? 8 * target->lanes / target->vector_bytes : 1;
}

// The target, or the narrower one that has this many lanes.
static inline const bk_target *bk_with_lanes(const bk_target *target, int lanes) {
  while (target->lanes != lanes) target = target->narrower;
  return target;
}

extern const bk_target bk_avx2_target;
extern const bk_target bk_avx512_target;
extern const bk_target bk_neon_target;
extern const bk_target bk_wasm_target;
extern const bk_target bk_relaxed_wasm_target;

#endif
