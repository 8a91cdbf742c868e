#include "backends/opencl/api.h"

#include "backends/gpu/library.h"

static const char *const loaders[] = {
#ifdef __APPLE__
    "/System/Library/Frameworks/OpenCL.framework/OpenCL",
#elif defined(_WIN32)
    "OpenCL.dll",
#else
    "libOpenCL.so.1",
    "libOpenCL.so",  // all that some boards' vendors install
#endif
    NULL};

static bk_entry find(void *library, const char *name, const char **missing) {
  bk_entry entry = bk_library_adopt(name, bk_library_find(library, name));
  if (!entry) *missing = name;
  return entry;
}

bool bk_cl_load(bk_cl_api *api, bk_error *why) {
  bk_error cause = {0};
  void *library = bk_library_open(loaders, &cause);
  if (!library) {
    return bk_fail(why, BK_ERROR_UNAVAILABLE, "no OpenCL loader is installed (%s)", cause.message);
  }
  const char *missing = NULL;
#define LOAD(result, name, ...) \
  api->name = (__typeof__(api->name))find(library, "cl" #name, &missing);
  BK_CL_ENTRIES(LOAD)
#undef LOAD
  return !missing || bk_fail(why, BK_ERROR_UNAVAILABLE,
                             "the OpenCL loader is older than 1.2: it lacks %s", missing);
}

bool bk_cl_check(int32_t code, const char *doing, bk_error *error) {
  switch (code) {
    case CL_SUCCESS: return true;
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
      return bk_fail(error, BK_ERROR_MEMORY, "OpenCL ran out of device memory %s", doing);
    case CL_OUT_OF_HOST_MEMORY:
      return bk_fail(error, BK_ERROR_MEMORY, "OpenCL ran out of host memory %s", doing);
    case CL_OUT_OF_RESOURCES:
      return bk_fail(error, BK_ERROR_DEVICE, "OpenCL ran out of resources, or was reset, %s",
                     doing);
    default: return bk_fail(error, BK_ERROR_DEVICE, "OpenCL failed with error %d %s", code, doing);
  }
}

bool bk_cl_check_kernel(int32_t code, const char *doing, bk_error *error) {
  if (code == CL_SUCCESS || code == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
      code == CL_OUT_OF_HOST_MEMORY) {
    return bk_cl_check(code, doing, error);
  }
  return bk_fail(error, BK_ERROR_COMPILE, "OpenCL refused the kernel with error %d %s", code,
                 doing);
}
