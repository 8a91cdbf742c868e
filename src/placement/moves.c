// Moves are counted by walking through two runs, noting which devices hold each buffer. The first
// run brings resident buffers to their places, and the second is like every later one.
#include "placement/moves.h"

#include <math.h>
#include <string.h>

typedef struct {
  const bk_workload *workload;
  int schedule;
  double caution;
  bool is_first_run;
  bk_moves settling;  // in the first run
} walk;

static double move_seconds(const bk_workload *workload, int from, int to, double bytes) {
  const bk_costs *source = workload->places[from].costs;
  const bk_costs *target = workload->places[to].costs;
  if (from == to || bytes <= 0) return 0;
  return source->transfer + bytes * source->download_byte + target->transfer +
         bytes * target->upload_byte;
}

static int first_of(uint8_t places) { return __builtin_ctz(places); }

static double fetch_seconds(const bk_workload *workload, uint8_t holders, int place, double bytes) {
  return holders >> place & 1 ? 0 : move_seconds(workload, first_of(holders), place, bytes);
}

static double read_seconds(const bk_workload *workload, const bk_placed_buffer *buffer, int from) {
  return buffer->read_bytes * workload->places[from].costs->download_byte;
}

static double runs_to_come(const bk_placed_buffer *buffer, double caution) {
  return buffer->is_resident ? 1 + buffer->uses / caution : 1;
}

static double visit(walk *w, const bk_placed_step *step) {
  int place = bk_place_of(step->routes[w->schedule]);
  double total = 0;
  for (uint32_t i = 0; i < step->access_count; i++) {
    bk_access access = step->accesses[i];
    bk_placed_buffer *buffer = &w->workload->buffers[access.buffer];
    if (buffer->travels) continue;
    bool replaces_all = access.space == BK_SPACE_OUTPUT && access.bytes == buffer->bytes;
    double seconds =
        replaces_all ? 0 : fetch_seconds(w->workload, buffer->holders_now, place, buffer->bytes);
    if (access.space != BK_SPACE_INPUT) buffer->holders_now = 0;
    buffer->holders_now |= 1 << place;
    total += seconds;
    if (!w->is_first_run || !buffer->is_resident) continue;
    w->settling.once += seconds;
    w->settling.each_run += seconds / runs_to_come(buffer, w->caution);
  }
  return total;
}

// A repeat's second iteration stands for all the later ones; deep inside others, its first does.
static double travel(walk *w, uint32_t from, uint32_t to, int depth) {
  enum { DEEPEST_SECOND_ITERATION = 3 };
  double seconds = 0;
  for (uint32_t at = from; at < to; at++) {
    const bk_placed_step *step = &w->workload->steps[at];
    if (step->kind == BK_STEP_LAUNCH) {
      seconds += visit(w, step);
      continue;
    }
    double first = travel(w, at + 1, step->partner, depth + 1);
    bool goes_again = depth < DEEPEST_SECOND_ITERATION && step->iterations > 1;
    double later = goes_again ? travel(w, at + 1, step->partner, depth + 1) : first;
    seconds += first + later * (step->iterations - 1);
    at = step->partner;
  }
  return seconds;
}

bk_moves bk_moves_of(const bk_workload *workload, int schedule, double caution) {
  walk w = {workload, schedule, caution, .is_first_run = true};
  bk_placed_buffer *buffers = workload->buffers;
  for (uint32_t i = 0; i < workload->buffer_count; i++) buffers[i].holders_now = buffers[i].holders;
  travel(&w, 0, workload->step_count, 0);
  w.is_first_run = false;
  for (uint32_t i = 0; i < workload->buffer_count; i++) {
    if (!buffers[i].is_resident) buffers[i].holders_now = buffers[i].holders;
  }
  bk_moves moves = w.settling;
  moves.each_run += travel(&w, 0, workload->step_count, 0);
  for (uint32_t i = 0; i < workload->buffer_count; i++) {
    moves.each_run += read_seconds(workload, &buffers[i], first_of(buffers[i].holders_now));
  }
  return moves;
}

// Notes in each step how it changes the bytes that later ones need, and what it costs at each place
// to fetch what it is first to read and to deliver what it is last to write.
static void describe_crossings(const bk_workload *workload, double caution) {
  for (uint32_t at = 0; at < workload->step_count; at++) {
    workload->steps[at].live_change = 0;
    memset(workload->steps[at].edges, 0, sizeof workload->steps[at].edges);
  }
  for (uint32_t i = 0; i < workload->buffer_count; i++) {
    const bk_placed_buffer *buffer = &workload->buffers[i];
    if (buffer->first_step >= workload->step_count || buffer->travels) continue;
    bk_placed_step *first = &workload->steps[buffer->first_step];
    bk_placed_step *last = &workload->steps[buffer->last_step];
    first->live_change += buffer->is_written ? buffer->bytes : 0;
    last->live_change -= buffer->is_written ? buffer->bytes : 0;
    for (int place = 0; place < workload->place_count; place++) {
      double fetching = fetch_seconds(workload, buffer->holders, place, buffer->bytes);
      first->edges[place] += fetching / runs_to_come(buffer, caution);
      last->edges[place] += read_seconds(workload, buffer, place);
    }
  }
}

static int route_to(const bk_placed_step *step, int place, int on_host) {
  return place == BK_HOST ? step->routes[on_host] : place + 1;
}

void bk_find_path(const bk_workload *workload, int schedule, int on_host, double caution) {
  describe_crossings(workload, caution);
  double best[BK_PLACES] = {0};
  double live = 0;
  for (uint32_t at = 0; at < workload->step_count; at++) {
    bk_placed_step *step = &workload->steps[at];
    double next[BK_PLACES] = {0};
    for (int to = 0; to < workload->place_count; to++) {
      next[to] = INFINITY;
      for (int from = 0; from < workload->place_count; from++) {
        double total = best[from] + step->count * move_seconds(workload, from, to, live);
        if (total >= next[to]) continue;
        next[to] = total;
        step->came_from[to] = (uint8_t)from;
      }
      next[to] += step->count * step->estimates[route_to(step, to, on_host)].seconds;
      next[to] += step->edges[to];
    }
    memcpy(best, next, sizeof best);
    live += step->live_change;
  }
  int place = BK_HOST;
  for (int other = 1; other < workload->place_count; other++) {
    if (best[other] < best[place]) place = other;
  }
  for (uint32_t at = workload->step_count; at-- > 0;) {
    bk_placed_step *step = &workload->steps[at];
    step->routes[schedule] = (uint8_t)route_to(step, place, on_host);
    place = step->came_from[place];
  }
}
