#include "placement/estimate.h"

#include <math.h>

typedef struct {
  double bytes;                 // in all its views
  double uploaded, downloaded;  // bytes of the caller's arrays
  int transfers;                // how many of those
  double footprint, largest;    // bytes of memory that a GPU would need: in all, and in one piece
} traffic;

static double larger(double a, double b) { return a > b ? a : b; }

static traffic traffic_of(const bk_workload *workload, const bk_placed_step *step) {
  traffic sum = {0};
  for (uint32_t i = 0; i < step->access_count; i++) {
    bk_access access = step->accesses[i];
    const bk_placed_buffer *buffer = &workload->buffers[access.buffer];
    double held = buffer->travels ? access.bytes : buffer->bytes;
    sum.bytes += access.bytes;
    sum.footprint += held;
    sum.largest = larger(sum.largest, held);
    bool uploads = buffer->travels && access.space != BK_SPACE_OUTPUT;
    bool downloads = buffer->travels && access.space != BK_SPACE_INPUT;
    sum.uploaded += uploads ? access.bytes : 0;
    sum.downloaded += downloads ? access.bytes : 0;
    sum.transfers += uploads + downloads;
  }
  return sum;
}

static void estimate_route(bk_placed_step *step, int route, const bk_costs *costs,
                           const traffic *data, double borrowed_correction) {
  double overhead = costs->launch + data->transfers * costs->transfer +
                    data->uploaded * costs->upload_byte + data->downloaded * costs->download_byte;
  double compute =
      data->bytes * costs->byte +
      step->work.operations * larger(step->threads * costs->operation, costs->serial_operation);
  bk_estimate *estimate = &step->estimates[route];
  estimate->modelled = (float)(overhead + compute);
  if (estimate->samples) {
    estimate->seconds = estimate->hoped = estimate->modelled * estimate->correction;
    return;
  }
  // The current route's error may lie in the estimate of work, which all share, or be its own.
  estimate->seconds = (float)(overhead + compute * larger(borrowed_correction, 1));
  estimate->hoped = (float)(overhead + compute * fmin(borrowed_correction, 1));
}

static bool has_room(const bk_candidate *gpu, const bk_placed_step *step, const traffic *data) {
  return step->work.iterations <= gpu->loop_limit && data->largest <= gpu->buffer_limit &&
         data->footprint <= gpu->memory_limit;
}

void bk_estimate_step(const bk_workload *workload, bk_placed_step *step, int current) {
  traffic data = traffic_of(workload, step);
  double borrowed = step->estimates[current].samples ? step->estimates[current].correction : 1;
  step->downloads = data.downloaded > 0;
  step->lacks_doubles = 0;
  estimate_route(step, BK_ONE_THREAD, &workload->host->one_thread, &data, borrowed);
  estimate_route(step, BK_ALL_THREADS, &workload->host->all_threads, &data, borrowed);
  for (int place = 1; place < workload->place_count; place++) {
    const bk_candidate *gpu = &workload->places[place];
    bk_estimate *estimate = &step->estimates[place + 1];
    estimate_route(step, place + 1, gpu->costs, &data, borrowed);
    if (step->barred >> place & 1 || !has_room(gpu, step, &data)) {
      estimate->modelled = estimate->seconds = estimate->hoped = INFINITY;
    } else if (step->work.doubles && !gpu->has_f64) {
      step->lacks_doubles |= 1 << place;
      estimate->seconds = estimate->hoped = INFINITY;
    }
  }
}

// The lower median, since whatever disturbs a launch only makes it slower.
void bk_estimate_add_sample(bk_estimate *estimate, double seconds) {
  estimate->ratios[estimate->samples++ % BK_RATIOS] = (float)(seconds / estimate->modelled);
  uint32_t count = estimate->samples < BK_RATIOS ? estimate->samples : BK_RATIOS;
  float sorted[BK_RATIOS];
  for (uint32_t i = 0; i < count; i++) {
    uint32_t place = i;
    for (; place > 0 && sorted[place - 1] > estimate->ratios[i]; place--) {
      sorted[place] = sorted[place - 1];
    }
    sorted[place] = estimate->ratios[i];
  }
  if (count) estimate->correction = sorted[(count - 1) / 2];
  estimate->seconds = estimate->hoped = estimate->modelled * estimate->correction;
}
