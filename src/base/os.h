// All that the core asks of the operating system, beyond standard C. base/posix and base/windows
// implement it, and base/wasm the little that launching needs.
#ifndef BK_BASE_OS_H
#define BK_BASE_OS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

#ifdef __wasm__
#include "base/wasm/types.h"
#elif defined(_WIN32)
#include "base/windows/types.h"
#else
#include "base/posix/types.h"
#endif

// ---- Time and threads ----

// Seconds on the monotonic clock.
double bk_now(void);
void bk_sleep(double seconds);
void bk_yield(void);

// The stack's size is stated, since musl and macOS give little by default.
bool bk_thread_start(bk_thread *thread, size_t stack_bytes, void *(*run)(void *), void *argument);
// For a thread that stays until the process ends, and takes none of its signals.
bool bk_daemon_start(size_t stack_bytes, void *(*run)(void *));
void bk_thread_join(bk_thread thread);
bk_thread bk_this_thread(void);
bool bk_is_this_thread(bk_thread thread);

// Static ones start as BK_MUTEX_INITIALISER and BK_CONDVAR_INITIALISER.
void bk_mutex_init(bk_mutex *mutex);
void bk_mutex_init_recursive(bk_mutex *mutex);
void bk_mutex_destroy(bk_mutex *mutex);
void bk_mutex_lock(bk_mutex *mutex);
bool bk_mutex_try_lock(bk_mutex *mutex);
void bk_mutex_unlock(bk_mutex *mutex);

void bk_condvar_init(bk_condvar *condvar);
void bk_condvar_destroy(bk_condvar *condvar);
void bk_condvar_wait(bk_condvar *condvar, bk_mutex *mutex);
// False when the time has run out.
bool bk_condvar_wait_for(bk_condvar *condvar, bk_mutex *mutex, double seconds);
void bk_condvar_wake_one(bk_condvar *condvar);
void bk_condvar_wake_all(bk_condvar *condvar);

// ---- Memory ----

// Hints that memory is about to be written from end to end, which saves most page faults.
void bk_advise_large(void *memory, size_t bytes);
// Hints that large blocks are freed and allocated again and again, so some should be kept for that.
void bk_advise_reuse(void);
// Gives the system back what the C library has kept of freed memory.
void bk_release_free_memory(void);
// An executable copy of `bytes`, on a page boundary. It is never writable and executable at once.
void *bk_map_code(const void *bytes, size_t size, bk_error *error);
void bk_unmap_code(void *code, size_t size);
// Calls the routine at that offset in such code.
void bk_call_code(const void *code, uint32_t offset, void *frame);

// ---- The host ----

// What the process may use: both heed the cgroup's limits, and the first the affinity mask.
int bk_host_threads(void);
uint64_t bk_host_memory(void);
// False where only the processor itself can tell its name.
bool bk_host_processor_name(char *name, size_t size);
// False when no driver could reach a GPU. The fingerprint changes when GPUs or drivers do.
bool bk_may_have_gpu(uint64_t *fingerprint);

// ---- Files ----

typedef struct {
  const void *data;
  size_t size;
} bk_file_part;

typedef struct {
  const char *name;
  uint64_t bytes;
  double age;  // in seconds
} bk_file_entry;

// All of an ordinary file that belongs to this user and is within both limits, for bk_free.
void *bk_read_own_file(const char *path, uint64_t max_bytes, double max_age, size_t *size);
// Other processes see all of the new file or none of it.
void bk_replace_file(const char *path, const bk_file_part *parts, size_t count);
bool bk_remove_file(const char *path);
// With those above it, for this user alone.
void bk_make_folder(const char *path);
// Visits the ordinary files.
void bk_list_files(const char *folder, void (*visit)(void *user, const bk_file_entry *),
                   void *user);

// ---- Drivers ----

typedef void (*bk_entry)(void);

// The first of the NULL-terminated `files` that loads. Otherwise `why` has the first's complaint.
// None is ever closed.
void *bk_library_open(const char *const *files, bk_error *why);
bk_entry bk_library_find(void *library, const char *name);
// Keeps the library that holds this code loaded until the process ends. Node.js closes an addon
// when the last Worker that used it ends, under the threads that it started.
void bk_library_pin_self(void);

// Drivers built on LLVM (PoCL, Mesa's) install its signal handlers as they start or compile. Those
// swallow SIGUSR1, and on any other signal put back every handler that they found, losing what the
// application has set since. These two remove them again, with the stack that came with them, and
// leave alone what the application itself has changed meanwhile.
void bk_signals_save(bk_signals *saved);
void bk_signals_restore(const bk_signals *saved);

// Where BK_CAN_CUT_EXIT_SHORT: if `should` says so at exit, the process ends there and then,
// without running the exit handlers that were added before this call.
void bk_cut_exit_short(bool (*should)(void));

#endif
