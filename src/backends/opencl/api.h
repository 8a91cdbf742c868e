// The part of OpenCL 1.2 that is used, declared here so that building needs no SDK.
#ifndef BK_BACKENDS_OPENCL_API_H
#define BK_BACKENDS_OPENCL_API_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

typedef void *cl_object;  // any of OpenCL's handles

enum {
  CL_SUCCESS = 0,
  CL_DEVICE_NOT_FOUND = -1,
  CL_MEM_OBJECT_ALLOCATION_FAILURE = -4,
  CL_OUT_OF_RESOURCES = -5,
  CL_OUT_OF_HOST_MEMORY = -6,
  CL_BUILD_PROGRAM_FAILURE = -11,
  CL_PLATFORM_NOT_FOUND_KHR = -1001,

  CL_PLATFORM_VERSION = 0x0901,
  CL_PLATFORM_NAME = 0x0902,
  CL_DEVICE_TYPE = 0x1000,
  CL_DEVICE_MAX_COMPUTE_UNITS = 0x1002,
  CL_DEVICE_MAX_WORK_GROUP_SIZE = 0x1004,
  CL_DEVICE_MAX_WORK_ITEM_SIZES = 0x1005,
  CL_DEVICE_MAX_CLOCK_FREQUENCY = 0x100C,
  CL_DEVICE_MAX_MEM_ALLOC_SIZE = 0x1010,
  CL_DEVICE_MAX_PARAMETER_SIZE = 0x1017,
  CL_DEVICE_SINGLE_FP_CONFIG = 0x101B,
  CL_DEVICE_GLOBAL_MEM_SIZE = 0x101F,
  CL_DEVICE_LOCAL_MEM_TYPE = 0x1022,
  CL_LOCAL = 1,
  CL_GLOBAL = 2,
  CL_DEVICE_LOCAL_MEM_SIZE = 0x1023,
  CL_DEVICE_ENDIAN_LITTLE = 0x1026,
  CL_DEVICE_AVAILABLE = 0x1027,
  CL_DEVICE_COMPILER_AVAILABLE = 0x1028,
  CL_DEVICE_NAME = 0x102B,
  CL_DRIVER_VERSION = 0x102D,
  CL_DEVICE_VERSION = 0x102F,
  CL_DEVICE_DOUBLE_FP_CONFIG = 0x1032,
  CL_DEVICE_HOST_UNIFIED_MEMORY = 0x1035,
  CL_CONTEXT_PLATFORM = 0x1084,
  CL_PROGRAM_BINARY_SIZES = 0x1165,
  CL_PROGRAM_BINARIES = 0x1166,
  CL_PROGRAM_BUILD_LOG = 0x1183,
  CL_KERNEL_WORK_GROUP_SIZE = 0x11B0,
  CL_PROFILING_COMMAND_START = 0x1282,
  CL_PROFILING_COMMAND_END = 0x1283,

  CL_DEVICE_TYPE_CPU = 1 << 1,
  CL_DEVICE_TYPE_GPU = 1 << 2,
  CL_DEVICE_TYPE_ACCELERATOR = 1 << 3,
  CL_FP_INF_NAN = 1 << 1,
  CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT = 1 << 7,
  CL_QUEUE_PROFILING_ENABLE = 1 << 1,
  CL_MEM_READ_WRITE = 1 << 0,
  CL_MEM_USE_HOST_PTR = 1 << 3,
  CL_MEM_ALLOC_HOST_PTR = 1 << 4,
  CL_MAP_READ = 1 << 0,
  CL_MAP_WRITE = 1 << 1,
};

// Every command ends with the events that it waits for, and one that it may give.
#define BK_CL_EVENTS uint32_t, const cl_object *, cl_object *
#define BK_CL_ANSWER size_t, void *, size_t *

