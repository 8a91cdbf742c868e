#include "placement/itinerary.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"

enum { HOST = 0, EVERYWHERE = UINT8_MAX };

static double move_seconds(const bk_stops *stops, int from, int to, double bytes) {
  const bk_costs *source = stops->costs[from];
  const bk_costs *target = stops->costs[to];
  if (from == to || bytes <= 0) return 0;
  return source->transfer + bytes * source->download_byte + target->transfer +
         bytes * target->upload_byte;
}

static double iterations_of(const bk_plan *plan, const bk_step *repeat) {
  bk_number count = repeat->count;
  return fmin(fmax(count.source < 0 ? count.value : plan->registers[count.source], 1), 1e9);
}

// A resident input that keeps coming back has to move only once.
static double bytes_to_move(const bk_plan_buffer *buffer) {
  bool is_resident = buffer->role == BK_PLAN_INPUT && buffer->view.buffer && !buffer->array;
  float uses = is_resident ? buffer->view.buffer->storage->uses : 1;
  return (double)buffer->bytes / fmax(uses, 1);
}

static bool goes_to_host(const bk_plan_buffer *buffer) {
  return buffer->role == BK_PLAN_OUTPUT && (!buffer->view.buffer || buffer->array);
}

// A bit for each stop that has it when a run starts.
static uint8_t first_holders(const bk_stops *stops, const bk_plan_buffer *buffer) {
  if (buffer->role != BK_PLAN_INPUT) return EVERYWHERE;
  if (!buffer->view.buffer || buffer->array) return 1 << HOST;
  uint8_t holders = 0;
  for (int stop = 0; stop < stops->count; stop++) {
    holders |= (bk_storage_on(buffer->view.buffer->storage, stops->devices[stop]) != NULL) << stop;
  }
  return holders ? holders : EVERYWHERE;
}

typedef struct {
  const bk_stops *stops;
  const uint8_t *chosen;
  uint8_t *holders;  // for each buffer
} journey;

static double fetch(const journey *j, uint32_t index, int stop) {
  uint8_t holders = j->holders[index];
  if (holders >> stop & 1) return 0;
  j->holders[index] |= 1 << stop;
  int from = 0;
  while (!(holders >> from & 1)) from++;
  return move_seconds(j->stops, from, stop, bytes_to_move(&j->stops->plan->buffers[index]));
}

static double visit(const journey *j, uint32_t at) {
  const bk_plan *plan = j->stops->plan;
  const bk_step *step = &plan->steps[at];
  int stop = j->chosen[at];
  double seconds = j->stops->seconds[at][stop];
  for (uint32_t i = 0; i < bk_step_view_count(step); i++) {
    bk_plan_view view = step->views[i];
    bool replaces_all = bk_step_declaration(step, i)->space == BK_SPACE_OUTPUT &&
                        view.bytes == plan->buffers[view.buffer].bytes;
    if (!replaces_all) seconds += fetch(j, view.buffer, stop);
    if (bk_step_writes(step, i)) j->holders[view.buffer] = (uint8_t)(1 << stop);
  }
  return seconds;
}

// A repeat's second iteration stands for all the later ones; deep inside others, its first does.
static double travel(const journey *j, uint32_t from, uint32_t to, int depth) {
  enum { DEEPEST_SECOND_ITERATION = 3 };
  const bk_plan *plan = j->stops->plan;
  double seconds = 0;
  for (uint32_t at = from; at < to; at++) {
    const bk_step *step = &plan->steps[at];
    if (step->kind == BK_STEP_LAUNCH) {
      seconds += visit(j, at);
      continue;
    }
    double first = travel(j, at + 1, step->partner, depth + 1);
    double later =
        depth < DEEPEST_SECOND_ITERATION ? travel(j, at + 1, step->partner, depth + 1) : first;
    double iterations = iterations_of(plan, step);
    seconds += first + (iterations > 1 ? later * (iterations - 1) : 0);
    at = step->partner;
  }
  return seconds;
}

double bk_itinerary_seconds(const bk_stops *stops, const uint8_t *chosen) {
  const bk_plan *plan = stops->plan;
  journey j = {stops, chosen, bk_alloc(plan->buffer_count, 1)};
  if (!j.holders) return -1;
  double seconds = 0;
  // The first run leaves the states where a series would.
  for (int run = 0; run < 2; run++) {
    for (uint32_t i = 0; i < plan->buffer_count; i++) {
      const bk_plan_buffer *buffer = &plan->buffers[i];
      if (!run || buffer->role != BK_PLAN_STATE) j.holders[i] = first_holders(stops, buffer);
    }
    seconds = travel(&j, 0, plan->step_count, 0);
  }
  for (uint32_t i = 0; i < plan->binding_count; i++) {
    if (goes_to_host(&plan->buffers[i])) seconds += fetch(&j, i, HOST);
  }
  bk_free(j.holders);
  return seconds;
}

