// A launch that carries its caller's arrays runs in bands of groups. Each band waits only for the
// inputs that it can read, and whatever no later band can write is sent back at once. So one band's
// launch overlaps the next one's uploads and the last one's downloads.
#include <math.h>

#include "backends/gpu/internal.h"
#include "base/alloc.h"

enum {
  LEAST_GROUPS_PER_UNIT = 8,  // in a band, or its last groups would leave the device idle
  PIECES_PER_BAND = BK_RELAY_SLOTS / 4,  // so that the relay holds two bands each way
};

typedef struct {
  bk_gpu *gpu;
  const bk_gpu_code *code;
  const bk_launch *launch;
  bk_error *error;
  uint32_t views;
  bool is_relayed;
  size_t moved[BK_MAX_BUFFERS];  // bytes, from the start of each array
  bk_gpu_footprint footprints[BK_MAX_BUFFERS];
  bk_node nodes[];
} stream;

static size_t bytes_in(const stream *s, uint32_t view, int32_t elements) {
  return (size_t)elements * bk_element_size(s->code->ir->buffers[view].element);
}

static bool is_carried(const stream *s, uint32_t view, bk_space space) {
  return s->launch->arrays[view] && s->code->ir->buffers[view].space == space;
}

// Moves the array as far as `end`.
static bool advance(stream *s, uint32_t view, size_t end) {
  size_t start = s->moved[view];
  if (end <= start) return true;
  s->moved[view] = end;
  const bk_device_view *own = &s->launch->views[view];
  bk_gpu_place place = {(bk_gpu_memory *)own->memory, own->offset + start};
  char *host = (char *)s->launch->arrays[view] + start;
  if (is_carried(s, view, BK_SPACE_INPUT))
    return (s->is_relayed ? bk_gpu_relay_up : bk_gpu_upload)(s->gpu, place, host, end - start,
                                                             s->error);
  return (s->is_relayed ? bk_gpu_relay_down : bk_gpu_download)(s->gpu, place, host, end - start,
                                                               s->error);
}

static bool move_the_rest(stream *s, bk_space space) {
  for (uint32_t w = 0; w < s->views; w++) {
    if (is_carried(s, w, space) && !advance(s, w, bytes_in(s, w, s->launch->views[w].length)))
      return false;
  }
  return true;
}

// In bytes, through any view of the same array.
static size_t reach_into(const stream *s, uint32_t view) {
  const bk_device_view *views = s->launch->views;
  size_t reach = 0;
  for (uint32_t w = 0; w < s->views; w++) {
    size_t end = bytes_in(s, w, s->footprints[w].end);
    if (views[w].memory == views[view].memory && views[w].offset == views[view].offset &&
        end > reach)
      reach = end;
  }
  size_t all = bytes_in(s, view, views[view].length);
  return reach < all ? reach : all;
}

static bool upload_for(stream *s, bk_gpu_band band) {
  bk_gpu_find_footprints(s->code, s->launch, band, s->nodes, s->footprints);
  for (uint32_t w = 0; w < s->views; w++) {
    if (is_carried(s, w, BK_SPACE_INPUT) && !advance(s, w, reach_into(s, w))) return false;
  }
  return true;
}

static bool download_before(stream *s, bk_gpu_band rest) {
  bk_gpu_find_footprints(s->code, s->launch, rest, s->nodes, s->footprints);
  for (uint32_t w = 0; w < s->views; w++) {
    if (is_carried(s, w, BK_SPACE_OUTPUT) && !advance(s, w, bytes_in(s, w, s->footprints[w].first)))
      return false;
  }
  return true;
}

// How many bytes of the arrays could move while other groups run, were `all` cut in half.
static double movable_bytes(stream *s, bk_gpu_band all, bk_space space) {
  bool is_input = space == BK_SPACE_INPUT;
  *(is_input ? &all.end : &all.first) = all.end / 2;
  bk_gpu_find_footprints(s->code, s->launch, all, s->nodes, s->footprints);
  size_t bytes = 0;
  for (uint32_t w = 0; w < s->views; w++) {
    if (!is_carried(s, w, space)) continue;
    bytes += is_input ? bytes_in(s, w, s->launch->views[w].length) - reach_into(s, w)
                      : bytes_in(s, w, s->footprints[w].first);
  }
  return (double)bytes;
}

static uint32_t count_bands(stream *s, bk_gpu_band all, double groups) {
  // A packed view is copied whole, before the first group and after the last.
  if (!s->gpu->relay_bytes || s->code->layout.pack_binding != BK_UNBOUND) return 1;
  double most = fmin(all.end, floor(groups / LEAST_GROUPS_PER_UNIT / s->gpu->limits.units));
  if (most < 2) return 1;
  double half = fmax(movable_bytes(s, all, BK_SPACE_INPUT), movable_bytes(s, all, BK_SPACE_OUTPUT));
  double wanted = ceil(2 * half / PIECES_PER_BAND / (double)s->gpu->relay_bytes);
  return wanted >= 2 && bk_gpu_open_relay(s->gpu) ? (uint32_t)fmin(wanted, most) : 1;
}

static bool run_bands(stream *s, const bk_gpu_banded *banded) {
  bk_gpu_band all = banded->all;
  uint32_t count = count_bands(s, all, banded->groups);
  s->is_relayed = count > 1;
  bk_gpu_band band = {all.axis, 0, 0};
  for (uint64_t i = 1; i < count; i++) {
    band = (bk_gpu_band){all.axis, band.end, (uint32_t)(all.end * i / count)};
    if (!upload_for(s, band) || !banded->run(banded->context, band) ||
        !download_before(s, (bk_gpu_band){all.axis, band.end, all.end})) {
      return false;
    }
  }
  return move_the_rest(s, BK_SPACE_INPUT) &&
         banded->run(banded->context, (bk_gpu_band){all.axis, band.end, all.end}) &&
         move_the_rest(s, BK_SPACE_OUTPUT);
}

bool bk_gpu_stream(bk_gpu *gpu, const bk_gpu_code *code, const bk_launch *launch,
                   const bk_gpu_banded *banded, bk_error *error) {
  stream *s = bk_alloc(1, sizeof *s + code->kernel.ir->count * sizeof *s->nodes);
  if (!s) return bk_fail_memory(error);
  *s = (stream){gpu, code, launch, error, .views = code->layout.view_count - 1};
  bool ran = run_bands(s, banded);
  // Even after a failure, nothing may still be using the caller's memory.
  if (s->is_relayed) ran &= bk_gpu_finish_relay(gpu, ran ? error : NULL);
  bk_free(s);
  return ran;
}
