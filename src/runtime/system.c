#include "runtime/system.h"

#include "backends/gpu/library.h"
#include "base/alloc.h"
#include "base/deep_stack.h"
#include "base/os.h"
#include "runtime/cache/program_cache.h"

enum { MAX_RELEASED_BYTES = 32 << 20 };

// Where the host has no backend to ask.
static const uint64_t ASSUMED_HOST_MEMORY = UINT64_C(4) << 30;

static const bk_backend *const built_in[] = {&bk_simd_backend, &bk_opencl_backend, &bk_gl_backend};

static void add_driver(bk_system *system, const bk_backend *backend) {
  size_t position = system->driver_count++;
  system->drivers[position].backend = backend;
  bk_mutex_init(&system->drivers[position].lock);
  for (size_t i = 0; i < BK_DEVICES_PER_BACKEND; i++) {
    int id = (int)(position * BK_DEVICES_PER_BACKEND + i);
    bk_device *device = &system->devices[id];
    device->id = id;
    device->backend = backend;
    device->is_host = backend->is_host;
    bk_mutex_init(&device->lock);
  }
}

bk_system *bk_system_create(const bk_system_desc *desc, bk_error *error) {
  const bk_backend *const *backends = desc->backends ? desc->backends : built_in;
  size_t count = desc->backends ? desc->backend_count : sizeof built_in / sizeof *built_in;
  if (count < 1 || count > BK_MAX_BACKENDS || !backends[0]->is_host) {
    bk_fail(error, BK_ERROR_INVALID, "a system takes 1 to %d backends, the host's first",
            BK_MAX_BACKENDS);
    return NULL;
  }
  bk_system *system = bk_alloc(1, sizeof *system);
  if (!system) {
    bk_fail_memory(error);
    return NULL;
  }
  for (size_t i = 0; i < count; i++) add_driver(system, backends[i]);
  system->plain = desc->plain;
  system->built_in = !desc->backends;
  system->clock = desc->clock ? desc->clock : bk_now;
  bk_mutex_init(&system->lock);
  bk_list_init(&system->programs);
  bk_list_init(&system->shared);
  bk_disk_cache_init(&system->disk, desc->cache_folder);
  bk_worker_init(&system->background);
  bk_survey_init(&system->survey);
  system->host_memory =
      bk_driver_list(system, 0, NULL) ? bk_host(system)->info.memory : ASSUMED_HOST_MEMORY;
  return system;
}

void bk_system_destroy(bk_system *system) {
  if (!system) return;
  bk_worker_destroy(&system->background);
  bk_program_cache_clear(system);
  for (size_t id = 0; id < system->driver_count * BK_DEVICES_PER_BACKEND; id++) {
    bk_device *device = &system->devices[id];
    if (device->handle) device->backend->close(device->handle);
    bk_mutex_destroy(&device->lock);
  }
  for (size_t i = 0; i < system->driver_count; i++) bk_mutex_destroy(&system->drivers[i].lock);
  bk_mutex_destroy(&system->lock);
  bk_free(system);
}

bool bk_system_uses_drivers(const bk_system *system) {
  return system->has_loaded_driver || system->survey.state == BK_SEARCH_RUNNING;
}

bool bk_system_prepare_exit(bk_system *system) {
  bool busy = bk_worker_cancel(&system->background) || system->driver_calls > 0;
  for (size_t id = 0; id < system->driver_count * BK_DEVICES_PER_BACKEND && !busy; id++) {
    bk_device *device = &system->devices[id];
    busy = device->has_queued || !bk_mutex_try_lock(&device->lock);
    if (!busy) bk_mutex_unlock(&device->lock);
  }
  return busy;
}

void bk_system_shut_drivers(bk_system *system) {
  if (bk_system_prepare_exit(system)) bk_library_shut();
}

const bk_backend_label *bk_backend_at(const bk_system *system, size_t backend) {
  return backend < system->driver_count ? &system->drivers[backend].backend->label : NULL;
}

typedef struct {
  const bk_backend *backend;
  bk_error *error;
  bk_device_info *found;  // to list; otherwise device `index` is opened
  size_t count, index;
  bk_backend_device *opened;
} start_up;

static void list_or_open(void *argument) {
  start_up *s = argument;
  if (s->found) {
    s->count = s->backend->list(s->found, BK_DEVICES_PER_BACKEND, s->error);
  } else {
    s->opened = s->backend->open(s->index, s->error);
  }
}

// A library built with -ffast-math makes the thread that loads it flush subnormals for good, so
// drivers start on a thread of their own.
static void start(bk_system *system, start_up *s) {
  system->driver_calls++;
  if (s->backend->is_host) {
    list_or_open(s);
  } else {
    bk_run_on_deep_stack(list_or_open, s);
  }
  system->driver_calls--;
}

