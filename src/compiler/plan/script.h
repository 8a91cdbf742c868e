// A plan as the compiler sees it: buffers that are only sizes, and steps over views of them.
// docs/reference/plans.md tells the rules of its passes.
#ifndef BK_COMPILER_PLAN_SCRIPT_H
#define BK_COMPILER_PLAN_SCRIPT_H

#include "breakeven.h"
#include "compiler/analysis/work.h"

#define BK_NO_BUFFER UINT32_MAX
#define BK_NO_STEP UINT32_MAX

typedef struct {
  uint32_t buffer;
  size_t offset, bytes;
} bk_plan_view;

typedef struct {
  int32_t source;  // a register, or -1 for `value`
  bool is_seed;
  double value;
} bk_number;

// Equal programs are one object.
typedef struct bk_step_program {
  struct bk_step_program *next;
  bk_ir *ir;
  uint32_t binding_count, fact_count;
  size_t word_count;
  uint32_t words[];
} bk_step_program;

typedef struct {
  bk_step_kind kind;
  uint32_t first_dying;  // of the temporaries that nothing needs after it

  // A repeat and its end:
  uint32_t partner;
  uint32_t iteration;  // the register that counts
  bk_number count;

  // A launch:
  const bk_step_program *program;
  uint32_t kernel;  // 1 + its place among those that the plan was given; 0 if it was merged
  char name[BK_NAME_SIZE];
  bool wait, general;
  uint32_t steady;  // as bk_kernel_desc has it
  int32_t size[3];
  int32_t fault_base;
  uint32_t view_count;
  bk_plan_view *views;
  bk_number *params;
  int64_t *facts;  // a row, as ir/ir.h has it
  bk_work work;
} bk_step;

typedef struct {
  bk_plan_role role;
  size_t bytes;
  size_t capacity;  // of a temporary's block, which others of its slot take before and after it
  uint32_t next_dying;
  uint32_t first_step, last_step;  // between which a temporary lives, or anything else is used
  bool is_reused;                  // by more than one launch, or by one in a repeat
} bk_script_buffer;

typedef struct {
  bk_script_buffer *buffers;
  bk_step *steps;
  bk_step_program *programs;
  uint32_t buffer_count, binding_count, step_count, register_count;
  uint64_t temporary_bytes;
  bool nests_deeply;  // so that bk_script_optimise needs a deep stack
} bk_script;

// `script` starts as zeros, and is to be freed even after a failure of either.
bool bk_script_read(bk_script *script, const bk_plan_desc *desc, bk_error *error);
// `plain` leaves out what only makes it faster.
bool bk_script_optimise(bk_script *script, bool plain, bk_error *error);
// For a caller that has made its own of them.
void bk_script_free_programs(bk_script *script);
void bk_script_free(bk_script *script);

// ---- The passes, and what they share ----

bool bk_choose_facts(bk_script *script, bk_error *error);
bool bk_group_steps(bk_script *script, bk_error *error);
bool bk_find_lifetimes(bk_script *script, bk_error *error);

// Makes it a launch of that program, with room for its views, parameters and facts.
bool bk_step_init(bk_script *script, bk_step *step, const uint32_t *words, size_t word_count,
                  bk_error *error);
// Fills in the sizes and lengths among its facts, and leaves its parameters unknown. Estimates its
// work.
bool bk_step_complete(bk_step *step, bk_error *error);
void bk_step_free(bk_step *step);

static inline bool bk_is_kept(const bk_script_buffer *buffer) {
  return buffer->role == BK_PLAN_CONSTANT || buffer->role == BK_PLAN_STATE;
}

static inline int64_t bk_step_threads(const bk_step *step) {
  return (int64_t)step->size[0] * step->size[1] * step->size[2];
}

static inline const bk_buffer_decl *bk_step_declaration(const bk_step *step, uint32_t view) {
  return &step->program->ir->buffers[view];
}

static inline bool bk_step_writes(const bk_step *step, uint32_t view) {
  return bk_step_declaration(step, view)->space != BK_SPACE_INPUT;
}

static inline bool bk_views_overlap(bk_plan_view a, bk_plan_view b) {
  return a.buffer == b.buffer && a.offset < b.offset + b.bytes && b.offset < a.offset + a.bytes;
}

static inline bool bk_views_equal(bk_plan_view a, bk_plan_view b) {
  return a.buffer == b.buffer && a.offset == b.offset && a.bytes == b.bytes;
}

static inline bk_facts bk_step_facts(const bk_step *step) {
  return bk_facts_in_row(step->facts, step->view_count);
}

#endif
