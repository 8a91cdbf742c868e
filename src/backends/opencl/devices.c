// Finds OpenCL's devices, describes them and opens one.
#include <stdio.h>
#include <string.h>

#include "backends/gpu/library.h"
#include "backends/opencl/opencl.h"
#include "base/alloc.h"

enum {
  MAX_PLATFORMS = 16,
  MAX_DEVICES = 32,
  MAX_NESTING = 240,  // clang allows 256 levels of brackets
};

// Loaders and drivers set themselves up on first use, and not all do so safely from two threads.
static bk_mutex discovery = BK_MUTEX_INITIALISER;

typedef struct {
  bk_cl_api cl;
  size_t count;
  struct {
    cl_object platform, id;
  } devices[MAX_DEVICES];
} census;

// Asks a device question after question, and keeps the first failure.
typedef struct {
  const bk_cl_api *cl;
  cl_object id;
  int32_t failure;
} interview;

static void ask(interview *i, uint32_t question, void *answer, size_t size) {
  int32_t code = i->cl->GetDeviceInfo(i->id, question, size, answer, NULL);
  if (!i->failure) i->failure = code;
}

// Answers of 32 or 64 bits alike, since every supported host is little-endian.
static uint64_t ask_number(interview *i, uint32_t question, size_t size) {
  uint64_t answer = 0;
  ask(i, question, &answer, size);
  return answer;
}

static int32_t capped(uint64_t value) { return value < INT32_MAX ? (int32_t)value : INT32_MAX; }

static bool is_usable(interview *i) {
  char version[1024] = "";
  ask(i, CL_DEVICE_VERSION, version, sizeof version - 1);
  return strncmp(version, "OpenCL 1.2", strlen("OpenCL 1.2")) >= 0 &&
         ask_number(i, CL_DEVICE_AVAILABLE, 4) && ask_number(i, CL_DEVICE_COMPILER_AVAILABLE, 4) &&
         ask_number(i, CL_DEVICE_ENDIAN_LITTLE, 4);
}

// A platform that fails is passed over, so that one broken driver does not hide the others.
static void add_platform(census *c, cl_object platform, bk_error *why) {
  cl_object ids[MAX_DEVICES];
  uint32_t count = 0;
  uint64_t types = CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR;
  int32_t code = c->cl.GetDeviceIDs(platform, types, MAX_DEVICES, ids, &count);
  if (code == CL_DEVICE_NOT_FOUND || (code == CL_SUCCESS && count == 0)) {
    char name[256] = "";
    c->cl.GetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name - 1, name, NULL);
    bk_fail(why, BK_ERROR_UNAVAILABLE, "the OpenCL driver '%s' finds no device%s", name,
            strstr(name, "rusticl") ? " (it needs RUSTICL_ENABLE to name the GPU's driver)" : "");
    return;
  }
  if (!bk_cl_check(code, "listing devices", why)) return;
  for (uint32_t d = 0; d < count && d < MAX_DEVICES && c->count < MAX_DEVICES; d++) {
    interview i = {&c->cl, ids[d], CL_SUCCESS};
    if (is_usable(&i)) {
      c->devices[c->count].platform = platform;
      c->devices[c->count++].id = ids[d];
    } else if (bk_cl_check(i.failure, "describing a device", why)) {
      bk_fail(why, BK_ERROR_UNAVAILABLE,
              "an OpenCL device is unavailable, lacks a compiler or is older than OpenCL 1.2");
    }
  }
}

static void take_census(census *c, bk_error *why) {
  if (!bk_cl_load(&c->cl, why)) return;
  cl_object platforms[MAX_PLATFORMS];
  uint32_t count = 0;
  int32_t code = c->cl.GetPlatformIDs(MAX_PLATFORMS, platforms, &count);
  if (code == CL_PLATFORM_NOT_FOUND_KHR || (code == CL_SUCCESS && count == 0)) {
    bk_fail(why, BK_ERROR_UNAVAILABLE, "the OpenCL loader is installed, but no OpenCL driver is");
  } else if (bk_cl_check(code, "listing drivers", why)) {
    for (uint32_t p = 0; p < count && p < MAX_PLATFORMS; p++) add_platform(c, platforms[p], why);
  }
}

