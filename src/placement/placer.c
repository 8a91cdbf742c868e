// A review weighs every schedule, sees which have their code, changes to one that is clearly
// faster, and now and then gives a close rival a few passes, in case its estimate is wrong.
#include "placement/placer.h"

#include <math.h>

#include "placement/estimate.h"
#include "placement/schedule.h"

// These were chosen on the simulated devices of test/core, so that a race within a tenth changes
// hands a few times at most, and trials and timing cost a few percent.
static const double SWITCH_BELOW = 0.85;  // of the time of the steps that would change
static const double TRIAL_BELOW = 2;      // of the current schedule's time
static const double TRIAL_SPACING = 10;   // times a trial's length, between trials at first
// Between samples. Reading the clock costs 50 ns; timing a GPU's launch empties its queue.
static const double HOST_SAMPLE_SECONDS = 2e-5;
static const double GPU_SAMPLE_SECONDS = 5e-3;
static const double REVIEW_SECONDS_PER_STEP = 5e-5;  // between reviews: far more than one takes
static const double LONGEST_WITHOUT_REVIEW = 0.05;

enum {
  FIRST_SAMPLES = 3,
  GPU_SAMPLE_LAUNCHES = 16,  // between samples too, so that the caller mostly runs on beside it
  HOST_TRIAL_PASSES = BK_RATIOS,
  GPU_TRIAL_PASSES = 3,
  MAX_BACKOFF = 12,
};

typedef struct {
  bk_placer *placer;
  const bk_workload *workload;
  bk_options options;
  bk_reason reason;  // for staying on the host
} review;

static bool uses_gpu(int schedule) { return schedule >= BK_FIRST_GPU; }

// The fastest usable schedule whose busiest device is not at `shunned`, or -1.
static int fastest(const review *r, int shunned) {
  const bk_option *of = r->options.of;
  int best = -1;
  for (int schedule = 0; schedule < BK_SCHEDULES; schedule++) {
    if (!of[schedule].usable || bk_place_of(of[schedule].busiest) == shunned) continue;
    if (best < 0 || of[schedule].seconds < of[best].seconds) best = schedule;
  }
  return best;
}

static void forget_stale_samples(bk_placer *placer, const bk_workload *workload) {
  if (placer->host_costs == workload->host) return;
  placer->host_costs = workload->host;
  BK_EACH_LAUNCH (step, workload) {
    step->estimates[BK_ONE_THREAD].samples = step->estimates[BK_ALL_THREADS].samples = 0;
  }
}

// What the rival would have saved since the last review, and in the pass to come.
static double count_forgone(const review *r) {
  bk_placer *placer = r->placer;
  const bk_options *options = &r->options;
  int running = options->of[placer->current].exists ? placer->current : options->on_host;
  double seconds = fmin(options->of[running].seconds, options->of[options->on_host].seconds);
  double until = fmax(placer->spent + seconds / options->passes, placer->forgone_until);
  double elapsed = until - placer->forgone_until;
  placer->forgone_until = until;
  if (options->rival < 0) return 0;
  return elapsed * fmax(0, 1 - options->of[options->rival].hoped / seconds);
}

// The state of the code that is least far along.
static bk_code_state code_of(const bk_workload *workload, int schedule, bool request) {
  bk_code_state least = BK_CODE_READY;
  BK_EACH_LAUNCH (step, workload) {
    int place = bk_place_of(step->routes[schedule]);
    if (place == BK_HOST) continue;
    uint32_t at = (uint32_t)(step - workload->steps);
    bk_code_state state = workload->code_state(workload->user, at, place, request);
    if (state == BK_CODE_FAILED) return state;
    if (state < least) least = state;
  }
  return least;
}

