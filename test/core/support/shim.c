// Every entry point takes at most ten integers or pointers and gives one or none, so on the 64-bit
// targets one signature can forward them all.
#include "shim.h"

#include <stdio.h>
#include <string.h>

#include "backends/gl/api.h"
#include "backends/opencl/api.h"
#include "harness.h"

#define PARAMETERS                                                                                \
  intptr_t a, intptr_t b, intptr_t c, intptr_t d, intptr_t e, intptr_t f, intptr_t g, intptr_t h, \
      intptr_t i, intptr_t j
#define ELEVENTH(a, b, c, d, e, f, g, h, i, j, k, ...) k
#define COUNT(...) ELEVENTH(__VA_ARGS__, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define CL_AS(macro, result, name, ...) macro(cl##name, #result, COUNT(__VA_ARGS__))

enum { GL_UNKNOWN_CONTEXT_RESET_EXT = 0x8255 };

typedef intptr_t (*any_call)(PARAMETERS);

typedef struct {
  const char *name, *result;
  int arguments;
  any_call stand_in;
  _Atomic(any_call) real;
  atomic_long calls;
} entry;

test_shim_state test_shim;
static _Thread_local uint32_t pending_gl_error;
static char last_source[1 << 20];

static intptr_t intercept(entry *called, intptr_t *x);

#define DEFINE(name, result, arguments)                                          \
  static entry name##_entry;                                                     \
  static intptr_t name##_stand_in(PARAMETERS) {                                  \
    return intercept(&name##_entry, (intptr_t[]){a, b, c, d, e, f, g, h, i, j}); \
  }                                                                              \
  static entry name##_entry = {#name, result, arguments, .stand_in = name##_stand_in};
#define DEFINE_CL(...) CL_AS(DEFINE, __VA_ARGS__)
#define DEFINE_GL(result, name, ...) DEFINE(name, #result, 0)
#define LIST_CL(result, name, ...) &cl##name##_entry,
#define LIST_GL(result, name, ...) &name##_entry,
#define ALL(cl, gl) \
  BK_CL_ENTRIES(cl) BK_EGL_ENTRIES(gl) BK_GL_ENTRIES(gl) BK_GL_EXTENSION_ENTRIES(gl)

ALL(DEFINE_CL, DEFINE_GL)
static entry *const entries[] = {ALL(LIST_CL, LIST_GL) NULL};

static bool starts(const entry *e, const char *prefix) {
  return !strncmp(e->name, prefix, strlen(prefix));
}

static bool releases(const entry *e, const intptr_t *x) {
  if (e == &glDeleteBuffers_entry || e == &glDeleteQueries_entry) return *(const uint32_t *)x[1];
  if (e == &glDeleteShader_entry || e == &glDeleteProgram_entry) return (uint32_t)x[0];
  return (starts(e, "clRelease") || e == &glDeleteSync_entry || e == &eglDestroyContext_entry) &&
         x[0];
}

static bool created(const entry *e, const intptr_t *x, intptr_t result) {
  if (e == &clEnqueueMarkerWithWaitList_entry) return !(int32_t)result;
  if (e == &clEnqueueNDRangeKernel_entry || e == &clEnqueueFillBuffer_entry ||
      e == &clEnqueueReadBuffer_entry || e == &clEnqueueWriteBuffer_entry ||
      e == &clEnqueueCopyBuffer_entry) {
    return x[8] && !(int32_t)result;
  }
  if (starts(e, "glCreate")) return (uint32_t)result;
  if (starts(e, "glGen")) return true;
  return (starts(e, "clCreate") || e == &glFenceSync_entry || e == &eglCreateContext_entry) &&
         result;
}

static void replace(const char *from, const char *to) {
  char *at = strstr(last_source, from);
  if (!at) return;
  memmove(at + strlen(to), at + strlen(from), strlen(at + strlen(from)) + 1);
  for (size_t i = 0; to[i]; i++) at[i] = to[i];
}

