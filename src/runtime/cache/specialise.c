// Which facts a kernel's code is compiled for. Code is fastest when it knows every size and whole
// parameter, so it starts that way, and gives up on a fact only once it keeps changing.
#include <string.h>

#include "compiler/analysis/roles.h"
#include "runtime/launch/kernel.h"

enum {
  // How many changes a fact is allowed. Compiling takes a millisecond on the host, and a good part
  // of a second on a GPU.
  HOST_PATIENCE = 8,
  GPU_PATIENCE = 2,
  PLAIN_VALUE_PATIENCE = 2,  // for a parameter that shapes no loop and no index
};

// A launch of this many operations dwarfs a compilation on the host.
static const double HEAVY_OPERATIONS = 2e9;

static bool is_whole(const bk_cached_program *program, uint32_t fact) {
  uint32_t first_param = 3 + program->binding_count;
  return fact < first_param || program->ir->param_types[fact - first_param] == BK_I32;
}

static bool is_worth_knowing(const bk_kernel *kernel, uint32_t fact) {
  if (!is_whole(kernel->program, fact)) return false;
  return kernel->program->roles[fact] & BK_ROLE_SHAPE ||
         kernel->facts[fact].changes < PLAIN_VALUE_PATIENCE;
}

static void observe(bk_kernel *kernel, uint32_t index, double value) {
  bk_fact *fact = &kernel->facts[index];
  if (fact->value == value) return;
  fact->value = value;
  if (kernel->program->roles[index] & BK_ROLE_COUNT) kernel->work_is_stale = true;
  if (!kernel->epoch) return;
  if (is_worth_knowing(kernel, index)) kernel->epoch++;
  if (fact->changes < UINT8_MAX) fact->changes++;
}

// Gives how many there are.
static uint32_t list_values(const bk_task *task, double *values) {
  uint32_t count = 0;
  const bk_ir *ir = task->kernel->program->ir;
  for (int axis = 0; axis < 3; axis++) values[count++] = task->size[axis];
  for (uint32_t i = 0; i < task->operand_count; i++) {
    size_t length = task->operands[i].bytes / bk_element_size(ir->buffers[i].element);
    values[count++] = (double)length;
  }
  for (uint32_t i = 0; i < ir->param_count; i++) {
    values[count++] = bk_scalar_value(task->params[i], ir->param_types[i]);
  }
  return count;
}

bool bk_task_work(const bk_task *task, bk_work *work) {
  double values[BK_MAX_FACTS];
  list_values(task, values);
  return bk_estimate_work(task->kernel->program->ir, values, work);
}

bool bk_kernel_observe(const bk_task *task, bk_error *error) {
  bk_kernel *kernel = task->kernel;
  double values[BK_MAX_FACTS];
  uint32_t count = list_values(task, values);
  for (uint32_t i = 0; i < count; i++) observe(kernel, i, values[i]);
  if (!kernel->epoch) kernel->epoch = 1;
  if (!kernel->work_is_stale) return true;
  kernel->work_is_stale = !bk_estimate_work(kernel->program->ir, values, &kernel->work);
  return !kernel->work_is_stale || bk_fail_memory(error);
}

static int patience_on(const bk_kernel *kernel, const bk_device *device) {
  if (!device->is_host) return GPU_PATIENCE;
  const bk_fact *size = kernel->facts;
  double operations = kernel->work.operations * size[0].value * size[1].value * size[2].value;
  return operations > HEAVY_OPERATIONS ? INT32_MAX : HOST_PATIENCE;
}

// True if patience left something out.
static bool list_facts(const bk_kernel *kernel, int patience, int64_t *row) {
  bool generalised = false;
  for (uint32_t i = 0; i < kernel->program->fact_count; i++) {
    bool wanted = is_worth_knowing(kernel, i);
    bool steady = kernel->facts[i].changes < patience;
    row[i] = wanted && steady ? (int64_t)kernel->facts[i].value : BK_UNKNOWN;
    generalised |= wanted && !steady;
  }
  return generalised;
}

// Exact code that exists is always used. Leaves in `row` what to compile for otherwise.
static bk_variant *find(const bk_kernel *kernel, bk_device *device, int64_t *row) {
  list_facts(kernel, INT32_MAX, row);
  bk_variant *variant = bk_variant_find(kernel->program, device, row);
  if (variant || !list_facts(kernel, patience_on(kernel, device), row)) return variant;
  return bk_variant_find(kernel->program, device, row);
}

// The device's own, else a free one, else the last.
static bk_code_slot *slot_for(bk_kernel *kernel, const bk_device *device) {
  bk_code_slot *slot = kernel->slots;
  while (slot != &kernel->slots[BK_MAX_GPUS] && slot->variant && slot->variant->device != device) {
    slot++;
  }
  return slot;
}

static bk_variant *keep(bk_kernel *kernel, bk_variant *variant, uint64_t epoch) {
  if (!variant) return NULL;
  bk_code_slot *slot = slot_for(kernel, variant->device);
  bk_variant_release(slot->variant);
  *slot = (bk_code_slot){variant, epoch};
  return variant;
}

// Leaves `row` filled when it gives NULL.
static bk_variant *current_code(bk_kernel *kernel, bk_device *device, int64_t *row) {
  bk_code_slot *slot = slot_for(kernel, device);
  bk_variant *held = slot->variant && slot->variant->device == device ? slot->variant : NULL;
  if (held && slot->epoch == kernel->epoch) return held;
  bk_variant *found = find(kernel, device, row);
  if (found) return keep(kernel, found, kernel->epoch);
  // What it holds may be just that: still compiling, or gone from the program's cache.
  if (!held || memcmp(held->facts, row, kernel->program->fact_count * sizeof *row) != 0) {
    return NULL;
  }
  slot->epoch = kernel->epoch;
  return held;
}

bk_variant *bk_kernel_peek_code(bk_kernel *kernel, bk_device *device, bool request) {
  int64_t row[BK_MAX_FACTS];
  bk_variant *variant = current_code(kernel, device, row);
  if (variant || !request) return variant;
  return keep(kernel, bk_variant_request(kernel->program, device, row), kernel->epoch);
}

bk_variant *bk_kernel_compile(const bk_kernel *kernel, bk_device *device, const int64_t *facts,
                              bk_error *error) {
  bk_context *context = kernel->context;
  double start = bk_context_now(context);
  bk_env_unlock(context->env);
  bk_variant *variant = bk_variant_compile(kernel->program, device, facts, error);
  bk_env_lock(context->env);
  bk_meter meter = {context, kernel->name, 0};
  if (variant) bk_profile_add(&meter, BK_EVENT_COMPILE, device, start, 0, -1);
  return variant;
}

bk_variant *bk_kernel_code(bk_kernel *kernel, bk_device *device, bk_error *error) {
  int64_t row[BK_MAX_FACTS];
  bk_variant *variant = current_code(kernel, device, row);
  if (variant && variant->state != BK_VARIANT_READY) {
    memcpy(row, variant->facts, kernel->program->fact_count * sizeof *row);
    variant = NULL;
  }
  if (!variant) {
    uint64_t epoch = kernel->epoch;
    variant = keep(kernel, bk_kernel_compile(kernel, device, row, error), epoch);
    if (!variant) return NULL;
  }
  variant->references++;
  return variant;
}
