#include "placement/placer.h"

#include <math.h>

#include "base/alloc.h"
#include "placement/itinerary.h"

static const double SWITCH_BELOW = 0.85;   // of the current placement's time
static const double SMALL_SECONDS = 2e-4;  // longer launches are always shared among threads
static const double ALWAYS_TIME_SECONDS = 2e-5;
static const double REVIEW_SECONDS_PER_STEP = 5e-5;  // between reviews: far more than one takes
static const double LONGEST_WITHOUT_REVIEW = 0.05;
static const double GUESSED_NUMBER = 32;

enum {
  FIRST_SAMPLES = 3,
  HOST_SAMPLE_PERIOD = 16,
  GPU_SAMPLE_PERIOD = 256,  // since timing a launch empties the queue
  TRIAL_PASSES = 12,
  TRIAL_SPACING = 4,  // each trial waits until this many times as long has been spent
};

static int stop_of(int route) {
  return bk_is_gpu_route(route) ? route - BK_ROUTE_FIRST_GPU + 1 : 0;
}
static int route_of(int stop) { return BK_ROUTE_FIRST_GPU + stop - 1; }
static bk_system *system_of(const bk_plan *plan) { return plan->context->env->system; }

bk_device *bk_placer_device(const bk_plan *plan, int route) {
  if (plan->context->pinned || !bk_is_gpu_route(route)) return plan->context->home;
  return system_of(plan)->survey.gpus[route - BK_ROUTE_FIRST_GPU];
}

bool bk_placer_weigh(const bk_plan *plan, uint32_t at, bk_error *error) {
  bk_step *step = &plan->steps[at];
  const bk_cached_program *program = step->kernel->program;
  uint32_t first_param = 3 + program->binding_count;
  double facts[BK_MAX_FACTS];
  for (uint32_t i = 0; i < first_param; i++) facts[i] = (double)step->facts[i];
  for (uint32_t i = first_param; i < program->fact_count; i++) {
    bk_number number = step->params[i - first_param];
    facts[i] = number.source < 0 ? number.value : GUESSED_NUMBER;
  }
  bk_work work;
  if (!bk_estimate_work(program->ir, facts, &work)) return bk_fail_memory(error);
  bk_demand demand = {.thread_operations = work.operations, .doubles = work.doubles};
  demand.operations = work.operations * step->size[0] * step->size[1] * step->size[2];
  for (uint32_t i = 0; i < program->binding_count; i++) {
    double held = (double)plan->buffers[step->views[i].buffer].bytes;
    demand.bytes += (double)step->views[i].bytes;
    demand.footprint += held;
    demand.largest = fmax(demand.largest, held);
  }
  step->placement.demand = demand;
  step->placement.iterations = work.iterations;
  return true;
}

static double modelled(const bk_step_placement *placement, const bk_costs *costs) {
  bk_estimate estimate = bk_estimate_launch(&placement->demand, costs);
  return estimate.overhead + estimate.compute;
}

static double host_seconds(const bk_plan *plan, const bk_step_placement *placement, int route) {
  if (placement->samples[route]) return placement->seconds[route];
  const bk_host_costs *costs = system_of(plan)->survey.host;
  return modelled(placement,
                  route == BK_ROUTE_ONE_THREAD ? &costs->one_thread : &costs->all_threads);
}

static bool is_small(const bk_plan *plan, const bk_step_placement *placement) {
  int timed = placement->samples[BK_ROUTE_ALL_THREADS] ? BK_ROUTE_ALL_THREADS : BK_ROUTE_ONE_THREAD;
  return host_seconds(plan, placement, timed) < SMALL_SECONDS;
}

static int host_route(const bk_plan *plan, const bk_step_placement *placement) {
  bool shares = plan->placer.shares_small != plan->placer.on_trial || !is_small(plan, placement);
  return shares && plan->context->cpu_threads != 1 ? BK_ROUTE_ALL_THREADS : BK_ROUTE_ONE_THREAD;
}

static void route_host_steps(bk_plan *plan) {
  for (uint32_t at = 0; at < plan->step_count; at++) {
    bk_step_placement *placement = &plan->steps[at].placement;
    if (!bk_is_gpu_route(placement->route)) placement->route = host_route(plan, placement);
  }
}

// Names the device that does most of the work.
static void write_report(bk_plan *plan) {
  double seconds[BK_ROUTES] = {0};
  int busiest = plan->context->home->is_host ? BK_ROUTE_ONE_THREAD : BK_ROUTE_FIRST_GPU;
  for (uint32_t at = 0; at < plan->step_count; at++) {
    const bk_step_placement *placement = &plan->steps[at].placement;
    seconds[placement->route] += placement->demand.operations * (1.0 + placement->launches);
    if (seconds[placement->route] > seconds[busiest]) busiest = placement->route;
  }
  bk_report *report = &plan->placer.report;
  report->device = bk_placer_device(plan, busiest)->id;
  report->cpu_threads = busiest == BK_ROUTE_ONE_THREAD ? 1 : plan->context->cpu_threads;
}

