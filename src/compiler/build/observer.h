// A way to watch the compiler at work, for explain() and for tests. Ordinary compilations have no
// observer, and no pass behaves differently under one.
#ifndef BK_COMPILER_BUILD_OBSERVER_H
#define BK_COMPILER_BUILD_OBSERVER_H

#include "compiler/build/program.h"

// Something that a pass did or left undone. The words for each topic are in lib, which knows the
// arguments' names.
typedef struct {
  const char *topic;
  uint32_t buffer;  // that it is about, or BK_NONE
  int64_t number;   // as the topic defines
} bk_remark;

struct bk_region;

// Every entry may be NULL. What they are given lasts only for the call.
struct bk_observer {
  void (*after_pass)(bk_observer *observer, const char *pass, const bk_program *program);
  void (*remark)(bk_observer *observer, bk_remark remark);
  // All that follows, until the next call, is about this routine of the CPU's code.
  void (*begin_routine)(bk_observer *observer, const char *name, int phase, int index,
                        const struct bk_region *region);
  void (*machine_code)(bk_observer *observer, const uint8_t *bytes, size_t count);
};

static inline void bk_note(const bk_program *program, const char *topic, uint32_t buffer,
                           int64_t number) {
  bk_observer *observer = program->observer;
  if (observer && observer->remark) observer->remark(observer, (bk_remark){topic, buffer, number});
}

#endif
