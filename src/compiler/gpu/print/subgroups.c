// Subgroups' operations, as cl_khr_subgroups spells them.
#include "compiler/gpu/print/printer.h"

static const char *const answers[] = {
    [BK_SUBGROUP_NUMBER] = "get_sub_group_id()",
    [BK_SUBGROUP_COUNT] = "get_num_sub_groups()",
    [BK_SUBGROUP_LANE] = "get_sub_group_local_id()",
    [BK_SUBGROUP_THREAD] =
        "get_sub_group_id() * get_max_sub_group_size() + get_sub_group_local_id()",
};

bool bk_print_subgroup_operation(const bk_printer *p, bk_value value) {
  const bk_instr *instr = &p->ir->instrs[value];
  const char *pattern = NULL;
  if (instr->op == BK_OP_SUBGROUP) pattern = answers[instr->imm.i];
  if (instr->op == BK_OP_SUM_ALL) pattern = "sub_group_reduce_add($0)";
  if (instr->op == BK_OP_SUM_BEFORE) pattern = "sub_group_scan_exclusive_add($0)";
  if (pattern) bk_print_pattern(p, pattern, bk_operands(p->ir, value));
  return pattern != NULL;
}
