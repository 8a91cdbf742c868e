#include "placement/placement.h"

#include <math.h>

#include "placement/demand.h"
#include "runtime/launch/kernel.h"

static const double SWITCH_BELOW = 0.85;         // of the current route's time
static const double TRIAL_BELOW = 2;             // likewise
static const double TRIAL_SPACING = 10;          // times a trial's length, between trials at first
static const double ALL_THREADS_SECONDS = 1e-6;  // shorter work is never shared out
static const double ONE_THREAD_SECONDS = 2e-4;   // longer work is always shared out
static const double ALWAYS_TIME_SECONDS = 2e-5;
static const double REPEAT_BELOW_SECONDS = 1e-5;
static const float READ_WEIGHT = 0.25F;

enum {
  FIRST_SAMPLES = 3,
  HOST_SAMPLE_PERIOD = 16,
  GPU_SAMPLE_PERIOD = 64,  // since timing a launch empties the queue
  HOST_TRIAL_LAUNCHES = BK_RATIOS,
  GPU_TRIAL_LAUNCHES = 3,
  MAX_BACKOFF = 12,
};

typedef struct {
  bool usable;      // now
  double modelled;  // uncorrected, without moves
  double seconds;   // corrected, with moves; on the high side while it has never been timed
  double hoped;     // on the low side
} option;

typedef struct {
  const bk_task *task;
  bk_kernel *kernel;
  bk_system *system;
  bk_band *band;
  bk_demand demand;
  bool considers_gpus;
  int count;
  option options[BK_ROUTES];
  bk_reason reason;                  // for staying on the host
  int rival;                         // a GPU's route, usable or not, or -1
  const bk_device *without_doubles;  // a GPU that only the lack of them rules out
  double single_seconds;
} decision;

static bk_device *device_of(bk_system *system, int route) {
  return bk_is_gpu_route(route) ? system->survey.gpus[route - BK_ROUTE_FIRST_GPU] : bk_host(system);
}

static bk_band *band_of(bk_placement *placement, double operations) {
  int band = 0;
  while (band < BK_BANDS - 1 && operations >= (double)(1 << (12 + 4 * band))) band++;
  return &placement->bands[band];
}

static option evaluate(const decision *d, int route, const bk_costs *costs) {
  bk_estimate model = bk_estimate_launch(&d->demand, costs);
  option result = {.usable = true, .modelled = model.overhead + model.compute};
  const bk_route_record *own = route < BK_ROUTES ? &d->band->routes[route] : NULL;
  const bk_route_record *current = &d->band->routes[d->band->current];
  if (own && own->samples) {
    result.seconds = result.hoped = result.modelled * own->correction;
  } else {
    // The current route's error may lie in the estimate of work, which all share, or be its own.
    double borrowed = model.overhead + model.compute * (current->samples ? current->correction : 1);
    result.seconds = borrowed > result.modelled ? borrowed : result.modelled;
    result.hoped = borrowed + result.modelled - result.seconds;
  }
  if (!d->considers_gpus) return result;

  bk_device *device = route < BK_ROUTES ? device_of(d->system, route) : NULL;
  double moves = bk_estimate_moves(d->task, device, costs, 2 << d->band->moves);
  moves += d->kernel->placement.read_share * d->demand.resident_output * costs->download_byte;
  result.seconds += moves;
  result.hoped += moves;
  return result;
}

static int best_usable(const decision *d, int except) {
  int best = -1;
  for (int route = 0; route < d->count; route++) {
    if (route == except || !d->options[route].usable) continue;
    if (best < 0 || d->options[route].seconds < d->options[best].seconds) best = route;
  }
  return best;
}

static void evaluate_host(decision *d) {
  const bk_host_costs *costs = d->system->survey.host;
  if (d->band->host_costs != costs) {
    d->band->host_costs = costs;
    d->band->routes[BK_ROUTE_ONE_THREAD].samples = 0;
    d->band->routes[BK_ROUTE_ALL_THREADS].samples = 0;
  }
  option *one = &d->options[BK_ROUTE_ONE_THREAD];
  option *all = &d->options[BK_ROUTE_ALL_THREADS];
  *one = evaluate(d, BK_ROUTE_ONE_THREAD, &costs->one_thread);
  *all = evaluate(d, BK_ROUTE_ALL_THREADS, &costs->all_threads);
  all->usable = d->kernel->context->cpu_threads != 1 && one->seconds > ALL_THREADS_SECONDS;
  one->usable = !all->usable || one->seconds < ONE_THREAD_SECONDS;
  d->count = BK_ROUTE_FIRST_GPU;
}

