// Every entry point takes at most ten integers or pointers and gives one, so on the 64-bit targets
// one signature can forward them all.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backends/opencl/api.h"
#include "stand_in/stand_in.h"

enum {
  CL_INVALID_KERNEL = -48,
  CL_PROGRAM_SOURCE = 0x1164,
  CL_KERNEL_NUM_ARGS = 0x1191,
  CL_KERNEL_PROGRAM = 0x1194,
  CL_MEM_SIZE = 0x1102,
  CL_MEM_HOST_PTR = 0x1103,
  SOURCE_BYTES = 1 << 20,
};

typedef struct {
  const char *key, *name;
  uint64_t units, megahertz, group, shared_bytes, argument_bytes;
  uintptr_t page;  // 0 where no host memory is shared
} pose;

static const pose poses[] = {
    {"m1", "Apple M1", 8, 1000, 256, 32768, 4096, 16384},
    {"mali", "Mali-G52 r1p0", 2, 800, 256, 32768, 1024, 0},
    {"iris", "Intel(R) Iris(R) Xe Graphics", 96, 1300, 512, 65536, 2048, 4096},
};

#ifndef REAL_LOADER
#define REAL_LOADER ""  // the Makefile gives its path
#endif

stand_in_state stand_in;
static bk_cl_api real;
static int32_t (*real_kernel_info)(cl_object, uint32_t, BK_CL_ANSWER);
static int32_t (*real_memory_info)(cl_object, uint32_t, BK_CL_ANSWER);
static _Atomic double last_seconds;

__attribute__((constructor)) static void start(void) {
  void *loader = dlopen(REAL_LOADER, RTLD_NOW | RTLD_LOCAL);
  if (!loader) abort();
#define FIND(result, name, ...) *(void **)&real.name = dlsym(loader, "cl" #name);
  BK_CL_ENTRIES(FIND)
  *(void **)&real_kernel_info = dlsym(loader, "clGetKernelInfo");
  *(void **)&real_memory_info = dlsym(loader, "clGetMemObjectInfo");
  stand_in.device = getenv("STAND_IN_DEVICE");
  stand_in.refuses = getenv("STAND_IN_REFUSES");
  stand_in.from = getenv("STAND_IN_FROM");
  stand_in.to = getenv("STAND_IN_TO");
}

static bool is(const char *key) { return stand_in.device && !strcmp(stand_in.device, key); }

static const pose *current_pose(void) {
  const pose *p = poses;
  while (p < poses + 2 && !is(p->key)) p++;
  return p;
}

static void describe(uint32_t question, size_t size, void *answer) {
  const pose *p = current_pose();
  uint64_t value = 0;
  switch (question) {
    case CL_DEVICE_NAME: (void)snprintf(answer, size, "%s", p->name); return;
    case CL_DEVICE_TYPE: value = CL_DEVICE_TYPE_GPU; break;
    case CL_DEVICE_HOST_UNIFIED_MEMORY: value = true; break;
    case CL_DEVICE_DOUBLE_FP_CONFIG: break;
    case CL_DEVICE_MAX_COMPUTE_UNITS: value = p->units; break;
    case CL_DEVICE_MAX_CLOCK_FREQUENCY: value = p->megahertz; break;
    case CL_DEVICE_MAX_WORK_GROUP_SIZE: value = p->group; break;
    case CL_DEVICE_LOCAL_MEM_TYPE: value = is("mali") ? CL_GLOBAL : CL_LOCAL; break;
    case CL_DEVICE_LOCAL_MEM_SIZE: value = p->shared_bytes; break;
    case CL_DEVICE_MAX_PARAMETER_SIZE: value = p->argument_bytes; break;
    default: return;
  }
  memcpy(answer, &value, size < sizeof value ? size : sizeof value);
}

static bool refuses(cl_object program) {
  char *source = calloc(SOURCE_BYTES, 1);
  if (!source) abort();
  real.GetProgramInfo(program, CL_PROGRAM_SOURCE, SOURCE_BYTES - 1, source, NULL);
  static const char declaration[] = "reqd_work_group_size(";
  long threads = 1;
  char *at = strstr(source, declaration);
  if (at) at += strlen(declaration) - 1;
  for (int axis = 0; at && axis < 3; axis++) threads *= strtol(at + 1, &at, 10);
  bool refused = (stand_in.refuses && strstr(source, stand_in.refuses)) ||
                 (stand_in.group_limit && threads > stand_in.group_limit) ||
                 (is("mali") && threads > 64);
  free(source);
  return refused;
}