bool bk_placer_start(bk_plan *plan, bk_error *error) {
  const bk_context *context = plan->context;
  for (uint32_t at = 0; at < plan->step_count; at++) {
    if (!plan->steps[at].kernel) continue;
    if (!bk_placer_weigh(plan, at, error)) return false;
    if (!context->home->is_host) plan->steps[at].placement.route = BK_ROUTE_FIRST_GPU;
  }
  bk_reason reason = context->pinned ? BK_REASON_PINNED : BK_REASON_NO_GPU;
  plan->placer = (bk_placer){.shares_small = true, .report = {.rival = -1, .reason = reason}};
  if (context->home->is_host) {
    bk_survey_recall(system_of(plan));
    route_host_steps(plan);
  } else {
    plan->placer.next_review = INFINITY;
  }
  write_report(plan);
  return true;
}

bool bk_placer_wants_timing(const bk_plan *plan, const bk_step_placement *placement) {
  if (!plan->context->home->is_host || plan->context->profile.running) return false;
  int route = placement->route;
  if (placement->samples[route] < FIRST_SAMPLES) return true;
  if (bk_is_gpu_route(route)) return placement->launches % GPU_SAMPLE_PERIOD == 0;
  return plan->placer.on_trial || placement->seconds[route] > ALWAYS_TIME_SECONDS ||
         placement->launches % HOST_SAMPLE_PERIOD == 0;
}

void bk_placer_learn(bk_plan *plan, bk_step_placement *placement, const bk_task *task) {
  int route = placement->route;
  float *seconds = &placement->seconds[route];
  placement->launches++;
  if (task->timed) {
    // Whatever disturbs a launch only makes it slower, so a rise is believed slowly.
    float sample = (float)task->seconds;
    bool is_early = placement->samples[route]++ < FIRST_SAMPLES;
    if (*seconds == 0 || (is_early && sample < *seconds)) *seconds = sample;
    *seconds += (fminf(sample, 2 * *seconds) - *seconds) / (sample < *seconds ? 2.0F : 8.0F);
    if (!bk_is_gpu_route(route) && !plan->context->pinned) {
      bk_survey_count_host_time(system_of(plan), task->seconds);
    }
  }
  plan->placer.spent += *seconds;
}

// Short launches share their data through one core's cache or through all, so they choose together.
// Gives the time of one pass through the steps.
static double review_threads(bk_plan *plan) {
  bk_placer *placer = &plan->placer;
  double totals[BK_ROUTE_FIRST_GPU] = {0};
  double pass = 0;
  for (uint32_t at = 0; at < plan->step_count; at++) {
    const bk_step_placement *placement = &plan->steps[at].placement;
    pass += placement->seconds[placement->route];
    if (!placement->launches || bk_is_gpu_route(placement->route) || !is_small(plan, placement))
      continue;
    for (int route = 0; route < BK_ROUTE_FIRST_GPU; route++) {
      totals[route] += placement->launches * host_seconds(plan, placement, route);
    }
  }
  if (placer->on_trial) {
    placer->shares_small = totals[BK_ROUTE_ALL_THREADS] < totals[BK_ROUTE_ONE_THREAD];
    placer->on_trial = false;
    placer->next_trial = placer->spent * TRIAL_SPACING;
  } else if (totals[0] > 0 && placer->spent > fmax(placer->next_trial, TRIAL_PASSES * pass)) {
    placer->on_trial = true;
  }
  route_host_steps(plan);
  return pass;
}

static double gpu_seconds(const bk_plan *plan, const bk_step *step, const bk_stops *stops,
                          int stop) {
  const bk_step_placement *placement = &step->placement;
  const bk_device *gpu = stops->devices[stop];
  int route = route_of(stop);
  if (step->kernel->program->ir->reproducible || placement->refused >> route & 1) return INFINITY;
  if (gpu && !bk_demand_fits(&placement->demand, placement->iterations, plan->context, gpu)) {
    return INFINITY;
  }
  if (gpu && bk_demand_lacks_doubles(&placement->demand, gpu)) return INFINITY;
  if (gpu && placement->samples[route]) return placement->seconds[route];
  return modelled(placement, stops->costs[stop]);
}

