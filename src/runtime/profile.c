#include <stdio.h>

#include "base/alloc.h"
#include "runtime/env.h"

enum { FIRST_CAPACITY = 256, MAX_EVENTS = 1 << 20 };

void bk_profile_start(bk_context *context) {
  bk_env_lock(context->env);
  bk_free(context->profile.events);
  context->profile = (bk_profile){.running = true, .start = bk_context_now(context)};
  bk_env_unlock(context->env);
}

const bk_event *bk_profile_stop(bk_context *context, size_t *count) {
  bk_env_lock(context->env);
  context->profile.running = false;
  bk_env_unlock(context->env);
  *count = context->profile.count;
  return context->profile.events;
}

static bool make_room(bk_profile *profile) {
  if (profile->count < profile->capacity) return true;
  size_t capacity = profile->capacity ? 2 * profile->capacity : FIRST_CAPACITY;
  if (capacity > MAX_EVENTS) return false;
  bk_event *events = bk_realloc(profile->events, capacity, sizeof *events);
  if (!events) return false;
  profile->events = events;
  profile->capacity = capacity;
  return true;
}

void bk_profile_add(const bk_meter *meter, bk_event_kind kind, const bk_device *device,
                    double start, uint64_t bytes, double device_seconds) {
  bk_profile *profile = &meter->context->profile;
  if (!profile->running || start < profile->start) return;
  double end = bk_context_now(meter->context);
  if (!make_room(profile)) return;
  bk_event *event = &profile->events[profile->count++];
  *event = (bk_event){
      .kind = kind,
      .device = device->id,
      .start = start - profile->start,
      .seconds = end - start,
      .device_seconds = device_seconds,
      .bytes = bytes,
  };
  snprintf(event->name, sizeof event->name, "%s", meter->name ? meter->name : "");
}
