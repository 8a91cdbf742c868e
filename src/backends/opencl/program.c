// Builds and dispatches OpenCL kernels.
#include "backends/opencl/opencl.h"
#include "base/alloc.h"
#include "base/os.h"

typedef struct {
  cl_object program, kernel;
} built;

static bool refuse_with_log(const bk_cl_device *d, cl_object program, bk_error *error) {
  size_t size = 0;
  d->cl.GetProgramBuildInfo(program, d->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
  char *log = bk_alloc(size + 1, 1);
  if (log) d->cl.GetProgramBuildInfo(program, d->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
  bk_fail(error, BK_ERROR_COMPILE, "OpenCL refused the kernel: %s", log ? log : "");
  bk_free(log);
  return false;
}

static bool create(const bk_cl_device *d, bk_gpu_build *build, built *b, bk_error *error) {
  const bk_cl_api *cl = &d->cl;
  int32_t code = CL_SUCCESS;
  b->program = build->binary
                   ? cl->CreateProgramWithBinary(d->context, 1, &d->id, &build->binary_size,
                                                 &build->binary, NULL, &code)
                   : cl->CreateProgramWithSource(d->context, 1, &build->source, NULL, &code);
  if (!bk_cl_check_kernel(code, "creating a program", error)) return false;
  // Some drivers print their warnings, into the user's terminal.
  const char *options = d->gpu.target.rounds_division && build->divides_exactly
                            ? "-w -cl-fp32-correctly-rounded-divide-sqrt"
                            : "-w";
  code = cl->BuildProgram(b->program, 1, &d->id, options, NULL, NULL);
  if (code == CL_BUILD_PROGRAM_FAILURE) return refuse_with_log(d, b->program, error);
  if (!bk_cl_check_kernel(code, "building a program", error)) return false;
  b->kernel = cl->CreateKernel(b->program, BK_SHADER_ENTRY, &code);
  if (!bk_cl_check_kernel(code, "creating a kernel", error)) {
    // Apple's driver finds only now that a group needs more than the GPU has.
    build->threads = bk_gpu_smaller_group(build->threads);
    return false;
  }
  size_t most = 0;
  code = cl->GetKernelWorkGroupInfo(b->kernel, d->id, CL_KERNEL_WORK_GROUP_SIZE, sizeof most, &most,
                                    NULL);
  if (!bk_cl_check_kernel(code, "describing a kernel", error)) return false;
  if (most >= (size_t)build->threads) return true;
  build->threads = (int32_t)most;
  return bk_fail(error, BK_ERROR_COMPILE, "OpenCL runs only %zu threads of the kernel together",
                 most);
}

void *bk_cl_build(bk_gpu *gpu, bk_gpu_build *build, bk_error *error) {
  built *b = bk_alloc(1, sizeof *b);
  if (!b) {
    bk_fail_memory(error);
    return NULL;
  }
  bk_signals signals;
  bk_signals_save(&signals);
  bool created = create((bk_cl_device *)gpu, build, b, error);
  bk_signals_restore(&signals);
  if (created) return b;
  bk_cl_free_program(gpu, b);
  return NULL;
}

void *bk_cl_save(bk_gpu *gpu, void *program, size_t *size) {
  const bk_cl_api *cl = &((bk_cl_device *)gpu)->cl;
  const built *b = program;
  if (cl->GetProgramInfo(b->program, CL_PROGRAM_BINARY_SIZES, sizeof *size, size, NULL))
    return NULL;
  void *binary = *size ? bk_alloc(*size, 1) : NULL;
  if (binary &&
      !cl->GetProgramInfo(b->program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL)) {
    return binary;
  }
  bk_free(binary);
  return NULL;
}

void bk_cl_free_program(bk_gpu *gpu, void *program) {
  const bk_cl_api *cl = &((bk_cl_device *)gpu)->cl;
  built *b = program;
  if (b->kernel) cl->ReleaseKernel(b->kernel);
  if (b->program) cl->ReleaseProgram(b->program);
  bk_free(b);
}

static int32_t set_arguments(const bk_cl_api *cl, cl_object kernel,
                             const bk_gpu_dispatch *dispatch) {
  const bk_shader_layout *layout = dispatch->layout;
  for (uint32_t b = 0; b < layout->binding_count; b++) {
    const bk_cl_memory *memory = (const bk_cl_memory *)dispatch->bindings[b];
    int32_t code = cl->SetKernelArg(kernel, b, sizeof memory->buffer, &memory->buffer);
    if (code) return code;
  }
  if (layout->words_binding != BK_UNBOUND) return CL_SUCCESS;
  return cl->SetKernelArg(kernel, layout->binding_count, layout->word_count * sizeof(uint32_t),
                          dispatch->words);
}

static double seconds_of(const bk_cl_device *d, cl_object event) {
  const bk_cl_api *cl = &d->cl;
  uint64_t start = 0, end = 0;
  bool known =
      !cl->GetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL) &&
      !cl->GetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
  return known && end >= start ? (double)(end - start) * d->gpu.quirks.tick : -1;
}

bool bk_cl_dispatch(bk_gpu *gpu, const bk_gpu_dispatch *dispatch, bk_error *error) {
  const bk_cl_device *d = (bk_cl_device *)gpu;
  cl_object kernel = ((built *)dispatch->program)->kernel, event = NULL;
  size_t group[3], threads[3];
  for (int axis = 0; axis < 3; axis++) {
    group[axis] = (size_t)dispatch->group[axis];
    threads[axis] = group[axis] * dispatch->groups[axis];
  }
  int32_t code = set_arguments(&d->cl, kernel, dispatch);
  if (!code) {
    code = d->cl.EnqueueNDRangeKernel(d->queue, kernel, 3, NULL, threads, group, 0, NULL,
                                      dispatch->seconds ? &event : NULL);
  }
  if (!bk_cl_check_kernel(code, "launching a kernel", error)) return false;
  if (!event) return true;
  code = d->cl.WaitForEvents(1, &event);
  *dispatch->seconds = seconds_of(d, event);
  d->cl.ReleaseEvent(event);
  return bk_cl_check(code, "running a kernel", error) || bk_gpu_blame_device(error);
}
