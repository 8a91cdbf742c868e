#include "runtime/memory/shared.h"

#include <string.h>

#include "base/alloc.h"
#include "runtime/env.h"

// An automatic context uses a GPU that is already running, and never starts one for this.
static bk_device *gpu_of(const bk_context *context) {
  const bk_survey *survey = &context->env->system->survey;
  if (context->pinned) return context->home->is_host ? NULL : context->home;
  return survey->gpu_count > 0 && !survey->gpus[0]->failed ? survey->gpus[0] : NULL;
}

bk_shared *bk_shared_create(bk_context *context, size_t bytes, void **host) {
  bk_device *device = gpu_of(context);
  if (!device || !device->backend->alloc_shared) return NULL;
  if (!bytes || bytes > device->info.max_buffer) return NULL;
  bk_shared *shared = bk_alloc(1, sizeof *shared);
  if (!shared) return NULL;
  bk_error error;
  bk_backend_device *handle = bk_device_enter(device);
  bk_memory *memory = device->backend->alloc_shared(handle, bytes, host, &error);
  bk_device_leave(device);
  if (!memory) {
    bk_free(shared);
    return NULL;
  }
  memset(*host, 0, bytes);
  bk_system *system = context->env->system;
  *shared = (bk_shared){system, {0}, device, memory, *host, bytes};
  bk_list_init(&shared->link);
  bk_mutex_lock(&system->lock);
  bk_list_move_to_front(&system->shared, &shared->link);
  system->shared_count++;
  bk_mutex_unlock(&system->lock);
  return shared;
}

void bk_shared_release(bk_shared *shared) {
  if (!shared) return;
  bk_mutex_lock(&shared->system->lock);
  bk_list_remove(&shared->link);
  shared->system->shared_count--;
  bk_mutex_unlock(&shared->system->lock);
  shared->device->backend->release(bk_device_enter(shared->device), shared->memory);
  bk_device_leave(shared->device);
  bk_free(shared);
}

bk_shared *bk_shared_find(bk_system *system, const bk_device *device, const void *host,
                          size_t bytes) {
  if (!system->shared_count) return NULL;
  bk_shared *found = NULL;
  bk_mutex_lock(&system->lock);
  for (bk_link *link = system->shared.next; link != &system->shared; link = link->next) {
    bk_shared *shared = BK_CONTAINER(link, bk_shared, link);
    size_t offset = (uintptr_t)host - (uintptr_t)shared->host;
    if (offset >= shared->bytes || bytes > shared->bytes - offset) continue;
    bk_list_move_to_front(&system->shared, link);
    if (shared->device == device) found = shared;
    break;
  }
  bk_mutex_unlock(&system->lock);
  return found;
}

bool bk_shared_lend(bk_shared *shared, bool to_device, bk_error *error) {
  bk_device *device = shared->device;
  if (!device->backend->lend_shared) return to_device || bk_device_finish(device, error);
  bk_backend_device *handle = bk_device_enter(device);
  bool lent = device->backend->lend_shared(handle, shared->memory, to_device, error);
  device->has_queued = to_device || !lent;
  bk_device_leave(device);
  return lent;
}
