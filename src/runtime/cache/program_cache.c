#include "runtime/cache/program_cache.h"

#include <string.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "compiler/analysis/roles.h"
#include "compiler/ir/decode.h"

// Whatever a kernel still uses outlives its place in the cache.
enum { MAX_PROGRAMS = 256, MAX_PROGRAM_BYTES = 16 << 20, MAX_VARIANTS = 16 };

void bk_variant_release(bk_variant *variant) {
  if (!variant || --variant->references > 0) return;
  bk_device *device = variant->device;
  if (variant->code) device->backend->free_code(device->handle, variant->code);
  bk_free(variant);
}

void bk_cached_program_release(bk_cached_program *program) {
  if (!program || --program->references > 0) return;
  for (bk_link *link = program->variants.next; link != &program->variants;) {
    bk_variant *variant = BK_CONTAINER(link, bk_variant, link);
    link = link->next;
    bk_variant_release(variant);
  }
  bk_ir_free(program->ir);
  bk_free(program->roles);
  bk_free(program->words);
  bk_free(program);
}

// Takes over `ir`, even on failure.
static bk_cached_program *adopt(bk_system *system, bk_ir *ir, bk_error *error) {
  bk_cached_program *program = bk_alloc(1, sizeof *program);
  if (!program) {
    bk_ir_free(ir);
    bk_fail_memory(error);
    return NULL;
  }
  program->system = system;
  program->references = 1;
  program->ir = ir;
  program->binding_count = bk_ir_bound_buffers(ir);
  program->fact_count = 3 + program->binding_count + ir->param_count;
  bk_list_init(&program->link);
  bk_list_init(&program->variants);
  program->roles = bk_fact_roles(ir);
  if (program->roles) return program;
  bk_cached_program_release(program);
  bk_fail_memory(error);
  return NULL;
}

static bk_cached_program *find_program(bk_system *system, const uint32_t *words, size_t count,
                                       uint64_t hash) {
  bk_cached_program *found = NULL;
  bk_mutex_lock(&system->lock);
  for (bk_link *link = system->programs.next; link != &system->programs; link = link->next) {
    bk_cached_program *program = BK_CONTAINER(link, bk_cached_program, link);
    if (program->hash != hash || program->word_count != count) continue;
    if (memcmp(program->words, words, count * sizeof *words) != 0) continue;
    bk_list_move_to_front(&system->programs, link);
    program->references++;
    found = program;
    break;
  }
  bk_mutex_unlock(&system->lock);
  return found;
}

static void trim_programs(bk_system *system, size_t count) {
  for (;;) {
    bk_cached_program *oldest = NULL;
    bk_mutex_lock(&system->lock);
    if (system->program_count > count || system->program_bytes > MAX_PROGRAM_BYTES) {
      oldest = BK_CONTAINER(system->programs.previous, bk_cached_program, link);
      bk_list_remove(&oldest->link);
      system->program_count--;
      system->program_bytes -= oldest->word_count * sizeof *oldest->words;
    }
    bk_mutex_unlock(&system->lock);
    if (!oldest) return;
    bk_cached_program_release(oldest);
  }
}

void bk_program_cache_clear(bk_system *system) { trim_programs(system, 0); }

bk_cached_program *bk_program_cache_load(bk_system *system, const uint32_t *words, size_t count,
                                         bk_error *error) {
  uint64_t hash = bk_hash(BK_HASH_SEED, words, count * sizeof *words);
  bk_cached_program *program = find_program(system, words, count, hash);
  if (program) return program;
  bk_ir *ir = bk_ir_decode(words, count, error);
  program = ir ? adopt(system, ir, error) : NULL;
  if (!program) return NULL;
  program->words = bk_alloc(count, sizeof *words);
  if (!program->words) return program;  // usable, though not cached
  memcpy(program->words, words, count * sizeof *words);
  program->word_count = count;
  program->hash = hash;
  program->references++;
  bk_mutex_lock(&system->lock);
  bk_list_move_to_front(&system->programs, &program->link);
  system->program_count++;
  system->program_bytes += count * sizeof *words;
  bk_mutex_unlock(&system->lock);
  trim_programs(system, MAX_PROGRAMS);
  return program;
}

bk_variant *bk_variant_find(bk_cached_program *program, bk_device *device, const int64_t *facts) {
  bk_variant *found = NULL;
  bk_mutex_lock(&program->system->lock);
  for (bk_link *link = program->variants.next; link != &program->variants; link = link->next) {
    bk_variant *variant = BK_CONTAINER(link, bk_variant, link);
    if (variant->device != device) continue;
    if (memcmp(variant->facts, facts, program->fact_count * sizeof *facts) != 0) continue;
    bk_list_move_to_front(&program->variants, link);
    variant->references++;
    found = variant;
    break;
  }
  bk_mutex_unlock(&program->system->lock);
  return found;
}

static void remember(bk_cached_program *program, bk_variant *variant) {
  bk_variant *oldest = NULL;
  variant->references++;
  bk_mutex_lock(&program->system->lock);
  bk_list_move_to_front(&program->variants, &variant->link);
  if (program->variant_count == MAX_VARIANTS) {
    oldest = BK_CONTAINER(program->variants.previous, bk_variant, link);
    bk_list_remove(&oldest->link);
  } else {
    program->variant_count++;
  }
  bk_mutex_unlock(&program->system->lock);
  bk_variant_release(oldest);
}

static bk_variant *create_variant(const bk_cached_program *program, bk_device *device,
                                  const int64_t *facts) {
  size_t fact_bytes = program->fact_count * sizeof *facts;
  bk_variant *variant = bk_alloc(1, sizeof *variant + fact_bytes);
  if (!variant) return NULL;
  bk_list_init(&variant->link);
  variant->references = 1;
  variant->device = device;
  memcpy(variant->facts, facts, fact_bytes);
  return variant;
}

// Only code that compiled is remembered, so that a passing failure is not served again.
static bool compile(bk_cached_program *program, bk_variant *variant) {
  bk_facts facts = bk_facts_in_row(variant->facts, program->binding_count);
  bk_device *device = variant->device;
  variant->code = bk_device_compile(program->system, device, program->ir, &facts, &variant->error);
  if (!variant->code) {
    variant->state = BK_VARIANT_FAILED;
    return false;
  }
  variant->can_fault = device->backend->can_fault(variant->code);
  variant->state = BK_VARIANT_READY;
  remember(program, variant);
  return true;
}

bk_variant *bk_variant_compile(bk_cached_program *program, bk_device *device, const int64_t *facts,
                               bk_error *error) {
  bk_variant *variant = create_variant(program, device, facts);
  if (!variant) {
    bk_fail_memory(error);
    return NULL;
  }
  if (compile(program, variant)) return variant;
  *error = variant->error;
  bk_free(variant);
  return NULL;
}

static void compile_in_background(bk_job *job) {
  bk_variant *variant = BK_CONTAINER(job, bk_variant, job);
  bk_cached_program *program = variant->program;
  bool still_wanted = variant->references > 1 && !program->system->background.cancelled;
  if (still_wanted) compile(program, variant);
  bk_variant_release(variant);
  bk_cached_program_release(program);
}

bk_variant *bk_variant_request(bk_cached_program *program, bk_device *device,
                               const int64_t *facts) {
  bk_variant *variant = create_variant(program, device, facts);
  if (!variant) return NULL;
  variant->job.run = compile_in_background;
  variant->program = program;
  variant->references++;
  program->references++;
  if (bk_worker_submit(&program->system->background, &variant->job, NULL)) return variant;
  program->references--;
  bk_free(variant);
  return NULL;
}
