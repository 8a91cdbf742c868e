// A system and an env on simulated devices, and short ways to use them.
#ifndef BK_TEST_WORLD_H
#define BK_TEST_WORLD_H

#include "breakeven.h"
#include "harness.h"
#include "simulator.h"

enum { WORLD_AUTOMATIC = -1 };

typedef struct {
  bk_system *system;
  bk_env *env;
  bk_report report;    // of the latest world_launch
  bk_failure failure;  // of the latest call that failed
  void (*reclaim)(size_t bytes, bool urgent);
} test_world;

extern test_world world;

// Programs on f32. Reading `b` backwards shows up any write that comes before a read.
extern const char *const WORLD_MIRROR;      // out[x] = a[x] + b[last - x]
extern const char *const WORLD_ACCUMULATE;  // a, then sum: sum[x] += a[last - x]
extern const char *const WORLD_CHECKED;     // out[x] = a[x], with fault 3 at x if that is negative
extern const char *const WORLD_SPIN;        // out[x] = a[x] + iterations, one iteration at a time
extern const char *const WORLD_SPIN_IN_DOUBLES;

// Takes the simulation as it stands. `cache_folder` may be NULL.
void world_open(const char *cache_folder);
// Checks that the devices hold nothing any more.
void world_close(void);
// Waits for the background thread.
void world_settle(void);

static inline int world_device(int simulated) { return simulated * BK_DEVICES_PER_BACKEND; }

// These three end the program when they fail.
bk_context *world_context(int simulated, uint64_t memory_limit);
bk_kernel *world_kernel(bk_context *context, const char *text);
bk_view world_buffer(bk_context *context, size_t length, const float *values);

static inline bk_view world_array(float *values, size_t length) {
  return (bk_view){.host = values, .bytes = length * sizeof *values};
}

static inline bk_view world_part(bk_view view, size_t first, size_t length) {
  view.offset += first * sizeof(float);
  view.bytes = length * sizeof(float);
  return view;
}

// One thread for each element of the last binding. `param` is passed if it is not NULL.
bk_call world_call(const bk_view *bindings, size_t count, const double *param);
bool world_launch(bk_kernel *kernel, const bk_view *bindings, size_t count, const double *param);

#define WORLD_LAUNCH(kernel, ...)                \
  world_launch(kernel, (bk_view[]){__VA_ARGS__}, \
               sizeof((bk_view[]){__VA_ARGS__}) / sizeof(bk_view), NULL)

// Whether it can be read, and holds these values.
bool world_holds(bk_view view, const float *expected);

// The end of a submitted launch. Pass world_note_end and one of these to bk_kernel_submit.
typedef struct {
  atomic_bool ended;
  bool failed;
  bk_failure failure;
} world_ending;

void world_note_end(void *ending, const bk_report *report, const bk_failure *failure);
// Whether it succeeded.
bool world_await(const world_ending *ending);

// A new empty folder, and its removal.
char *world_make_folder(void);
void world_remove_folder(char *folder);

#endif
