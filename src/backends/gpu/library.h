// Drivers are opened at run time, so the core builds and loads without them.
#ifndef BK_BACKENDS_GPU_LIBRARY_H
#define BK_BACKENDS_GPU_LIBRARY_H

#include "base/os.h"

// Every entry point that a backend will call passes through here, which gives `found` unless a
// test has set a hook: the hook can then fail, count or change each call.
bk_entry bk_library_adopt(const char *name, bk_entry found);
void bk_library_set_hook(bk_entry (*hook)(const char *name, bk_entry found));

// Brackets all work in a driver. Entering fails once the process has begun to exit.
bool bk_library_enter(bk_error *error);
void bk_library_leave(void);

// A driver frees its own state in exit handlers, which crashes any thread that is still inside it.
// This shuts the door and waits, for a few seconds at most, until all have left; it calls no
// driver. It runs at exit by itself, but handlers that a driver added later run before it, so a
// host that learns of its exit sooner should call it then.
void bk_library_shut(void);

#endif
