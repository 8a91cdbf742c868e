// What a GL device is and can do. GL does not say what kind of device it drives, or how fast that
// is, so those come from its name.
#include <stdio.h>
#include <string.h>

#include "backends/gl/gl.h"

typedef struct {
  const char *name_part;
  bk_device_type type;
  int32_t units;
  double slice_work;
} family;

// The first match counts. Slices are about a tenth of a second on the slowest of each family.
static const family families[] = {
    {"llvmpipe", BK_DEVICE_SOFTWARE, 8, 2e10},
    {"softpipe", BK_DEVICE_SOFTWARE, 1, 2e10},
    {"SwiftShader", BK_DEVICE_SOFTWARE, 8, 2e10},
    {"Tegra", BK_DEVICE_INTEGRATED, 8, 5e9},
    {"NVIDIA", BK_DEVICE_DISCRETE, 128, 1e11},
    {"GeForce", BK_DEVICE_DISCRETE, 64, 1e11},
    {"Quadro", BK_DEVICE_DISCRETE, 64, 1e11},
    {"Tesla", BK_DEVICE_DISCRETE, 64, 1e11},
    {"RX Vega 8", BK_DEVICE_INTEGRATED, 8, 2e10},
    {"RX Vega 1", BK_DEVICE_INTEGRATED, 8, 2e10},
    {"Radeon RX", BK_DEVICE_DISCRETE, 64, 1e11},
    {"Radeon Pro", BK_DEVICE_DISCRETE, 64, 1e11},
    {"Radeon PRO", BK_DEVICE_DISCRETE, 64, 1e11},
    {"Radeon VII", BK_DEVICE_DISCRETE, 64, 1e11},
    {"Instinct", BK_DEVICE_DISCRETE, 128, 1e11},
    {"(DG", BK_DEVICE_DISCRETE, 32, 1e11},  // Intel's cards, by Mesa's code names
    {"(BMG", BK_DEVICE_DISCRETE, 32, 1e11},
    {"Radeon", BK_DEVICE_INTEGRATED, 8, 2e10},
    {"Intel", BK_DEVICE_INTEGRATED, 8, 1e10},
    {"Apple", BK_DEVICE_INTEGRATED, 8, 2e10},
    {"", BK_DEVICE_INTEGRATED, 2, 4e8},  // V3D, Mali, Adreno and whatever is not known
};

static int32_t integer(const bk_gl_api *gl, uint32_t name) {
  int32_t value = 0;
  gl->glGetIntegerv(name, &value);
  return value;
}

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

static uint64_t memory_of(const bk_gl_api *gl, bk_device_type type, const char *extensions) {
  enum { GUESSED_CARD_GIB = 4 };
  if (type != BK_DEVICE_DISCRETE) {
    return bk_host_memory() / 2;
  }
  if (!bk_gl_has_extension(extensions, "GL_NVX_gpu_memory_info")) {
    return (uint64_t)GUESSED_CARD_GIB << 30;
  }
  return (uint64_t)integer(gl, GL_GPU_MEMORY_INFO_DEDICATED_VIDMEM_NVX) << 10;
}

static bk_precise source_of_precise(const bk_gl_api *gl, const char *extensions) {
  if (integer(gl, GL_MAJOR_VERSION) > 3 || integer(gl, GL_MINOR_VERSION) >= 2)
    return BK_PRECISE_CORE;
  if (bk_gl_has_extension(extensions, "GL_EXT_gpu_shader5")) return BK_PRECISE_EXT;
  return bk_gl_has_extension(extensions, "GL_OES_gpu_shader5") ? BK_PRECISE_OES : BK_PRECISE_NONE;
}

