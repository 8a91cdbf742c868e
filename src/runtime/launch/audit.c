#include "runtime/launch/audit.h"

#include <string.h>

#include "base/alloc.h"
#include "runtime/launch/agreement.h"
#include "runtime/launch/kernel.h"

// Even wrong code may turn zeros into zeros, so a blank result shows little. But some always are.
enum { BLANKS_TO_TRUST = 8 };

typedef struct {
  bk_task task;
  bool faulted;
  bk_operand operands[];  // the task's, but with arrays of its own for those that are written
} rehearsal;

static void free_rehearsal(rehearsal *r) {
  for (uint32_t i = 0; r && i < r->task.operand_count; i++) {
    if (bk_operand_is_written(&r->operands[i])) bk_free(r->operands[i].host);
  }
  bk_free(r);
}

// Outside the context's limit, under which the call itself must still fit.
static rehearsal *create_rehearsal(const bk_task *task) {
  rehearsal *r = bk_alloc(1, sizeof *r + task->operand_count * sizeof *r->operands);
  if (!r) return NULL;
  r->task = *task;
  r->task.operands = r->operands;
  r->task.timed = false;
  for (uint32_t i = 0; i < task->operand_count; i++) {
    const bk_operand *real = &task->operands[i];
    if (!bk_operand_is_written(real)) {
      r->operands[i] = *real;
      continue;
    }
    r->operands[i] = (bk_operand){
        .host = bk_alloc(real->bytes + 1, 1), .bytes = real->bytes, .space = real->space};
    if (r->operands[i].host) continue;
    free_rehearsal(r);
    return NULL;
  }
  return r;
}

static bool copy_old_contents(const bk_operand *real, void *to, bk_meter *meter,
                              bk_failure *failure) {
  bk_storage *storage = real->inherits ? real->replaced : real->storage;
  if (storage) {
    return bk_storage_read(storage, real->offset, bk_place_at(to, 0), real->bytes, meter, failure);
  }
  memcpy(to, (char *)real->host + real->offset, real->bytes);
  return true;
}

static bool rehearse(rehearsal *r, bk_task *task, bk_variant *variant, bk_failure *failure) {
  for (uint32_t i = 0; i < task->operand_count; i++) {
    const bk_operand *real = &task->operands[i];
    if (real->space != BK_SPACE_UPDATE || !real->bytes) continue;
    if (!copy_old_contents(real, r->operands[i].host, &r->task.meter, failure)) return false;
  }
  bool ran = bk_task_run_on(&r->task, variant, 0, failure);
  task->meter = r->task.meter;
  // The host will tell whether the fault is the kernel's own.
  r->faulted = !ran && failure->error.status == BK_ERROR_KERNEL;
  if (r->faulted) failure->fault = failure->detail = 0;
  return ran || r->faulted;
}

static bool run_on_host(bk_task *task, const int64_t *facts, bk_failure *failure) {
  const bk_kernel *kernel = task->kernel;
  bk_device *host = bk_host(kernel->context->env->system);
  bk_variant *code = bk_variant_find(kernel->program, host, facts);
  if (!code) code = bk_kernel_compile(kernel, host, facts, &failure->error);
  task->timed = false;
  bool ran = code && bk_task_run_on(task, code, kernel->context->cpu_threads, failure);
  bk_variant_release(code);
  task->delivered |= !ran;  // there is nowhere left to fall back to
  return ran;
}

static const char *result_of(const bk_operand *real, const bk_device *host) {
  const char *start = real->storage ? bk_storage_on(real->storage, host)->host : real->host;
  return start + real->offset;
}

// False when the results differ. Otherwise tells whether they show anything.
static bool agrees(const rehearsal *r, const bk_task *task, bool *is_blank, bk_error *mismatch) {
  const bk_kernel *kernel = task->kernel;
  const char *name = kernel->name[0] ? kernel->name : "a kernel";
  if (r->faulted) {
    return bk_fail(mismatch, BK_ERROR_MISMATCH, "a loop of %s ran out there, and not on the CPU",
                   name);
  }
  const bk_ir *ir = kernel->program->ir;
  double leeway = bk_leeway_of(ir);
  for (uint32_t i = 0; i < task->operand_count; i++) {
    const bk_operand *real = &task->operands[i];
    if (!bk_operand_is_written(real) || !real->bytes) continue;
    bk_element element = ir->buffers[i].element;
    const char *expected = result_of(real, bk_host(kernel->context->env->system));
    bk_agreement found = bk_compare_results(
        r->operands[i].host, expected, real->bytes / bk_element_size(element), element, leeway);
    *is_blank &= found.is_blank;
    if (!found.differs) continue;
    return bk_fail(mismatch, BK_ERROR_MISMATCH,
                   "element %zu of %s was %.10g there, and %.10g on the CPU", found.at, name,
                   found.actual, found.expected);
  }
  return true;
}

// Other threads audit the same code, and no good result outweighs a bad one.
static void judge(const rehearsal *r, const bk_task *task, bk_variant *variant,
                  bk_error *mismatch) {
  bool is_blank = true;
  if (!agrees(r, task, &is_blank, mismatch)) {
    variant->trust = BK_DISTRUSTED;
  } else if (!is_blank || ++variant->blank_audits >= BLANKS_TO_TRUST) {
    bk_trust unknown = BK_UNAUDITED;
    atomic_compare_exchange_strong(&variant->trust, &unknown, BK_TRUSTED);
  }
}

bool bk_audit(bk_task *task, bk_variant *variant, bk_error *mismatch, bk_failure *failure) {
  mismatch->status = BK_OK;
  if (variant->trust == BK_DISTRUSTED) {
    return bk_fail(&failure->error, BK_ERROR_MISMATCH, "its result was not the CPU's");
  }
  // Without room for one, the host runs this launch, and a later one is audited.
  rehearsal *r = create_rehearsal(task);
  bool ran =
      (!r || rehearse(r, task, variant, failure)) && run_on_host(task, variant->facts, failure);
  if (ran && r) judge(r, task, variant, mismatch);
  free_rehearsal(r);
  return ran;
}
