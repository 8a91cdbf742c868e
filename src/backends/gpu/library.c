#include "backends/gpu/library.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { MAX_EXIT_HANDLERS = 16, EXIT_PATIENCE_MS = 5000 };

typedef bk_entry (*entry_hook)(const char *name, bk_entry found);

static _Atomic(entry_hook) installed_hook;
static atomic_int inside, exit_handlers;
static atomic_bool shut;

bk_entry bk_library_adopt(const char *name, bk_entry found) {
  entry_hook hook = installed_hook;
  return hook ? hook(name, found) : found;
}

void bk_library_set_hook(bk_entry (*hook)(const char *name, bk_entry found)) {
  installed_hook = hook;
}

bool bk_library_enter(bk_error *error) {
  inside++;
  if (!shut) return true;
  inside--;
  return bk_fail(error, BK_ERROR_CANCELLED, "the process is exiting");
}

// Exit handlers run newest first, and a driver adds its own as it first loads, compiles and
// launches. So the first few visits each put ours in front again.
void bk_library_leave(void) {
  if (!shut && exit_handlers < MAX_EXIT_HANDLERS) {
    exit_handlers++;
    (void)atexit(bk_library_shut);
  }
  inside--;
}

void bk_library_shut(void) {
  if (atomic_exchange(&shut, true)) return;
  for (int waited = 0; inside > 0 && waited < EXIT_PATIENCE_MS; waited++) {
    bk_sleep(1e-3);
  }
}
