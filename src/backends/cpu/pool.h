// The process's worker threads. They start when first needed, wait briefly for more work after
// each job, and then sleep.
#ifndef BK_BACKENDS_CPU_POOL_H
#define BK_BACKENDS_CPU_POOL_H

enum { BK_MAX_THREADS = 256 };

// Calls `work` as worker 0 on this thread, and as workers 1 to `workers` - 1 on whichever others
// arrive before that call returns. None may, as when another caller has the pool, so any one call
// must be able to finish the job. Returns once all have.
void bk_pool_run(int workers, void (*work)(void *job, int worker), void *job);

#endif
