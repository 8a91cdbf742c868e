// libFuzzer's target: words through the decoder, the optimiser and every code generator.
// An input's first word seeds what is known of the launch; the rest is the encoded program.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "compiler/gpu/print/shader.h"
#include "compiler/ir/decode.h"
#include "compiler/ir/print.h"
#include "compiler/ir/validate.h"
#include "compiler/pipeline.h"
#include "support/differential.h"
#include "support/harness.h"
#include "support/ir_text.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

enum { WORD = sizeof(uint32_t) };

static bk_ir *decode(const uint8_t *data, size_t size) {
  if (size < WORD) return NULL;
  uint32_t *words = memcpy(test_need(malloc(size)), data, size);
  bk_ir *ir = bk_ir_decode(words + 1, size / WORD - 1, NULL);
  free(words);
  return ir;
}

// A valid program may only be refused for a stated limit, or for something that a device lacks.
static void expect(bool done, const bk_error *error) {
  if (done || error->status == BK_ERROR_LIMIT || error->status == BK_ERROR_UNSUPPORTED) return;
  (void)fprintf(stderr, "%s\n", error->message);
  abort();
}

static int64_t any_fact(test_random *random, int32_t least) {
  if (test_chance(random, 25)) return BK_UNKNOWN;
  int32_t value =
      test_chance(random, 50) ? test_any_integer(random) : test_between(random, 1, 3000);
  return value < least ? least : value;
}

static void invent_facts(const bk_ir *ir, test_random *random, test_facts *known) {
  for (int axis = 0; axis < 3; axis++) {
    known->facts.size[axis] = test_chance(random, 30 * axis) ? 1 : any_fact(random, 1);
  }
  for (uint32_t b = 0; b < ir->buffer_count; b++) known->lengths[b] = any_fact(random, 0);
  for (uint32_t p = 0; p < ir->param_count; p++) {
    known->params[p] = ir->param_types[p] == BK_I32 ? any_fact(random, INT32_MIN) : BK_UNKNOWN;
  }
  known->facts.lengths = known->lengths;
  known->facts.params = known->params;
}

static void generate_shader(const bk_source *request, test_random *random) {
  static const bk_gpu_limits limits[] = {
      {1024, {1024, 1024, 64}, 49152, 132, 64, .has_vectors = true},
      {64, {64, 64, 4}, 16384, 1, 16, .shared_is_global = true}};
  static const bk_shader_target targets[] = {
      {BK_DIALECT_OPENCL, .has_f64 = true, .max_bindings = 64, .max_words = 128, .max_depth = 240},
      {BK_DIALECT_GLSL, BK_PRECISE_CORE, .max_bindings = 16, .max_words = 256, .max_depth = 200,
       .max_local = 2048},
      {BK_DIALECT_WGSL, .max_bindings = 8, .max_words = BK_MAX_WORDS, .max_depth = 200,
       .max_local = 6},
      {BK_DIALECT_GLSL, .max_bindings = 4, .max_words = 24, .max_depth = 64, .max_local = 4}};
  bk_gpu_kernel kernel;
  bk_error error = {0};
  const bk_shader_target *target = &TEST_PICK(random, targets);
  bool prepared = bk_compile_for_gpu(request, &TEST_PICK(random, limits), target, &kernel, &error);
  expect(prepared && bk_ir_validate(kernel.ir, BK_IR_INTERNAL, &error), &error);
  if (prepared) {
    bool watch_loops = target->dialect == BK_DIALECT_GLSL && test_chance(random, 50);
    bk_shader_layout layout;
    char *source = bk_shader_print(&kernel, request->facts, target, watch_loops, &layout, &error);
    expect(source && layout.binding_count <= target->max_bindings, &error);
    bk_free(source);
  }
  bk_gpu_kernel_free(&kernel);
}

typedef struct {
  const bk_source *request;
  const bk_target *target;
} machine_job;

static void generate_machine_code(bk_arena *arena, void *context) {
  const machine_job *job = context;
  bk_compile_for_cpu(arena, job->request, job->target, BK_NEW(arena, bk_generated, 1));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const bk_target *const targets[] = {&bk_avx2_target, &bk_neon_target};
  bk_ir *ir = decode(data, size);
  if (!ir) return 0;
  test_random random = {0};
  memcpy(&random.state, data, WORD);
  test_facts known;
  invent_facts(ir, &random, &known);
  bk_source request = {.ir = ir, .facts = &known.facts, .plain = test_chance(&random, 15)};
  if (request.plain) bk_free(bk_ir_print(ir));
  generate_shader(&request, &random);
  bk_error error = {0};
  machine_job job = {&request, TEST_PICK(&random, targets)};
  expect(bk_arena_run(generate_machine_code, &job, &error), &error);
  bk_ir_free(ir);
  return 0;
}

// Changes one instruction in a way that often leaves the program valid.
static void mutate_instruction(bk_ir *ir, test_random *random) {
  int32_t at = test_between(random, 0, (int32_t)ir->count - 1);
  bk_instr *instr = &ir->instrs[at];
  if (instr->op == BK_OP_CONST && instr->type == BK_I32) {
    instr->imm.i = test_any_integer(random);
  } else if (!instr->count || test_chance(random, 30)) {
    bk_op op = (bk_op)test_between(random, 0, BK_OP_FIRST_INTERNAL - 1);
    if (bk_ops[op].kind == bk_ops[instr->op].kind) instr->op = (uint8_t)op;
  } else {
    bk_value *operand =
        &ir->operands[instr->first + (uint32_t)test_between(random, 0, instr->count - 1)];
    bk_value other = (bk_value)test_between(random, at > 20 ? at - 20 : 0, at - 1);
    if (ir->instrs[other].type == ir->instrs[*operand].type) *operand = other;
  }
}

static size_t encode_over(const bk_ir *ir, uint8_t *data, size_t size, size_t max_size) {
  size_t count = 0;
  uint32_t *words = test_encode(ir, &count);
  if (WORD * (count + 1) <= max_size) {
    memcpy(data + WORD, words, WORD * count);
    size = WORD * (count + 1);
  }
  free(words);
  return size;
}

// Random bytes seldom get past the decoder, so most inputs are generated or changed as programs.
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
  test_random random = {seed};
  if (test_chance(&random, 35) || max_size < WORD) return LLVMFuzzerMutate(data, size, max_size);
  bk_ir *ir = decode(data, size);
  if (ir && ir->count && test_chance(&random, 90)) {
    for (int32_t i = test_between(&random, 1, 4); i > 0; i--) mutate_instruction(ir, &random);
    size = encode_over(ir, data, size, max_size);
  } else {
    test_case *c = test_generate(seed, (test_abilities){TEST_FLOATS_IEEE, true});
    size = encode_over(c->ir, data, size, max_size);
    test_case_free(c);
  }
  if (size >= WORD && test_chance(&random, 50)) memcpy(data, &seed, WORD);
  bk_ir_free(ir);
  return size;
}
