// Makes one launch of a group.
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "compiler/ir/decode.h"
#include "compiler/plan/fuse.h"
#include "compiler/plan/group.h"

typedef struct {
  const bk_group *group;
  const bool *is_unread;
  bk_ir declarations;
  bk_plan_view views[BK_MAX_GROUP_VIEWS];
  int64_t lengths[BK_MAX_GROUP_VIEWS];
  bk_number params[BK_MAX_GROUP_PARAMS];
  bk_member members[BK_MAX_MEMBERS];
  // For all members, one after another. An output's wire is numbered by its place here.
  bk_wiring wirings[BK_MAX_GROUP_VIEWS];
  int32_t param_numbers[BK_MAX_GROUP_PARAMS];
  uint32_t wiring_count, param_number_count;
} merger;

static int view_written(const bk_step *step, bk_plan_view view) {
  for (uint32_t i = 0; i < step->view_count; i++) {
    if (bk_step_writes(step, i) && bk_views_equal(step->views[i], view)) return (int)i;
  }
  return -1;
}

int bk_group_find_writer(const bk_group *group, uint32_t member, bk_plan_view view,
                         uint32_t *which) {
  while (member-- > 0) {
    int written = view_written(group->members[member], view);
    if (written < 0) continue;
    *which = (uint32_t)written;
    return (int)member;
  }
  return -1;
}

static int32_t declare_view(merger *m, bk_plan_view view, bk_buffer_decl decl) {
  bk_ir *ir = &m->declarations;
  for (uint32_t i = 0; i < ir->buffer_count && decl.space == BK_SPACE_INPUT; i++) {
    bool is_alike = ir->buffers[i].space == decl.space && ir->buffers[i].element == decl.element;
    if (is_alike && bk_views_equal(m->views[i], view)) return (int32_t)i;
  }
  m->views[ir->buffer_count] = view;
  m->lengths[ir->buffer_count] = (int64_t)(view.bytes / bk_element_size(decl.element));
  ir->buffers[ir->buffer_count] = decl;
  return (int32_t)ir->buffer_count++;
}

static bk_wiring wire_view(merger *m, uint32_t member, uint32_t index) {
  const bk_step *step = m->group->members[member];
  bk_plan_view view = step->views[index];
  bk_wiring wiring = {BK_UNWIRED, BK_UNWIRED};
  uint32_t which = 0;
  if (bk_step_writes(step, index)) {
    wiring.wire = (int32_t)m->wiring_count;
    bool is_last = bk_group_find_writer(m->group, m->group->count, view, &which) == (int)member;
    if (!is_last || m->is_unread[view.buffer]) return wiring;
  } else {
    int writer = bk_group_find_writer(m->group, member, view, &which);
    if (writer >= 0) return (bk_wiring){BK_UNWIRED, m->members[writer].buffers[which].wire};
  }
  wiring.buffer = declare_view(m, view, *bk_step_declaration(step, index));
  return wiring;
}

static void add_member(merger *m, uint32_t member) {
  const bk_step *step = m->group->members[member];
  const bk_ir *ir = step->program->ir;
  bk_facts facts = bk_step_facts(step);
  m->declarations.approximate = ir->approximate && (!member || m->declarations.approximate);
  m->members[member] = (bk_member){ir, facts, m->wirings + m->wiring_count,
                                   m->param_numbers + m->param_number_count};
  for (uint32_t i = 0; i < step->view_count; i++, m->wiring_count++) {
    m->wirings[m->wiring_count] = wire_view(m, member, i);
  }
  for (uint32_t i = 0; i < ir->param_count; i++) {
    uint32_t number = m->declarations.param_count;
    m->param_numbers[m->param_number_count++] = (int32_t)number;
    if (facts.params[i] != BK_UNKNOWN) continue;
    m->params[number] = step->params[i];
    m->declarations.param_types[m->declarations.param_count++] = ir->param_types[i];
  }
}

// Each different name once, as far as there is room.
static void join_names(const bk_group *group, char name[BK_NAME_SIZE]) {
  size_t length = 0;
  name[0] = '\0';
  for (uint32_t i = 0; i < group->count; i++) {
    const char *own = group->members[i]->name;
    bool is_new = true;
    for (uint32_t j = 0; j < i; j++) is_new &= strcmp(own, group->members[j]->name) != 0;
    const char *joint = i ? " + " : "";
    if (!is_new || length + strlen(joint) + strlen(own) >= BK_NAME_SIZE) continue;
    length += (size_t)snprintf(name + length, BK_NAME_SIZE - length, "%s%s", joint, own);
  }
}

static bool fuse_into(bk_script *script, merger *m, bk_step *merged, bk_error *error) {
  const bk_step *model = m->group->model;
  bk_facts facts = {{model->size[0], model->size[1], model->size[2]}, m->lengths, NULL};
  bk_fusion fusion = {m->members, m->group->count, m->wiring_count, &m->declarations, facts};
  bk_ir *ir = bk_fuse(&fusion, error);
  if (!ir) return false;
  size_t count = 0;
  uint32_t *words = bk_ir_encode(ir, &count);
  bk_ir_free(ir);
  bool made = words ? bk_step_init(script, merged, words, count, error) : bk_fail_memory(error);
  bk_free(words);
  return made;
}

static bool merge(bk_script *script, merger *m, bk_step *merged, bk_error *error) {
  const bk_step *model = m->group->model;
  m->declarations.reproducible = model->program->ir->reproducible;
  for (uint32_t member = 0; member < m->group->count; member++) add_member(m, member);
  if (!fuse_into(script, m, merged, error)) return false;
  join_names(m->group, merged->name);
  memcpy(merged->size, model->size, sizeof merged->size);
  memcpy(merged->views, m->views, m->declarations.buffer_count * sizeof *m->views);
  memcpy(merged->params, m->params, m->declarations.param_count * sizeof *m->params);
  return bk_step_complete(merged, error);
}

bool bk_group_merge(bk_script *script, const bk_group *group, const bool *is_unread,
                    bk_step *merged, bk_error *error) {
  merger *m = bk_alloc(1, sizeof *m);
  if (!m) return bk_fail_memory(error);
  m->group = group;
  m->is_unread = is_unread;
  bool succeeded = merge(script, m, merged, error);
  bk_free(m);
  return succeeded;
}
