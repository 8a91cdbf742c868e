#include "backends/cpu/pool.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/os.h"

// Waking a thread takes tens of microseconds, so one stays up about as long as that would cost.
static const double LINGER_SECONDS = 100e-6;
enum { STACK_BYTES = 256 * 1024, SPINS_BETWEEN_CHECKS = 64, CACHE_LINE = 128 };

// One word, so that a worker joins exactly the job that it saw: the job's serial number, whether it
// still takes workers, and how many are in it.
static const uint64_t MEMBERS = 0xffff;
static const uint64_t OPEN = 0x10000;
static const uint64_t SERIAL = 0x20000;

static struct {
  alignas(CACHE_LINE) _Atomic uint64_t state;
  void (*work)(void *job, int worker);
  void *job;
  atomic_int wanted, joined;

  alignas(CACHE_LINE) atomic_bool taken;
  atomic_int started, asleep;
  bk_mutex lock;
  bk_condvar wake_up;
} pool = {.lock = BK_MUTEX_INITIALISER, .wake_up = BK_CONDVAR_INITIALISER};

static void relax(void) {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("yield");
#endif
}

// On AArch64 a core may run code that another wrote only after this.
static void discard_fetched_instructions(void) {
#ifdef __aarch64__
  __asm__ volatile("isb" ::: "memory");
#endif
}

static uint64_t await_new_job(uint64_t serial) {
  for (;;) {
    double deadline = bk_now() + LINGER_SECONDS;
    do {
      for (int spin = 0; spin < SPINS_BETWEEN_CHECKS; spin++) {
        uint64_t state = atomic_load_explicit(&pool.state, memory_order_acquire);
        if (state / SERIAL != serial) return state;
        relax();
      }
      bk_yield();  // in case it is the caller's core that this thread is on
    } while (bk_now() < deadline);
    bk_mutex_lock(&pool.lock);
    atomic_fetch_add(&pool.asleep, 1);
    if (atomic_load(&pool.state) / SERIAL == serial) bk_condvar_wait(&pool.wake_up, &pool.lock);
    atomic_fetch_sub(&pool.asleep, 1);
    bk_mutex_unlock(&pool.lock);
  }
}

static void *serve(void *unused) {
  (void)unused;
  for (uint64_t serial = UINT64_MAX;;) {
    uint64_t state = await_new_job(serial);
    serial = state / SERIAL;
    while (state & OPEN && state / SERIAL == serial) {
      if (!atomic_compare_exchange_weak(&pool.state, &state, state + 1)) continue;
      discard_fetched_instructions();
      int worker = atomic_fetch_add(&pool.joined, 1);
      if (worker < atomic_load(&pool.wanted)) pool.work(pool.job, worker);
      atomic_fetch_sub(&pool.state, 1);
      break;
    }
  }
  return NULL;
}

static void start_workers(int count) {
  while (atomic_load(&pool.started) < count && bk_daemon_start(STACK_BYTES, serve)) {
    atomic_fetch_add(&pool.started, 1);
  }
}

static void wake(int count) {
  int asleep = atomic_load(&pool.asleep);
  int missing = count - (atomic_load(&pool.started) - asleep);
  if (!asleep || missing <= 0) return;
  bk_mutex_lock(&pool.lock);
  bk_mutex_unlock(&pool.lock);
  if (missing >= asleep) {
    bk_condvar_wake_all(&pool.wake_up);
    return;
  }
  while (missing--) bk_condvar_wake_one(&pool.wake_up);
}

bool bk_pool_run(int workers, void (*work)(void *job, int worker), void *job) {
  if (atomic_exchange(&pool.taken, true)) return false;
  start_workers(workers - 1);
  pool.work = work;
  pool.job = job;
  atomic_store_explicit(&pool.wanted, workers, memory_order_relaxed);
  atomic_store_explicit(&pool.joined, 1, memory_order_relaxed);
  atomic_fetch_add(&pool.state, SERIAL + OPEN);
  wake(workers - 1);
  work(job, 0);
  atomic_fetch_sub(&pool.state, OPEN);
  for (unsigned spin = 1; atomic_load(&pool.state) & MEMBERS; spin++) {
    relax();
    if (!(spin % SPINS_BETWEEN_CHECKS)) bk_yield();
  }
  atomic_store(&pool.taken, false);
  return true;
}