typedef struct {
  double live_change;      // in the bytes that later steps need, after this one
  double edges[BK_STOPS];  // for the inputs that it is first to read and the outputs that it ends
  uint8_t came_from[BK_STOPS];
} crossing;

static void describe_crossings(const bk_stops *stops, crossing *crossings) {
  const bk_plan *plan = stops->plan;
  for (const bk_plan_buffer *buffer = plan->buffers; buffer < plan->buffers + plan->buffer_count;
       buffer++) {
    if (buffer->first_step >= plan->step_count || buffer->role == BK_PLAN_CONSTANT) continue;
    double bytes = bytes_to_move(buffer);
    if (buffer->role != BK_PLAN_INPUT) {
      crossings[buffer->first_step].live_change += bytes;
      crossings[buffer->last_step].live_change -= bytes;
    }
    for (int stop = 1; stop < stops->count; stop++) {
      if (!(first_holders(stops, buffer) >> stop & 1)) {
        crossings[buffer->first_step].edges[stop] += move_seconds(stops, HOST, stop, bytes);
      }
      if (goes_to_host(buffer)) {
        crossings[buffer->last_step].edges[stop] += move_seconds(stops, stop, HOST, bytes);
      }
    }
  }
}

// The shortest path through the steps, supposing that a change of device moves all that is live.
static void find_path(const bk_stops *stops, crossing *crossings, uint8_t *chosen) {
  const bk_plan *plan = stops->plan;
  double best[BK_STOPS] = {0};
  double live = 0;
  double iterations = 1;
  for (uint32_t at = 0; at < plan->step_count; at++) {
    const bk_step *step = &plan->steps[at];
    if (step->kind == BK_STEP_END) iterations /= iterations_of(plan, &plan->steps[step->partner]);
    double next[BK_STOPS];
    for (int to = 0; to < stops->count; to++) {
      next[to] = INFINITY;
      for (int from = 0; from < stops->count; from++) {
        double total = best[from] + iterations * move_seconds(stops, from, to, live);
        if (total >= next[to]) continue;
        next[to] = total;
        crossings[at].came_from[to] = (uint8_t)from;
      }
      next[to] += iterations * stops->seconds[at][to] + crossings[at].edges[to];
    }
    memcpy(best, next, (size_t)stops->count * sizeof *best);
    live += crossings[at].live_change;
    if (step->kind == BK_STEP_REPEAT) iterations *= iterations_of(plan, step);
  }
  uint8_t stop = HOST;
  for (int other = 1; other < stops->count; other++) {
    if (best[other] < best[stop]) stop = (uint8_t)other;
  }
  for (uint32_t at = plan->step_count; at-- > 0; stop = crossings[at].came_from[stop]) {
    chosen[at] = stop;
  }
}

// The path overlooks what a repeat carries round, so it has to beat staying at each stop.
static double keep_cheapest(const bk_stops *stops, uint8_t *chosen, uint8_t *rival) {
  uint32_t count = stops->plan->step_count;
  double least = bk_itinerary_seconds(stops, chosen);
  for (int stop = 0; stop < stops->count && least >= 0; stop++) {
    for (uint32_t at = 0; at < count; at++) {
      rival[at] = isinf(stops->seconds[at][stop]) ? HOST : (uint8_t)stop;
    }
    double seconds = bk_itinerary_seconds(stops, rival);
    if (seconds >= least) continue;
    least = seconds;
    memcpy(chosen, rival, count);
  }
  return least;
}

double bk_itinerary_find(const bk_stops *stops, uint8_t *chosen) {
  crossing *crossings = bk_alloc(stops->plan->step_count, sizeof *crossings);
  uint8_t *rival = bk_alloc(stops->plan->step_count, 1);
  double seconds = -1;
  if (crossings && rival) {
    describe_crossings(stops, crossings);
    find_path(stops, crossings, chosen);
    seconds = keep_cheapest(stops, chosen, rival);
  }
  bk_free(crossings);
  bk_free(rival);
  return seconds;
}
