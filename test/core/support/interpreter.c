#include "interpreter.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"

// Every value is kept as a double, which holds any bool, i32 or f32 exactly. Rounding a double's
// sum, product, quotient or root to f32 gives the correctly rounded f32.
typedef struct {
  const bk_ir *ir;
  const bk_launch *launch;
  test_faults *faults;
  int32_t thread[3];
  bk_device_view views[BK_MAX_BUFFERS];  // local arrays too
  double *values;
  double *passed;  // by operand slot: what an `if` or `loop` yields, kept at its last instruction
  bk_value *ends;  // by `if`, `else` and `loop`: where its branch or body ends
} machine;

static double half_to_double(uint16_t half) {
  int exponent = (half >> 10) & 31, fraction = half & 1023;
  double magnitude = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
  if (exponent == 31) magnitude = fraction ? NAN : INFINITY;
  return half >> 15 ? -magnitude : magnitude;
}

static uint16_t double_to_half(double value) {
  int sign = signbit(value) ? 0x8000 : 0;
  double magnitude = fabs(value);
  if (isnan(value)) return 0x7e00;
  if (magnitude >= 65520) return (uint16_t)(sign | 0x7c00);
  int exponent = magnitude < 0x1p-14 ? -14 : ilogb(magnitude);
  int steps = (int)nearbyint(ldexp(magnitude, 10 - exponent));
  return (uint16_t)(sign | (((exponent + 14) << 10) + steps));
}

double test_element_read(bk_element element, const void *data, size_t index) {
  switch (element) {
    case BK_ELEMENT_F32: return ((const float *)data)[index];
    case BK_ELEMENT_F64: return ((const double *)data)[index];
    case BK_ELEMENT_F16: return half_to_double(((const uint16_t *)data)[index]);
    case BK_ELEMENT_I32: return ((const int32_t *)data)[index];
    case BK_ELEMENT_I16: return ((const int16_t *)data)[index];
    case BK_ELEMENT_U16: return ((const uint16_t *)data)[index];
    case BK_ELEMENT_I8: return ((const int8_t *)data)[index];
    default: return ((const uint8_t *)data)[index];
  }
}

static uint32_t as_unsigned(double value) { return (uint32_t)(int64_t)value; }
static double wrap(uint64_t value) { return (int32_t)(uint32_t)value; }

void test_element_write(bk_element element, void *data, size_t index, double value) {
  switch (element) {
    case BK_ELEMENT_F32: ((float *)data)[index] = (float)value; break;
    case BK_ELEMENT_F64: ((double *)data)[index] = value; break;
    case BK_ELEMENT_F16: ((uint16_t *)data)[index] = double_to_half(value); break;
    case BK_ELEMENT_I32: ((uint32_t *)data)[index] = as_unsigned(value); break;
    case BK_ELEMENT_I16:
    case BK_ELEMENT_U16: ((uint16_t *)data)[index] = (uint16_t)as_unsigned(value); break;
    default: ((uint8_t *)data)[index] = (uint8_t)as_unsigned(value); break;
  }
}

static double integer_result(bk_op op, const double *x) {
  int64_t a = (int64_t)x[0], b = (int64_t)x[1];
  uint64_t ua = as_unsigned(x[0]), ub = as_unsigned(x[1]), uc = as_unsigned(x[2]);
  switch (op) {
    case BK_OP_ADD: return wrap(ua + ub);
    case BK_OP_SUB: return wrap(ua - ub);
    case BK_OP_MUL: return wrap(ua * ub);
    case BK_OP_NEG: return wrap(-ua);
    case BK_OP_ABS: return wrap(a < 0 ? -ua : ua);
    case BK_OP_MIN: return fmin(x[0], x[1]);
    case BK_OP_MAX: return fmax(x[0], x[1]);
    case BK_OP_QUOT: return b ? wrap((uint64_t)(a / b)) : 0;
    case BK_OP_REM: return b ? wrap((uint64_t)(a % b)) : 0;
    case BK_OP_QUOT_U: return ub ? wrap(ua / ub) : 0;
    case BK_OP_REM_U: return ub ? wrap(ua % ub) : 0;
    case BK_OP_MUL_HIGH_U: return wrap(ua * ub >> 32);
    case BK_OP_MUL_MOD_U: return uc ? wrap(ua * ub % uc) : 0;
    case BK_OP_SHL: return wrap(ua << (ub & 31));
    case BK_OP_SHR: return wrap((uint64_t)a >> (ub & 31));
    case BK_OP_SHR_U: return wrap(ua >> (ub & 31));
    case BK_OP_AND: return wrap(ua & ub);
    case BK_OP_OR: return wrap(ua | ub);
    case BK_OP_XOR: return wrap(ua ^ ub);
    default: return wrap(~ua);
  }
}