// Only the most promising schedule is compiled for, in the background, once it has forgone half of
// what that takes.
static void check_code(review *r, double forgone) {
  bk_placer *placer = r->placer;
  double host_seconds = r->options.of[r->options.on_host].seconds;
  placer->forgone += forgone;
  r->reason = BK_REASON_FASTEST;
  for (int schedule = BK_FIRST_GPU; schedule < BK_SCHEDULES; schedule++) {
    bk_option *option = &r->options.of[schedule];
    if (!option->exists || option->hoped >= TRIAL_BELOW * host_seconds) continue;
    bool is_promising = schedule == r->options.rival && option->hoped < host_seconds;
    double price = r->workload->places[option->gpu].costs->compile / 2;
    bk_code_state state = code_of(r->workload, schedule, is_promising && placer->forgone > price);
    option->usable = state == BK_CODE_READY;
    if (state == BK_CODE_COMPILING) r->reason = BK_REASON_PREPARING;
    if (!is_promising) continue;
    if (state == BK_CODE_MISSING) r->reason = BK_REASON_NOT_WORTH_IT;
    if (state == BK_CODE_READY || state == BK_CODE_FAILED) placer->forgone = 0;
  }
}

static bool is_worth_leaving(const review *r, int best) {
  const bk_option *current = &r->options.of[r->placer->current];
  if (!current->usable || r->placer->spent == 0) return true;
  // One slow launch, such as the first, is no reason to leave.
  if (current->samples == 1) return false;
  double shared = bk_shared_seconds(r->workload, r->placer->current, best);
  return shared >= 0 &&
         r->options.of[best].seconds - shared < SWITCH_BELOW * (current->seconds - shared);
}

static void change_if_faster(const review *r) {
  bk_placer *placer = r->placer;
  int best = fastest(r, -1);
  if (best != placer->current && is_worth_leaving(r, best)) {
    if ((uses_gpu(best) || uses_gpu(placer->current)) && placer->moves < MAX_BACKOFF) {
      placer->moves++;
    }
    placer->current = (uint8_t)best;
  }
  placer->active = placer->current;
}

// Each trial of a schedule waits four times as long as the one before.
static void start_trial_if_due(const review *r) {
  bk_placer *placer = r->placer;
  const bk_option *current = &r->options.of[placer->current];
  for (int schedule = 0; schedule < BK_SCHEDULES; schedule++) {
    const bk_option *rival = &r->options.of[schedule];
    if (schedule == placer->current || !rival->usable) continue;
    // The host's two are cheap to try, and can be far from their model.
    bool is_close = rival->hoped < TRIAL_BELOW * current->seconds ||
                    (!uses_gpu(schedule) && !uses_gpu(placer->current));
    int passes = uses_gpu(schedule) ? GPU_TRIAL_PASSES : HOST_TRIAL_PASSES;
    double length = passes * rival->seconds / r->options.passes + rival->once;
    double spacing = TRIAL_SPACING * length * (1 << 2 * placer->trials[schedule]);
    if (!is_close || placer->spent - placer->last_trial[schedule] < spacing) continue;
    // With a GPU in use, the host's slower schedule has nothing to show.
    if (uses_gpu(placer->current) && !uses_gpu(schedule) && schedule != r->options.on_host)
      continue;
    if (bk_shared_seconds(r->workload, schedule, placer->current) < 0) continue;
    placer->last_trial[schedule] = placer->spent;
    if (placer->trials[schedule] < MAX_BACKOFF) placer->trials[schedule]++;
    placer->active = (uint8_t)schedule;
    placer->trial_passes = (uint8_t)passes;
    return;
  }
}

// Where the GPU that the report names, or any if it names none, has failed or lacks doubles.
static void report_obstacle(const bk_workload *workload, int rival_place, bk_report *report) {
  uint8_t broken = 0;
  uint8_t lacks_doubles = 0;
  BK_EACH_LAUNCH (step, workload) {
    broken |= step->broken;
    lacks_doubles |= step->lacks_doubles;
  }
  int named = rival_place == BK_HOST ? BK_EVERYWHERE : 1 << rival_place;
  int obstacles = broken & named ? broken & named : lacks_doubles & named;
  if (!obstacles) return;
  report->reason = broken & named ? BK_REASON_FALLBACK : BK_REASON_NEEDS_DOUBLES;
  report->rival = workload->places[__builtin_ctz((unsigned)obstacles)].id;
}

