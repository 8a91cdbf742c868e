// The optimiser's form of a kernel: the IR, with its nesting and what is known of each value.
#ifndef BK_COMPILER_BUILD_PROGRAM_H
#define BK_COMPILER_BUILD_PROGRAM_H

#include "base/arena.h"
#include "compiler/ir/ir.h"

#define BK_NONE UINT32_MAX

// Inclusive. It holds wherever the value is computed, whatever branch led there, so code may be
// moved or run for masked lanes without making it false.
typedef struct {
  int32_t low, high;
} bk_interval;

#define BK_ANY_INT ((bk_interval){INT32_MIN, INT32_MAX})

typedef struct {
  uint8_t op;    // bk_op
  uint8_t type;  // bk_type
  bool varying;  // differs between a vector's lanes
  bool opaque;   // has a range that its operands do not imply, so it is never taken apart
  uint32_t count;
  const bk_value *operands;
  bk_immediate imm;
  bk_interval range;  // of an i32
  bk_value parent;    // the enclosing `if` or `loop`, or BK_NONE
  bk_value middle;    // an `if`'s `else`; the first instruction after a loop's carried values
  bk_value end;       // the `end_if` or `end_loop` of an `if` or `loop`
} bk_node;

typedef struct bk_observer bk_observer;

typedef struct {
  bk_arena *arena;
  bk_node *nodes;
  uint32_t count;
  bk_ir *decls;  // buffers, parameters and flags; it holds no instructions
  const bk_facts *facts;
  bk_interval threads[3];    // the ids that this program is run for
  bk_observer *observer;     // or NULL
  const bool *private_sums;  // the buffers that no two threads add to at once; or NULL
} bk_program;

// The vectoriser's loads and stores keep these flags above the buffer's number. Its accesses are in
// bounds unless marked as checked.
enum {
  BK_ACCESS_VECTOR = 1 << 16,  // the lanes take consecutive elements, from the index on
  BK_ACCESS_CHECKED = 1 << 17,
  BK_ACCESS_WORDS = 1 << 18,  // each lane takes 32 bits, however narrow the elements are
  // One more operand says which lanes take part; the others load zero, and need not be in bounds.
  // A masked store that is not of consecutive elements scatters.
  BK_ACCESS_MASKED = 1 << 19,
};

// The immediate of an `inverse_sqrt` whose operand is a normal positive number, infinity or NaN.
enum { BK_RADICAND_IS_POSITIVE = 1 };

// The immediate of an `if` that only the vectoriser's slow paths hang on.
enum { BK_ELSE_IS_RARE = 1 };

static inline uint32_t bk_buffer_of(const bk_node *access) { return (uint16_t)access->imm.i; }

static inline bool bk_is_private_sum(const bk_program *program, uint32_t buffer) {
  return program->private_sums && program->private_sums[buffer];
}

// `facts` may be NULL. Both are borrowed for the arena's life.
bk_program *bk_program_import(bk_arena *arena, const bk_ir *ir, const bk_facts *facts);
// A copy on the heap: make it the last thing done in the arena.
bk_ir *bk_program_export(const bk_program *program);

// The same program for only the threads in `box`, which simplifying it again will make use of.
const bk_program *bk_within(const bk_program *program, const bk_interval box[3]);

// Whether the ids along this axis go as far as the launch's size, which is not known yet.
static inline bool bk_is_open(const bk_program *program, int axis) {
  return program->facts->size[axis] == BK_UNKNOWN && program->threads[axis].high == INT32_MAX - 1;
}

// The ids along the axis, or a guess where it is open.
int64_t bk_likely_extent(const bk_program *program, int axis);

// Fills in `parent`, `middle` and `end`.
void bk_program_link(bk_program *program);

// The buffer's length, or BK_UNKNOWN.
int64_t bk_known_length(const bk_program *program, uint32_t buffer);
// Whether `index` plus anything up to `span` - 1 is certainly inside the buffer.
bool bk_in_bounds(const bk_program *program, uint32_t buffer, bk_interval index, int32_t span);

// Whether the instruction can be moved, shared and dropped freely.
bool bk_is_pure(const bk_program *program, const bk_node *node);
// The position after the results of the `if` or `loop` at `opener`.
bk_value bk_after(const bk_program *program, bk_value opener);
// The position after the instruction, or after the whole `if` or `loop` that it opens.
bk_value bk_next_statement(const bk_program *program, bk_value at);
// The loop's `carried` instruction for `slot`, or BK_NONE.
bk_value bk_carried(const bk_program *program, bk_value loop, uint32_t slot);
// The innermost loop around `value`, or BK_NONE.
bk_value bk_loop_of(const bk_program *program, bk_value value);
bool bk_has_exit(const bk_program *program, bk_value loop);
// For an `if` on whether two integers are equal, which they seldom are: the side on which they are
// not, 0 or 1. Otherwise -1. `test` may be NULL.
int bk_unequal_side(const bk_program *program, bk_value opener, const bk_node **test);
// The loop's count where that is known, and otherwise a guess.
double bk_likely_iterations(const bk_program *program, bk_value loop);
// The instructions that one thread is likely to run from `from` up to `to`, which are in one block.
double bk_likely_work(const bk_program *program, bk_value from, bk_value to);
// How many operands name each value.
uint32_t *bk_use_counts(const bk_program *program);

static inline bk_value bk_operand_of(const bk_program *program, bk_value value, uint32_t index) {
  return program->nodes[value].operands[index];
}

static inline bool bk_is_int(const bk_program *program, bk_value value, int32_t *constant) {
  const bk_node *node = &program->nodes[value];
  if (node->op != BK_OP_CONST || bk_is_float(node->type)) return false;
  *constant = (int32_t)node->imm.i;
  return true;
}

static inline int64_t bk_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t bk_max(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t bk_ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }
static inline int64_t bk_extent(bk_interval range) { return (int64_t)range.high - range.low + 1; }

#endif