size_t bk_driver_list(bk_system *system, size_t position, bk_error *why) {
  bk_driver_listing *driver = &system->drivers[position];
  bk_mutex_lock(&driver->lock);
  if (!driver->listed) {
    bk_device_info found[BK_DEVICES_PER_BACKEND];
    driver->why = (bk_error){BK_ERROR_UNAVAILABLE, "its driver lists no devices"};
    if (!driver->backend->is_host) system->has_loaded_driver = true;
    start_up listing = {driver->backend, &driver->why, .found = found};
    start(system, &listing);
    driver->count = listing.count < BK_DEVICES_PER_BACKEND ? listing.count : BK_DEVICES_PER_BACKEND;
    for (size_t i = 0; i < driver->count; i++) {
      system->devices[position * BK_DEVICES_PER_BACKEND + i].info = found[i];
    }
    driver->listed = driver->count > 0 || driver->why.status != BK_ERROR_MEMORY;
  }
  size_t count = driver->count;
  if (!count && why) *why = driver->why;
  bk_mutex_unlock(&driver->lock);
  return count;
}

size_t bk_list_devices(bk_system *system, size_t backend,
                       bk_device_description devices[BK_DEVICES_PER_BACKEND], bk_error *why) {
  static const char *const types[] = {"cpu", "integrated", "discrete", "software"};
  if (backend >= system->driver_count) {
    bk_fail(why, BK_ERROR_INVALID, "there is no backend %zu", backend);
    return 0;
  }
  size_t count = bk_driver_list(system, backend, why);
  for (size_t i = 0; i < count; i++) {
    const bk_device *device = &system->devices[backend * BK_DEVICES_PER_BACKEND + i];
    const bk_device_info *info = &device->info;
    devices[i] = (bk_device_description){
        .id = device->id,
        .backend = device->backend->label.name,
        .name = info->name,
        .type = types[info->type],
        .driver = info->driver,
        .memory = info->memory,
        .unified_memory = info->unified_memory,
        .has_f64 = info->has_f64,
        .keeps_nan = info->keeps_nan,
    };
  }
  return count;
}

bk_device *bk_device_open(bk_system *system, int id, bk_error *error) {
  if (id < 0 || (size_t)id >= system->driver_count * BK_DEVICES_PER_BACKEND) {
    bk_fail(error, BK_ERROR_INVALID, "there is no device %d", id);
    return NULL;
  }
  size_t position = (size_t)id / BK_DEVICES_PER_BACKEND;
  size_t index = (size_t)id % BK_DEVICES_PER_BACKEND;
  bk_device *device = &system->devices[id];
  if (device->handle) return device;
  size_t count = bk_driver_list(system, position, error);
  if (index >= count) {
    if (count) bk_fail(error, BK_ERROR_UNAVAILABLE, "there is no device %d", id);
    return NULL;
  }
  bk_mutex_lock(&system->drivers[position].lock);
  if (!device->handle) {
    start_up opening = {device->backend, error, .index = index};
    start(system, &opening);
    device->handle = opening.opened;
  }
  bool opened = device->handle != NULL;
  bk_mutex_unlock(&system->drivers[position].lock);
  return opened ? device : NULL;
}

bk_backend_device *bk_device_enter(bk_device *device) {
  bk_mutex_lock(&device->lock);
  return device->handle;
}

void bk_device_leave(bk_device *device) { bk_mutex_unlock(&device->lock); }

bool bk_device_launch(bk_device *device, bk_code *code, const bk_launch *launch, bk_error *error) {
  const bk_backend *backend = device->backend;
  if (device->is_host) return backend->launch(device->handle, code, launch, error);
  bool launched = backend->launch(bk_device_enter(device), code, launch, error);
  device->has_queued = true;
  bk_device_leave(device);
  return launched;
}

bool bk_device_finish(bk_device *device, bk_error *error) {
  if (device->is_host) return true;
  bool finished = device->backend->finish(bk_device_enter(device), error);
  device->has_queued = !finished;
  bk_device_leave(device);
  return finished;
}

// A driver frees memory only once the work queued on it is done, so this now and then waits.
void bk_device_release(bk_device *device, bk_memory *memory, size_t bytes) {
  bk_backend_device *handle = bk_device_enter(device);
  device->backend->release(handle, memory);
  device->released_bytes = device->has_queued ? device->released_bytes + bytes : 0;
  if (device->released_bytes > MAX_RELEASED_BYTES) {
    bk_error error;  // a real failure will meet the next call too
    device->has_queued = !device->backend->finish(handle, &error);
    device->released_bytes = 0;
  }
  bk_device_leave(device);
}

bk_code *bk_device_compile(bk_system *system, bk_device *device, const bk_ir *ir,
                           const bk_facts *facts, bk_error *error) {
  bk_compile_request request = {
      .ir = ir,
      .facts = facts,
      .cache = bk_disk_cache_enabled(&system->disk) ? &system->disk.binaries : NULL,
      .plain = system->plain,
  };
  system->driver_calls += !device->is_host;
  bk_code *code = device->backend->compile(device->handle, &request, error);
  system->driver_calls -= !device->is_host;
  return code;
}
