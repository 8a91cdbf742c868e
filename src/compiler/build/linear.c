#include "compiler/build/linear.h"

#include <math.h>

static int32_t wrap(int64_t value) { return (int32_t)(uint32_t)value; }

static bool add_term(bk_linear *form, bk_value value, int64_t factor) {
  factor = wrap(factor + bk_linear_remove(form, value));
  if (!factor) return true;
  if (form->count == BK_MAX_TERMS) return false;
  form->terms[form->count++] = (bk_term){value, (int32_t)factor};
  return true;
}

int32_t bk_linear_remove(bk_linear *form, bk_value value) {
  for (int i = 0; i < form->count; i++) {
    if (form->terms[i].value != value) continue;
    int32_t factor = form->terms[i].factor;
    form->terms[i] = form->terms[--form->count];
    return factor;
  }
  return 0;
}

bool bk_linear_add(bk_linear *form, const bk_linear *other, int32_t factor) {
  form->constant = wrap(form->constant + (int64_t)other->constant * factor);
  for (int i = 0; i < other->count; i++) {
    bk_term term = other->terms[i];
    if (!add_term(form, term.value, (int64_t)term.factor * factor)) return false;
  }
  return true;
}

static bool add_summand(const bk_program *program, bk_linear *form, bk_value value, int sign) {
  const bk_node *node = &program->nodes[value];
  int32_t constant = 0;
  if (bk_is_int(program, value, &constant)) {
    form->constant = wrap(form->constant + (int64_t)constant * sign);
    return true;
  }
  if (node->opaque) return add_term(form, value, sign);
  if (node->op == BK_OP_NEG) return add_term(form, node->operands[0], -sign);
  if (node->op == BK_OP_MUL && bk_is_int(program, node->operands[1], &constant)) {
    return add_term(form, node->operands[0], (int64_t)constant * sign);
  }
  return add_term(form, value, sign);
}

bk_linear bk_linear_of(const bk_program *program, bk_value value) {
  bk_linear form = {0};
  bk_value rest = value;
  for (int steps = 0; steps <= BK_MAX_TERMS; steps++) {
    const bk_node *node = &program->nodes[rest];
    if (node->opaque || (node->op != BK_OP_ADD && node->op != BK_OP_SUB)) {
      if (add_summand(program, &form, rest, 1)) return form;
      break;
    }
    if (!add_summand(program, &form, node->operands[1], node->op == BK_OP_ADD ? 1 : -1)) break;
    rest = node->operands[0];
  }
  return (bk_linear){.count = 1, .terms = {{value, 1}}};
}

void bk_linear_bounds(const bk_program *program, const bk_linear *form, double *low, double *high) {
  *low = *high = form->constant;
  for (int i = 0; i < form->count; i++) {
    bk_interval range = program->nodes[form->terms[i].value].range;
    double factor = form->terms[i].factor;
    *low += fmin(factor * range.low, factor * range.high);
    *high += fmax(factor * range.low, factor * range.high);
  }
}

static uint64_t rank(const bk_builder *builder, bk_value value) {
  const bk_node *node = bk_built(builder, value);
  uint64_t group = node->op == BK_OP_LANE ? 2 : node->varying;
  return group << 60 | (uint64_t)builder->places.items[value].depth << 32 | value;
}

static bk_value exactly(bk_builder *builder, bk_op op, bk_value a, bk_value b) {
  return bk_emit_exactly(builder, op, BK_I32, 0, (bk_value[]){a, b}, 2);
}

bk_value bk_linear_emit(bk_builder *builder, const bk_linear *form) {
  bk_term terms[BK_MAX_TERMS];
  for (int i = 0; i < form->count; i++) {
    int at = i;
    uint64_t own = rank(builder, form->terms[i].value);
    for (; at > 0 && rank(builder, terms[at - 1].value) > own; at--) terms[at] = terms[at - 1];
    terms[at] = form->terms[i];
  }
  bk_value sum = BK_NONE;
  for (int i = 0; i < form->count; i++) {
    bk_term term = terms[i];
    if (term.factor == -1) {
      sum = i ? exactly(builder, BK_OP_SUB, sum, term.value)
              : bk_emit_exactly(builder, BK_OP_NEG, BK_I32, 0, &term.value, 1);
      continue;
    }
    if (term.factor != 1) {
      term.value = exactly(builder, BK_OP_MUL, term.value, bk_int(builder, term.factor));
    }
    sum = i ? exactly(builder, BK_OP_ADD, sum, term.value) : term.value;
  }
  if (sum == BK_NONE) return bk_int(builder, form->constant);
  return form->constant ? exactly(builder, BK_OP_ADD, sum, bk_int(builder, form->constant)) : sum;
}

