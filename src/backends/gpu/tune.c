// The model cannot always tell which shape is fastest. So once a kernel has run for many times as
// long as compiling the others would take, each of them gets a few launches, and the winner is kept
// in the cache. The launches are the caller's own: nothing runs twice.
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "backends/gpu/internal.h"
#include "base/alloc.h"
#include "base/hash.h"

enum { PATIENCE = 8, TRIAL_LAUNCHES = 3, SAMPLE_SPACING = 4 };

static const double LEAST_SECONDS = 1e-4;  // of a launch whose time says anything about its shape
static const double WINS_BELOW = 0.95;

static bool has_fixed_work(const bk_gpu_code *code) {
  for (uint32_t i = 0; i < 3 + bk_ir_bound_buffers(code->ir); i++) {
    if (code->known[i] == BK_UNKNOWN) return false;
  }
  return true;
}

bool bk_gpu_recall_shape(const bk_gpu *gpu, bk_gpu_code *code, const char *source) {
  bk_gpu_tuning *tuning = &code->tuning;
  if (tuning->key[0]) return false;
  const bk_device_info *info = &gpu->device.info;
  uint64_t hash = bk_hash(BK_HASH_SEED, source, strlen(source));
  hash = bk_hash(hash, code->known, 3 * sizeof *code->known);
  (void)snprintf(tuning->key, sizeof tuning->key, "breakeven shape 1\n%s\n%s\n%llx", info->name,
                 info->driver, (unsigned long long)hash);
  tuning->is_open = code->kernel.choices > 1 && has_fixed_work(code);
  tuning->next_sample = SAMPLE_SPACING;
  if (!tuning->is_open || !code->cache) return false;
  size_t size = 0;
  uint8_t *winner = code->cache->load(code->cache, tuning->key, strlen(tuning->key), &size);
  if (winner && size == 1 && *winner < code->kernel.choices) {
    tuning->is_open = false;
    code->limits.choice = *winner;
  }
  bk_free(winner);
  return code->limits.choice > 0;
}

bool bk_gpu_wants_sample(bk_gpu_code *code) {
  bk_gpu_tuning *tuning = &code->tuning;
  return tuning->is_open && ++tuning->launches >= tuning->next_sample;
}

static void settle(bk_gpu_code *code) {
  bk_gpu_tuning *tuning = &code->tuning;
  tuning->is_open = false;
  code->limits.choice = tuning->best;
  uint8_t winner = (uint8_t)tuning->best;
  if (code->cache) code->cache->store(code->cache, tuning->key, strlen(tuning->key), &winner, 1);
}

// A shape that the driver refuses is passed over.
static void go_to_next(bk_gpu *gpu, bk_gpu_code *code) {
  int32_t choices = code->kernel.choices;
  bk_error error;
  do {
    code->tuning.samples = 0;
    if (++code->limits.choice >= choices) settle(code);
  } while (!bk_gpu_code_rebuild(gpu, code, &error) && code->tuning.is_open);
}

void bk_gpu_take_sample(bk_gpu *gpu, bk_gpu_code *code, double seconds) {
  bk_gpu_tuning *tuning = &code->tuning;
  if (!tuning->has_begun) {
    double price = tuning->compile_seconds * (code->kernel.choices - 1);
    tuning->has_begun =
        seconds >= LEAST_SECONDS && (double)tuning->launches * seconds >= PATIENCE * price;
    tuning->next_sample = tuning->has_begun ? 0 : tuning->next_sample * SAMPLE_SPACING;
    tuning->best_seconds = INFINITY;
    if (!tuning->has_begun) return;
  }
  bool is_rival = code->limits.choice != tuning->best;
  if (seconds < tuning->best_seconds * (is_rival ? WINS_BELOW : 1)) {
    tuning->best = code->limits.choice;
    tuning->best_seconds = seconds;
  }
  if (++tuning->samples == TRIAL_LAUNCHES) go_to_next(gpu, code);
}