static void list_stops(const bk_plan *plan, bk_stops *stops) {
  bk_system *system = system_of(plan);
  const bk_survey *survey = &system->survey;
  stops->costs[0] = &survey->host->all_threads;
  stops->devices[0] = bk_host(system);
  stops->count = 1 + survey->gpu_count;
  for (int stop = 1; stop < stops->count; stop++) {
    stops->devices[stop] = survey->gpus[stop - 1];
    stops->costs[stop] = &survey->gpus[stop - 1]->costs;
  }
  if (stops->count == 1) stops->costs[stops->count++] = survey->prospect;
  for (uint32_t at = 0; at < plan->step_count; at++) {
    const bk_step *step = &plan->steps[at];
    if (!step->kernel) continue;
    stops->seconds[at][0] =
        host_seconds(plan, &step->placement, host_route(plan, &step->placement));
    for (int stop = 1; stop < stops->count; stop++) {
      stops->seconds[at][stop] = gpu_seconds(plan, step, stops, stop);
    }
  }
}

// What it takes, once, to compile for the chosen stops and to bring constants and states there.
static double price_of_moving(const bk_plan *plan, const bk_stops *stops, const uint8_t *chosen) {
  double compiling = 0;
  double moving = 0;
  for (uint32_t at = 0; at < plan->step_count; at++) {
    const bk_step *step = &plan->steps[at];
    int stop = chosen[at];
    if (!step->kernel || !stop) continue;
    if (!step->placement.code[route_of(stop)]) compiling = stops->costs[stop]->compile;
    for (uint32_t i = 0; i < bk_step_view_count(step); i++) {
      const bk_plan_buffer *buffer = &plan->buffers[step->views[i].buffer];
      bool is_kept = buffer->role == BK_PLAN_CONSTANT || buffer->role == BK_PLAN_STATE;
      if (!is_kept || buffer->first_step != at) continue;
      if (bk_storage_on(buffer->view.buffer->storage, stops->devices[stop])) continue;
      moving += (double)buffer->bytes * stops->costs[stop]->upload_byte;
    }
  }
  return compiling / 2 + moving;  // compiling goes on in the background
}

static void refuse(bk_plan *plan, bk_step_placement *placement, int route, const bk_error *cause) {
  placement->refused |= 1 << route;
  bk_env_note_refusal(plan->context->env, bk_placer_device(plan, route), cause);
}

// Equal launches are compiled once: while one is under way, the others of its program wait.
static bool is_being_compiled(const bk_plan *plan, uint32_t at, int route) {
  for (uint32_t other = at; other-- > 0;) {
    const bk_step *step = &plan->steps[other];
    const bk_variant *code = step->placement.code[route];
    if (!code || !step->kernel || step->kernel->program != plan->steps[at].kernel->program)
      continue;
    if (code->state == BK_VARIANT_COMPILING) return true;
  }
  return false;
}

// Starts what is missing in the background. True once it is all there.
static bool prepare_code(bk_plan *plan, const uint8_t *chosen) {
  bool is_ready = true;
  for (uint32_t at = 0; at < plan->step_count; at++) {
    bk_step *step = &plan->steps[at];
    if (!step->kernel || !chosen[at]) continue;
    int route = route_of(chosen[at]);
    bk_device *gpu = bk_placer_device(plan, route);
    bk_variant **code = bk_placer_code(&step->placement, route);
    if (!*code) *code = bk_variant_find(step->kernel->program, gpu, step->facts);
    if (!*code && !is_being_compiled(plan, at, route)) {
      *code = bk_variant_request(step->kernel->program, gpu, step->facts);
    }
    bk_variant_state state = *code ? (*code)->state : BK_VARIANT_COMPILING;
    if (state == BK_VARIANT_FAILED) refuse(plan, &step->placement, route, &(*code)->error);
    is_ready &= state == BK_VARIANT_READY;
  }
  return is_ready;
}

static void move_to(bk_plan *plan, const uint8_t *chosen) {
  for (uint32_t at = 0; at < plan->step_count; at++) {
    bk_step_placement *placement = &plan->steps[at].placement;
    bool is_away = plan->steps[at].kernel && chosen[at];
    placement->route = is_away ? route_of(chosen[at]) : host_route(plan, placement);
  }
  plan->placer.forgone = 0;
}

// Names as the rival the host, or else the first GPU, with all that it could take.
static void report_rival(bk_plan *plan, const bk_stops *stops, uint8_t *chosen) {
  bk_report *report = &plan->placer.report;
  write_report(plan);
  int rival = report->device == stops->devices[0]->id ? 1 : 0;
  for (uint32_t at = 0; at < plan->step_count; at++) {
    chosen[at] = isinf(stops->seconds[at][rival]) ? 0 : (uint8_t)rival;
  }
  report->rival = stops->devices[rival]->id;
  report->rival_seconds = bk_itinerary_seconds(stops, chosen);
  if (stops->devices[rival]->failed) report->reason = BK_REASON_FALLBACK;
}