static void refuse(bk_kernel *kernel, int route, const bk_error *cause) {
  bk_env *env = kernel->context->env;
  bk_device *gpu = device_of(env->system, route);
  uint8_t bit = 1 << (route - BK_ROUTE_FIRST_GPU);
  kernel->placement.refused |= bit;
  if (bk_env_note_refusal(env, gpu, cause)) kernel->placement.failed |= bit;
}

// A GPU is usable once its code is ready. Only the most promising is worth compiling for.
static void check_code(decision *d, int route, double host_seconds) {
  int index = route - BK_ROUTE_FIRST_GPU;
  bk_device *gpu = device_of(d->system, route);
  double *forgone = &d->kernel->placement.forgone[index];
  bool promising = route == d->rival && d->options[route].hoped < host_seconds;
  if (promising) *forgone += host_seconds - d->options[route].hoped;
  bool pays = promising && *forgone > gpu->costs.compile / 2;
  bk_variant *variant = bk_kernel_peek_code(d->kernel, gpu, pays);
  if (!variant) {
    if (promising) d->reason = BK_REASON_NOT_WORTH_IT;
    return;
  }
  *forgone = 0;
  bk_variant_state state = variant->state;
  d->options[route].usable = state == BK_VARIANT_READY;
  if (state == BK_VARIANT_FAILED) refuse(d->kernel, route, &variant->error);
  if (state == BK_VARIANT_COMPILING) d->reason = BK_REASON_PREPARING;
}

// By the model alone, which knows nothing of how slow a GPU's doubles are.
static void consider_single(decision *d, const bk_device *gpu) {
  bk_estimate model = bk_estimate_launch(&d->demand, &gpu->costs);
  double seconds = model.overhead + model.compute;
  if (!d->single_seconds || seconds < d->single_seconds) d->single_seconds = seconds;
}

static void evaluate_gpus(decision *d) {
  bk_survey *survey = &d->system->survey;
  double host_seconds = d->options[best_usable(d, -1)].seconds;
  if (survey->state == BK_SEARCH_NOT_STARTED) {
    double saved = host_seconds - evaluate(d, BK_ROUTES, survey->prospect).hoped;
    if (saved > 0) bk_survey_count_forgone(d->system, saved);
  }
  bk_search_state state = survey->state;
  if (state == BK_SEARCH_NOT_STARTED) d->reason = BK_REASON_NOT_WORTH_IT;
  if (state == BK_SEARCH_RUNNING) d->reason = BK_REASON_PREPARING;

  d->count = BK_ROUTE_FIRST_GPU + survey->gpu_count;
  for (int route = BK_ROUTE_FIRST_GPU; route < d->count; route++) {
    const bk_device *gpu = device_of(d->system, route);
    bool refused = d->kernel->placement.refused >> (route - BK_ROUTE_FIRST_GPU) & 1;
    d->options[route] = (option){.seconds = INFINITY, .hoped = INFINITY};
    if (refused || !bk_demand_fits(&d->demand, d->kernel->work.iterations, d->kernel->context, gpu))
      continue;
    if (d->demand.doubles) consider_single(d, gpu);
    if (bk_demand_lacks_doubles(&d->demand, gpu)) {
      d->without_doubles = gpu;
      continue;
    }
    d->options[route] = evaluate(d, route, &gpu->costs);
    d->options[route].usable = false;
    d->reason = BK_REASON_FASTEST;
    if (d->rival < 0 || d->options[route].hoped < d->options[d->rival].hoped) d->rival = route;
  }
  for (int route = BK_ROUTE_FIRST_GPU; route < d->count; route++) {
    if (d->options[route].hoped < TRIAL_BELOW * host_seconds) check_code(d, route, host_seconds);
  }
}

static void update_current(decision *d) {
  bk_band *band = d->band;
  int best = best_usable(d, -1);
  const option *current = &d->options[band->current];
  bool stays = band->launches && current->usable &&
               d->options[best].seconds >= SWITCH_BELOW * current->seconds;
  // One slow launch, such as the first, is no reason to leave.
  uint32_t samples = band->routes[band->current].samples;
  if (stays || (current->usable && samples == 1)) return;
  // Data that keeps being pulled to and fro has to stay put for longer before each move.
  if ((bk_is_gpu_route(best) || bk_is_gpu_route(band->current)) && band->moves < MAX_BACKOFF)
    band->moves++;
  band->current = (uint8_t)best;
}

static int trial_length(int route) {
  return bk_is_gpu_route(route) ? GPU_TRIAL_LAUNCHES : HOST_TRIAL_LAUNCHES;
}

