// One launch: binds or packs its views, and dispatches its groups in slices.
#include <math.h>
#include <string.h>

#include "backends/gpu/internal.h"
#include "base/os.h"

enum {
  VECTOR_BYTES = 16,
  PACK_ALIGNMENT = 16,
  SPILL_BYTES = 16 << 20,
  KEPT_SCRATCH_BYTES = 32 << 20
};

typedef struct {
  bk_gpu *gpu;
  bk_gpu_code *code;
  const bk_launch *launch;
  bk_error *error;
  uint32_t groups[3], slice[3];  // in the launch, and in the next dispatch
  double group_count, group_work;
  double most_groups;  // in one dispatch, however quick they are
  bool has_dispatched, is_steady;
  size_t group_spill;            // bytes
  size_t offsets[BK_MAX_VIEWS];  // in bytes, in what is bound
  bk_gpu_memory *bindings[BK_MAX_VIEWS + 1];
  uint32_t words[BK_MAX_WORDS];
} run;

static bool is_fault(const run *r, uint32_t index) {
  return index + 1 == r->code->layout.view_count;
}

static const bk_device_view *view_of(const run *r, uint32_t index) {
  return is_fault(r, index) ? &r->launch->fault : &r->launch->views[index];
}

static size_t element_size(const run *r, uint32_t index) {
  return is_fault(r, index) ? sizeof(int32_t)
                            : bk_element_size(r->code->kernel.ir->buffers[index].element);
}

static size_t bytes_of(const run *r, uint32_t index) {
  return is_fault(r, index) ? sizeof(bk_fault)
                            : (size_t)view_of(r, index)->length * element_size(r, index);
}

static bool is_packed(const run *r, uint32_t index) {
  const bk_shader_layout *layout = &r->code->layout;
  return layout->pack_binding != BK_UNBOUND && layout->binding[index] == layout->pack_binding;
}

static bool check_view(const run *r, uint32_t index) {
  const bk_device_view *view = view_of(r, index);
  const bk_gpu_memory *memory = (const bk_gpu_memory *)view->memory;
  size_t bytes = bytes_of(r, index);
  bool fits = memory && view->offset % element_size(r, index) == 0 &&
              view->offset <= memory->bytes && bytes <= memory->bytes - view->offset;
  return fits || !bytes ||
         bk_fail(r->error, BK_ERROR_INVALID, "a launch's view %u lies outside its buffer", index);
}

static void drop(bk_gpu *gpu, bk_gpu_memory **memory) {
  if (!*memory) return;
  gpu->released_bytes += (*memory)->bytes;
  gpu->driver->release(gpu, *memory);
  *memory = NULL;
}

void bk_gpu_trim(bk_gpu *gpu, bk_gpu_memory **memory) {
  if (*memory && (*memory)->bytes > KEPT_SCRATCH_BYTES) drop(gpu, memory);
}

bool bk_gpu_reserve(bk_gpu *gpu, bk_gpu_memory **memory, size_t bytes, bk_error *error) {
  if (*memory && (*memory)->bytes >= bytes) return true;
  drop(gpu, memory);
  *memory = gpu->driver->alloc(gpu, bytes, BK_MEMORY_DEVICE, error);
  return *memory != NULL;
}

static bool reserve(const run *r, bk_gpu_memory **memory, size_t bytes) {
  if (bytes <= r->gpu->device.info.max_buffer)
    return bk_gpu_reserve(r->gpu, memory, bytes, r->error);
  return bk_fail(r->error, BK_ERROR_UNSUPPORTED,
                 "the kernel has more arrays than this device's %u bindings, and those that must "
                 "share one (%zu bytes) are too large for it",
                 r->gpu->target.max_bindings, bytes);
}

// The scratch buffer holds spills and the pack, and stands in for empty views.
static bool bind(run *r) {
  const bk_shader_layout *layout = &r->code->layout;
  size_t scratch_bytes = r->group_spill * (size_t)r->most_groups;
  memset(r->bindings, 0, layout->binding_count * sizeof *r->bindings);
  for (uint32_t w = 0; w < layout->view_count; w++) {
    r->offsets[w] = 0;
    if (layout->binding[w] == BK_UNBOUND) continue;
    if (!check_view(r, w)) return false;
    if (is_packed(r, w) || !bytes_of(r, w)) {
      r->offsets[w] = scratch_bytes;
      scratch_bytes += (bytes_of(r, w) / PACK_ALIGNMENT + 1) * PACK_ALIGNMENT;
    } else {
      r->offsets[w] = view_of(r, w)->offset;
      r->bindings[layout->binding[w]] = (bk_gpu_memory *)view_of(r, w)->memory;
    }
  }
  if (scratch_bytes && !reserve(r, &r->gpu->scratch, scratch_bytes)) return false;
  if (layout->words_binding != BK_UNBOUND) {
    if (!reserve(r, &r->gpu->words, sizeof r->words)) return false;
    r->bindings[layout->words_binding] = r->gpu->words;
  }
  for (uint32_t b = 0; b < layout->binding_count; b++) {
    if (!r->bindings[b]) r->bindings[b] = r->gpu->scratch;
  }
  return true;
}

