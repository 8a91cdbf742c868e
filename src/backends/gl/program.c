// Builds and dispatches compute shaders. A saved binary starts with its 32-bit format.
#include <string.h>

#include "backends/gl/gl.h"
#include "base/alloc.h"

typedef struct {
  uint32_t name;
  int32_t words;  // the uniform's location, or -1
} built;

enum { LOG_BYTES = 400, FORMAT_BYTES = sizeof(uint32_t) };

static bool refuse(const char *log, bk_error *error) {
  return bk_fail(error, BK_ERROR_COMPILE, "GL refused the kernel: %s", log);
}

static bool link_source(const bk_gl_api *gl, uint32_t program, const char *source,
                        bk_error *error) {
  uint32_t shader = gl->glCreateShader(GL_COMPUTE_SHADER);
  int32_t compiled = 0;
  char log[LOG_BYTES] = "";
  gl->glShaderSource(shader, 1, &source, NULL);
  gl->glCompileShader(shader);
  gl->glGetShaderiv(shader, GL_COMPILE_STATUS, &compiled);
  if (compiled) {
    gl->glAttachShader(program, shader);
    gl->glProgramParameteri(program, GL_PROGRAM_BINARY_RETRIEVABLE_HINT, true);
    gl->glLinkProgram(program);
  } else {
    gl->glGetShaderInfoLog(shader, sizeof log, NULL, log);
  }
  gl->glDeleteShader(shader);
  return bk_gl_check(gl, "compiling a kernel", error) && (compiled || refuse(log, error));
}

static bool link_binary(const bk_gl_api *gl, uint32_t program, const bk_gpu_build *build,
                        bk_error *error) {
  if (build->binary_size <= FORMAT_BYTES || build->binary_size > INT32_MAX) {
    return refuse("its binary is damaged", error);
  }
  uint32_t format = 0;
  memcpy(&format, build->binary, FORMAT_BYTES);
  gl->glProgramBinary(program, format, (const char *)build->binary + FORMAT_BYTES,
                      (int32_t)(build->binary_size - FORMAT_BYTES));
  return bk_gl_check(gl, "loading a kernel", error);
}

static bool create(const bk_gl_api *gl, const bk_gpu_build *build, built *b, bk_error *error) {
  b->name = gl->glCreateProgram();
  if (build->binary ? !link_binary(gl, b->name, build, error)
                    : !link_source(gl, b->name, build->source, error)) {
    return false;
  }
  int32_t linked = 0;
  char log[LOG_BYTES] = "";
  gl->glGetProgramiv(b->name, GL_LINK_STATUS, &linked);
  if (linked) {
    b->words = gl->glGetUniformLocation(b->name, BK_SHADER_WORDS);
    gl->glFinish();  // another context sees only finished changes
  } else {
    gl->glGetProgramInfoLog(b->name, sizeof log, NULL, log);
  }
  return bk_gl_check(gl, "linking a kernel", error) && (linked || refuse(log, error));
}

void *bk_gl_build(bk_gpu *gpu, bk_gpu_build *build, bk_error *error) {
  built *b = bk_alloc(1, sizeof *b);
  if (!b) {
    bk_fail_memory(error);
    return NULL;
  }
  if (create(bk_gl_of(gpu), build, b, error)) return b;
  bk_gl_free_program(gpu, b);
  return NULL;
}

void *bk_gl_save(bk_gpu *gpu, void *program, size_t *size) {
  const bk_gl_api *gl = bk_gl_of(gpu);
  uint32_t name = ((built *)program)->name, format = 0;
  int32_t room = 0, length = 0;
  gl->glGetProgramiv(name, GL_PROGRAM_BINARY_LENGTH, &room);
  char *binary = room > 0 ? bk_alloc(FORMAT_BYTES + (size_t)room, 1) : NULL;
  if (binary) gl->glGetProgramBinary(name, room, &length, &format, binary + FORMAT_BYTES);
  if (!bk_gl_check(gl, "saving a kernel", NULL) || length <= 0) {
    bk_free(binary);
    return NULL;
  }
  memcpy(binary, &format, FORMAT_BYTES);
  *size = FORMAT_BYTES + (size_t)length;
  return binary;
}

void bk_gl_free_program(bk_gpu *gpu, void *program) {
  const bk_gl_api *gl = bk_gl_of(gpu);
  gl->glDeleteProgram(((built *)program)->name);
  bk_gl_check(gl, "deleting a kernel", NULL);
  bk_free(program);
}

static void run(const bk_gl_api *gl, const bk_gpu_dispatch *dispatch) {
  // For whichever comes next: a dispatch, a copy, or the host's own reading of shared memory.
  uint32_t barriers = GL_SHADER_STORAGE_BARRIER_BIT | GL_BUFFER_UPDATE_BARRIER_BIT;
  for (uint32_t i = 0; i < dispatch->layout->binding_count; i++) {
    if (dispatch->bindings[i]->host) barriers |= GL_CLIENT_MAPPED_BUFFER_BARRIER_BIT_EXT;
  }
  gl->glDispatchCompute(dispatch->groups[0], dispatch->groups[1], dispatch->groups[2]);
  gl->glMemoryBarrier(barriers);
}

static double run_timed(const bk_gl_api *gl, const bk_gpu_dispatch *dispatch) {
  uint32_t query = 0;
  uint64_t nanoseconds = 0;
  int32_t disturbed = 0;
  gl->glGetIntegerv(GL_GPU_DISJOINT_EXT, &disturbed);  // reading clears it
  gl->glGenQueries(1, &query);
  gl->glBeginQuery(GL_TIME_ELAPSED_EXT, query);
  run(gl, dispatch);
  gl->glEndQuery(GL_TIME_ELAPSED_EXT);
  gl->glGetQueryObjectui64vEXT(query, GL_QUERY_RESULT, &nanoseconds);
  gl->glGetIntegerv(GL_GPU_DISJOINT_EXT, &disturbed);
  gl->glDeleteQueries(1, &query);
  return disturbed || !nanoseconds ? -1 : (double)nanoseconds * 1e-9;
}

bool bk_gl_dispatch(bk_gpu *gpu, const bk_gpu_dispatch *dispatch, bk_error *error) {
  const bk_gl_api *gl = bk_gl_of(gpu);
  const built *b = dispatch->program;
  gl->glUseProgram(b->name);
  for (uint32_t i = 0; i < dispatch->layout->binding_count; i++) {
    gl->glBindBufferBase(GL_SHADER_STORAGE_BUFFER, i,
                         ((bk_gl_memory *)dispatch->bindings[i])->buffer);
  }
  if (b->words >= 0) {
    gl->glUniform4uiv(b->words, (int32_t)dispatch->layout->word_count / 4, dispatch->words);
  }
  // GL carries on after an error, and would run with the last launch's buffers.
  if (!bk_gl_check(gl, "preparing a launch", error)) return false;
  // A software renderer's timer covers only its drawing.
  bool timed = ((bk_gl_device *)gpu)->has_timer && gpu->device.info.type != BK_DEVICE_SOFTWARE;
  if (dispatch->seconds && timed) {
    *dispatch->seconds = run_timed(gl, dispatch);
  } else {
    run(gl, dispatch);
    if (dispatch->seconds) *dispatch->seconds = -1;
  }
  if (dispatch->seconds) gl->glFinish();
  return bk_gl_check(gl, "launching a kernel", error) || bk_gpu_blame_device(error);
}