static bk_report report_of(const review *r) {
  const bk_placer *placer = r->placer;
  const bk_workload *workload = r->workload;
  const bk_option *of = r->options.of;
  const bk_option *active = &of[placer->active];
  int place = bk_place_of(active->busiest);
  bk_report report = {
      .device = workload->places[place].id,
      .rival = -1,
      .cpu_threads = active->busiest == BK_ONE_THREAD ? 1 : workload->cpu_threads,
      .reason = uses_gpu(placer->active) ? BK_REASON_FASTEST : r->reason,
      .seconds = active->seconds,
  };
  if (workload->place_count == 1 || workload->places[1].id < 0) return report;
  report.single_seconds = bk_single_seconds(workload, &r->options);
  int rival = place == BK_HOST ? r->options.rival : fastest(r, place);
  if (placer->trial_passes && (uses_gpu(placer->active) || uses_gpu(placer->current))) {
    report.reason = BK_REASON_TRIAL;
    rival = placer->current;
  }
  if (rival >= 0) {
    report.rival = workload->places[of[rival].gpu].id;
    report.rival_seconds = of[rival].seconds;
  }
  if (place == BK_HOST && (rival < 0 || report.reason == BK_REASON_FASTEST)) {
    report_obstacle(workload, rival < 0 ? BK_HOST : of[rival].gpu, &report);
  }
  return report;
}

double bk_placer_review(bk_placer *placer, const bk_workload *workload) {
  review r = {placer, workload, .reason = workload->reason};
  forget_stale_samples(placer, workload);
  bk_weigh_schedules(placer, workload, &r.options);
  double forgone = count_forgone(&r);
  bool has_found_gpus = workload->place_count > 1 && workload->places[1].id >= 0;
  if (has_found_gpus && r.options.rival >= 0) check_code(&r, forgone);

  const bk_option *of = r.options.of;
  if (!of[placer->active].usable || !of[placer->current].usable) placer->trial_passes = 0;
  if (!placer->trial_passes) {
    change_if_faster(&r);
    start_trial_if_due(&r);
  }
  placer->report = report_of(&r);
  placer->next_review = placer->spent + fmax(REVIEW_SECONDS_PER_STEP * workload->step_count,
                                             fmin(placer->spent / 8, LONGEST_WITHOUT_REVIEW));
  return has_found_gpus ? 0 : forgone;
}

bool bk_placer_wants_timing(const bk_placer *placer, const bk_placed_step *step) {
  int route = bk_placer_route(placer, step);
  const bk_estimate *estimate = &step->estimates[route];
  if (placer->trial_passes || estimate->samples < FIRST_SAMPLES) return true;
  double untimed = (step->untimed + 1.0) * estimate->seconds;
  if (route < BK_FIRST_GPU) return untimed > HOST_SAMPLE_SECONDS;
  return step->downloads || (untimed > GPU_SAMPLE_SECONDS && step->untimed >= GPU_SAMPLE_LAUNCHES);
}

void bk_placer_learn(bk_placer *placer, bk_placed_step *step, int route, double seconds) {
  bk_estimate *estimate = &step->estimates[route];
  if (seconds >= 0) bk_estimate_add_sample(estimate, seconds);
  step->untimed = seconds >= 0 ? 0 : step->untimed + 1;
  placer->spent += estimate->seconds;
}

void bk_placer_note_audit(bk_placer *placer, bk_placed_step *step, int gpu_id) {
  bk_placer_learn(placer, step, step->routes[BK_ALL_THREADS], -1);
  placer->report.rival = gpu_id;
  placer->report.device = BK_HOST;
  placer->report.reason = BK_REASON_AUDIT;
  placer->report.seconds = 0;
  placer->next_review = 0;
}

void bk_placer_fall_back(bk_placer *placer, bk_placed_step *step, int gpu_id) {
  step->routes[placer->active] = step->routes[BK_ALL_THREADS];
  placer->report.rival = gpu_id;
  placer->report.device = BK_HOST;
  placer->report.reason = BK_REASON_FALLBACK;
  placer->next_review = 0;
}