static bool copy_packed(const run *r, bool back) {
  for (uint32_t w = 0; w < r->code->layout.view_count; w++) {
    if (!is_packed(r, w) || (back && !r->code->layout.written[w]) || !bytes_of(r, w)) continue;
    bk_gpu_place own = {(bk_gpu_memory *)view_of(r, w)->memory, view_of(r, w)->offset};
    bk_gpu_place pack = {r->gpu->scratch, r->offsets[w]};
    if (!r->gpu->driver->copy(r->gpu, back ? own : pack, back ? pack : own, bytes_of(r, w),
                              r->error) ||
        !bk_gpu_queued(r->gpu, (double)bytes_of(r, w), r->error)) {
      return false;
    }
  }
  return true;
}

static void fill_words(run *r) {
  const bk_ir *ir = r->code->kernel.ir;
  memset(r->words, 0, r->code->layout.word_count * sizeof *r->words);
  memcpy(r->words + BK_WORD_SIZE, r->launch->size, sizeof r->launch->size);
  uint32_t *next = r->words + BK_WORD_VIEWS;
  for (uint32_t w = 0; w < r->code->layout.view_count; w++) {
    uint64_t offset = r->offsets[w] / element_size(r, w);
    *next++ = (uint32_t)offset;
    *next++ = (uint32_t)(offset >> 32);
    *next++ = (uint32_t)view_of(r, w)->length;
  }
  for (uint32_t p = 0; p < ir->param_count; p++) {
    size_t count = ir->param_types[p] == BK_F64 ? 2 : 1;
    memcpy(next, bk_gpu_param(&r->code->kernel, r->launch->params, p), count * sizeof *next);
    next += count;
  }
}

static void count_groups(run *r) {
  const bk_gpu_kernel *kernel = &r->code->kernel;
  int32_t threads = kernel->group[0] * kernel->group[1] * kernel->group[2];
  r->group_work = threads * bk_gpu_thread_work(r->code, r->launch);
  r->group_spill = (size_t)threads * r->code->layout.spill_bytes;
  r->group_count = 1;
  for (int axis = 0; axis < 3; axis++) {
    r->groups[axis] = (uint32_t)((r->launch->size[axis] - 1) / kernel->span[axis] + 1);
    r->group_count *= r->groups[axis];
  }
  double by_spill = r->group_spill ? floor((double)SPILL_BYTES / (double)r->group_spill) : 0x1p53;
  r->most_groups = fmin(r->group_count, fmax(by_spill, 1));
}

// In groups. A slice too small to occupy the device would take no less time.
static double room_in_slice(const run *r) {
  double work = fmin(r->code->slice_work, r->gpu->slice_work);
  return fmin(fmax(work / r->group_work, r->gpu->limits.units), r->most_groups);
}

// Whole rows, then whole planes, as far as they fit, and in equal parts of what is left.
static uint32_t slice_along(const run *r, int axis) {
  double room = room_in_slice(r), left = r->groups[axis] - r->words[BK_WORD_ORIGIN + axis];
  for (int other = 0; other < 3; other++) {
    if (other < axis) room /= fmin(r->groups[other], r->gpu->max_groups[other]);
    if (other > axis) room /= r->slice[other];
  }
  double most = floor(fmax(fmin(room, r->gpu->max_groups[axis]), 1));
  return (uint32_t)ceil(left / ceil(left / most));
}

// Only where a longer slice could be allowed, and would be of use.
static bool wants_timing(const run *r) {
  return !r->is_steady && r->code->slice_work < r->gpu->slice_work &&
         r->group_count * r->group_work > r->code->slice_work && r->group_count > room_in_slice(r);
}

// Such a driver compiles on a thread of its own, and again for a much larger grid. It would crash
// if the process exited meanwhile, so the first launch of each order of size is waited for.
static bool await_compiler(const run *r, const bk_gpu_dispatch *d) {
  double widest = 0;
  for (int axis = 0; axis < 3; axis++)
    widest = fmax(widest, (double)d->groups[axis] * d->group[axis]);
  uint64_t order = (uint64_t)1 << ilogb(widest + 1);
  if (!(r->code->sizes_launched & order) && !bk_gpu_drain(r->gpu, r->error)) return false;
  r->code->sizes_launched |= order;
  return true;
}

