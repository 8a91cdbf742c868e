// Sums by way of subgroups, whose threads add their values up without memory or barriers. Only each
// subgroup's total passes through shared memory. Their size is left to the driver.
#include "compiler/gpu/share/share.h"

static bk_value ask(bk_builder *builder, bk_subgroup_question question, int32_t most) {
  return bk_assume(builder, bk_leaf(builder, BK_OP_SUBGROUP, question), (bk_interval){0, most});
}

bk_value bk_number_by_subgroups(bk_builder *builder, int32_t threads) {
  return ask(builder, BK_SUBGROUP_THREAD, threads - 1);
}

void bk_sum_by_subgroups(bk_sharer *s, bk_value *values, uint32_t count, bk_value *totals) {
  bk_builder *builder = s->builder;
  int32_t threads = s->group.count;
  bk_value own = ask(builder, BK_SUBGROUP_NUMBER, threads - 1);
  uint32_t arrays[BK_MAX_REDUCED];
  bk_value parts[BK_MAX_REDUCED] = {0};
  bk_value sums[2 * BK_MAX_REDUCED] = {0};  // of all subgroups, and then of the earlier ones
  bk_share_arrays(s, values, count, arrays);
  for (uint32_t i = 0; i < count; i++) {
    parts[i] = bk_unary(builder, BK_OP_SUM_ALL, values[i]);
    sums[i] = bk_zero(builder, bk_built(builder, values[i])->type);
    sums[count + i] = bk_unary(builder, BK_OP_SUM_BEFORE, values[i]);
  }
  bk_open_if(builder, bk_with_int(builder, BK_OP_EQ, ask(builder, BK_SUBGROUP_LANE, threads), 0));
  for (uint32_t i = 0; i < count; i++) bk_store(builder, arrays[i], own, parts[i]);
  bk_close_branch(builder);
  bk_barrier(builder);

  // The bound is for the estimate of a thread's work.
  bk_value subgroups = bk_leaf(builder, BK_OP_SUBGROUP, BK_SUBGROUP_COUNT);
  subgroups = bk_with_int(builder, BK_OP_MIN, subgroups, threads);
  bk_value other = bk_open_loop(builder, subgroups, sums, NULL, 2 * count);
  bk_value is_earlier = bk_binary(builder, BK_OP_LT, other, own);
  for (uint32_t i = 0; i < 2 * count; i++) {
    bk_value carried = other + 1 + i;
    sums[i] = bk_binary(builder, BK_OP_ADD, carried, bk_load(builder, arrays[i % count], other));
    if (i >= count) sums[i] = bk_select(builder, is_earlier, sums[i], carried);
  }
  bk_value first = bk_close_loop(builder, sums, 2 * count);
  bk_barrier(builder);
  for (uint32_t i = 0; i < count; i++) {
    values[i] = first + count + i;
    totals[i] = first + i;
  }
}
