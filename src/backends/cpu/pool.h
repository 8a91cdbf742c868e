// The process's worker threads. They start when first needed, wait briefly for more work after
// each job, and then sleep.
#ifndef BK_BACKENDS_CPU_POOL_H
#define BK_BACKENDS_CPU_POOL_H

#include <stdbool.h>

enum { BK_MAX_THREADS = 256 };

// Calls `work` as worker 0 on this thread, and as workers 1 to `workers` - 1 on whichever others
// arrive before that call returns. None may, so any one call must be able to finish the job.
// Returns once all have; or at once, and false, while another caller has the pool.
bool bk_pool_run(int workers, void (*work)(void *job, int worker), void *job);

#endif
