#include <windows.h>

#include "base/os.h"

// Only from the system's folder: the working directory could hold a file of any name.
void *bk_library_open(const char *const *files, bk_error *why) {
  for (const char *const *file = files; *file; file++) {
    HMODULE library = LoadLibraryExA(*file, NULL, LOAD_LIBRARY_SEARCH_SYSTEM32);
    if (library) return library;
    if (file == files) bk_fail(why, BK_ERROR_UNAVAILABLE, "%s: error %lu", *file, GetLastError());
  }
  return NULL;
}

bk_entry bk_library_find(void *library, const char *name) {
  return (bk_entry)GetProcAddress(library, name);
}

void bk_library_pin_self(void) {
  static const char inside = 0;
  HMODULE self = NULL;
  GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                     &inside, &self);
}

// Windows has no such handlers.
void bk_signals_save(bk_signals *saved) { *saved = 0; }
void bk_signals_restore(const bk_signals *saved) { (void)saved; }
