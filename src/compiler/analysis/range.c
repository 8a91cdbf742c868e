#include "compiler/analysis/range.h"

static bk_interval spanning(int64_t a, int64_t b, int64_t c, int64_t d) {
  return bk_interval_between(bk_min(bk_min(a, b), bk_min(c, d)),
                             bk_max(bk_max(a, b), bk_max(c, d)));
}

static int64_t magnitude(bk_interval range) { return bk_max(-(int64_t)range.low, range.high); }

static int64_t unsigned_high(bk_interval range) {
  return range.low >= 0 ? range.high : (int64_t)UINT32_MAX;
}

static int64_t ones_covering(int64_t value) {
  int64_t ones = 0;
  while (ones < value) ones = 2 * ones + 1;
  return ones;
}

static bk_interval element_range(bk_element element) {
  switch (element) {
    case BK_ELEMENT_I16: return (bk_interval){INT16_MIN, INT16_MAX};
    case BK_ELEMENT_U16: return (bk_interval){0, UINT16_MAX};
    case BK_ELEMENT_I8: return (bk_interval){INT8_MIN, INT8_MAX};
    case BK_ELEMENT_U8: return (bk_interval){0, UINT8_MAX};
    default: return BK_ANY_INT;
  }
}

static bk_interval known_or(int64_t fact, bk_interval otherwise) {
  return fact == BK_UNKNOWN ? otherwise : bk_interval_between(fact, fact);
}

static bk_interval leaf_range(const bk_program *program, const bk_node *node) {
  const bk_facts *facts = program->facts;
  int64_t imm = node->imm.i;
  switch (node->op) {
    case BK_OP_CONST: return bk_interval_between(imm, imm);
    case BK_OP_THREAD: return program->threads[imm];
    case BK_OP_SIZE: return known_or(facts->size[imm], (bk_interval){1, INT32_MAX});
    case BK_OP_PARAM: return known_or(facts->params ? facts->params[imm] : BK_UNKNOWN, BK_ANY_INT);
    case BK_OP_LENGTH:
      return known_or(bk_known_length(program, (uint32_t)imm), (bk_interval){0, INT32_MAX});
    case BK_OP_LANE: return bk_interval_between(0, imm - 1);
    default: return (bk_interval){0, INT32_MAX};
  }
}

static bk_interval division_range(bk_op op, bk_interval a, bk_interval b) {
  bool is_signed = op == BK_OP_QUOT || op == BK_OP_REM;
  if (op == BK_OP_QUOT || op == BK_OP_QUOT_U) {
    if (b.low > 0 && (is_signed || a.low >= 0)) {
      return spanning(a.low / b.low, a.low / b.high, a.high / b.low, a.high / b.high);
    }
    if (is_signed) return bk_interval_between(-magnitude(a), magnitude(a));
    if (a.low >= 0) return (bk_interval){0, a.high};
    return b.low > 0 ? bk_interval_between(0, UINT32_MAX / (uint32_t)b.low) : BK_ANY_INT;
  }
  int64_t most = bk_max(magnitude(b) - 1, 0);
  if (is_signed) {
    return bk_interval_between(bk_max(bk_min(a.low, 0), -most), bk_min(bk_max(a.high, 0), most));
  }
  int64_t by_dividend = unsigned_high(a);
  return bk_interval_between(0, b.low >= 0 ? bk_min(by_dividend, most) : by_dividend);
}

static bk_interval bitwise_range(bk_op op, bk_interval a, bk_interval b) {
  if (op == BK_OP_AND) return bk_interval_between(0, bk_min(unsigned_high(a), unsigned_high(b)));
  if (a.low < 0 || b.low < 0) return BK_ANY_INT;
  return bk_interval_between(0, ones_covering(bk_max(a.high, b.high)));
}

static bk_interval shift_range(bk_op op, bk_interval a, bk_interval b) {
  bool fixed = b.low == b.high;
  int count = b.low & 31;
  if (op == BK_OP_SHR_U && a.low < 0) {
    return fixed ? bk_interval_between(0, UINT32_MAX >> count) : BK_ANY_INT;
  }
  if (fixed) return (bk_interval){a.low >> count, a.high >> count};
  return bk_interval_between(bk_min(a.low, 0), bk_max(a.high, 0));
}

bk_interval bk_interval_of(const bk_program *program, const bk_node *node) {
  if (!node->count) return leaf_range(program, node);
  bk_interval a = program->nodes[node->operands[0]].range;
  bk_interval b = program->nodes[node->operands[node->count - 1]].range;
  int64_t low = a.low;
  int64_t high = a.high;
  switch (node->op) {
    case BK_OP_ADD: return bk_interval_between(low + b.low, high + b.high);
    case BK_OP_SUB: return bk_interval_between(low - b.high, high - b.low);
    case BK_OP_MUL: return spanning(low * b.low, low * b.high, high * b.low, high * b.high);
    case BK_OP_NEG: return bk_interval_between(-high, -low);
    case BK_OP_NOT: return bk_interval_between(-high - 1, -low - 1);
    case BK_OP_ABS: return bk_interval_between(0, magnitude(a));
    case BK_OP_MIN: return bk_interval_between(bk_min(low, b.low), bk_min(high, b.high));
    case BK_OP_MAX: return bk_interval_between(bk_max(low, b.low), bk_max(high, b.high));
    case BK_OP_QUOT:
    case BK_OP_REM:
    case BK_OP_QUOT_U:
    case BK_OP_REM_U: return division_range(node->op, a, b);
    case BK_OP_MUL_MOD_U: return division_range(BK_OP_REM_U, BK_ANY_INT, b);
    case BK_OP_AND:
    case BK_OP_OR:
    case BK_OP_XOR: return bitwise_range(node->op, a, b);
    case BK_OP_SHR:
    case BK_OP_SHR_U: return shift_range(node->op, a, b);
    case BK_OP_SELECT: return bk_interval_union(program->nodes[node->operands[1]].range, b);
    case BK_OP_BLEND: return bk_interval_union(a, b);
    case BK_OP_PERMUTE:
    case BK_OP_FIRST_LANE: return a;
    case BK_OP_LOAD:
      if (node->imm.i & BK_ACCESS_WORDS) return BK_ANY_INT;
      return element_range(program->decls->buffers[bk_buffer_of(node)].element);
    default: return BK_ANY_INT;
  }
}
