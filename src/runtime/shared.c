#include "runtime/shared.h"

#include <string.h>

#include "base/alloc.h"
#include "runtime/realm.h"

// An automatic context uses a GPU that is already running, and never starts one for this.
static bk_processor *gpu_of(const bk_context *context) {
  const bk_survey *survey = &context->realm->system->survey;
  if (context->pinned) return context->home->is_host ? NULL : context->home;
  return survey->gpu_count > 0 && !survey->gpus[0]->failed ? survey->gpus[0] : NULL;
}

bk_shared *bk_shared_create(bk_context *context, size_t bytes, void **host) {
  bk_processor *processor = gpu_of(context);
  if (!processor || !processor->backend->alloc_shared) return NULL;
  if (!bytes || bytes > processor->info.max_buffer) return NULL;
  bk_shared *shared = bk_alloc(1, sizeof *shared);
  if (!shared) return NULL;
  bk_error error;
  bk_device *device = bk_processor_enter(processor);
  bk_memory *memory = processor->backend->alloc_shared(device, bytes, host, &error);
  bk_processor_leave(processor);
  if (!memory) {
    bk_free(shared);
    return NULL;
  }
  memset(*host, 0, bytes);
  bk_system *system = context->realm->system;
  *shared = (bk_shared){system, {0}, processor, memory, *host, bytes};
  bk_list_init(&shared->link);
  pthread_mutex_lock(&system->lock);
  bk_list_move_to_front(&system->shared, &shared->link);
  system->shared_count++;
  pthread_mutex_unlock(&system->lock);
  return shared;
}

void bk_shared_release(bk_shared *shared) {
  if (!shared) return;
  pthread_mutex_lock(&shared->system->lock);
  bk_list_remove(&shared->link);
  shared->system->shared_count--;
  pthread_mutex_unlock(&shared->system->lock);
  shared->processor->backend->release(bk_processor_enter(shared->processor), shared->memory);
  bk_processor_leave(shared->processor);
  bk_free(shared);
}

bk_shared *bk_shared_find(bk_system *system, const bk_processor *processor, const void *host,
                          size_t bytes) {
  if (!system->shared_count) return NULL;
  bk_shared *found = NULL;
  pthread_mutex_lock(&system->lock);
  for (bk_link *link = system->shared.next; link != &system->shared; link = link->next) {
    bk_shared *shared = BK_CONTAINER(link, bk_shared, link);
    size_t offset = (uintptr_t)host - (uintptr_t)shared->host;
    if (offset >= shared->bytes || bytes > shared->bytes - offset) continue;
    bk_list_move_to_front(&system->shared, link);
    if (shared->processor == processor) found = shared;
    break;
  }
  pthread_mutex_unlock(&system->lock);
  return found;
}

bool bk_shared_lend(bk_shared *shared, bool to_device, bk_error *error) {
  bk_processor *processor = shared->processor;
  if (!processor->backend->lend_shared) return to_device || bk_processor_finish(processor, error);
  bk_device *device = bk_processor_enter(processor);
  bool lent = processor->backend->lend_shared(device, shared->memory, to_device, error);
  processor->has_queued = to_device || !lent;
  bk_processor_leave(processor);
  return lent;
}