static void name_device(interview *i, cl_object platform, bk_device_info *info) {
  char name[1024] = "", driver[1024] = "", version[1024] = "";
  ask(i, CL_DEVICE_NAME, name, sizeof name - 1);
  ask(i, CL_DRIVER_VERSION, driver, sizeof driver - 1);
  int32_t code =
      i->cl->GetPlatformInfo(platform, CL_PLATFORM_VERSION, sizeof version - 1, version, NULL);
  if (!i->failure) i->failure = code;
  (void)snprintf(info->name, sizeof info->name, "%.127s", name + strspn(name, " "));
  (void)snprintf(info->driver, sizeof info->driver, "%.63s, %.125s", driver, version);
}

static void describe_info(interview *i, bk_device_info *info) {
  info->unified_memory = ask_number(i, CL_DEVICE_HOST_UNIFIED_MEMORY, 4);
  info->type = info->unified_memory ? BK_DEVICE_INTEGRATED : BK_DEVICE_DISCRETE;
  if (ask_number(i, CL_DEVICE_TYPE, 8) & CL_DEVICE_TYPE_CPU || strstr(info->name, "llvmpipe")) {
    info->type = BK_DEVICE_SOFTWARE;
  }
  info->memory = ask_number(i, CL_DEVICE_GLOBAL_MEM_SIZE, 8);
  info->max_buffer = ask_number(i, CL_DEVICE_MAX_MEM_ALLOC_SIZE, 8) / 4096 * 4096;
  info->keeps_nan = ask_number(i, CL_DEVICE_SINGLE_FP_CONFIG, 8) & CL_FP_INF_NAN;
  interview optional = *i;  // some drivers without f64 refuse the question
  info->has_f64 = ask_number(&optional, CL_DEVICE_DOUBLE_FP_CONFIG, 8);
  if (strstr(info->name, "llvmpipe")) info->loop_limit = BK_LLVMPIPE_ITERATIONS;
}

static void describe_limits(interview *i, bk_gpu *gpu) {
  const bk_device_info *info = &gpu->device.info;
  size_t shape[16] = {0};
  ask(i, CL_DEVICE_MAX_WORK_ITEM_SIZES, shape, sizeof shape);
  gpu->limits = (bk_gpu_limits){
      .threads = capped(ask_number(i, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof(size_t))),
      .shape = {capped(shape[0]), capped(shape[1]), capped(shape[2])},
      .shared_bytes = capped(ask_number(i, CL_DEVICE_LOCAL_MEM_SIZE, 8)),
      .units = capped(ask_number(i, CL_DEVICE_MAX_COMPUTE_UNITS, 4)),
      .registers = bk_gpu_tile_registers(info->type),
      .has_vectors = !info->loop_limit,
      .shared_is_global = ask_number(i, CL_DEVICE_LOCAL_MEM_TYPE, 4) == CL_GLOBAL};
  uint32_t argument_bytes = (uint32_t)ask_number(i, CL_DEVICE_MAX_PARAMETER_SIZE, sizeof(size_t));
  if (argument_bytes < 256) argument_bytes = 256;  // the least that any profile allows
  gpu->target =
      (bk_shader_target){.dialect = BK_DIALECT_OPENCL,
                         .has_f64 = info->has_f64,
                         .rounds_division = ask_number(i, CL_DEVICE_SINGLE_FP_CONFIG, 8) &
                                            CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT,
                         .max_bindings = argument_bytes / 2 / sizeof(uint64_t),
                         .max_words = argument_bytes / 2 / sizeof(uint32_t),
                         .max_depth = info->loop_limit ? BK_LLVMPIPE_NESTING : MAX_NESTING};
  gpu->quirks = bk_gpu_quirks_of(info->name);
  uint32_t arguments = gpu->quirks.max_arguments;  // of which the words may take one
  if (arguments && gpu->target.max_bindings >= arguments) gpu->target.max_bindings = arguments - 1;
  // A tenth of a second, were each unit to have only eight lanes.
  double megahertz = (double)ask_number(i, CL_DEVICE_MAX_CLOCK_FREQUENCY, 4);
  gpu->slice_work = gpu->limits.units * (megahertz > 100 ? megahertz : 500) * 1e6 * 8 * 0.1;
  // OpenCL states no limit, but the hardware under it has these.
  gpu->max_groups[0] = strstr(info->name, "V3D") ? UINT16_MAX : 1 << 22;
  gpu->max_groups[1] = gpu->max_groups[2] = UINT16_MAX;
  gpu->can_share = !gpu->quirks.maps_uncached;
  gpu->compiles_at_launch = info->type == BK_DEVICE_SOFTWARE;
}

