// What the files of this layer share. All of it runs where the driver may be called.
#ifndef BK_BACKENDS_GPU_INTERNAL_H
#define BK_BACKENDS_GPU_INTERNAL_H

#include "backends/gpu/gpu.h"
#include "compiler/analysis/work.h"

typedef struct {
  char key[384];  // of the winner, in the cache
  bool is_open, has_begun;
  uint64_t launches, next_sample;
  int samples;  // of the shape on trial
  int32_t best;
  double best_seconds, compile_seconds;
} bk_gpu_tuning;

// One phase of a launch, which is nearly always all of it.
typedef struct {
  // What it is built from, and is built from again if the driver will not launch it.
  bk_ir *ir;
  int64_t *known;  // a row of facts
  bool plain;
  bk_gpu_limits limits;
  const bk_binary_cache *cache;
  bk_gpu_tuning tuning;

  bk_gpu_kernel kernel;
  bk_shader_layout layout;
  void *program;  // NULL after a rebuild has failed
  bool can_fault;
  bool was_rebuilt;         // since the last launch began
  uint64_t sizes_launched;  // a bit for each power of two
  double slice_work;        // in one dispatch, as timed
  bk_guess *guesses;        // room for working out `thread_work`
  double thread_work;       // in a launch with these facts
  double facts[];
} bk_gpu_code;

// code.c
bk_gpu_code *bk_gpu_code_create(bk_gpu *gpu, const bk_compile_request *request, bk_error *error);
void bk_gpu_code_free(bk_gpu *gpu, bk_gpu_code *code);
// Asks for smaller groups from the next build. False when they are as small as is worth trying.
bool bk_gpu_code_shrink(bk_gpu_code *code);
bool bk_gpu_code_rebuild(bk_gpu *gpu, bk_gpu_code *code, bk_error *error);
// A cautious estimate of the operations that one thread of this launch performs.
double bk_gpu_thread_work(bk_gpu_code *code, const bk_launch *launch);

// phases.c: what the runtime knows as a bk_code.
typedef struct bk_gpu_phased bk_gpu_phased;
bk_gpu_phased *bk_gpu_phased_create(bk_gpu *gpu, const bk_compile_request *request,
                                    bk_error *error);
void bk_gpu_phased_free(bk_gpu *gpu, bk_gpu_phased *phased);
bool bk_gpu_phased_run(bk_gpu *gpu, bk_gpu_phased *phased, const bk_launch *launch,
                       bk_error *error);

// tune.c
// Given the source of a kernel's first shape: true if another has won before, and is now chosen.
bool bk_gpu_recall_shape(const bk_gpu *gpu, bk_gpu_code *code, const char *source);
// Counts a launch.
bool bk_gpu_wants_sample(bk_gpu_code *code);
// May rebuild the code in another shape.
void bk_gpu_take_sample(bk_gpu *gpu, bk_gpu_code *code, double seconds);

// launch.c
// Makes one of the device's own buffers large enough; lets go of it if it is too large to keep.
bool bk_gpu_reserve(bk_gpu *gpu, bk_gpu_memory **memory, size_t bytes, bk_error *error);
void bk_gpu_trim(bk_gpu *gpu, bk_gpu_memory **memory);
bool bk_gpu_run(bk_gpu *gpu, bk_gpu_code *code, const bk_launch *launch, bk_error *error);

// pace.c
double bk_gpu_first_slice_work(const bk_gpu *gpu);
// Waits for the dispatch, which must ask for `seconds`, and sizes the code's slices by its time.
// They are steady when that hardly changed them.
bool bk_gpu_dispatch_timed(bk_gpu *gpu, bk_gpu_code *code, const bk_gpu_dispatch *dispatch,
                           double work, bool *is_steady, bk_error *error);

// queue.c
// After a wait failed. A driver may tell of that only once, and to any caller, while what the work
// should have written still reads as if nothing had happened. So the device is given up for good.
void bk_gpu_lose(bk_gpu *gpu, const bk_error *cause);
// False once it has been.
bool bk_gpu_is_sound(const bk_gpu *gpu, bk_error *error);
// Waits for the fence, if there is one, and forgets it.
bool bk_gpu_await(bk_gpu *gpu, void **fence, bk_error *error);
// Call after queueing a command: submits when that is due, and waits when the queue is long.
bool bk_gpu_queued(bk_gpu *gpu, double work, bk_error *error);
bool bk_gpu_drain(bk_gpu *gpu, bk_error *error);

// transfer.c: done with the host's memory when they return.
bool bk_gpu_upload(bk_gpu *gpu, bk_gpu_place to, const char *from, size_t bytes, bk_error *error);
bool bk_gpu_download(bk_gpu *gpu, bk_gpu_place from, char *to, size_t bytes, bk_error *error);

#endif
