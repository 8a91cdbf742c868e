// Programs, cached in the process, and the code compiled from them for particular facts.
// Any thread may call these.
#ifndef BK_RUNTIME_CACHE_PROGRAM_CACHE_H
#define BK_RUNTIME_CACHE_PROGRAM_CACHE_H

#include "runtime/system.h"

typedef struct {
  bk_system *system;
  bk_link link;
  atomic_int references;
  bk_ir *ir;
  uint32_t binding_count, fact_count;
  uint8_t *roles;  // for each fact, the bk_role flags of runtime/roles.h
  uint32_t *words;
  size_t word_count;
  uint64_t hash;
  bk_link variants;  // most recently used first
  size_t variant_count;
} bk_cached_program;

typedef enum { BK_VARIANT_COMPILING, BK_VARIANT_READY, BK_VARIANT_FAILED } bk_variant_state;

typedef enum { BK_UNAUDITED, BK_TRUSTED, BK_DISTRUSTED } bk_trust;

typedef struct {
  bk_link link;
  atomic_int references;
  _Atomic bk_variant_state state;
  bk_device *device;
  bk_code *code;
  bool can_fault;
  _Atomic bk_trust trust;  // these two are launch/audit.c's
  atomic_int blank_audits;
  bk_error error;
  bk_job job;                  // these two serve a compilation
  bk_cached_program *program;  // in the background
  int64_t facts[];
} bk_variant;

// Gives a reference, for bk_cached_program_release.
bk_cached_program *bk_program_cache_load(bk_system *system, const uint32_t *words, size_t count,
                                         bk_error *error);
void bk_cached_program_release(bk_cached_program *program);
void bk_program_cache_clear(bk_system *system);

// Each gives a reference, for bk_variant_release, to code for exactly these facts.
bk_variant *bk_variant_find(bk_cached_program *program, bk_device *device, const int64_t *facts);
bk_variant *bk_variant_compile(bk_cached_program *program, bk_device *device, const int64_t *facts,
                               bk_error *error);
// Returns at once; its `state` tells when the background thread is done. NULL when it cannot start.
bk_variant *bk_variant_request(bk_cached_program *program, bk_device *device, const int64_t *facts);
void bk_variant_release(bk_variant *variant);

#endif
