// Finds the cheapest device for each launch of a plan, counting what must move between them.
#ifndef BK_PLACEMENT_ITINERARY_H
#define BK_PLACEMENT_ITINERARY_H

#include "runtime/launch/plan.h"

enum { BK_STOPS = 1 + BK_MAX_GPUS };  // the host, then each GPU

typedef struct {
  const bk_plan *plan;
  int count;
  const bk_costs *costs[BK_STOPS];
  const bk_device *devices[BK_STOPS];  // NULL for a GPU that has not been found yet
  double (*seconds)[BK_STOPS];         // of each step at each stop: infinite where it cannot run
} bk_stops;

// What a run takes, in a series of them, with each step at its entry in `chosen`. Negative when
// out of memory.
double bk_itinerary_seconds(const bk_stops *stops, const uint8_t *chosen);
// Fills `chosen`, and gives the same.
double bk_itinerary_find(const bk_stops *stops, uint8_t *chosen);

#endif
