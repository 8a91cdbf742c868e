// Starting threads, each with a stack of stated size: musl and macOS give little by default.
#ifndef BK_BASE_THREAD_H
#define BK_BASE_THREAD_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

// Enough for any driver's compiler, which recurses deeply.
enum { BK_DEEP_STACK_BYTES = 16 << 20 };

bool bk_thread_start(pthread_t *thread, size_t stack_bytes, void *(*run)(void *), void *argument);

// Runs `job` on a new thread with a deep stack, and waits for it. The caller may be a Worker with
// under 200 KB left, and keeps its floating-point modes whatever a driver does to them. Where no
// thread can be had, the job runs on this one.
void bk_run_on_deep_stack(void (*job)(void *), void *argument);

#endif
