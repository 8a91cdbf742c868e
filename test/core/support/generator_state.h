// What the two halves of the generator share: generator_values.c writes expressions, and
// generator.c the statements around them.
//
// C leaves the order of a call's arguments open, so no call here takes two that draw random
// numbers or emit instructions: a seed must mean the same under every compiler.
#ifndef BK_TEST_GENERATOR_STATE_H
#define BK_TEST_GENERATOR_STATE_H

#include "generator.h"

enum { GEN_MAX_POOL = 4096, GEN_MAX_AXES = 8, GEN_MAX_VALUES = 1 << 15 };

// How the program uses a buffer so that the order of threads cannot matter.
typedef enum {
  GEN_INPUT,
  GEN_OUTPUT,
  GEN_OWNED,    // each thread reads and writes only its own slots
  GEN_COUNTER,  // only added to
  GEN_SCATTER,  // written anywhere, with a value that depends on the index alone
  GEN_LOCAL,
} gen_role;

// An i32 and the largest value it takes, where that is known.
typedef struct {
  bk_value value;
  int64_t reach;
} gen_index;

typedef struct {
  test_case *c;
  bk_ir *ir;
  test_random random;
  bool has_f64;
  bk_value pool[GEN_MAX_POOL];  // values in scope that later code may use
  uint32_t pool_count;
  double magnitude[GEN_MAX_VALUES];  // in a whole-valued program, the most that a float can be
  gen_index axes[GEN_MAX_AXES];      // thread ids, then the iterations of enclosing loops
  uint32_t axis_count;
  gen_role roles[BK_MAX_BUFFERS];
  int32_t slots[BK_MAX_BUFFERS];  // elements for each thread, of outputs and owned buffers
  int64_t reach[BK_MAX_BUFFERS];  // the highest affine index used
  bk_value cell;                  // the thread's flat id
  int64_t iterations_left;        // how many more times loops may multiply the work
  int depth;
} generator;

#define GEN_EMIT(g, op, type, imm, ...)                       \
  gen_emit(g, op, type, imm, (const bk_value[]){__VA_ARGS__}, \
           sizeof((const bk_value[]){__VA_ARGS__}) / sizeof(bk_value))

bk_value gen_emit(generator *g, bk_op op, bk_type type, int64_t imm, const bk_value *operands,
                  size_t count);
bk_value gen_constant(generator *g, bk_type type, double value);
// `left op right`, of the left's type, with a constant on the right.
bk_value gen_with(generator *g, bk_op op, bk_value left, double right);
void gen_offer(generator *g, bk_value value);

bk_type gen_number_type(generator *g);
bk_type gen_type(generator *g);
// A value that is in scope, or a new leaf.
bk_value gen_pick(generator *g, bk_type type);
// A new computation.
bk_value gen_compute(generator *g, bk_type type);
bk_value gen_convert(generator *g, bk_value value, bk_type type);
// The bits of a float, as far as they are defined: 0 for a NaN.
bk_value gen_bits(generator *g, bk_value value);

// In a whole-valued program, clamps a float to the size that may be stored or carried.
bk_value gen_tame(generator *g, bk_value value);
enum { GEN_TAME_MAGNITUDE = 60 };

// A random buffer with that role, or -1.
int gen_buffer(generator *g, gen_role role);
bk_value gen_any_index(generator *g, int buffer);
bk_value gen_affine_index(generator *g, int buffer);
bk_value gen_own_index(generator *g, int buffer, int32_t slot);
bk_value gen_load(generator *g, int buffer, bk_value index);
// The type that gen_load gives and gen_store takes.
bk_type gen_buffer_type(const generator *g, int buffer);
void gen_store(generator *g, int buffer, bk_value index, bk_value value);

#endif