// A close rival gets a few launches now and then, ever more rarely, in case its estimate is wrong.
static int route_with_trials(decision *d) {
  bk_band *band = d->band;
  bool both_usable = d->options[band->trial].usable && d->options[band->current].usable;
  if (!both_usable) band->trial_launches_left = 0;
  if (!band->trial_launches_left) update_current(d);
  for (int route = 0; route < d->count && !band->trial_launches_left; route++) {
    const option *rival = &d->options[route];
    bk_route_record *record = &band->routes[route];
    double current = d->options[band->current].seconds;
    if (route == band->current || !rival->usable) continue;
    // The host's two routes are cheap to try, and can be far from their model.
    bool close = rival->hoped < TRIAL_BELOW * current ||
                 (!bk_is_gpu_route(route) && !bk_is_gpu_route(band->current));
    double spacing = TRIAL_SPACING * trial_length(route) * (double)(1 << 2 * record->trials);
    if (!close || band->spent - record->spent_at_trial < spacing * rival->seconds) continue;
    record->spent_at_trial = band->spent;
    if (record->trials < MAX_BACKOFF) record->trials++;
    band->trial = (uint8_t)route;
    band->trial_launches_left = (uint8_t)trial_length(route);
  }
  if (!band->trial_launches_left) return band->current;
  band->trial_launches_left--;
  return band->trial;
}

static bool is_worth_timing(const decision *d, int route) {
  const bk_band *band = d->band;
  if (d->kernel->context->profile.running) return false;
  if (route != band->current || band->routes[route].samples < FIRST_SAMPLES) return true;
  if (bk_is_gpu_route(route))
    return d->demand.downloaded > 0 || band->launches % GPU_SAMPLE_PERIOD == 0;
  return d->options[route].seconds > ALWAYS_TIME_SECONDS ||
         band->launches % HOST_SAMPLE_PERIOD == 0;
}

// The position of a GPU that broke, on this kernel or altogether, or -1.
static int broken_gpu(const decision *d) {
  for (int index = 0; index < d->count - BK_ROUTE_FIRST_GPU; index++) {
    if (d->kernel->placement.failed >> index & 1 || d->system->survey.gpus[index]->failed) {
      return index;
    }
  }
  return -1;
}

static bk_report report_of(const decision *d, int route) {
  bk_report report = {
      .device = device_of(d->system, route)->id,
      .rival = -1,
      .cpu_threads = route == BK_ROUTE_ONE_THREAD ? 1 : d->kernel->context->cpu_threads,
      .reason = bk_is_gpu_route(route) ? BK_REASON_FASTEST : d->reason,
      .seconds = d->options[route].seconds,
      .single_seconds = d->single_seconds,
  };
  int rival = bk_is_gpu_route(route) ? best_usable(d, route) : d->rival;
  if (route != d->band->current && (bk_is_gpu_route(route) || bk_is_gpu_route(d->band->current))) {
    report.reason = BK_REASON_TRIAL;
    rival = d->band->current;
  }
  if (rival >= 0) {
    report.rival = device_of(d->system, rival)->id;
    report.rival_seconds = d->options[rival].seconds;
  } else if (broken_gpu(d) >= 0) {
    report.reason = BK_REASON_FALLBACK;
    report.rival = d->system->survey.gpus[broken_gpu(d)]->id;
  } else if (d->without_doubles) {
    report.reason = BK_REASON_NEEDS_DOUBLES;
    report.rival = d->without_doubles->id;
  }
  return report;
}

static bool may_use_gpus(const bk_kernel *kernel) {
  const bk_survey *survey = &kernel->context->env->system->survey;
  if (kernel->context->pinned || kernel->program->ir->reproducible) return false;
  return survey->state != BK_SEARCH_DONE || survey->gpu_count > 0;
}

// Deciding would be a good part of a short launch, and with no GPU there is little to decide.
static void plan_repeats(const decision *d, const bk_choice *choice) {
  bk_placement *placement = &d->kernel->placement;
  bool settled = choice->route == d->band->current && !d->band->trial_launches_left &&
                 d->band->routes[choice->route].samples >= FIRST_SAMPLES;
  bool repeats =
      settled && d->count == BK_ROUTE_FIRST_GPU && choice->report.seconds < REPEAT_BELOW_SECONDS;
  placement->repeats_left = repeats ? (int)(-d->band->launches % HOST_SAMPLE_PERIOD) : 0;
  if (!repeats) return;
  placement->repeated = *choice;
  placement->repeated.timed = false;
  placement->repeated_epoch = d->kernel->epoch;
  placement->repeated_operations = d->kernel->work.operations;
}

