// Joins launches with equal numbers of threads into one program, in which a value that one stores
// in its own cell goes straight to the next that loads it.
#ifndef BK_COMPILER_PLAN_FUSE_H
#define BK_COMPILER_PLAN_FUSE_H

#include "compiler/ir/ir.h"

// A thread's own cell is its position among all threads, in a buffer that has as many cells.
typedef enum {
  BK_REACH_OWN_CELL,  // an output's is also stored once, unconditionally
  BK_REACH_ANYWHERE,
} bk_reach;

typedef struct {
  uint32_t instructions;
  bool has_loop, has_arrays;
  bool needs_axes;  // would be slower with its threads laid out in another shape
  uint8_t reach[BK_MAX_BUFFERS];
} bk_traits;

// `facts` has every size and length.
bool bk_study_traits(const bk_ir *ir, const bk_facts *facts, bk_traits *traits, bk_error *error);

enum { BK_UNWIRED = -1 };

// What becomes of one of a member's buffers. An input has one of the two; an output may have any.
typedef struct {
  int32_t buffer;  // the fused program's
  int32_t wire;    // carries own cells from an output to the inputs of later members
} bk_wiring;

typedef struct {
  const bk_ir *ir;
  bk_facts facts;
  const bk_wiring *buffers;
  const int32_t *params;  // the fused program's, for each that `facts` does not give
} bk_member;

typedef struct {
  const bk_member *members;
  uint32_t member_count, wire_count;
  const bk_ir *declarations;  // its bound buffers and its parameters
  bk_facts facts;
} bk_fusion;

// A program that is right for these facts only. Release it with bk_ir_free.
bk_ir *bk_fuse(const bk_fusion *fusion, bk_error *error);

#endif