static intptr_t edit_source(const char *const *source) {
  enum { ROOM_FOR_EDITS = 1024 };
  static const char *const edited = last_source;
  if (strlen(*source) >= sizeof last_source - ROOM_FOR_EDITS) return (intptr_t)source;
  (void)snprintf(last_source, sizeof last_source, "%s", *source);
  if (test_shim.guise == TEST_AS_MINIMAL) {
    replace("q = top / bottom;",
            "q = top / bottom; q = FROM_BITS(BITS(q) - (ABS(q) > 1e-30f && ABS(q) < 3e38f ? 2u : "
            "0u));");
    replace("estimate = sqrt(x);",
            "estimate = sqrt(x); estimate = FROM_BITS(BITS(estimate) + (x > 0.0f && x < 3e38f ? 2u "
            ": 0u));");
  }
  if (test_shim.from) replace(test_shim.from, test_shim.to);
  return (intptr_t)&edited;
}

static void pose_as_minimal(const entry *e, const intptr_t *x, intptr_t *result) {
  uint32_t question = (uint32_t)x[starts(e, "cl")];
  if (e == &clGetDeviceInfo_entry) {
    if (question == CL_DEVICE_DOUBLE_FP_CONFIG) *(uint64_t *)x[3] = 0;
    if (question == CL_DEVICE_SINGLE_FP_CONFIG) *(uint64_t *)x[3] = CL_FP_INF_NAN;
    if (question == CL_DEVICE_MAX_PARAMETER_SIZE) *(size_t *)x[3] = 256;
    if (question == CL_DEVICE_LOCAL_MEM_SIZE) *(uint64_t *)x[3] = 16384;
  } else if (e == &clGetKernelWorkGroupInfo_entry) {
    *(size_t *)x[4] = 64;
  } else if (e == &glGetIntegerv_entry) {
    if (question == GL_MINOR_VERSION) *(int32_t *)x[1] = 1;
    if (question == GL_MAX_COMPUTE_SHADER_STORAGE_BLOCKS) *(int32_t *)x[1] = 4;
    if (question == GL_MAX_COMPUTE_WORK_GROUP_INVOCATIONS) *(int32_t *)x[1] = 128;
    if (question == GL_MAX_COMPUTE_SHARED_MEMORY_SIZE) *(int32_t *)x[1] = 16384;
  } else if (e == &glGetIntegeri_v_entry && question == GL_MAX_COMPUTE_WORK_GROUP_COUNT) {
    *(int32_t *)x[2] = TEST_MINIMAL_GROUPS;
  } else if (e == &glGetString_entry && question == GL_EXTENSIONS) {
    *result = (intptr_t) "";
  }
}

static void pose_as_discrete(const entry *e, const intptr_t *x, intptr_t *result) {
  if (e == &clGetDeviceInfo_entry) {
    if ((uint32_t)x[1] == CL_DEVICE_TYPE) *(uint64_t *)x[3] = CL_DEVICE_TYPE_GPU;
    if ((uint32_t)x[1] == CL_DEVICE_HOST_UNIFIED_MEMORY) *(uint32_t *)x[3] = 0;
  } else if (e == &glGetString_entry && (uint32_t)x[0] == GL_RENDERER) {
    *result = (intptr_t) "NVIDIA pretender";
  }
}

static bool breaks_minimal_limits(const entry *e, const intptr_t *x) {
  if (e == &glBindBufferBase_entry) return (uint32_t)x[1] >= 4;
  return e == &glDispatchCompute_entry &&
         ((uint32_t)x[0] > TEST_MINIMAL_GROUPS || (uint32_t)x[1] > TEST_MINIMAL_GROUPS ||
          (uint32_t)x[2] > TEST_MINIMAL_GROUPS);
}

static void note_overlap(const entry *e, intptr_t queue) {
  bool is_aside = test_shim.overlap.queue && queue != test_shim.overlap.queue;
  if (e == &clEnqueueWriteBuffer_entry) test_shim.overlap.late_uploads += is_aside;
  if (e == &clEnqueueReadBuffer_entry) test_shim.overlap.downloads += is_aside;
  if (e != &clEnqueueNDRangeKernel_entry) return;
  test_shim.overlap.queue = queue;
  test_shim.overlap.early_downloads = test_shim.overlap.downloads;
}