static void decide(const bk_task *task, bk_choice *choice) {
  bk_kernel *kernel = task->kernel;
  bk_context *context = kernel->context;
  bk_survey_recall(context->env->system);
  decision d = {.task = task, .kernel = kernel, .system = context->env->system, .rival = -1};
  d.demand = bk_demand_of(task);
  d.band = band_of(&kernel->placement, d.demand.operations);
  d.considers_gpus = may_use_gpus(kernel);
  d.reason = kernel->program->ir->reproducible ? BK_REASON_REPRODUCIBLE : BK_REASON_NO_GPU;
  if (context->pinned) d.reason = BK_REASON_PINNED;
  evaluate_host(&d);
  if (d.considers_gpus) evaluate_gpus(&d);

  int route = route_with_trials(&d);
  *choice = (bk_choice){
      .device = device_of(d.system, route),
      .timed = is_worth_timing(&d, route),
      .report = report_of(&d, route),
      .band = d.band,
      .route = route,
      .modelled = d.options[route].modelled,
  };
  d.band->launches++;
  d.band->spent += d.options[route].seconds;
  plan_repeats(&d, choice);
}

void bk_placement_choose(const bk_task *task, bk_choice *choice) {
  bk_kernel *kernel = task->kernel;
  bk_placement *placement = &kernel->placement;
  bk_device *home = kernel->context->home;
  if (!home->is_host) {
    *choice = (bk_choice){home, .report = {home->id, .rival = -1}};
  } else if (placement->repeats_left && placement->repeated_epoch == kernel->epoch &&
             placement->repeated_operations == kernel->work.operations) {
    placement->repeats_left--;
    *choice = placement->repeated;
    choice->band->launches++;
    choice->band->spent += choice->report.seconds;
  } else {
    decide(task, choice);
  }
}

void bk_placement_fall_back(const bk_task *task, bk_choice *choice, const bk_error *cause) {
  bk_context *context = task->kernel->context;
  refuse(task->kernel, choice->route, cause);
  bk_report report = {
      .rival = choice->device->id,
      .cpu_threads = context->cpu_threads,
      .reason = BK_REASON_FALLBACK,
  };
  *choice = (bk_choice){.device = context->home, .report = report};
}

// The lower median, since whatever disturbs a launch only makes it slower.
static void add_sample(bk_route_record *record, double ratio) {
  record->ratios[record->samples++ % BK_RATIOS] = (float)ratio;
  uint32_t count = record->samples < BK_RATIOS ? record->samples : BK_RATIOS;
  float sorted[BK_RATIOS];
  for (uint32_t i = 0; i < count; i++) {
    uint32_t place = i;
    for (; place > 0 && sorted[place - 1] > record->ratios[i]; place--) {
      sorted[place] = sorted[place - 1];
    }
    sorted[place] = record->ratios[i];
  }
  if (count) record->correction = sorted[(count - 1) / 2];
}

// A result has stayed put for as long as the bulk of what it was made from.
static void pass_on_history(const bk_task *task) {
  double bytes = 1;
  double weighted_uses = 0;
  for (uint32_t i = 0; i < task->operand_count; i++) {
    const bk_operand *operand = &task->operands[i];
    if (operand->space == BK_SPACE_OUTPUT) continue;
    bytes += (double)operand->bytes;
    if (operand->storage) weighted_uses += (double)operand->bytes * ++operand->storage->uses;
  }
  bk_kernel *kernel = task->kernel;
  for (uint32_t i = 0; i < task->operand_count; i++) {
    bk_storage *storage = task->operands[i].storage;
    if (!storage || !bk_operand_is_written(&task->operands[i])) continue;
    storage->uses = (float)(weighted_uses / bytes);
    bk_kernel_drop(storage->producer);
    storage->producer = bk_kernel_retain(kernel);
    kernel->placement.read_share *= 1 - READ_WEIGHT;
  }
}

void bk_placement_learn(const bk_task *task, const bk_choice *choice) {
  if (!choice->band) return;
  bk_context *context = task->kernel->context;
  if (may_use_gpus(task->kernel)) pass_on_history(task);
  if (!choice->timed) return;
  add_sample(&choice->band->routes[choice->route], task->seconds / choice->modelled);
  if (!context->pinned && !bk_is_gpu_route(choice->route)) {
    bk_survey_count_host_time(context->env->system, task->seconds);
  }
}

void bk_placement_note_read(bk_kernel *producer, float share) {
  producer->placement.read_share += READ_WEIGHT * share;
}
