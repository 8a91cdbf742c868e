// Times one OpenCL kernel that was written by hand. by-hand.js builds and runs it:
//   by-hand DEVICE_NAME SOURCE_FILE RESULT_FILE RESULT_BYTES BUDGET_MS GLOBAL*3 LOCAL*3 ARGUMENT...
// An argument is i and an integer, f and a float, or @ and a file. The result is the kernel's
// first. It prints the milliseconds of a launch on resident data, and of one with its transfers.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "backends/opencl/api.h"

enum { FIRST_ARGUMENT = 12, MOST = 32, BATCH = 8 };

typedef struct {
  cl_object memory;
  void *host;
  size_t bytes;
} array;

static bk_cl_api cl;
static cl_object context, queue, kernel;
static array arrays[MOST];  // the first is the result
static int array_count;
static size_t global[3], local[3];

static void require(bool holds, const char *what) {
  if (holds) return;
  (void)fprintf(stderr, "%s failed\n", what);
  exit(1);
}

#define CALL(name, ...) require(cl.name(__VA_ARGS__) == 0, "cl" #name)

static void load_opencl(void) {
  void *library = dlopen("libOpenCL.so.1", RTLD_NOW);
  if (!library) library = dlopen("libOpenCL.so", RTLD_NOW);
  if (!library) library = dlopen("/System/Library/Frameworks/OpenCL.framework/OpenCL", RTLD_NOW);
  require(library, "Loading OpenCL");
#define FIND(result, name, ...) *(void **)&cl.name = dlsym(library, "cl" #name);
  BK_CL_ENTRIES(FIND)
}

static cl_object find_device(const char *wanted) {
  cl_object platforms[MOST], devices[MOST];
  uint32_t platform_count = 0;
  CALL(GetPlatformIDs, MOST, platforms, &platform_count);
  for (uint32_t p = 0; p < platform_count && p < MOST; p++) {
    uint32_t count = 0;
    cl.GetDeviceIDs(platforms[p], UINT32_MAX, MOST, devices, &count);
    for (uint32_t d = 0; d < count && d < MOST; d++) {
      char name[1024] = "";
      CALL(GetDeviceInfo, devices[d], CL_DEVICE_NAME, sizeof name - 1, name, NULL);
      if (strstr(name, wanted)) return devices[d];
    }
  }
  require(false, "Finding the device");
  return NULL;
}

// With a zero after its end.
static array read_file(const char *path) {
  FILE *file = fopen(path, "rb");
  require(file && !fseek(file, 0, SEEK_END), path);
  array a = {.bytes = (size_t)ftell(file)};
  a.host = calloc(a.bytes + 1, 1);
  require(a.host && !fseek(file, 0, SEEK_SET) && fread(a.host, 1, a.bytes, file) == a.bytes, path);
  (void)fclose(file);
  return a;
}

static void build(cl_object device, const char *source) {
  cl_object program = cl.CreateProgramWithSource(context, 1, &source, NULL, NULL);
  require(program, "clCreateProgramWithSource");
  if (cl.BuildProgram(program, 1, &device, "-w -cl-mad-enable", NULL, NULL)) {
    char log[4096] = "";
    cl.GetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log - 1, log, NULL);
    (void)fputs(log, stderr);
  }
  kernel = cl.CreateKernel(program, "run", NULL);
  require(kernel, "Building the kernel");
}

static void bind(uint32_t position, array a) {
  a.memory = cl.CreateBuffer(context, CL_MEM_READ_WRITE, a.bytes, NULL, NULL);
  require(a.memory && a.host && array_count < MOST, "Allocating");
  arrays[array_count++] = a;
  CALL(SetKernelArg, kernel, position, sizeof a.memory, &a.memory);
}

static void pass(uint32_t position, const char *argument) {
  int32_t whole = (int32_t)strtol(argument + 1, NULL, 10);
  float real = strtof(argument + 1, NULL);
  if (argument[0] == '@') {
    bind(position, read_file(argument + 1));
  } else {
    CALL(SetKernelArg, kernel, position, 4, argument[0] == 'i' ? (void *)&whole : (void *)&real);
  }
}

static void launch(void) {
  CALL(EnqueueNDRangeKernel, queue, kernel, 3, NULL, global, local, 0, NULL, NULL);
}

static void run_resident(void) {
  for (int i = 0; i < BATCH; i++) launch();
  CALL(Finish, queue);
}

static void run_with_transfers(void) {
  for (const array *a = arrays + 1; a < arrays + array_count; a++)
    CALL(EnqueueWriteBuffer, queue, a->memory, false, 0, a->bytes, a->host, 0, NULL, NULL);
  launch();
  CALL(EnqueueReadBuffer, queue, arrays->memory, true, 0, arrays->bytes, arrays->host, 0, NULL,
       NULL);
}

static double now_ms(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec * 1e3 + (double)time.tv_nsec * 1e-6;
}

static double mean_ms(void (*run)(void), double budget_ms) {
  double start = now_ms();
  int runs = 0;
  for (; !runs || now_ms() - start < budget_ms; runs++) run();
  return (now_ms() - start) / runs;
}

int main(int count, char **words) {
  require(count >= FIRST_ARGUMENT, "Reading the arguments");
  load_opencl();
  cl_object device = find_device(words[1]);
  context = cl.CreateContext(NULL, 1, &device, NULL, NULL, NULL);
  queue = context ? cl.CreateCommandQueue(context, device, 0, NULL) : NULL;
  require(queue, "Opening the device");
  build(device, read_file(words[2]).host);
  size_t bytes = strtoull(words[4], NULL, 10);
  double budget_ms = strtod(words[5], NULL);
  for (int axis = 0; axis < 3; axis++) {
    global[axis] = strtoull(words[6 + axis], NULL, 10);
    local[axis] = strtoull(words[9 + axis], NULL, 10);
  }
  bind(0, (array){.host = calloc(bytes, 1), .bytes = bytes});
  for (int i = FIRST_ARGUMENT; i < count; i++) pass((uint32_t)(i - FIRST_ARGUMENT + 1), words[i]);

  mean_ms(run_with_transfers, budget_ms / 2);
  double resident = mean_ms(run_resident, budget_ms) / BATCH;
  printf("%g %g\n", resident, mean_ms(run_with_transfers, budget_ms));
  FILE *result = fopen(words[3], "wb");
  require(result && fwrite(arrays->host, 1, bytes, result) == bytes && !fclose(result), words[3]);
  return 0;
}
