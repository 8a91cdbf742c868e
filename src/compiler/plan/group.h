// Launches that are to become one.
#ifndef BK_COMPILER_PLAN_GROUP_H
#define BK_COMPILER_PLAN_GROUP_H

#include "compiler/plan/script.h"

enum { BK_MAX_MEMBERS = 32, BK_MAX_GROUP_VIEWS = 192, BK_MAX_GROUP_PARAMS = 256 };

// Its members are in the order in which they run. Together they have at most the views and the
// parameters above.
typedef struct {
  const bk_step *members[BK_MAX_MEMBERS];
  uint32_t count;
  const bk_step *model;  // the member whose threads it takes
} bk_group;

// The latest member before `member` that writes exactly this view, or -1, and which of its
// views that is.
int bk_group_find_writer(const bk_group *group, uint32_t member, bk_plan_view view,
                         uint32_t *which);

// One launch that does the group's work. It stores nothing in the buffers that `is_unread` marks.
bool bk_group_merge(bk_script *script, const bk_group *group, const bool *is_unread,
                    bk_step *merged, bk_error *error);

#endif
