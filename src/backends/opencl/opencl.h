// What the OpenCL backend's files share.
#ifndef BK_BACKENDS_OPENCL_OPENCL_H
#define BK_BACKENDS_OPENCL_OPENCL_H

#include "backends/gpu/gpu.h"
#include "backends/opencl/api.h"

typedef struct {
  bk_gpu gpu;
  bk_cl_api cl;
  cl_object platform, id, context, queue;
  cl_object uploads, downloads;  // queues beside that one, made when first needed
  const char *subgroup_option;   // the language in which it has subgroups, or NULL
} bk_cl_device;

typedef struct {
  bk_gpu_memory base;
  cl_object buffer;
  bk_memory_kind kind;
  bool mapped;
} bk_cl_memory;

#define BK_CL_ENABLE_SUBGROUPS "#pragma OPENCL EXTENSION cl_khr_subgroups : enable\n"

extern const bk_driver bk_cl_driver;

// program.c
void *bk_cl_build(bk_gpu *gpu, bk_gpu_build *build, bk_error *error);
void *bk_cl_save(bk_gpu *gpu, void *program, size_t *size);
void bk_cl_free_program(bk_gpu *gpu, void *program);
bool bk_cl_dispatch(bk_gpu *gpu, const bk_gpu_dispatch *dispatch, bk_error *error);

#endif
