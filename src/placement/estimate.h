// How long one launch takes by each route: a model, corrected by what has been timed.
#ifndef BK_PLACEMENT_ESTIMATE_H
#define BK_PLACEMENT_ESTIMATE_H

#include "placement/workload.h"

// Fills in its `estimates`, `lacks_doubles` and `downloads`. Routes that have never been timed
// borrow the correction of `current`.
void bk_estimate_step(const bk_workload *workload, bk_placed_step *step, int current);

void bk_estimate_add_sample(bk_estimate *estimate, double seconds);

#endif