static cl_object create_program(cl_object context, const char *source, int32_t *code) {
  const char *at = stand_in.from ? strstr(source, stand_in.from) : NULL;
  stand_in.builds++;
  if (!at) return real.CreateProgramWithSource(context, 1, &source, NULL, code);
  const char *parts[] = {source, stand_in.to, at + strlen(stand_in.from)};
  size_t lengths[] = {(size_t)(at - source), strlen(parts[1]), strlen(parts[2])};
  return real.CreateProgramWithSource(context, 3, parts, lengths, code);
}

static cl_object create_kernel(cl_object program, const char *name, int32_t *code) {
  cl_object kernel = real.CreateKernel(program, name, code);
  if (!kernel || !is("m1")) return kernel;
  uint32_t arguments = 0;
  real_kernel_info(kernel, CL_KERNEL_NUM_ARGS, sizeof arguments, &arguments, NULL);
  if (arguments <= 31 && !refuses(program)) return kernel;
  real.ReleaseKernel(kernel);
  *code = CL_INVALID_KERNEL;
  return NULL;
}

static int32_t admit(cl_object kernel, const size_t threads[3]) {
  cl_object program = NULL;
  real_kernel_info(kernel, CL_KERNEL_PROGRAM, sizeof program, &program, NULL);
  if (stand_in.was_reset || refuses(program)) return CL_OUT_OF_RESOURCES;
  stand_in.dispatches++;
  last_seconds = stand_in.thread_seconds * (double)(threads[0] * threads[1] * threads[2]);
  if (is("mali") && last_seconds > 0.5) stand_in.was_reset = true;
  return CL_SUCCESS;
}

static void note_map(cl_object buffer) {
  uintptr_t host = 0, bytes = 0, page = current_pose()->page;
  real_memory_info(buffer, CL_MEM_HOST_PTR, sizeof host, &host, NULL);
  real_memory_info(buffer, CL_MEM_SIZE, sizeof bytes, &bytes, NULL);
  if (host && (!page || (host | bytes) % page)) stand_in.hidden_copies++;
}

static void tell_time(uint32_t question, uint64_t *time) {
  if (stand_in.thread_seconds) {
    *time = question == CL_PROFILING_COMMAND_END ? (uint64_t)(last_seconds * 1e9) : 0;
  }
  if (is("m1")) *time = *time / 125 * 3;
}

typedef intptr_t (*any_call)(intptr_t, intptr_t, intptr_t, intptr_t, intptr_t, intptr_t, intptr_t,
                             intptr_t, intptr_t, intptr_t);

// NOLINTBEGIN(performance-no-int-to-ptr)
static intptr_t intercept(const void *entry, intptr_t *x) {
  static const char garbage[128] = "what the driver had lying about";
  if (entry == &real.CreateProgramWithSource) {
    return (intptr_t)create_program((void *)x[0], *(const char **)x[2], (int32_t *)x[4]);
  }
  if (entry == &real.CreateKernel) {
    return (intptr_t)create_kernel((void *)x[0], (const char *)x[1], (int32_t *)x[2]);
  }
  // Binaries would hide their source, and carry a miscompilation over to other tests.
  if (entry == &real.GetProgramInfo) return CL_OUT_OF_RESOURCES;
  if (entry == &real.EnqueueNDRangeKernel) {
    int32_t code = admit((void *)x[1], (const size_t *)x[4]);
    if (code) return code;
  }
  if (entry == &real.EnqueueFillBuffer && is("m1") && !x[8]) x[2] = (intptr_t)garbage;
  if (entry == &real.EnqueueMapBuffer) note_map((void *)x[1]);
  any_call call = NULL;
  memcpy(&call, entry, sizeof call);
  intptr_t result = call(x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7], x[8], x[9]);
  if (entry == &real.GetDeviceInfo) describe((uint32_t)x[1], (size_t)x[2], (void *)x[3]);
  if (entry == &real.GetEventProfilingInfo) tell_time((uint32_t)x[1], (uint64_t *)x[3]);
  bool waits =
      entry == &real.Finish || entry == &real.WaitForEvents || entry == &real.EnqueueReadBuffer;
  return waits && stand_in.was_reset ? CL_OUT_OF_RESOURCES : result;
}
// NOLINTEND(performance-no-int-to-ptr)

#define EXPORT(result, name, ...)                                                           \
  intptr_t cl##name(intptr_t a, intptr_t b, intptr_t c, intptr_t d, intptr_t e, intptr_t f, \
                    intptr_t g, intptr_t h, intptr_t i, intptr_t j) {                       \
    return intercept(&real.name, (intptr_t[]){a, b, c, d, e, f, g, h, i, j});               \
  }
BK_CL_ENTRIES(EXPORT)