static bool describe(const census *c, size_t index, bk_cl_device *device, bk_error *error) {
  *device = (bk_cl_device){.gpu = {.device.backend = &bk_opencl_backend, .driver = &bk_cl_driver},
                           .cl = c->cl,
                           .platform = c->devices[index].platform,
                           .id = c->devices[index].id};
  interview i = {&c->cl, device->id, CL_SUCCESS};
  name_device(&i, device->platform, &device->gpu.device.info);
  describe_info(&i, &device->gpu.device.info);
  describe_limits(&i, &device->gpu);
  return bk_cl_check(i.failure, "describing a device", error);
}

static bool begin_discovery(bk_signals *signals, bk_error *error) {
  if (!bk_library_enter(error)) return false;
  bk_mutex_lock(&discovery);
  bk_signals_save(signals);
  return true;
}

static void end_discovery(const bk_signals *signals) {
  bk_signals_restore(signals);
  bk_mutex_unlock(&discovery);
  bk_library_leave();
}

static size_t list(bk_device_info *devices, size_t capacity, bk_error *why) {
  bk_signals signals;
  if (!begin_discovery(&signals, why)) return 0;
  census c = {0};
  take_census(&c, why);
  size_t count = 0;
  for (bk_cl_device device; count < c.count && count < capacity; count++) {
    if (!describe(&c, count, &device, why)) break;
    devices[count] = device.gpu.device.info;
  }
  end_discovery(&signals);
  return count;
}

static bool connect(bk_cl_device *device, bk_error *error) {
  const intptr_t properties[] = {CL_CONTEXT_PLATFORM, (intptr_t)device->platform, 0};
  int32_t code = CL_SUCCESS;
  device->context = device->cl.CreateContext(properties, 1, &device->id, NULL, NULL, &code);
  if (!bk_cl_check(code, "creating a context", error)) return false;
  device->queue =
      device->cl.CreateCommandQueue(device->context, device->id, CL_QUEUE_PROFILING_ENABLE, &code);
  if (bk_cl_check(code, "creating a queue", error)) return true;
  device->cl.ReleaseContext(device->context);
  return false;
}

static bool find_and_connect(size_t index, bk_cl_device *device, bk_error *error) {
  census c = {0};
  bk_fail(error, BK_ERROR_UNAVAILABLE, "there is no OpenCL device %zu", index);
  take_census(&c, error);
  return index < c.count && describe(&c, index, device, error) && connect(device, error);
}

static bk_backend_device *open_device(size_t index, bk_error *error) {
  bk_signals signals;
  if (!begin_discovery(&signals, error)) return NULL;
  bk_cl_device *device = bk_alloc(1, sizeof *device);
  bool opened = device ? find_and_connect(index, device, error) : bk_fail_memory(error);
  end_discovery(&signals);
  if (opened) return &device->gpu.device;
  bk_free(device);
  return NULL;
}

const bk_backend bk_opencl_backend = {.label = {"opencl", "OpenCL", "ocl-icd-libopencl1"},
                                      .list = list,
                                      .open = open_device,
                                      BK_GPU_ENTRIES};