static double least(double a, double b) {
  if (isunordered(a, b)) return NAN;
  return a == b && signbit(a) != signbit(b) ? -0.0 : fmin(a, b);
}

static double float_result(bk_op op, bk_type type, const double *x) {
  switch (op) {
    case BK_OP_ADD: return x[0] + x[1];
    case BK_OP_SUB: return x[0] - x[1];
    case BK_OP_MUL: return x[0] * x[1];
    case BK_OP_NEG: return -x[0];
    case BK_OP_ABS: return fabs(x[0]);
    case BK_OP_MIN: return least(x[0], x[1]);
    case BK_OP_MAX: return -least(-x[0], -x[1]);
    case BK_OP_DIV: return x[0] / x[1];
    case BK_OP_SQRT: return sqrt(x[0]);
    case BK_OP_FLOOR: return floor(x[0]);
    case BK_OP_CEIL: return ceil(x[0]);
    case BK_OP_TRUNC: return trunc(x[0]);
    case BK_OP_NEAREST: return nearbyint(x[0]);
    default:
      return type == BK_F32 ? fmaf((float)x[0], (float)x[1], (float)x[2]) : fma(x[0], x[1], x[2]);
  }
}

typedef union {
  float f32;
  uint32_t u32;
  double f64;
  uint64_t u64;
} pun;

static double pure_result(const bk_instr *instr, bk_type first_type, const double *x) {
  switch (instr->op) {
    case BK_OP_EQ: return x[0] == x[1];
    case BK_OP_NE: return x[0] != x[1];
    case BK_OP_LT: return x[0] < x[1];
    case BK_OP_LE: return x[0] <= x[1];
    case BK_OP_LT_U: return as_unsigned(x[0]) < as_unsigned(x[1]);
    case BK_OP_SELECT: return x[0] != 0 ? x[1] : x[2];
    case BK_OP_TO_FLOAT: return x[0];
    case BK_OP_TO_FLOAT_U: return as_unsigned(x[0]);
    case BK_OP_TO_INT: return fabs(x[0]) < 0x1p31 ? (int32_t)x[0] : INT32_MIN;
    case BK_OP_BITS:
      return wrap(first_type == BK_F32 ? (pun){.f32 = (float)x[0]}.u32
                                       : (pun){.f64 = x[0]}.u64 >> 32);
    case BK_OP_FROM_BITS:
      return instr->type == BK_F32 ? (pun){.u32 = as_unsigned(x[0])}.f32
                                   : (pun){.u64 = (uint64_t)as_unsigned(x[0]) << 32}.f64;
    default: break;
  }
  if (bk_is_float(instr->type)) return float_result(instr->op, instr->type, x);
  if (instr->type == BK_BOOL && instr->op == BK_OP_NOT) return x[0] == 0;
  return integer_result(instr->op, x);
}

static double leaf_value(const machine *m, const bk_instr *instr) {
  int64_t imm = instr->imm.i;
  switch (instr->op) {
    case BK_OP_CONST: return bk_is_float(instr->type) ? instr->imm.f : (double)imm;
    case BK_OP_THREAD: return m->thread[imm];
    case BK_OP_SIZE: return m->launch->size[imm];
    case BK_OP_LENGTH: return m->views[imm].length;
    default: break;
  }
  const bk_scalar *param = &m->launch->params[imm];
  if (instr->type == BK_I32) return param->i32;
  return instr->type == BK_F32 ? param->f32 : param->f64;
}

static void record_fault(test_faults *faults, bk_fault fault) {
  if (!faults) return;
  if (!faults->first.code) faults->first = fault;
  if (fault.code == faults->sought.code && fault.detail == faults->sought.detail) {
    faults->reached_sought = true;
  }
}

static double access_memory(const machine *m, const bk_instr *instr, const double *x) {
  const bk_device_view *view = &m->views[instr->imm.i];
  if (x[0] < 0 || x[0] >= view->length) return 0;
  bk_element element = m->ir->buffers[instr->imm.i].element;
  void *data = (char *)test_need(view->host) + view->offset;
  size_t index = (size_t)x[0];
  if (instr->op == BK_OP_LOAD) return test_element_read(element, data, index);
  bool adds = instr->op == BK_OP_ATOMIC_ADD;
  test_element_write(element, data, index,
                     adds ? x[1] + test_element_read(element, data, index) : x[1]);
  return 0;
}

static double evaluate(const machine *m, bk_value value) {
  const bk_instr *instr = &m->ir->instrs[value];
  const bk_value *operands = bk_operands(m->ir, value);
  double x[3] = {0};
  for (uint32_t i = 0; i < instr->count; i++) x[i] = m->values[operands[i]];
  bk_op_kind kind = bk_ops[instr->op].kind;
  if (kind == BK_KIND_LEAF) return leaf_value(m, instr);
  if (instr->op == BK_OP_FAIL) {
    record_fault(m->faults, (bk_fault){(int32_t)instr->imm.i, (int32_t)x[0]});
    return 0;
  }
  if (kind == BK_KIND_MEMORY || kind == BK_KIND_EFFECT) return access_memory(m, instr, x);
  double result = pure_result(instr, m->ir->instrs[operands[0]].type, x);
  return instr->type == BK_F32 ? (float)result : result;
}

