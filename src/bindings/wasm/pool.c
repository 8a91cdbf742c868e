// backends/cpu/pool.h over Workers, each of which calls `help` and stays in it; and the order in
// which threads take async launches. A page's main thread may not sleep, and a Worker may never
// start, so that thread only ever spins, and only for work that another has begun.
#include "backends/cpu/pool.h"

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#include "bindings/wasm/binding.h"

enum { OPEN = 1 << 30, SPINS = 1 << 17 /* about 100 µs */, FOR_EVER = -1 };

static struct {
  atomic_int round, sleepers;
  atomic_int door;  // OPEN, plus the number of helpers inside
  void (*work)(void *job, int worker);
  void *job;
  int workers;
} pool;

static atomic_size_t pages;
static atomic_int begun, ended;  // async launches

static void sleep_while(atomic_int *word, int value) {
  __builtin_wasm_memory_atomic_wait32((int *)word, value, FOR_EVER);
}

static void wake_all(atomic_int *word) {
  __builtin_wasm_memory_atomic_notify((int *)word, UINT32_MAX);
}

// An engine may check bounds against the size that this thread last heard of.
static void catch_up_with_growth(void) {
  if (__builtin_wasm_memory_size(0) < pages) __builtin_wasm_memory_grow(0, 0);
}

EXPORT("publishGrowth") void publish_growth(void) {
  size_t size = __builtin_wasm_memory_size(0);
  if (size > pages) pages = size;
}

bool bk_pool_run(int workers, void (*work)(void *job, int worker), void *job) {
  publish_growth();
  pool.work = work;
  pool.job = job;
  pool.workers = workers;
  pool.door |= OPEN;
  pool.round++;
  if (pool.sleepers) wake_all(&pool.round);
  work(job, 0);
  pool.door &= ~OPEN;
  while (pool.door) continue;
  return true;
}

EXPORT("help") _Noreturn void help(int worker) {
  for (;;) {
    int round = pool.round;
    if (atomic_fetch_add(&pool.door, 1) & OPEN && worker < pool.workers) {
      catch_up_with_growth();
      pool.work(pool.job, worker);
    }
    pool.door--;
    for (int spin = 0; spin < SPINS && pool.round == round; spin++) continue;
    if (pool.round != round) continue;
    pool.sleepers++;
    sleep_while(&pool.round, round);
    pool.sleepers--;
  }
}

// Waits until the launches before this one have ended.
EXPORT("awaitTurn") void await_turn(int turn, bool may_sleep) {
  for (int seen = ended; (int)((unsigned)turn - (unsigned)seen) > 0; seen = ended) {
    if (may_sleep) sleep_while(&ended, seen);
  }
  catch_up_with_growth();
}

// True if no other thread has taken that launch. `endTurn` must then follow it.
EXPORT("claimTurn") bool claim_turn(int turn) {
  return atomic_compare_exchange_strong(&begun, &turn, (int)((unsigned)turn + 1));
}

EXPORT("endTurn") void end_turn(void) {
  ended++;
  wake_all(&ended);
}
