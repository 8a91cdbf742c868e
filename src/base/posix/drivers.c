#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/os.h"

void *bk_library_open(const char *const *files, bk_error *why) {
  for (const char *const *file = files; *file; file++) {
    void *library = dlopen(*file, RTLD_NOW | RTLD_LOCAL);
    if (library) return library;
    const char *complaint = dlerror();
    if (file == files) bk_fail(why, BK_ERROR_UNAVAILABLE, "%s", complaint ? complaint : *file);
  }
  return NULL;
}

bk_entry bk_library_find(void *library, const char *name) {
  void *address = dlsym(library, name);
  bk_entry entry = NULL;
  memcpy(&entry, &address, sizeof entry);
  return entry;
}

void bk_library_pin_self(void) {
  static const char inside = 0;
  Dl_info self;
  if (dladdr(&inside, &self)) (void)dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

static bool is_a_drivers(const struct sigaction *action) {
  void *handler = NULL;
  memcpy(&handler, &action->sa_handler, sizeof handler);
  Dl_info origin;
  return dladdr(handler, &origin) && origin.dli_fname &&
         (strstr(origin.dli_fname, "libLLVM") || strstr(origin.dli_fname, "libpocl"));
}

void bk_signals_save(bk_signals *saved) {
  *saved = (bk_signals){0};
  sigaltstack(NULL, &saved->stack);
  for (int number = 1; number < BK_STANDARD_SIGNALS; number++) {
    sigaction(number, NULL, &saved->actions[number]);
  }
}

void bk_signals_restore(const bk_signals *saved) {
  sigaltstack(&saved->stack, NULL);
  for (int number = 1; number < BK_STANDARD_SIGNALS; number++) {
    const struct sigaction *before = &saved->actions[number];
    struct sigaction now;
    if (sigaction(number, NULL, &now) || now.sa_handler == before->sa_handler) continue;
    if (is_a_drivers(&now)) sigaction(number, before, NULL);
  }
}

#if BK_CAN_CUT_EXIT_SHORT
static bool (*should_leave)(void);

static void leave(int status, void *reset_terminal) {
  if (!should_leave()) return;
  (void)fflush(NULL);
  int (*reset)(void) = NULL;
  memcpy(&reset, &reset_terminal, sizeof reset);
  if (reset) reset();
  _exit(status);
}

// This stands in for Node's own handler. Looking that up also waits for the loader's lock, so that
// no library is in the middle of its constructors.
void bk_cut_exit_short(bool (*should)(void)) {
  should_leave = should;
  on_exit(leave, dlsym(RTLD_DEFAULT, "uv_tty_reset_mode"));
}
#endif
