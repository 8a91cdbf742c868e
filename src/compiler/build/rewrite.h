// Copies a program into a builder, letting a pass replace the instructions that it cares about.
#ifndef BK_COMPILER_BUILD_REWRITE_H
#define BK_COMPILER_BUILD_REWRITE_H

#include "compiler/build/builder.h"

typedef struct bk_rewriter bk_rewriter;

// True when it has dealt with the instruction: for an `if` or `loop`, with the whole of it and its
// results.
typedef bool (*bk_rewrite_hook)(bk_rewriter *rewriter, bk_value at);

struct bk_rewriter {
  const bk_program *source;
  bk_builder *builder;
  bk_value *map;  // what each value of the source has become
  bk_rewrite_hook hook;
  void *context;
};

// `hook` may be NULL.
bk_rewriter *bk_rewriter_create(const bk_program *source, bk_builder *builder, bk_rewrite_hook hook,
                                void *context);
// The whole of `source` through a new builder.
bk_program *bk_rewrite(const bk_program *source, bk_rewrite_hook hook, void *context);

// Copies whole instructions, branches and loops, up to but not including `to`.
void bk_rewrite_range(bk_rewriter *rewriter, bk_value from, bk_value to);
// Copies one of them without asking the hook about it.
void bk_rewrite_plainly(bk_rewriter *rewriter, bk_value at);

// The new values of all operands of `at`.
bk_value *bk_rewritten_operands(const bk_rewriter *rewriter, bk_value at);
// Copies a loop's body once, with this iteration and these carried values, and gives the next ones.
bk_value *bk_rewrite_iteration(bk_rewriter *rewriter, bk_value loop, bk_value iteration,
                               const bk_value *carried);
// Says what the results of an `if` or `loop` have become.
void bk_map_results(bk_rewriter *rewriter, bk_value opener, const bk_value *results);

// first, first + 1, ...: the carried values or results that a builder has just made.
bk_value *bk_consecutive(bk_arena *arena, bk_value first, uint32_t count);

#endif
