// Every pass, in order. A pass takes a program and gives a new one, and `after` shows that to the
// observer under the pass's name.
#include "compiler/pipeline.h"

#include <string.h>

#include "base/alloc.h"
#include "compiler/cpu/lower/lower.h"
#include "compiler/cpu/regalloc/allocate.h"
#include "compiler/gpu/lift.h"
#include "compiler/gpu/rough.h"
#include "compiler/gpu/shape.h"
#include "compiler/passes/expand/expand.h"
#include "compiler/passes/roots.h"
#include "compiler/passes/simplify.h"
#include "compiler/passes/speculate.h"
#include "compiler/passes/unflatten.h"

static const bk_program *after(const char *pass, const bk_program *program) {
  bk_observer *observer = program->observer;
  if (observer && observer->after_pass) observer->after_pass(observer, pass, program);
  return program;
}

static const bk_program *import(bk_arena *arena, const bk_source *source) {
  bk_program *program = bk_program_import(arena, source->ir, source->facts);
  program->observer = source->observer;
  return after("frontend", program);
}

// ---- For a CPU ----

// As WebAssembly the compiler has no target with registers, and is smaller without their allocator.
#ifdef __wasm__
enum { ONLY_TRANSLATES = true };
#else
enum { ONLY_TRANSLATES = false };
#endif

typedef struct {
  const bk_target *target;
  bk_generated *out;
  bk_bytes code;
} cpu_job;

// Gives the offset of `bytes` in the code.
static uint32_t append_code(bk_arena *arena, bk_bytes *code, bk_bytes bytes) {
  uint32_t start = bk_next_routine(code->count);
  uint8_t *joined = bk_arena_alloc_lasting(arena, start + bytes.count);
  if (code->count) memcpy(joined, code->items, code->count);
  memcpy(joined + start, bytes.items, bytes.count);
  *code = (bk_bytes){joined, start + bytes.count, start + bytes.count};
  return start;
}

static bk_abilities abilities_of(const bk_target *target) {
  return (bk_abilities){.multiplies_high = true,
                        .has_unsigned = target->has_unsigned,
                        .converts_halves = !target->lacks_halves,
                        .to_int_saturates = target->to_int_saturates};
}

static void compile_routine(cpu_job *job, int phase, int region, const bk_routine *routine) {
  const bk_target *target = bk_with_lanes(job->target, routine->tile.lanes);
  bk_generated *out = job->out;
  bk_arena *arena = routine->program->arena;
  bk_observer *observer = routine->program->observer;
  if (observer && observer->begin_routine)
    observer->begin_routine(observer, routine->name, phase, region,
                            &out->phases[phase].regions[region]);
  bk_arena_mark mark = bk_arena_here(arena);

  bk_vectorised vectorised = bk_vectorise(after("tile", routine->program), &routine->tile, target);
  after("vectorise", vectorised.program);
  vectorised.program = after("expand", bk_expanded(vectorised.program, abilities_of(target)));
  bk_lowered lowered = bk_lower(vectorised, target, &out->layout);
  int32_t frame_bytes = out->layout.spills_at;
  uint32_t pool = 0;
  bk_bytes bytes;
  if (ONLY_TRANSLATES || target->translate) {
    bytes = target->translate(lowered.code, lowered.array_bytes);
  } else {
    bk_machine_code machine = bk_allocate_registers(lowered.code, &frame_bytes);
    bytes = target->encode(arena, &machine);
    pool = machine.pool.count;
  }

  if (observer && observer->machine_code)
    observer->machine_code(observer, bytes.items + pool, bytes.count - pool);
  *routine->entry = append_code(arena, &job->code, bytes) + pool;
  out->frame_bytes = (size_t)bk_max((int64_t)out->frame_bytes, frame_bytes);
  out->array_bytes = (size_t)bk_max((int64_t)out->array_bytes, (int64_t)lowered.array_bytes);
  out->reads_pads |= lowered.reads_pads;
  out->polls |= lowered.polls;
  out->can_fault |= vectorised.fault_buffer != BK_NONE;
  bk_arena_rewind(arena, mark);
}

static void compile_phase(cpu_job *job, int index, const bk_partition *partition) {
  bk_arena *arena = partition->interior.program->arena;
  bk_phase *phase = &job->out->phases[index];
  phase->is_open_ended = partition->is_open_ended;
  phase->region_count = partition->region_count;
  for (int region = 0; region < partition->region_count; region++) {
    bk_arena_mark mark = bk_arena_here(arena);
    bk_routines routines = bk_tile_region(partition, region, &phase->regions[region]);
    for (int i = 0; i < routines.count; i++)
      compile_routine(job, index, region, &routines.items[i]);
    bk_arena_rewind(arena, mark);
  }
}

static bk_phases optimise(const bk_program *program, const bk_target *target) {
  program = after("tidy", bk_tidied(program));
  program = after("unflatten", bk_unflattened(program));
  if (program->decls->approximate && target->has_estimates)
    program = after("roots", bk_with_inverse_roots(program));
  return bk_split_into_phases(after("speculate", bk_speculate_loops(program)), BK_CPU_PHASES);
}