static bool dispatch(run *r) {
  const bk_shader_layout *layout = &r->code->layout;
  double seconds = 0, *total = r->launch->device_seconds;
  bool timed = wants_timing(r);
  bk_gpu_dispatch d = {r->code->program,      layout,
                       r->bindings,           r->words,
                       r->code->kernel.group, .seconds = total || timed ? &seconds : NULL};
  memcpy(d.groups, r->slice, sizeof d.groups);
  double work = r->group_work * d.groups[0] * d.groups[1] * d.groups[2];
  if (layout->words_binding != BK_UNBOUND &&
      !bk_gpu_upload(r->gpu, (bk_gpu_place){r->gpu->words, 0}, (const char *)r->words,
                     layout->word_count * sizeof *r->words, r->error)) {
    return false;
  }
  if (timed ? !bk_gpu_dispatch_timed(r->gpu, r->code, &d, work, &r->is_steady, r->error)
            : !r->gpu->driver->dispatch(r->gpu, &d, r->error)) {
    return false;
  }
  r->has_dispatched = true;
  if (total) *total = *total < 0 || seconds < 0 ? -1 : *total + seconds;
  if (r->gpu->compiles_at_launch && !await_compiler(r, &d)) return false;
  return bk_gpu_queued(r->gpu, work, r->error);
}

static bool dispatch_along(run *r, int axis) {
  uint32_t *origin = &r->words[BK_WORD_ORIGIN + axis];
  for (*origin = 0; *origin < r->groups[axis]; *origin += r->slice[axis]) {
    if (bk_is_stopped(r->launch->stop)) return bk_fail_stopped(r->error);
    r->slice[axis] = slice_along(r, axis);
    if (!(axis ? dispatch_along(r, axis - 1) : dispatch(r))) return false;
  }
  return true;
}

static bool attempt(run *r) {
  count_groups(r);
  if (!bind(r)) return false;
  fill_words(r);
  return copy_packed(r, false) && dispatch_along(r, 2) && copy_packed(r, true);
}

// Drivers give one error both for a group that is too large and for a device that has been reset.
// Only in the first case does their queue still work.
static bool can_retry(const run *r) {
  return r->error->status == BK_ERROR_COMPILE && !r->has_dispatched &&
         bk_gpu_drain(r->gpu, r->error) && bk_gpu_code_shrink(r->code) &&
         bk_gpu_code_rebuild(r->gpu, r->code, r->error);
}

static bool is_misaligned(const bk_gpu_code *code, const bk_launch *launch) {
  for (uint32_t w = 0; code->program && w + 1 < code->layout.view_count; w++) {
    if (code->kernel.needs_alignment[w] && launch->views[w].offset % VECTOR_BYTES) return true;
  }
  return false;
}

static bool queue(bk_gpu *gpu, bk_gpu_code *code, const bk_launch *launch, bk_error *error) {
  if (is_misaligned(code, launch)) {
    code->limits.has_vectors = code->tuning.is_open = false;
    if (!bk_gpu_code_rebuild(gpu, code, error)) return false;
  }
  if (!code->program && !bk_gpu_code_rebuild(gpu, code, error)) return false;
  run r;  // too large to clear on every launch
  r.gpu = gpu;
  r.code = code;
  r.launch = launch;
  r.error = error;
  r.has_dispatched = r.is_steady = false;
  if (launch->device_seconds) *launch->device_seconds = 0;
  bool queued = attempt(&r);
  while (!queued && can_retry(&r)) queued = attempt(&r);
  bk_gpu_trim(gpu, &gpu->scratch);
  if (queued || !r.has_dispatched || bk_is_stopped(launch->stop)) return queued;
  return bk_gpu_blame_device(error);
}

static bool run_sampled(bk_gpu *gpu, bk_gpu_code *code, const bk_launch *launch, bk_error *error) {
  double seconds = 0;
  bk_launch timed = *launch;
  if (!timed.device_seconds) timed.device_seconds = &seconds;
  if (!bk_gpu_drain(gpu, error)) return false;
  double start = bk_now();
  if (!queue(gpu, code, &timed, error)) {
    if (error->status == BK_ERROR_DEVICE) bk_gpu_lose(gpu, error);
    return false;
  }
  seconds = *timed.device_seconds > 0 ? *timed.device_seconds : bk_now() - start;
  if (code->tuning.is_open) bk_gpu_take_sample(gpu, code, seconds);
  return true;
}

bool bk_gpu_run(bk_gpu *gpu, bk_gpu_code *code, const bk_launch *launch, bk_error *error) {
  code->was_rebuilt = false;
  bool ran = (bk_gpu_wants_sample(code) ? run_sampled : queue)(gpu, code, launch, error);
  if (code->was_rebuilt && launch->was_recompiled) *launch->was_recompiled = true;
  return ran;
}
