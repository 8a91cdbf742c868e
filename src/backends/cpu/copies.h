// The copies behind scattered sums: see compiler/cpu/sums.h. Copy 0 is the caller's own buffer.
#ifndef BK_BACKENDS_CPU_COPIES_H
#define BK_BACKENDS_CPU_COPIES_H

#include "backends/backend.h"
#include "compiler/cpu/regions.h"

// Of one copy of all the buffers.
size_t bk_copy_bytes(const bk_private_sums *sums, const bk_launch *launch);

// How many copies a launch of so many cycles pays for. With floats that never depends on `workers`,
// so neither does the rounding.
int bk_count_copies(const bk_private_sums *sums, const bk_launch *launch, double cycles,
                    int workers);

// Points the frame at a copy, and clears that unless it is copy 0. `memory` holds copy 1 on.
void bk_begin_copy(const bk_private_sums *sums, const bk_launch *launch, uint8_t *memory, int copy,
                   bk_frame *frame);

void bk_add_up_copies(const bk_private_sums *sums, const bk_launch *launch, const uint8_t *memory,
                      int copies);

#endif
