#include "placement/schedule.h"

#include <math.h>

#include "placement/estimate.h"
#include "placement/moves.h"

// Sharing out costs at least a microsecond, and waking threads at most some tens of them.
static const double NEVER_SHARED_SECONDS = 1e-6;
static const double ALWAYS_SHARED_SECONDS = 2e-4;

// Gives the passes in a run.
static double count_launches(const bk_workload *workload) {
  double count = 1;
  double passes = 1;
  for (uint32_t at = 0; at < workload->step_count; at++) {
    bk_placed_step *step = &workload->steps[at];
    if (step->kind == BK_STEP_END) count = workload->steps[step->partner].count;
    step->count = count;
    if (step->kind != BK_STEP_REPEAT) continue;
    count *= step->iterations;
    passes += count;
  }
  return passes;
}

// Short launches pass their data through one core's cache or through all, so they choose together.
static void route_on_host(const bk_workload *workload, bk_placed_step *step) {
  double alone = workload->cpu_threads == 1 ? 0 : step->estimates[BK_ONE_THREAD].seconds;
  step->routes[BK_ONE_THREAD] = alone < ALWAYS_SHARED_SECONDS ? BK_ONE_THREAD : BK_ALL_THREADS;
  step->routes[BK_ALL_THREADS] = alone > NEVER_SHARED_SECONDS ? BK_ALL_THREADS : BK_ONE_THREAD;
}

// Sends to the host the steps that have no GPU in the schedule, or cannot run on it.
static void route_the_rest(const bk_workload *workload, int schedule, int on_host) {
  BK_EACH_LAUNCH (step, workload) {
    int route = schedule < BK_MIXED ? schedule : step->routes[schedule];
    bool is_away = route >= BK_FIRST_GPU && !isinf(step->estimates[route].seconds);
    step->routes[schedule] = is_away ? (uint8_t)route : step->routes[on_host];
  }
}

static bk_option weigh(const bk_workload *workload, int schedule, double caution) {
  bk_option option = {0};
  double operations[BK_ROUTES] = {0};
  double longest = -1;
  BK_EACH_LAUNCH (step, workload) {
    int route = step->routes[schedule];
    const bk_estimate *estimate = &step->estimates[route];
    double seconds = step->count * estimate->seconds;
    option.seconds += seconds;
    option.hoped += step->count * estimate->hoped;
    operations[route] += step->count * step->threads * (1 + step->work.operations);
    if (seconds <= longest) continue;
    longest = seconds;
    option.samples = estimate->samples;
  }
  double most_on_gpu = 0;
  for (int route = 0; route <= workload->place_count; route++) {
    if (operations[route] > operations[option.busiest]) option.busiest = route;
    if (route < BK_FIRST_GPU || operations[route] <= most_on_gpu) continue;
    most_on_gpu = operations[route];
    option.gpu = bk_place_of(route);
  }
  option.usable = schedule < BK_FIRST_GPU;
  option.exists = option.usable || option.gpu != BK_HOST;
  if (workload->place_count == 1) return option;
  bk_moves moves = bk_moves_of(workload, schedule, caution);
  option.seconds += moves.each_run;
  option.hoped += moves.each_run;
  option.once = moves.once;
  return option;
}

double bk_shared_seconds(const bk_workload *workload, int a, int b) {
  double seconds = 0;
  bool differ = false;
  BK_EACH_LAUNCH (step, workload) {
    differ |= step->routes[a] != step->routes[b];
    if (step->routes[a] == step->routes[b]) {
      seconds += step->count * step->estimates[step->routes[a]].seconds;
    }
  }
  return differ ? seconds : -1;
}

// One that is running keeps its devices. The shortest path overlooks what a repeat carries round,
// so it is only a proposal, weighed like any other.
static void weigh_mixed(const bk_placer *placer, const bk_workload *workload, bk_options *options,
                        double caution) {
  int spare = -1;
  for (int schedule = BK_MIXED; schedule < BK_SCHEDULES; schedule++) {
    if (schedule == placer->current || schedule == placer->active) {
      route_the_rest(workload, schedule, options->on_host);
      options->of[schedule] = weigh(workload, schedule, caution);
    } else {
      spare = schedule;
    }
  }
  if (spare < 0) return;
  bk_find_path(workload, spare, options->on_host, caution);
  for (int other = 0; other < BK_SCHEDULES; other++) {
    if (options->of[other].exists && bk_shared_seconds(workload, spare, other) < 0) return;
  }
  options->of[spare] = weigh(workload, spare, caution);
}

void bk_weigh_schedules(const bk_placer *placer, const bk_workload *workload, bk_options *options) {
  *options = (bk_options){.rival = -1, .passes = count_launches(workload)};
  bk_option *of = options->of;
  // Data that keeps being pulled to and fro has to stay put for longer before each move.
  double caution = 2 << placer->moves;
  BK_EACH_LAUNCH (step, workload) {
    bk_estimate_step(workload, step, step->routes[placer->current]);
    route_on_host(workload, step);
  }
  of[BK_ONE_THREAD] = weigh(workload, BK_ONE_THREAD, caution);
  of[BK_ALL_THREADS] = weigh(workload, BK_ALL_THREADS, caution);
  options->on_host =
      of[BK_ALL_THREADS].seconds < of[BK_ONE_THREAD].seconds ? BK_ALL_THREADS : BK_ONE_THREAD;
  if (workload->place_count == 1) return;

  for (int schedule = BK_FIRST_GPU; schedule <= workload->place_count; schedule++) {
    route_the_rest(workload, schedule, options->on_host);
    of[schedule] = weigh(workload, schedule, caution);
  }
  if (workload->step_count > 1) weigh_mixed(placer, workload, options, caution);
  for (int schedule = BK_FIRST_GPU; schedule < BK_SCHEDULES; schedule++) {
    bool is_best = options->rival < 0 || of[schedule].hoped < of[options->rival].hoped;
    if (of[schedule].exists && is_best) options->rival = schedule;
  }
}

double bk_single_seconds(const bk_workload *workload, const bk_options *options) {
  double least = 0;
  for (int route = BK_FIRST_GPU; route <= workload->place_count; route++) {
    double seconds = 0;
    bool gains = false;
    BK_EACH_LAUNCH (step, workload) {
      double modelled = step->estimates[route].modelled;
      gains |= step->work.doubles && !isinf(modelled);
      if (isinf(modelled)) modelled = step->estimates[step->routes[options->on_host]].seconds;
      seconds += step->count * modelled;
    }
    if (gains && (least == 0 || seconds < least)) least = seconds;
  }
  return least;
}