// (i / w) * w + i % w is i: a flat index that was taken apart and put together again.
static void rejoin_divisions(const bk_program *program, bk_linear *form) {
  for (int r = 0; r < form->count; r++) {
    const bk_node *rem = &program->nodes[form->terms[r].value];
    int32_t divisor = 0;
    if (rem->op != BK_OP_REM_U || !bk_is_int(program, rem->operands[1], &divisor)) continue;
    for (int q = 0; divisor && q < form->count; q++) {
      const bk_node *quot = &program->nodes[form->terms[q].value];
      if (quot->op != BK_OP_QUOT_U || quot->operands[0] != rem->operands[0] ||
          quot->operands[1] != rem->operands[1] ||
          form->terms[q].factor != (int64_t)form->terms[r].factor * divisor) {
        continue;
      }
      bk_linear joined = *form;
      bk_linear whole = bk_linear_of(program, rem->operands[0]);
      bk_linear_remove(&joined, form->terms[q].value);
      if (!bk_linear_add(&joined, &whole, bk_linear_remove(&joined, form->terms[r].value))) return;
      *form = joined;
      r = -1;
      break;
    }
  }
}

// Multiplying out a sum of data would only make more multiplications.
static bool is_sum_of_data(const bk_program *program, const bk_linear *form) {
  int data = 0;
  for (int i = 0; i < form->count; i++) {
    bk_op op = program->nodes[form->terms[i].value].op;
    if (op == BK_OP_LANE || op == BK_OP_THREAD || op == BK_OP_ITERATION) return false;
    data += op == BK_OP_LOAD || op == BK_OP_XOR || op == BK_OP_SHR_U || op == BK_OP_SELECT;
  }
  return data > 1;
}

bk_value bk_fold_sum(bk_builder *builder, const bk_node *node) {
  const bk_program *program = &builder->program;
  bk_linear first = bk_linear_of(program, node->operands[0]);
  bk_linear form = {0};
  int32_t factor = -1;
  if (node->op == BK_OP_ADD || node->op == BK_OP_SUB) {
    bk_linear second = bk_linear_of(program, node->operands[1]);
    form = first;
    if (!bk_linear_add(&form, &second, node->op == BK_OP_ADD ? 1 : -1)) return BK_NONE;
    rejoin_divisions(program, &form);
    return bk_linear_emit(builder, &form);
  }
  if (node->op == BK_OP_MUL && !bk_is_int(program, node->operands[1], &factor)) return BK_NONE;
  if (factor != 1 && is_sum_of_data(program, &first)) return BK_NONE;
  bk_linear_add(&form, &first, factor);
  return bk_linear_emit(builder, &form);
}

static int64_t gcd(int64_t a, int64_t b) {
  while (b) {
    int64_t rest = a % b;
    a = b;
    b = rest;
  }
  return a < 0 ? -a : a;
}

// Writes `form` as granule * coarse + fine, and says whether `fine` stays below the granule.
static bool split(const bk_program *program, const bk_linear *form, int32_t granule,
                  bk_linear *coarse, bk_linear *fine) {
  *coarse = *fine = (bk_linear){0};
  for (int i = 0; i < form->count; i++) {
    bk_term term = form->terms[i];
    if (term.factor % granule) {
      add_term(fine, term.value, term.factor);
    } else {
      add_term(coarse, term.value, term.factor / granule);
    }
  }
  double low = 0;
  double high = 0;
  fine->constant = form->constant;
  bk_linear_bounds(program, fine, &low, &high);
  double whole = floor(low / granule);
  if (high - whole * granule >= granule || fabs(low) > INT32_MAX / 2.0) return false;
  coarse->constant = (int32_t)whole;
  fine->constant = wrap(form->constant - (int64_t)coarse->constant * granule);
  return true;
}

bk_value bk_fold_division(bk_builder *builder, bk_op op, bk_value dividend, int32_t divisor) {
  const bk_program *program = &builder->program;
  bk_linear form = bk_linear_of(program, dividend);
  double low = 0;
  double high = 0;
  bk_linear_bounds(program, &form, &low, &high);
  if (low < 0 || high > INT32_MAX) return BK_NONE;
  for (int i = -1; i < form.count; i++) {
    int32_t granule = i < 0 ? divisor : (int32_t)gcd(divisor, form.terms[i].factor);
    bk_linear coarse;
    bk_linear fine;
    if (granule == 1 || !split(program, &form, granule, &coarse, &fine)) continue;
    bk_value part = bk_with_int(builder, op, bk_linear_emit(builder, &coarse), divisor / granule);
    if (op == BK_OP_QUOT_U) return part;
    return bk_binary(builder, BK_OP_ADD, bk_with_int(builder, BK_OP_MUL, part, granule),
                     bk_linear_emit(builder, &fine));
  }
  return BK_NONE;
}
