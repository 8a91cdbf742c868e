#include "runtime/env.h"

#include "base/alloc.h"
#include "runtime/memory/heap.h"

// What a burst of work has left would otherwise stay until the next.
static void give_memory_back(void *user) {
  bk_env *env = user;
  bk_env_lock(env);
  bool is_idle = env->submissions.next == &env->submissions;
  for (bk_link *link = env->heaps.next; is_idle && link != &env->heaps; link = link->next) {
    bk_heap *heap = BK_CONTAINER(link, bk_heap, link);
    if (heap->device->is_host) bk_heap_trim(heap, 0);
  }
  bk_env_unlock(env);
  if (is_idle) bk_release_free_memory();
}

bk_env *bk_env_create(bk_system *system, const bk_env_desc *desc, bk_error *error) {
  bk_env *env = bk_alloc(1, sizeof *env);
  if (!env) {
    bk_fail_memory(error);
    return NULL;
  }
  env->system = system;
  env->desc = *desc;
  env->thread = bk_this_thread();
  bk_mutex_init_recursive(&env->lock);
  bk_condvar_init(&env->completed);
  env->stop = (bk_stop){.is_abandoned = desc->is_abandoned, desc->user, env->thread};
  for (bk_worker *worker = env->workers; worker < env->workers + BK_WORKERS; worker++) {
    bk_worker_init(worker);
    worker->on_idle = give_memory_back;
    worker->user = env;
  }
  bk_list_init(&env->submissions);
  bk_list_init(&env->heaps);
  bk_list_init(&env->faults.doubts);
  return env;
}

void bk_env_destroy(bk_env *env) {
  if (!env) return;
  bk_env_cancel(env);
  for (size_t i = 0; i < BK_WORKERS; i++) bk_worker_destroy(&env->workers[i]);
  bk_fault_log_free(&env->faults);
  bk_condvar_destroy(&env->completed);
  bk_mutex_destroy(&env->lock);
  bk_free(env);
}

uint64_t bk_env_bytes(const bk_env *env) { return env->bytes; }

void bk_env_reclaim(bk_env *env, size_t bytes, bool urgent) {
  if (env->desc.reclaim && bk_is_this_thread(env->thread)) {
    env->desc.reclaim(env->desc.user, bytes, urgent);
  }
}

static void warn_once(bk_env *env, const bk_device *device, const bk_error *cause) {
  uint32_t bit = UINT32_C(1) << device->id;
  bool is_mismatch = cause->status == BK_ERROR_MISMATCH;
  uint32_t *warned = is_mismatch ? &env->warned_of_mismatch : &env->warned_about;
  if (*warned & bit || env->has_warning) return;
  *warned |= bit;
  const char *what = device->failed ? "failed, so its work runs elsewhere"
                                    : "failed with one kernel, which runs elsewhere";
  if (is_mismatch) what = "disagreed with the CPU on one kernel, which runs elsewhere";
  bk_fail(&env->warning, cause->status, "%s (%s) %s: %s%s", device->info.name,
          device->backend->label.name, what, cause->message,
          is_mismatch ? ". You got the CPU's result. Either the kernel magnifies rounding, or the "
                        "driver is at fault: \"npx breakeven doctor --check\" tests the driver."
                      : "");
  env->has_warning = true;
}

bool bk_env_note_refusal(bk_env *env, bk_device *gpu, const bk_error *cause) {
  if (cause->status == BK_ERROR_UNSUPPORTED) return false;
  if (cause->status == BK_ERROR_DEVICE) gpu->failed = true;
  warn_once(env, gpu, cause);
  return true;
}

bool bk_env_take_warning(bk_env *env, bk_error *warning) {
  if (!env->has_warning) return false;
  bk_env_lock(env);
  *warning = env->warning;
  env->has_warning = false;
  bk_env_unlock(env);
  return true;
}

bk_context *bk_context_create(bk_env *env, const bk_context_desc *desc, bk_error *error) {
  bk_device *home = bk_device_open(env->system, desc->pinned ? desc->device : 0, error);
  if (!home) return NULL;
  bk_context *context = bk_alloc(1, sizeof *context);
  if (!context) {
    bk_fail_memory(error);
    return NULL;
  }
  context->env = env;
  context->references = 1;
  context->home = home;
  context->pinned = desc->pinned;
  context->cpu_threads = desc->cpu_threads;
  context->memory_limit = desc->memory_limit;
  return context;
}

void bk_context_drop(bk_context *context) {
  if (--context->references > 0) return;
  for (size_t id = 0; id < BK_MAX_DEVICES; id++) bk_heap_destroy(context->heaps[id]);
  bk_free(context->profile.events);
  bk_free(context);
}

void bk_context_release(bk_context *context) {
  if (!context) return;
  bk_env *env = context->env;
  bk_env_lock(env);
  context->released = true;
  context->profile.running = false;
  for (size_t id = 0; id < BK_MAX_DEVICES; id++) {
    if (context->heaps[id]) bk_heap_trim(context->heaps[id], 0);
  }
  bk_context_drop(context);
  bk_env_unlock(env);
}

// A pinned context reports its device alone; one that places its work, all devices together.
bk_memory_figures bk_context_memory(bk_context *context) {
  bk_env_lock(context->env);
  bk_memory_figures figures = {.limit = bk_heap_limit(context, context->home)};
  for (size_t id = 0; id < BK_MAX_DEVICES; id++) {
    const bk_heap *heap = context->heaps[id];
    if (!heap || (context->pinned && heap->device != context->home)) continue;
    figures.live += heap->live;
    figures.pooled += heap->pooled;
    figures.peak = context->pinned ? heap->peak : context->peak;
    if (heap->device != context->home) figures.limit += heap->limit;
  }
  bk_env_unlock(context->env);
  return figures;
}