static intptr_t refuse(const entry *e, const intptr_t *x) {
  test_shim.failed = e->name;
  if (starts(e, "gl")) pending_gl_error = GL_OUT_OF_MEMORY;
  if (!starts(e, "cl")) return 0;
  int32_t code = test_shim.lacks_memory ? CL_OUT_OF_HOST_MEMORY : CL_OUT_OF_RESOURCES;
  if (!strcmp(e->result, "int32_t")) return code;
  *(int32_t *)x[e->arguments - 1] = code;
  return 0;
}

static intptr_t intercept(entry *called, intptr_t *x) {
  called->calls++;
  if (called == &glGetError_entry && pending_gl_error) {
    intptr_t error = pending_gl_error;
    pending_gl_error = 0;
    return error;
  }
  if (called == &glGetGraphicsResetStatusEXT_entry && test_shim.was_reset) {
    test_shim.was_reset = false;
    return GL_UNKNOWN_CONTEXT_RESET_EXT;
  }
  bool fails = !strstr(called->name, "GetError") && ++test_shim.calls == test_shim.fail_at;
  if (test_shim.guise == TEST_AS_MINIMAL && breaks_minimal_limits(called, x)) fails = true;
  // A release that fails still happens, as nobody could try it again.
  bool released = releases(called, x);
  if (fails && !released) return refuse(called, x);
  if (called == &glShaderSource_entry || called == &clCreateProgramWithSource_entry) {
    x[2] = edit_source((const char *const *)x[2]);
  }
  note_overlap(called, x[0]);
  any_call real = called->real;
  intptr_t result = real(x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7], x[8], x[9]);
  test_shim.objects += created(called, x, result) - released;
  if (test_shim.guise == TEST_AS_MINIMAL) pose_as_minimal(called, x, &result);
  if (test_shim.guise == TEST_AS_DISCRETE) pose_as_discrete(called, x, &result);
  if (test_shim.guise == TEST_AS_V3D && called == &glGetString_entry &&
      (uint32_t)x[0] == GL_RENDERER) {
    result = (intptr_t) "V3D 4.2";
  }
  return fails ? refuse(called, x) : result;
}

static entry *find(const char *name) {
  entry *const *e = entries;
  while (*e && strcmp((*e)->name, name) != 0) e++;
  return test_need(*e);
}

static bk_entry adopt(const char *name, bk_entry found) {
  if (!found || (test_shim.missing && !strcmp(name, test_shim.missing))) return NULL;
  find(name)->real = (any_call)found;
  return (bk_entry)find(name)->stand_in;
}

void test_shim_install(test_guise guise) {
  test_shim = (test_shim_state){.guise = guise};
  for (entry *const *e = entries; *e; e++) (*e)->calls = 0;
  bk_library_set_hook(adopt);
}

long test_shim_calls_of(const char *name) { return find(name)->calls; }

const char *test_shim_source(void) { return last_source; }

static struct {
  const bk_backend *backend;
  void (*test)(bk_backend_device *device);
} current;

static void run_current(void) {
  bk_error error = {0};
  bk_backend_device *device = current.backend->open(0, &error);
  if (!device) {
    test_skip(error.message);
    return;
  }
  current.test(device);
  current.backend->close(device);
  CHECK_EQUAL(test_shim.objects, 0);
}

void test_run_on_gpus(const char *name, void (*test)(bk_backend_device *device), unsigned guises) {
  static const bk_backend *const backends[] = {&bk_opencl_backend, &bk_gl_backend};
  static const char *const guise_names[] = {"", " as minimal", " as discrete", " as V3D"};
  current.test = test;
  for (int b = 0; b < (guises & TEST_WITHOUT_GL ? 1 : 2); b++) {
    for (int guise = 0; guise < 4; guise++) {
      if (!(guises >> guise & 1)) continue;
      if (1 << guise == TEST_AS_V3D && backends[b] != &bk_gl_backend) continue;
      char title[256];
      (void)snprintf(title, sizeof title, "%s on %s%s", name, backends[b]->label.name,
                     guise_names[guise]);
      current.backend = backends[b];
      test_shim_install((test_guise)(1 << guise));
      test_run(title, run_current);
    }
  }
}