static bk_value last_of(const machine *m, bk_value opener) {
  bk_value end = m->ends[opener];
  return m->ir->instrs[end].op == BK_OP_ELSE ? m->ends[end] : end;
}

static double *yields_of(const machine *m, bk_value opener) {
  return m->passed + m->ir->instrs[last_of(m, opener)].first;
}

// Hands the operands of `from`, after the first `skip`, to the block that `opener` began.
static void pass(const machine *m, bk_value opener, bk_value from, uint32_t skip) {
  for (uint32_t i = skip; i < m->ir->instrs[from].count; i++) {
    yields_of(m, opener)[i - skip] = m->values[bk_operands(m->ir, from)[i]];
  }
}

static bk_value run_block(machine *m, bk_value start);

// A loop's own value is its current iteration.
static void run_loop(machine *m, bk_value loop, double count) {
  pass(m, loop, loop, 1);
  for (int64_t iteration = 0; iteration < (int64_t)count; iteration++) {
    m->values[loop] = (double)iteration;
    bk_value stop = run_block(m, loop + 1);
    bool exited = stop != m->ends[loop];
    pass(m, loop, stop, exited);
    if (exited) return;
  }
}

// Gives the position of the `else`, `end_if`, `end_loop` or taken `exit` at which it stopped.
static bk_value run_block(machine *m, bk_value start) {
  bk_value at = start;
  for (; at < m->ir->count; at++) {
    const bk_instr *instr = &m->ir->instrs[at];
    if (bk_ops[instr->op].kind != BK_KIND_CONTROL) {
      m->values[at] = evaluate(m, at);
      continue;
    }
    if (instr->op == BK_OP_ELSE || instr->op == BK_OP_END_IF || instr->op == BK_OP_END_LOOP) break;
    bk_value first = bk_operands(m->ir, at)[0];
    switch (instr->op) {
      case BK_OP_IF:
        pass(m, at, run_block(m, (m->values[first] != 0 ? at : m->ends[at]) + 1), 0);
        at = last_of(m, at);
        break;
      case BK_OP_LOOP:
        run_loop(m, at, m->values[first]);
        at = last_of(m, at);
        break;
      case BK_OP_EXIT:
        if (m->values[first] != 0) return at;
        break;
      case BK_OP_ITERATION: m->values[at] = m->values[first]; break;
      default: m->values[at] = yields_of(m, first)[instr->imm.i]; break;
    }
  }
  return at;
}

static void match_blocks(const bk_ir *ir, bk_value *ends) {
  bk_value *open = test_need(calloc(ir->count + 1, sizeof *open));
  uint32_t depth = 0;
  for (bk_value at = 0; at < ir->count; at++) {
    bk_op op = ir->instrs[at].op;
    if (op == BK_OP_ELSE || op == BK_OP_END_IF || op == BK_OP_END_LOOP) ends[open[depth--]] = at;
    if (op == BK_OP_IF || op == BK_OP_ELSE || op == BK_OP_LOOP) open[++depth] = at;
  }
  free(open);
}

void test_interpret(const bk_ir *ir, const bk_launch *launch, test_faults *faults) {
  machine m = {.ir = ir, .launch = launch, .faults = faults};
  m.values = test_need(calloc(ir->count + 1, sizeof *m.values));
  m.passed = test_need(calloc(ir->operand_count + 1, sizeof *m.passed));
  m.ends = test_need(calloc(ir->count + 1, sizeof *m.ends));
  match_blocks(ir, m.ends);
  uint32_t bound = bk_ir_bound_buffers(ir);
  for (uint32_t i = 0; i < bound; i++) m.views[i] = launch->views[i];
  for (uint32_t i = bound; i < ir->buffer_count; i++) {
    m.views[i].length = ir->buffers[i].length;
    m.views[i].host = test_need(calloc((size_t)m.views[i].length + 1, sizeof(double)));
  }
  for (m.thread[2] = 0; m.thread[2] < launch->size[2]; m.thread[2]++) {
    for (m.thread[1] = 0; m.thread[1] < launch->size[1]; m.thread[1]++) {
      for (m.thread[0] = 0; m.thread[0] < launch->size[0]; m.thread[0]++) run_block(&m, 0);
    }
  }
  for (uint32_t i = bound; i < ir->buffer_count; i++) free(m.views[i].host);
  free(m.values);
  free(m.passed);
  free(m.ends);
}
