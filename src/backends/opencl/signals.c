#include "backends/opencl/signals.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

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
