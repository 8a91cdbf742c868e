#include "runtime/realm.h"

#include "base/alloc.h"
#include "runtime/heap.h"

bk_realm *bk_realm_create(bk_system *system, const bk_realm_desc *desc, bk_error *error) {
  bk_realm *realm = bk_alloc(1, sizeof *realm);
  if (!realm) {
    bk_fail_memory(error);
    return NULL;
  }
  realm->system = system;
  realm->desc = *desc;
  realm->thread = pthread_self();
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
  pthread_mutex_init(&realm->lock, &attributes);
  pthread_mutexattr_destroy(&attributes);
  pthread_cond_init(&realm->completed, NULL);
  for (size_t i = 0; i < BK_QUEUES; i++) bk_worker_init(&realm->queues[i]);
  bk_list_init(&realm->heaps);
  bk_list_init(&realm->faults.doubts);
  return realm;
}

void bk_realm_cancel(bk_realm *realm) {
  for (size_t i = 0; i < BK_QUEUES; i++) bk_worker_cancel(&realm->queues[i]);
  for (size_t i = 0; i < BK_QUEUES; i++) bk_worker_drain(&realm->queues[i]);
}

void bk_realm_destroy(bk_realm *realm) {
  if (!realm) return;
  bk_realm_cancel(realm);
  for (size_t i = 0; i < BK_QUEUES; i++) bk_worker_destroy(&realm->queues[i]);
  bk_fault_log_free(&realm->faults);
  pthread_cond_destroy(&realm->completed);
  pthread_mutex_destroy(&realm->lock);
  bk_free(realm);
}

uint64_t bk_realm_bytes(const bk_realm *realm) { return realm->bytes; }

void bk_realm_reclaim(bk_realm *realm, size_t bytes, bool urgent) {
  if (realm->desc.reclaim && pthread_equal(pthread_self(), realm->thread)) {
    realm->desc.reclaim(realm->desc.user, bytes, urgent);
  }
}

static void warn_once(bk_realm *realm, const bk_processor *processor, const bk_error *cause) {
  uint32_t bit = UINT32_C(1) << processor->id;
  if (realm->warned_about & bit || realm->has_warning) return;
  realm->warned_about |= bit;
  bk_fail(&realm->warning, cause->status, "%s (%s) failed, so its work runs elsewhere: %s",
          processor->info.name, processor->backend->name, cause->message);
  realm->has_warning = true;
}

bool bk_realm_note_refusal(bk_realm *realm, bk_processor *gpu, const bk_error *cause) {
  if (cause->status == BK_ERROR_UNSUPPORTED) return false;
  if (cause->status == BK_ERROR_DEVICE) gpu->failed = true;
  warn_once(realm, gpu, cause);
  return true;
}

bool bk_realm_take_warning(bk_realm *realm, bk_error *warning) {
  if (!realm->has_warning) return false;
  bk_realm_lock(realm);
  *warning = realm->warning;
  realm->has_warning = false;
  bk_realm_unlock(realm);
  return true;
}

bk_context *bk_context_create(bk_realm *realm, const bk_context_desc *desc, bk_error *error) {
  bk_processor *home = bk_processor_open(realm->system, desc->pinned ? desc->device : 0, error);
  if (!home) return NULL;
  bk_context *context = bk_alloc(1, sizeof *context);
  if (!context) {
    bk_fail_memory(error);
    return NULL;
  }
  context->realm = realm;
  context->references = 1;
  context->home = home;
  context->pinned = desc->pinned;
  context->cpu_threads = desc->cpu_threads;
  context->memory_limit = desc->memory_limit;
  return context;
}

void bk_context_drop(bk_context *context) {
  if (--context->references > 0) return;
  for (size_t id = 0; id < BK_MAX_PROCESSORS; id++) bk_heap_destroy(context->heaps[id]);
  bk_free(context->profile.events);
  bk_free(context);
}

void bk_context_release(bk_context *context) {
  if (!context) return;
  bk_realm *realm = context->realm;
  bk_realm_lock(realm);
  context->released = true;
  context->profile.running = false;
  for (size_t id = 0; id < BK_MAX_PROCESSORS; id++) {
    if (context->heaps[id]) bk_heap_trim(context->heaps[id], 0);
  }
  bk_context_drop(context);
  bk_realm_unlock(realm);
}

bk_worker *bk_context_queue(bk_context *context) {
  bk_realm *realm = context->realm;
  if (context->queue) return context->queue;
  // Contexts on one GPU share a queue, since they would only wait for each other.
  size_t position = context->home->is_host ? realm->queues_assigned++
                                           : (size_t)context->home->id / BK_DEVICES_PER_BACKEND;
  return context->queue = &realm->queues[position % BK_QUEUES];
}

// A pinned context reports its device alone; one that places its work, all devices together.
bk_memory_figures bk_context_memory(bk_context *context) {
  bk_realm_lock(context->realm);
  bk_memory_figures figures = {.limit = bk_heap_limit(context, context->home)};
  for (size_t id = 0; id < BK_MAX_PROCESSORS; id++) {
    const bk_heap *heap = context->heaps[id];
    if (!heap || (context->pinned && heap->processor != context->home)) continue;
    figures.live += heap->live;
    figures.pooled += heap->pooled;
    figures.peak = context->pinned ? heap->peak : context->peak;
    if (heap->processor != context->home) figures.limit += heap->limit;
  }
  bk_realm_unlock(context->realm);
  return figures;
}
