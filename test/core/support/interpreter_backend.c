#include <string.h>

#include "base/alloc.h"
#include "differential.h"
#include "interpreter.h"
#include "ir_text.h"

static const bk_device_info description = {
    .name = "interpreter", .unified_memory = true, .has_f64 = true, .keeps_nan = true};

static size_t list(bk_device_info *devices, size_t capacity, bk_error *why) {
  (void)why;
  if (capacity) devices[0] = description;
  return 1;
}

static bk_backend_device *open_device(size_t index, bk_error *error) {
  (void)index;
  bk_backend_device *device = bk_alloc(1, sizeof *device);
  if (device)
    *device = (bk_backend_device){.backend = &test_interpreter_backend, .info = description};
  if (!device) bk_fail_memory(error);
  return device;
}

static void close_device(bk_backend_device *device) { bk_free(device); }

// The code is a copy of the program.
static bk_code *compile(bk_backend_device *device, const bk_compile_request *request,
                        bk_error *error) {
  (void)device;
  const bk_ir *ir = request->ir;
  bk_ir *copy = bk_ir_create(ir);
  for (bk_value at = 0; copy && at < ir->count; at++) {
    const bk_instr *instr = &ir->instrs[at];
    if (!bk_ir_append(copy, instr->op, instr->type, instr->imm, bk_operands(ir, at),
                      instr->count)) {
      bk_ir_free(copy);
      copy = NULL;
    }
  }
  if (!copy) bk_fail_memory(error);
  return (bk_code *)copy;
}

static void free_code(bk_backend_device *device, bk_code *code) {
  (void)device;
  bk_ir_free((bk_ir *)code);
}

static bool can_fault(const bk_code *code) {
  return test_count_op((const bk_ir *)code, BK_OP_FAIL) > 0;
}

static bool run(bk_backend_device *device, bk_code *code, const bk_launch *launch,
                bk_error *error) {
  (void)device;
  (void)error;
  test_faults faults = {0};
  test_interpret((const bk_ir *)code, launch, &faults);
  if (faults.first.code) {
    memcpy((char *)launch->fault.host + launch->fault.offset, &faults.first, sizeof faults.first);
  }
  if (launch->device_seconds) *launch->device_seconds = -1;
  return true;
}

const bk_backend test_interpreter_backend = {
    .label = {.name = "interpreter"},
    .is_host = true,
    .list = list,
    .open = open_device,
    .close = close_device,
    .compile = compile,
    .free_code = free_code,
    .can_fault = can_fault,
    .launch = run,
};
