// Decides which launches become one: a chain whose values can pass in registers, or small launches
// of one kernel that do not depend on each other. A group runs where its first member stood.
#include "compiler/plan/group.h"

#include <string.h>

#include "base/alloc.h"
#include "compiler/plan/fuse.h"

enum {
  LOOK_BACK = 96,  // steps
  MAX_INSTRUCTIONS = 1500,
  MAX_BOUND_VIEWS = 16,  // more cost a GL driver copies, and a CPU its prefetchers
};

// Above this many operations, a launch outweighs the cost of starting it.
static const double SMALL_OPERATIONS = 50e3;

typedef struct {
  bk_script *script;
  bk_traits *traits;  // for each step
  bk_group *groups;   // likewise; empty unless it is a group's first member
  bool *is_unread;    // for each buffer
  bk_step *merged;
} grouper;

typedef enum { INDEPENDENT, ORDERED, FEEDING, TANGLED } relation;

static const bk_traits *traits_of(const grouper *g, const bk_step *step) {
  return &g->traits[step - g->script->steps];
}

static bool may_be_rebuilt(const bk_step *step) {
  uint32_t count = step->view_count;
  if (!step->program || step->wait || step->general || count > BK_MAX_GROUP_VIEWS) return false;
  for (uint32_t i = 0; i < count; i++) {
    if (bk_step_declaration(step, i)->space == BK_SPACE_UPDATE) return false;
  }
  return step->program->ir->param_count <= BK_MAX_GROUP_PARAMS;
}

static bool study(grouper *g, uint32_t at, bk_error *error) {
  const bk_step *step = &g->script->steps[at];
  const bk_step_program *program = step->program;
  for (uint32_t other = at; other-- > 0 && at - other < LOOK_BACK;) {
    const bk_step *twin = &g->script->steps[other];
    if (!twin->program || twin->program != program || !may_be_rebuilt(twin)) continue;
    if (memcmp(twin->facts, step->facts, program->fact_count * sizeof *step->facts) != 0) continue;
    g->traits[at] = g->traits[other];
    return true;
  }
  bk_facts facts = bk_step_facts(step);
  return bk_study_traits(program->ir, &facts, &g->traits[at], error);
}

static relation relate_views(const grouper *g, const bk_step *early, uint32_t i,
                             const bk_step *late, uint32_t j) {
  bool are_equal = bk_views_equal(early->views[i], late->views[j]);
  if (!are_equal && !bk_views_overlap(early->views[i], late->views[j])) return INDEPENDENT;
  // In one launch, all reads come first.
  if (!bk_step_writes(early, i)) return bk_step_writes(late, j) ? ORDERED : INDEPENDENT;
  bk_element element = bk_step_declaration(early, i)->element;
  if (!are_equal || element != bk_step_declaration(late, j)->element) return TANGLED;
  if (traits_of(g, early)->reach[i] != BK_REACH_OWN_CELL) return TANGLED;
  if (traits_of(g, late)->reach[j] != BK_REACH_OWN_CELL) return TANGLED;
  if (bk_step_writes(late, j)) return ORDERED;
  return element == BK_ELEMENT_F16 ? TANGLED : FEEDING;  // the IR rounds to f16 only in a store
}

static relation relate_steps(const grouper *g, const bk_step *early, const bk_step *late) {
  relation closest = INDEPENDENT;
  for (uint32_t i = 0; i < early->view_count; i++) {
    for (uint32_t j = 0; j < late->view_count; j++) {
      relation found = relate_views(g, early, i, late, j);
      if (found > closest) closest = found;
    }
  }
  return closest;
}

static relation relate(const grouper *g, const bk_group *early, const bk_group *late) {
  relation closest = INDEPENDENT;
  for (uint32_t i = 0; i < early->count; i++) {
    for (uint32_t j = 0; j < late->count; j++) {
      relation found = relate_steps(g, early->members[i], late->members[j]);
      if (found > closest) closest = found;
    }
  }
  return closest;
}