bk_bytes bk_compile_for_cpu(bk_arena *arena, const bk_source *source, const bk_target *target,
                            bk_generated *generated) {
  const bk_program *whole = import(arena, source);
  bk_phases phases = source->plain ? (bk_phases){1, .programs = {whole}} : optimise(whole, target);
  *generated = (bk_generated){.layout = bk_lay_out_frame(phases.programs[0]->decls, target->lanes),
                              .phase_count = phases.count,
                              .scratch_count = phases.scratch_count};
  memcpy(generated->scratch, phases.scratch, sizeof phases.scratch);
  cpu_job job = {target, generated, {0}};
  for (int i = 0; i < phases.count; i++) {
    const bk_program *program = bk_with_private_sums(phases.programs[i], &generated->sums);
    bk_partition partition =
        source->plain
            ? bk_plain_partition(program, target)
            : bk_partition_launch(program, after("simplify", bk_simplified(program)), target);
    compile_phase(&job, i, &partition);
  }
  return job.code;
}

// ---- For a GPU ----

typedef struct {
  const bk_source *source;
  const bk_gpu_limits *limits;
  bk_gpu_phases *phases;
} splitting;

// Scratch buffers must come before any local array, and have lengths that are known now.
static bool may_have_phases(const bk_source *source) {
  const bk_ir *ir = source->ir;
  if (source->plain || ir->for_groups || !source->facts ||
      bk_ir_bound_buffers(ir) < ir->buffer_count)
    return false;
  bool has_loop = false;
  for (bk_value at = 0; at < ir->count; at++) has_loop |= ir->instrs[at].op == BK_OP_LOOP;
  const int64_t *size = source->facts->size;
  return has_loop && size[0] != BK_UNKNOWN && size[1] != BK_UNKNOWN && size[2] != BK_UNKNOWN;
}

static void split(bk_arena *arena, void *context) {
  const splitting *s = context;
  bk_gpu_phases *out = s->phases;
  bk_program *program = bk_program_import(arena, s->source->ir, s->source->facts);
  program->observer = s->source->observer;
  // A cell can fill one unit by itself.
  bk_phase_options options = {s->limits->units / 2, .merges_in_doubles = false};
  bk_phases phases = bk_split_into_phases(bk_tidied(bk_tidied(program)), options);
  if (phases.count == 1) return;
  const bk_program *last = phases.programs[phases.count - 1];
  out->lengths = bk_alloc(last->decls->buffer_count, sizeof *out->lengths);
  if (!out->lengths) bk_arena_out_of_memory(arena);
  memcpy(out->lengths, last->facts->lengths, last->decls->buffer_count * sizeof *out->lengths);
  for (int i = 0; i < phases.count; i++) {
    out->facts[i] = (bk_facts){.lengths = out->lengths, .params = s->source->facts->params};
    for (int axis = 0; axis < 3; axis++)
      out->facts[i].size[axis] = bk_extent(phases.programs[i]->threads[axis]);
    out->programs[i] = bk_program_export(phases.programs[i]);
    out->sources[i] = (bk_source){out->programs[i], &out->facts[i], .observer = program->observer};
  }
  out->count = phases.count;
}

bool bk_split_for_gpu(const bk_source *source, const bk_gpu_limits *limits, bk_gpu_phases *phases,
                      bk_error *error) {
  *phases = (bk_gpu_phases){1, .sources = {*source}};
  return !may_have_phases(source) ||
         bk_arena_run(split, &(splitting){source, limits, phases}, error);
}

void bk_gpu_phases_free(bk_gpu_phases *phases) {
  for (int i = 0; i < BK_MAX_PHASES; i++) bk_ir_free(phases->programs[i]);
  bk_free(phases->lengths);
}

typedef struct {
  const bk_source *source;
  const bk_gpu_limits *limits;
  const bk_shader_target *target;
  bk_gpu_kernel *kernel;
} gpu_job;

static void run_gpu_passes(bk_arena *arena, void *context) {
  const gpu_job *job = context;
  bool plain = job->source->plain;
  const bk_program *program = import(arena, job->source);
  if (!plain) program = after("simplify", bk_simplified(program));
  if (!plain && program->decls->approximate)
    program = after("roots", bk_gpu_mark_rough(bk_with_inverse_roots(program)));
  bool has_no_groups = job->target->dialect == BK_DIALECT_WEBGL;
  program = after("tile", bk_gpu_shaped(program, job->limits, plain || has_no_groups, job->kernel));
  if (!plain && !job->target->favours_speed)
    program = after("lift", bk_gpu_lift_constants(program, job->kernel));
  program = after("expand", bk_expanded(program, bk_shader_abilities(job->target)));
  bk_gpu_kernel_finish(program, job->limits, job->kernel);
}

bool bk_compile_for_gpu(const bk_source *source, const bk_gpu_limits *limits,
                        const bk_shader_target *target, bk_gpu_kernel *kernel, bk_error *error) {
  *kernel = (bk_gpu_kernel){0};
  return bk_arena_run(run_gpu_passes, &(gpu_job){source, limits, target, kernel}, error);
}
