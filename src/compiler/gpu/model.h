// A simple count of instructions, by which the shapes that a launch could take are ranked.
#ifndef BK_COMPILER_GPU_MODEL_H
#define BK_COMPILER_GPU_MODEL_H

#include "compiler/analysis/stride.h"
#include "compiler/gpu/kernel.h"

// With arithmetic as 1.
enum { BK_GPU_GLOBAL_COST = 8, BK_GPU_BARRIER_COST = 20 };

enum {
  BK_GPU_WARP = 32,  // threads that run in lockstep, and whose neighbouring accesses are merged
  BK_GPU_MAX_THREADS = 256,
  BK_GPU_RUN = 4,  // neighbouring elements that a thread loads at once
};

typedef struct {
  const bk_program *program;
  const bk_gpu_limits *limits;
  int64_t sizes[3];  // known or guessed
  int across;        // the first axis with several threads
  double *weight;    // how often each instruction is likely to run
  const bk_stride *by_thread[3];
} bk_gpu_model;

bk_gpu_model bk_gpu_model_of(const bk_program *program, const bk_gpu_limits *limits);
double *bk_gpu_weights(const bk_program *program);

// Of one instruction, where `apart` says how each value differs between neighbouring threads.
double bk_gpu_cost(const bk_program *program, bk_value at, const bk_stride *apart);
static inline double bk_gpu_shared_cost(const bk_gpu_limits *limits) {
  return limits->shared_is_global ? BK_GPU_GLOBAL_COST : 2;
}

// Of a launch whose groups each stand for `span` of its threads.
double bk_gpu_time(const bk_gpu_model *model, const int32_t span[3], int32_t group_threads,
                   double thread_cost);

// A group for so many threads that have nothing to do with each other.
void bk_gpu_plain_group(const int64_t threads[3], const bk_gpu_limits *limits, int32_t group[3]);

#endif