static bool is_read_earlier(const bk_group *group, uint32_t member, bk_plan_view view) {
  for (uint32_t other = 0; other < member; other++) {
    const bk_step *step = group->members[other];
    for (uint32_t i = 0; i < step->view_count; i++) {
      if (!bk_step_writes(step, i) && bk_views_equal(step->views[i], view)) return true;
    }
  }
  return false;
}

// Supposing that what passes between members is wanted by nothing else.
static int bound_views(const bk_group *group) {
  int count = 0;
  for (uint32_t member = 0; member < group->count; member++) {
    const bk_step *step = group->members[member];
    for (uint32_t i = 0; i < step->view_count; i++) {
      uint32_t which = 0;
      if (bk_step_writes(step, i)) {
        count++;
      } else if (!is_read_earlier(group, member, step->views[i])) {
        count += bk_group_find_writer(group, member, step->views[i], &which) < 0 ? 1 : -1;
      }
    }
  }
  return count;
}

static bool is_within_limits(const grouper *g, const bk_group *group, int most_loops) {
  uint32_t instructions = 0;
  uint32_t views = 0;
  uint32_t params = 0;
  int loops = 0;
  int with_arrays = 0;
  for (uint32_t i = 0; i < group->count; i++) {
    const bk_step *step = group->members[i];
    const bk_traits *traits = traits_of(g, step);
    instructions += traits->instructions;
    views += step->view_count;
    params += step->program->ir->param_count;
    loops += traits->has_loop;
    with_arrays += traits->has_arrays;
    if (traits->has_arrays && step->program->ir->buffer_count > MAX_BOUND_VIEWS * 2) {
      return false;
    }
  }
  return instructions <= MAX_INSTRUCTIONS && views <= BK_MAX_GROUP_VIEWS &&
         params <= BK_MAX_GROUP_PARAMS && loops <= most_loops && with_arrays <= 1 &&
         bound_views(group) <= MAX_BOUND_VIEWS;
}

static bool try_joining(const grouper *g, bk_group *early, bk_group *late, int most_loops) {
  const bk_step *a = early->model;
  const bk_step *b = late->model;
  if (!may_be_rebuilt(a) || !may_be_rebuilt(b) || bk_step_threads(a) != bk_step_threads(b))
    return false;
  if (a->program->ir->reproducible != b->program->ir->reproducible) return false;
  bool same_axes = !memcmp(a->size, b->size, sizeof a->size);
  if (!same_axes && traits_of(g, a)->needs_axes && traits_of(g, b)->needs_axes) return false;
  if (early->count + late->count > BK_MAX_MEMBERS) return false;
  bk_group joined = *early;
  for (uint32_t i = 0; i < late->count; i++) joined.members[joined.count++] = late->members[i];
  if (!traits_of(g, a)->needs_axes && traits_of(g, b)->needs_axes) joined.model = b;
  if (!is_within_limits(g, &joined, most_loops)) return false;
  *early = joined;
  late->count = 0;
  return true;
}

static bool can_look_at(const grouper *g, uint32_t other, uint32_t from) {
  return other < from && from - other <= LOOK_BACK && g->script->steps[other].program;
}

// Two loops may each want their threads laid out in their own way, so a chain takes one.
static void join_chain(const grouper *g, uint32_t at) {
  for (uint32_t other = at - 1; can_look_at(g, other, at); other--) {
    relation found = relate(g, &g->groups[other], &g->groups[at]);
    if (found == INDEPENDENT) continue;
    if (found != FEEDING || !try_joining(g, &g->groups[other], &g->groups[at], 1)) return;
    at = other;
  }
}

static bool is_small(const bk_group *group) {
  double operations = 0;
  for (uint32_t i = 0; i < group->count; i++) {
    operations += group->members[i]->work.operations * (double)bk_step_threads(group->members[i]);
  }
  return operations < SMALL_OPERATIONS;
}

