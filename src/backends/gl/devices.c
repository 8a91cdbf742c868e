// Finds the GL devices that need no display server, and opens one.
#include <string.h>

#include "backends/gl/gl.h"
#include "base/alloc.h"

enum { MAX_DEVICES = 32 };

// What the last listing found. Displays last as long as the process.
static struct {
  bk_mutex lock;
  size_t count;
  void *displays[MAX_DEVICES];
  bk_device_info infos[MAX_DEVICES];
} known = {.lock = BK_MUTEX_INITIALISER};

typedef struct {
  bk_gl_device *device;
  bk_error *error;
  bool done;
} description;

static void describe(void *argument) {
  description *d = argument;
  d->done = bk_gl_describe(d->device, d->error);
}

static bk_gl_device *open_display(const bk_gl_api *gl, void *display, bk_error *error) {
  bk_gl_device *device = bk_alloc(1, sizeof *device);
  if (!device) {
    bk_fail_memory(error);
    return NULL;
  }
  device->gpu.device.backend = &bk_gl_backend;
  device->gpu.driver = &bk_gl_driver;
  device->gl = *gl;
  device->context = bk_gl_context_create(&device->gl, display, NULL, error);
  description d = {device, error, false};
  if (device->context) bk_gl_context_call(device->context, describe, &d);
  if (d.done) return device;
  bk_gl_driver.close(&device->gpu);
  return NULL;
}

// Mesa stands its software renderer in for each card that it cannot drive.
static bool is_repeat(const bk_device_info *info) {
  for (size_t i = 0; i < known.count && info->type == BK_DEVICE_SOFTWARE; i++) {
    if (!strcmp(known.infos[i].name, info->name)) return true;
  }
  return false;
}

static void consider(const bk_gl_api *gl, void *display, bk_error *why) {
  bk_gl_device *device = display ? open_display(gl, display, why) : NULL;
  if (!device) return;
  if (!is_repeat(&device->gpu.device.info)) {
    known.displays[known.count] = display;
    known.infos[known.count++] = device->gpu.device.info;
  }
  bk_gl_driver.close(&device->gpu);
}

static void consider_platforms(const bk_gl_api *gl, bk_error *why) {
  const char *extensions = gl->eglQueryString(NULL, EGL_EXTENSIONS);
  void *devices[MAX_DEVICES];
  int32_t count = 0;
  if (!gl->eglQueryDevicesEXT || !bk_gl_has_extension(extensions, "EGL_EXT_platform_device") ||
      !gl->eglQueryDevicesEXT(MAX_DEVICES, devices, &count)) {
    count = 0;
  }
  for (int32_t i = 0; i < count; i++) {
    consider(gl, gl->eglGetPlatformDisplayEXT(EGL_PLATFORM_DEVICE_EXT, devices[i], NULL), why);
  }
  if (!known.count && bk_gl_has_extension(extensions, "EGL_MESA_platform_surfaceless")) {
    consider(gl, gl->eglGetPlatformDisplayEXT(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL), why);
  }
}

static void discover(const bk_gl_api *gl, bk_error *why) {
  bk_fail(why, BK_ERROR_UNAVAILABLE, "libEGL is installed, but no EGL driver offers a device");
  if (gl->eglGetPlatformDisplayEXT) consider_platforms(gl, why);
  // The drivers of some boards' vendors have only this.
  if (!known.count) consider(gl, gl->eglGetDisplay(NULL), why);
}

static size_t list(bk_device_info *devices, size_t capacity, bk_error *why) {
  if (!bk_library_enter(why)) return 0;
  bk_mutex_lock(&known.lock);
  bk_gl_api gl;
  known.count = 0;
  if (bk_gl_load(&gl, why)) discover(&gl, why);
  size_t count = known.count < capacity ? known.count : capacity;
  for (size_t i = 0; i < count; i++) devices[i] = known.infos[i];
  bk_mutex_unlock(&known.lock);
  bk_library_leave();
  return count;
}

static bk_gl_device *find_and_open(size_t index, bk_error *error) {
  bk_gl_api gl;
  if (!bk_gl_load(&gl, error)) return NULL;
  if (!known.count) discover(&gl, error);
  if (index >= known.count) {
    if (known.count) bk_fail(error, BK_ERROR_UNAVAILABLE, "there is no GL device %zu", index);
    return NULL;
  }
  bk_gl_device *device = open_display(&gl, known.displays[index], error);
  if (device) {
    device->compiler =
        bk_gl_context_create(&device->gl, known.displays[index], device->context, NULL);
  }
  return device;
}

static bk_backend_device *open_device(size_t index, bk_error *error) {
  if (!bk_library_enter(error)) return NULL;
  bk_mutex_lock(&known.lock);
  bk_gl_device *device = find_and_open(index, error);
  bk_mutex_unlock(&known.lock);
  bk_library_leave();
  return (bk_backend_device *)device;
}

const bk_backend bk_gl_backend = {.label = {"gl", "OpenGL ES", "libegl1 libgles2"},
                                  .list = list,
                                  .open = open_device,
                                  BK_GPU_ENTRIES};