// What the first GPU could do in single, by the model alone. This spoils the estimates in `stops`.
static void report_doubles(bk_plan *plan, bk_stops *stops, uint8_t *chosen) {
  bk_report *report = &plan->placer.report;
  bool has_doubles = false;
  for (uint32_t at = 0; at < plan->step_count; at++) {
    const bk_step_placement *placement = &plan->steps[at].placement;
    if (!plan->steps[at].kernel) continue;
    if (placement->demand.doubles) stops->seconds[at][1] = modelled(placement, stops->costs[1]);
    has_doubles |= placement->demand.doubles;
    chosen[at] = !isinf(stops->seconds[at][1]);
  }
  if (!has_doubles) return;
  report->single_seconds = bk_itinerary_seconds(stops, chosen);
  const bk_device *gpu = stops->devices[1];
  if (!gpu->info.has_f64 && report->rival == gpu->id && report->reason == BK_REASON_FASTEST)
    report->reason = BK_REASON_NEEDS_DOUBLES;
}

static void compare_devices(bk_plan *plan, bk_stops *stops, uint8_t *chosen) {
  bk_placer *placer = &plan->placer;
  bk_report *report = &placer->report;
  list_stops(plan, stops);
  for (uint32_t at = 0; at < plan->step_count; at++) {
    chosen[at] = (uint8_t)stop_of(plan->steps[at].placement.route);
  }
  double current = bk_itinerary_seconds(stops, chosen);
  double best = bk_itinerary_find(stops, chosen);
  if (current <= 0 || best < 0) return;
  bool is_better = best < SWITCH_BELOW * current;
  double saved = is_better ? (placer->spent - placer->spent_at_review) * (1 - best / current) : 0;
  report->seconds = isinf(current) ? best : current;
  if (!stops->devices[1]) {
    if (is_better) bk_survey_count_forgone(system_of(plan), saved);
    bool has_started = system_of(plan)->survey.state != BK_SEARCH_NOT_STARTED;
    report->reason = has_started ? BK_REASON_PREPARING : BK_REASON_NOT_WORTH_IT;
    return;
  }
  placer->forgone = is_better ? placer->forgone + saved : 0;
  report->reason = is_better ? BK_REASON_NOT_WORTH_IT : BK_REASON_FASTEST;
  if (is_better && (isinf(current) || placer->forgone >= price_of_moving(plan, stops, chosen))) {
    bool is_ready = prepare_code(plan, chosen);
    report->reason = is_ready ? BK_REASON_FASTEST : BK_REASON_PREPARING;
    if (is_ready) report->seconds = best;
    if (is_ready) move_to(plan, chosen);
  }
  report_rival(plan, stops, chosen);
  report_doubles(plan, stops, chosen);
}

// Without memory for it, the plan stays where it is.
static void review_devices(bk_plan *plan) {
  const bk_survey *survey = &system_of(plan)->survey;
  if (survey->state == BK_SEARCH_DONE && !survey->gpu_count) {
    plan->placer.report.reason = BK_REASON_NO_GPU;
    return;
  }
  bk_stops stops = {.plan = plan, .seconds = bk_alloc(plan->step_count, sizeof *stops.seconds)};
  uint8_t *chosen = bk_alloc(plan->step_count, 1);
  if (stops.seconds && chosen) compare_devices(plan, &stops, chosen);
  bk_free(stops.seconds);
  bk_free(chosen);
}

void bk_placer_review(bk_plan *plan) {
  bk_placer *placer = &plan->placer;
  if (placer->spent < placer->next_review) return;
  double pass = review_threads(plan);
  if (!plan->context->pinned && !placer->on_trial) {
    review_devices(plan);
    placer->spent_at_review = placer->spent;
  }
  write_report(plan);
  double least = REVIEW_SECONDS_PER_STEP * plan->step_count;
  double wait = fmax(least, fmin(placer->spent / 8, LONGEST_WITHOUT_REVIEW));
  placer->next_review = placer->spent + (placer->on_trial ? TRIAL_PASSES * pass : wait);
}

bool bk_placer_fall_back(bk_plan *plan, bk_step_placement *placement, const bk_error *cause) {
  if (plan->context->pinned || !bk_is_gpu_route(placement->route)) return false;
  if (cause->status == BK_ERROR_KERNEL || cause->status == BK_ERROR_CANCELLED) return false;
  refuse(plan, placement, placement->route, cause);
  placement->route = host_route(plan, placement);
  plan->placer.next_review = 0;
  return true;
}