static void join_siblings(const grouper *g, uint32_t at) {
  bk_group *late = &g->groups[at];
  if (!late->count || !is_small(late)) return;
  for (uint32_t other = at - 1; can_look_at(g, other, at); other--) {
    bk_group *early = &g->groups[other];
    if (relate(g, early, late) != INDEPENDENT) return;
    if (!early->count || early->members[0]->program != late->members[0]->program) {
      continue;
    }
    if (try_joining(g, early, late, BK_MAX_MEMBERS)) return;
  }
}

static void find_unread(const grouper *g) {
  const bk_script *script = g->script;
  for (uint32_t i = 0; i < script->buffer_count; i++) {
    g->is_unread[i] = script->buffers[i].role == BK_PLAN_TEMPORARY;
  }
  for (const bk_group *group = g->groups; group < g->groups + script->step_count; group++) {
    for (uint32_t member = 0; member < group->count; member++) {
      const bk_step *step = group->members[member];
      for (uint32_t i = 0; i < step->view_count; i++) {
        uint32_t which = 0;
        if (bk_step_declaration(step, i)->space == BK_SPACE_OUTPUT) continue;
        if (bk_group_find_writer(group, member, step->views[i], &which) >= 0) continue;
        g->is_unread[step->views[i].buffer] = false;
      }
    }
  }
}

static bool needs_merging(const grouper *g, const bk_group *group) {
  if (group->count != 1) return group->count > 1;
  const bk_step *step = group->members[0];
  for (uint32_t i = 0; i < step->view_count; i++) {
    if (g->is_unread[step->views[i].buffer]) return may_be_rebuilt(step);
  }
  return false;
}

static void replace_steps(const grouper *g) {
  bk_script *script = g->script;
  uint32_t count = 0;
  for (uint32_t at = 0; at < script->step_count; at++) {
    bk_step *step = &script->steps[at];
    bk_step *merged = &g->merged[at];
    bool is_gone = step->program && !g->groups[at].count;
    if (is_gone || merged->program) bk_step_free(step);
    if (!is_gone) script->steps[count++] = merged->program ? *merged : *step;
    *merged = (bk_step){0};
  }
  script->step_count = count;
}

static bool form_groups(grouper *g, bk_error *error) {
  const bk_script *script = g->script;
  for (uint32_t at = 0; at < script->step_count; at++) {
    bk_step *step = &script->steps[at];
    if (!step->program) continue;
    g->groups[at] = (bk_group){{step}, 1, step};
    if (!may_be_rebuilt(step)) continue;
    if (!study(g, at, error)) return false;
    join_chain(g, at);
  }
  for (uint32_t at = 0; at < script->step_count; at++) join_siblings(g, at);
  find_unread(g);
  for (uint32_t at = 0; at < script->step_count; at++) {
    if (!needs_merging(g, &g->groups[at])) continue;
    if (!bk_group_merge(g->script, &g->groups[at], g->is_unread, &g->merged[at], error))
      return false;
  }
  replace_steps(g);
  return true;
}

bool bk_group_steps(bk_script *script, bk_error *error) {
  uint32_t count = script->step_count;
  grouper g = {
      .script = script,
      .traits = bk_alloc(count, sizeof *g.traits),
      .groups = bk_alloc(count, sizeof *g.groups),
      .is_unread = bk_alloc(script->buffer_count, sizeof *g.is_unread),
      .merged = bk_alloc(count, sizeof *g.merged),
  };
  bool has_room = g.traits && g.groups && g.is_unread && g.merged;
  bool grouped = has_room ? form_groups(&g, error) : bk_fail_memory(error);
  for (uint32_t at = 0; g.merged && at < count; at++) bk_step_free(&g.merged[at]);
  bk_free(g.traits);
  bk_free(g.groups);
  bk_free(g.is_unread);
  bk_free(g.merged);
  return grouped;
}
