// The parts of EGL and OpenGL ES 3.1 that are used, declared here so that building needs no SDK.
#ifndef BK_BACKENDS_GL_API_H
#define BK_BACKENDS_GL_API_H

#include <stddef.h>
#include <stdint.h>

#include "backends/gpu/library.h"

enum {
  EGL_SURFACE_TYPE = 0x3033,
  EGL_NONE = 0x3038,
  EGL_RENDERABLE_TYPE = 0x3040,
  EGL_EXTENSIONS = 0x3055,
  EGL_CONTEXT_MAJOR_VERSION = 0x3098,
  EGL_OPENGL_ES_API = 0x30A0,
  EGL_CONTEXT_MINOR_VERSION = 0x30FB,
  EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY_EXT = 0x3138,
  EGL_PLATFORM_DEVICE_EXT = 0x313F,
  EGL_LOSE_CONTEXT_ON_RESET_EXT = 0x31BF,
  EGL_PLATFORM_SURFACELESS_MESA = 0x31DD,
  EGL_OPENGL_ES3_BIT = 0x40,

  GL_OUT_OF_MEMORY = 0x0505,
  GL_CONTEXT_LOST = 0x0507,
  GL_RENDERER = 0x1F01,
  GL_VERSION = 0x1F02,
  GL_EXTENSIONS = 0x1F03,
  GL_MAJOR_VERSION = 0x821B,
  GL_MINOR_VERSION = 0x821C,
  GL_PROGRAM_BINARY_RETRIEVABLE_HINT = 0x8257,
  GL_MAX_COMPUTE_SHARED_MEMORY_SIZE = 0x8262,
  GL_MAX_COMPUTE_UNIFORM_COMPONENTS = 0x8263,
  GL_PROGRAM_BINARY_LENGTH = 0x8741,
  GL_QUERY_RESULT = 0x8866,
  GL_TIME_ELAPSED_EXT = 0x88BF,
  GL_STREAM_DRAW = 0x88E0,
  GL_STREAM_READ = 0x88E1,
  GL_STATIC_DRAW = 0x88E4,
  GL_STATIC_COPY = 0x88E6,
  GL_COMPILE_STATUS = 0x8B81,
  GL_LINK_STATUS = 0x8B82,
  GL_COPY_READ_BUFFER = 0x8F36,
  GL_COPY_WRITE_BUFFER = 0x8F37,
  GL_GPU_DISJOINT_EXT = 0x8FBB,
  GL_GPU_MEMORY_INFO_DEDICATED_VIDMEM_NVX = 0x9047,
  GL_SHADER_STORAGE_BUFFER = 0x90D2,
  GL_MAX_COMPUTE_SHADER_STORAGE_BLOCKS = 0x90DB,
  GL_MAX_SHADER_STORAGE_BUFFER_BINDINGS = 0x90DD,
  GL_MAX_SHADER_STORAGE_BLOCK_SIZE = 0x90DE,
  GL_MAX_COMPUTE_WORK_GROUP_INVOCATIONS = 0x90EB,
  GL_SYNC_GPU_COMMANDS_COMPLETE = 0x9117,
  GL_TIMEOUT_EXPIRED = 0x911B,
  GL_WAIT_FAILED = 0x911D,
  GL_COMPUTE_SHADER = 0x91B9,
  GL_MAX_COMPUTE_WORK_GROUP_COUNT = 0x91BE,
  GL_MAX_COMPUTE_WORK_GROUP_SIZE = 0x91BF,

  GL_SYNC_FLUSH_COMMANDS_BIT = 0x1,
  GL_MAP_READ_BIT = 0x1,
  GL_MAP_WRITE_BIT = 0x2,
  GL_MAP_PERSISTENT_BIT_EXT = 0x40,
  GL_MAP_COHERENT_BIT_EXT = 0x80,
  GL_CLIENT_STORAGE_BIT_EXT = 0x200,
  GL_BUFFER_UPDATE_BARRIER_BIT = 0x200,
  GL_SHADER_STORAGE_BARRIER_BIT = 0x2000,
  GL_CLIENT_MAPPED_BUFFER_BARRIER_BIT_EXT = 0x4000,
};

// clang-format off
#define BK_EGL_ENTRIES(X) \
  X(int32_t, eglGetError, void) \
  X(const char *, eglQueryString, void *, int32_t) \
  X(void *, eglGetDisplay, void *) \
  X(uint32_t, eglInitialize, void *, int32_t *, int32_t *) \
  X(uint32_t, eglBindAPI, uint32_t) \
  X(uint32_t, eglChooseConfig, void *, const int32_t *, void **, int32_t, int32_t *) \
  X(void *, eglCreateContext, void *, void *, void *, const int32_t *) \
  X(uint32_t, eglMakeCurrent, void *, void *, void *, void *) \
  X(uint32_t, eglDestroyContext, void *, void *) \
  X(uint32_t, eglReleaseThread, void)

