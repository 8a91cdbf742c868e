// Every pass writes its output through a builder, which folds what it can, shares equal values,
// lifts invariants out of loops, tracks integer ranges, and finally drops what nothing uses.
#ifndef BK_COMPILER_BUILD_BUILDER_H
#define BK_COMPILER_BUILD_BUILDER_H

#include "compiler/build/program.h"

typedef struct {
  bk_value opener;  // BK_NONE at the top
  bk_value head, tail;
  bk_value middle;  // an `if`'s `else`
  uint32_t serial;  // tells this block from closed ones of the same depth
} bk_scope;

typedef struct {
  bk_value next;  // in program order
  uint32_t depth, serial;
} bk_node_place;

typedef struct {
  // Nodes in order of creation. Pointers to them go stale for writing when more are added.
  bk_program program;
  // A load kept in a register across a wide tile costs more than loading it again.
  bool keep_loads_apart;
  bool pins_loads;  // does not lift them out of loops
  bool verbatim;    // folds nothing

  uint32_t capacity;
  BK_LIST(bk_node_place) places;
  BK_LIST(bk_scope) scopes;
  uint32_t serials;
  bk_value *table;
  uint32_t table_size;
} bk_builder;

// An empty program with the declarations, facts and thread ranges of `like`.
bk_builder *bk_builder_create(const bk_program *like);
bk_program *bk_builder_finish(bk_builder *builder);

// Any instruction but control flow. The result may be an existing value, or another operation.
bk_value bk_emit(bk_builder *builder, bk_op op, bk_type type, int64_t imm, const bk_value *operands,
                 uint32_t count);
// The same, without folding.
bk_value bk_emit_exactly(bk_builder *builder, bk_op op, bk_type type, int64_t imm,
                         const bk_value *operands, uint32_t count);

bk_value bk_int(bk_builder *builder, int32_t value);
bk_value bk_bool(bk_builder *builder, bool value);
bk_value bk_float(bk_builder *builder, bk_type type, double value);
bk_value bk_zero(bk_builder *builder, bk_type type);
bk_value bk_leaf(bk_builder *builder, bk_op op, int64_t imm);  // an i32
bk_value bk_unary(bk_builder *builder, bk_op op, bk_value a);
bk_value bk_binary(bk_builder *builder, bk_op op, bk_value a, bk_value b);
bk_value bk_with_int(bk_builder *builder, bk_op op, bk_value a, int32_t b);
bk_value bk_convert(bk_builder *builder, bk_op op, bk_type type, bk_value a);
bk_value bk_select(bk_builder *builder, bk_value condition, bk_value a, bk_value b);
bk_value bk_load(bk_builder *builder, uint32_t buffer, bk_value index);
void bk_store(bk_builder *builder, uint32_t buffer, bk_value index, bk_value value);
// The same for any type: a bool is kept as an i32.
bk_value bk_load_as(bk_builder *builder, uint32_t buffer, bk_value index, bk_type type);
void bk_store_any(bk_builder *builder, uint32_t buffer, bk_value index, bk_value value);
void bk_barrier(bk_builder *builder);

// Whether the value comes from outside a loop that is open.
bool bk_is_invariant(const bk_builder *builder, bk_value value);

// Adds a local or shared array, and gives its number.
uint32_t bk_declare(bk_builder *builder, bk_element element, bk_space space, int32_t length);

// Narrows a value's range by what the caller knows. Gives the value, or its constant.
bk_value bk_assume(bk_builder *builder, bk_value value, bk_interval range);

// Results are numbered consecutively: closing gives the first.
void bk_open_if(bk_builder *builder, bk_value condition);
void bk_open_likely_if(bk_builder *builder, bk_value condition);
void bk_open_else(bk_builder *builder, const bk_value *yields, uint32_t count);
bk_value bk_close_if(bk_builder *builder, const bk_value *yields, uint32_t count);
// Closes an `if` that has no `else` and yields nothing.
void bk_close_branch(bk_builder *builder);

// Gives the `iteration`, which the carried values follow. `varying` says which of them come to
// differ between lanes, and is NULL where there are no lanes.
bk_value bk_open_loop(bk_builder *builder, bk_value iterations, const bk_value *inits,
                      const bool *varying, uint32_t count);
void bk_exit_if(bk_builder *builder, bk_value condition, const bk_value *values, uint32_t count);
bk_value bk_close_loop(bk_builder *builder, const bk_value *nexts, uint32_t count);

static inline const bk_node *bk_built(const bk_builder *builder, bk_value value) {
  return &builder->program.nodes[value];
}

#endif