// clang-format off
#define BK_CL_ENTRIES(X) \
  X(int32_t, GetPlatformIDs, uint32_t, cl_object *, uint32_t *) \
  X(int32_t, GetPlatformInfo, cl_object, uint32_t, BK_CL_ANSWER) \
  X(int32_t, GetDeviceIDs, cl_object, uint64_t, uint32_t, cl_object *, uint32_t *) \
  X(int32_t, GetDeviceInfo, cl_object, uint32_t, BK_CL_ANSWER) \
  X(cl_object, CreateContext, const intptr_t *, uint32_t, const cl_object *, void *, void *, int32_t *) \
  X(int32_t, ReleaseContext, cl_object) \
  X(cl_object, CreateCommandQueue, cl_object, cl_object, uint64_t, int32_t *) \
  X(int32_t, ReleaseCommandQueue, cl_object) \
  X(cl_object, CreateBuffer, cl_object, uint64_t, size_t, void *, int32_t *) \
  X(int32_t, SetMemObjectDestructorCallback, cl_object, void (*)(cl_object, void *), void *) \
  X(int32_t, ReleaseMemObject, cl_object) \
  X(cl_object, CreateProgramWithSource, cl_object, uint32_t, const char *const *, const size_t *, int32_t *) \
  X(cl_object, CreateProgramWithBinary, cl_object, uint32_t, const cl_object *, const size_t *, const void *const *, int32_t *, int32_t *) \
  X(int32_t, BuildProgram, cl_object, uint32_t, const cl_object *, const char *, void *, void *) \
  X(int32_t, GetProgramInfo, cl_object, uint32_t, BK_CL_ANSWER) \
  X(int32_t, GetProgramBuildInfo, cl_object, cl_object, uint32_t, BK_CL_ANSWER) \
  X(int32_t, ReleaseProgram, cl_object) \
  X(cl_object, CreateKernel, cl_object, const char *, int32_t *) \
  X(int32_t, GetKernelWorkGroupInfo, cl_object, cl_object, uint32_t, BK_CL_ANSWER) \
  X(int32_t, SetKernelArg, cl_object, uint32_t, size_t, const void *) \
  X(int32_t, ReleaseKernel, cl_object) \
  X(int32_t, EnqueueNDRangeKernel, cl_object, cl_object, uint32_t, const size_t *, const size_t *, const size_t *, BK_CL_EVENTS) \
  X(int32_t, EnqueueReadBuffer, cl_object, cl_object, uint32_t, size_t, size_t, void *, BK_CL_EVENTS) \
  X(int32_t, EnqueueWriteBuffer, cl_object, cl_object, uint32_t, size_t, size_t, const void *, BK_CL_EVENTS) \
  X(int32_t, EnqueueCopyBuffer, cl_object, cl_object, cl_object, size_t, size_t, size_t, BK_CL_EVENTS) \
  X(int32_t, EnqueueFillBuffer, cl_object, cl_object, const void *, size_t, size_t, size_t, BK_CL_EVENTS) \
  X(void *, EnqueueMapBuffer, cl_object, cl_object, uint32_t, uint64_t, size_t, size_t, BK_CL_EVENTS, int32_t *) \
  X(int32_t, EnqueueUnmapMemObject, cl_object, cl_object, void *, BK_CL_EVENTS) \
  X(int32_t, EnqueueMarkerWithWaitList, cl_object, BK_CL_EVENTS) \
  X(int32_t, WaitForEvents, uint32_t, const cl_object *) \
  X(int32_t, GetEventProfilingInfo, cl_object, uint32_t, BK_CL_ANSWER) \
  X(int32_t, ReleaseEvent, cl_object) \
  X(int32_t, Flush, cl_object) \
  X(int32_t, Finish, cl_object)
// clang-format on

typedef struct {
#define BK_CL_MEMBER(result, name, ...) result (*name)(__VA_ARGS__);  // NOLINT(bugprone-macro-*)
  BK_CL_ENTRIES(BK_CL_MEMBER)
#undef BK_CL_MEMBER
} bk_cl_api;

bool bk_cl_load(bk_cl_api *api, bk_error *why);

// True on success. Otherwise describes the code, as the outcome of `doing`.
bool bk_cl_check(int32_t code, const char *doing, bk_error *error);
// The same for a call whose failure need concern only one kernel, and so is BK_ERROR_COMPILE.
bool bk_cl_check_kernel(int32_t code, const char *doing, bk_error *error);

#endif
