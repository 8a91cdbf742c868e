#include "placement/demand.h"

#include "runtime/launch/kernel.h"

static double larger(double a, double b) { return a > b ? a : b; }

bk_demand bk_demand_of(const bk_task *task) {
  const bk_work *work = &task->kernel->work;
  bk_demand demand = {.thread_operations = work->operations, .doubles = work->doubles};
  demand.operations = demand.thread_operations * task->size[0] * task->size[1] * task->size[2];
  for (uint32_t i = 0; i < task->operand_count; i++) {
    const bk_operand *operand = &task->operands[i];
    double bytes = (double)operand->bytes;
    double held = operand->storage ? (double)operand->storage->bytes : bytes;
    demand.bytes += bytes;
    demand.footprint += held;
    demand.largest = larger(demand.largest, held);
    bool written = bk_operand_is_written(operand);
    bool read = operand->space != BK_SPACE_OUTPUT;
    if (operand->storage) {
      demand.resident_output += written ? bytes : 0;
    } else {
      demand.uploaded += read ? bytes : 0;
      demand.downloaded += written ? bytes : 0;
      demand.transfers += read + written;
    }
  }
  return demand;
}

bk_estimate bk_estimate_launch(const bk_demand *demand, const bk_costs *costs) {
  double arithmetic = larger(demand->operations * costs->operation,
                             demand->thread_operations * costs->serial_operation);
  return (bk_estimate){
      .overhead = costs->launch + demand->transfers * costs->transfer +
                  demand->uploaded * costs->upload_byte + demand->downloaded * costs->download_byte,
      .compute = arithmetic + demand->bytes * costs->byte,
  };
}

double bk_estimate_moves(const bk_task *task, const bk_device *device, const bk_costs *costs,
                         double caution) {
  bk_system *system = task->kernel->context->env->system;
  double seconds = 0;
  for (uint32_t i = 0; i < task->operand_count; i++) {
    const bk_operand *operand = &task->operands[i];
    const bk_storage *storage = operand->inherits ? operand->replaced : operand->storage;
    if (!storage || !storage->copies || bk_operand_replaces_all(operand)) continue;
    if (bk_storage_on(storage, device)) continue;
    double bytes = (double)storage->bytes;
    double move = costs->transfer + bytes * costs->upload_byte;
    if (!bk_storage_on(storage, bk_host(system))) {
      const bk_device *holder = storage->copies->heap->device;
      const bk_costs *from = bk_survey_costs(system, holder);
      move += from->transfer + bytes * from->download_byte;
    }
    seconds += move / (1 + storage->uses / caution);
  }
  return seconds;
}

bool bk_demand_fits(const bk_demand *demand, double iterations, const bk_context *context,
                    const bk_device *gpu) {
  const bk_device_info *info = &gpu->info;
  if (gpu->failed) return false;
  if (info->loop_limit && iterations >= (double)info->loop_limit) return false;
  return demand->largest <= (double)info->max_buffer &&
         demand->footprint <= (double)bk_heap_limit(context, gpu);
}