#define BK_GL_ENTRIES(X) \
  X(uint32_t, glGetError, void) \
  X(const char *, glGetString, uint32_t) \
  X(void, glGetIntegerv, uint32_t, int32_t *) \
  X(void, glGetInteger64v, uint32_t, int64_t *) \
  X(void, glGetIntegeri_v, uint32_t, uint32_t, int32_t *) \
  X(uint32_t, glCreateShader, uint32_t) \
  X(void, glShaderSource, uint32_t, int32_t, const char *const *, const int32_t *) \
  X(void, glCompileShader, uint32_t) \
  X(void, glGetShaderiv, uint32_t, uint32_t, int32_t *) \
  X(void, glGetShaderInfoLog, uint32_t, int32_t, int32_t *, char *) \
  X(void, glDeleteShader, uint32_t) \
  X(uint32_t, glCreateProgram, void) \
  X(void, glAttachShader, uint32_t, uint32_t) \
  X(void, glProgramParameteri, uint32_t, uint32_t, int32_t) \
  X(void, glLinkProgram, uint32_t) \
  X(void, glGetProgramiv, uint32_t, uint32_t, int32_t *) \
  X(void, glGetProgramInfoLog, uint32_t, int32_t, int32_t *, char *) \
  X(void, glGetProgramBinary, uint32_t, int32_t, int32_t *, uint32_t *, void *) \
  X(void, glProgramBinary, uint32_t, uint32_t, const void *, int32_t) \
  X(int32_t, glGetUniformLocation, uint32_t, const char *) \
  X(void, glDeleteProgram, uint32_t) \
  X(void, glUseProgram, uint32_t) \
  X(void, glUniform4uiv, int32_t, int32_t, const uint32_t *) \
  X(void, glBindBufferBase, uint32_t, uint32_t, uint32_t) \
  X(void, glDispatchCompute, uint32_t, uint32_t, uint32_t) \
  X(void, glMemoryBarrier, uint32_t) \
  X(void, glGenBuffers, int32_t, uint32_t *) \
  X(void, glBindBuffer, uint32_t, uint32_t) \
  X(void, glBufferData, uint32_t, intptr_t, const void *, uint32_t) \
  X(void, glCopyBufferSubData, uint32_t, uint32_t, intptr_t, intptr_t, intptr_t) \
  X(void *, glMapBufferRange, uint32_t, intptr_t, intptr_t, uint32_t) \
  X(uint8_t, glUnmapBuffer, uint32_t) \
  X(void, glDeleteBuffers, int32_t, const uint32_t *) \
  X(void, glGenQueries, int32_t, uint32_t *) \
  X(void, glBeginQuery, uint32_t, uint32_t) \
  X(void, glEndQuery, uint32_t) \
  X(void, glDeleteQueries, int32_t, const uint32_t *) \
  X(void *, glFenceSync, uint32_t, uint32_t) \
  X(uint32_t, glClientWaitSync, void *, uint32_t, uint64_t) \
  X(void, glDeleteSync, void *) \
  X(void, glFlush, void) \
  X(void, glFinish, void)

// An address says nothing: each may be used only where its extension is listed.
#define BK_GL_EXTENSION_ENTRIES(X) \
  X(uint32_t, eglQueryDevicesEXT, int32_t, void **, int32_t *) \
  X(void *, eglGetPlatformDisplayEXT, uint32_t, void *, const int32_t *) \
  X(void, glBufferStorageEXT, uint32_t, intptr_t, const void *, uint32_t) \
  X(uint32_t, glGetGraphicsResetStatusEXT, void) \
  X(void, glGetQueryObjectui64vEXT, uint32_t, uint32_t, uint64_t *)
// clang-format on

typedef struct {
#define BK_GL_MEMBER(result, name, ...) result (*name)(__VA_ARGS__);  // NOLINT(bugprone-macro-*)
  BK_EGL_ENTRIES(BK_GL_MEMBER)
  BK_GL_ENTRIES(BK_GL_MEMBER)
  BK_GL_EXTENSION_ENTRIES(BK_GL_MEMBER)
#undef BK_GL_MEMBER
} bk_gl_api;

bool bk_gl_load(bk_gl_api *api, bk_error *why);

// Whether a space-separated list, which may be NULL, has this name.
bool bk_gl_has_extension(const char *list, const char *name);

// Takes the errors of all calls since the last check. True when there were none.
bool bk_gl_check(const bk_gl_api *gl, const char *doing, bk_error *error);

#endif
