// What the GL backend's files share.
#ifndef BK_BACKENDS_GL_GL_H
#define BK_BACKENDS_GL_GL_H

#include "backends/gl/context.h"
#include "backends/gpu/gpu.h"

typedef struct {
  bk_gpu gpu;
  bk_gl_api gl;
  bk_gl_context *context;
  bk_gl_context *compiler;  // a second, so that launches go on while a kernel compiles
  bool has_timer, tells_of_resets;
  uint32_t zeros;  // a buffer of them, made on first use
} bk_gl_device;

typedef struct {
  bk_gpu_memory base;
  uint32_t buffer;
} bk_gl_memory;

extern const bk_driver bk_gl_driver;

// describe.c: fills in all that bk_gpu asks of a driver. The device's context must be current.
bool bk_gl_describe(bk_gl_device *device, bk_error *error);

// program.c
void *bk_gl_build(bk_gpu *gpu, bk_gpu_build *build, bk_error *error);
void *bk_gl_save(bk_gpu *gpu, void *program, size_t *size);
void bk_gl_free_program(bk_gpu *gpu, void *program);
bool bk_gl_dispatch(bk_gpu *gpu, const bk_gpu_dispatch *dispatch, bk_error *error);

static inline const bk_gl_api *bk_gl_of(const bk_gpu *gpu) {
  return &((const bk_gl_device *)gpu)->gl;
}

#endif