static void describe_limits(bk_gl_device *device, const char *extensions) {
  enum { MAX_NESTING = 200, MAX_UNIFORM_WORDS = 256 };
  const bk_gl_api *gl = &device->gl;
  bk_gpu *gpu = &device->gpu;
  gpu->limits.threads = integer(gl, GL_MAX_COMPUTE_WORK_GROUP_INVOCATIONS);
  gpu->limits.shared_bytes = integer(gl, GL_MAX_COMPUTE_SHARED_MEMORY_SIZE);
  gpu->limits.registers = bk_gpu_tile_registers(gpu->device.info.type);
  for (uint32_t axis = 0; axis < 3; axis++) {
    int32_t groups = 0;
    gl->glGetIntegeri_v(GL_MAX_COMPUTE_WORK_GROUP_SIZE, axis, &gpu->limits.shape[axis]);
    gl->glGetIntegeri_v(GL_MAX_COMPUTE_WORK_GROUP_COUNT, axis, &groups);
    gpu->max_groups[axis] = (uint32_t)groups;
  }
  int32_t blocks = integer(gl, GL_MAX_COMPUTE_SHADER_STORAGE_BLOCKS);
  gpu->target.dialect = BK_DIALECT_GLSL;
  // llvmpipe accepts `precise`, and still takes x * 0 and x - x to be 0.
  bool is_llvmpipe = gpu->device.info.loop_limit != 0;
  gpu->target.precise = is_llvmpipe ? BK_PRECISE_NONE : source_of_precise(gl, extensions);
  gpu->target.max_bindings =
      (uint32_t)least(blocks, integer(gl, GL_MAX_SHADER_STORAGE_BUFFER_BINDINGS));
  // Constants may count against the same limit.
  gpu->target.max_words =
      (uint32_t)least(integer(gl, GL_MAX_COMPUTE_UNIFORM_COMPONENTS) / 2, MAX_UNIFORM_WORDS);
  gpu->target.max_depth = is_llvmpipe ? BK_LLVMPIPE_NESTING : MAX_NESTING;
  // llvmpipe's compile time grows with the square of an array's length.
  gpu->target.max_local = is_llvmpipe ? 256 : 2048;
  gpu->quirks = bk_gpu_quirks_of(gpu->device.info.name);
  gpu->can_share = !gpu->quirks.maps_uncached && gl->glBufferStorageEXT &&
                   bk_gl_has_extension(extensions, "GL_EXT_buffer_storage");
  device->tells_of_resets =
      gl->glGetGraphicsResetStatusEXT && bk_gl_has_extension(extensions, "GL_EXT_robustness");
  device->has_timer = gl->glGetQueryObjectui64vEXT &&
                      bk_gl_has_extension(extensions, "GL_EXT_disjoint_timer_query");
}

// GLSL lets a device do without NaN, and only trying tells. This also shows that the device works.
static bool probe_nan(bk_gpu *gpu, bk_error *error) {
  enum { F32_INFINITY = 0x7f800000, F32_NAN = 0x7fc00000 };
  bk_gpu_build build = {.source =
                            "#version 310 es\n"
                            "layout(local_size_x = 1) in;\n"
                            "layout(std430, binding = 0) buffer M { highp float m[]; };\n"
                            "void main() { m[0] = m[0] - m[1]; m[1] = m[2] * m[3] + m[3]; }\n"};
  uint32_t words[] = {F32_INFINITY, F32_INFINITY, F32_NAN, 0};
  const bk_driver *driver = gpu->driver;
  void *program = driver->build(gpu, &build, error);
  bk_gpu_memory *memory =
      program ? driver->alloc(gpu, sizeof words, BK_MEMORY_DEVICE, error) : NULL;
  bk_gpu_dispatch dispatch = {program, &(bk_shader_layout){.binding_count = 1}, &memory,
                              .groups = {1, 1, 1}};
  bool ran = memory && driver->write(gpu, (bk_gpu_place){memory, 0}, words, sizeof words, error) &&
             driver->dispatch(gpu, &dispatch, error) &&
             driver->read(gpu, (bk_gpu_place){memory, 0}, words, sizeof words, error);
  gpu->device.info.keeps_nan =
      (words[0] & INT32_MAX) > F32_INFINITY && (words[1] & INT32_MAX) > F32_INFINITY;
  if (memory) driver->release(gpu, memory);
  if (program) driver->free_program(gpu, program);
  return ran;
}

bool bk_gl_describe(bk_gl_device *device, bk_error *error) {
  const bk_gl_api *gl = &device->gl;
  bk_device_info *info = &device->gpu.device.info;
  const char *name = gl->glGetString(GL_RENDERER), *version = gl->glGetString(GL_VERSION);
  const char *extensions = gl->glGetString(GL_EXTENSIONS);
  (void)snprintf(info->name, sizeof info->name, "%s", name ? name : "");
  (void)snprintf(info->driver, sizeof info->driver, "%s", version ? version : "");
  const family *kind = families;
  while (!strstr(info->name, kind->name_part)) kind++;
  info->type = kind->type;
  info->unified_memory = kind->type != BK_DEVICE_DISCRETE;
  info->memory = memory_of(gl, kind->type, extensions);
  info->loop_limit = strstr(info->name, "llvmpipe") ? BK_LLVMPIPE_ITERATIONS : 0;
  int64_t block_bytes = 0;
  gl->glGetInteger64v(GL_MAX_SHADER_STORAGE_BLOCK_SIZE, &block_bytes);
  // Shaders address bytes with 32 bits.
  info->max_buffer = (uint64_t)least(block_bytes, INT32_MAX) / 4 * 4;
  device->gpu.limits.units = kind->units;
  device->gpu.slice_work = kind->slice_work;
  describe_limits(device, extensions);
  return bk_gl_check(gl, "describing a device", error) && probe_nan(&device->gpu, error);
}
