// A plan inside the core. It is made by these passes in order, and docs/plans.md tells their rules:
//   bk_plan_read, bk_plan_choose_facts, bk_plan_group, bk_plan_find_lifetimes, bk_placer_start
// Like the runtime's, these functions expect the env's lock to be held.
#ifndef BK_RUNTIME_LAUNCH_PLAN_H
#define BK_RUNTIME_LAUNCH_PLAN_H

#include "placement/placer.h"

#define BK_NO_BUFFER UINT32_MAX

typedef struct {
  uint32_t buffer;
  size_t offset, bytes;
} bk_plan_view;

typedef struct {
  int32_t source;  // a register, or -1 for `value`
  bool is_seed;
  double value;
} bk_number;

typedef struct {
  bk_step_kind kind;
  uint32_t first_dying;  // of the temporaries that nothing needs after it

  // A repeat and its end:
  uint32_t partner;
  uint32_t iteration;  // the register that counts
  bk_number count;

  // A launch:
  bk_kernel *kernel;
  int32_t size[3];
  int32_t fault_base;
  bk_plan_view *views;
  bk_number *params;
  int64_t *facts;  // a row, as ir/ir.h has it
  bk_step_placement placement;
} bk_step;

typedef struct {
  bk_plan_role role;
  size_t bytes;
  size_t capacity;  // of a temporary's block, which others of its slot take before and after it
  uint32_t next_dying;
  uint32_t first_step, last_step;  // between which a temporary lives, or anything else is used
  bool is_reused;                  // by more than one launch, or by one in a repeat
  bk_view view;                    // for an input or an output, the current run's
  bk_buffer *own;                  // a temporary's, or what stands in for the caller's array
  bool is_filled;                  // whether the caller's array holds anything yet
  void *array;                     // the caller's, while `own` stands in for it
} bk_plan_buffer;

struct bk_plan {
  bk_context *context;
  int references;
  int queued;  // runs that have yet to finish
  bk_plan_buffer *buffers;
  bk_step *steps;
  uint32_t buffer_count, binding_count, step_count, register_count;
  double *registers;
  uint64_t temporary_bytes;
  bk_placer placer;
};

static inline uint32_t bk_step_view_count(const bk_step *step) {
  return step->kernel ? step->kernel->program->binding_count : 0;
}

static inline const bk_buffer_decl *bk_step_declaration(const bk_step *step, uint32_t view) {
  return &step->kernel->program->ir->buffers[view];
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
  return bk_facts_in_row(step->facts, bk_step_view_count(step));
}

// Makes it a launch of `program`, whose reference it takes over even on failure, with room for its
// views, parameters and facts.
bool bk_step_init(bk_step *step, bk_context *context, bk_cached_program *program, const char *name,
                  bk_error *error);
// Fills in the sizes and lengths among its facts, and leaves its parameters unknown.
void bk_step_note_shapes(bk_step *step);
void bk_step_free(bk_step *step);
// Its code for its route's device, compiled now if need be, which lets go of the lock.
bk_variant *bk_step_code(bk_step *step, bk_device *device, bk_error *error);

// After a failure of any of these, the plan can only be dropped.
bool bk_plan_read(bk_plan *plan, const bk_plan_desc *desc, bk_error *error);
bool bk_plan_choose_facts(bk_plan *plan, bk_error *error);
bool bk_plan_group(bk_plan *plan, bk_error *error);
bool bk_plan_find_lifetimes(bk_plan *plan, bk_error *error);

// Runs it on the views and registers that it has been given. Lets go of the lock.
bool bk_plan_play(bk_plan *plan, const atomic_bool *cancelled, bk_report *report,
                  bk_failure *failure);

#endif
