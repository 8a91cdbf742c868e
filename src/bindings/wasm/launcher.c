// Runs launches with the code that `simd` uses. JavaScript finds room for each launch's record, and
// fills it through these functions, so it knows no struct's layout.
#include "backends/cpu/launch.h"
#include "bindings/wasm/binding.h"

// Calls a routine of the module that lies at `module`. False if that threw.
IMPORT("call")
bool call(uint32_t id, const uint8_t *module, size_t size, uint32_t offset, void *frame);

typedef struct {
  bk_launch launch;
  const bk_simd_code *code;
  bk_stop stop;
  bk_fault fault;
  bk_status status;
  bk_scalar *params;
  bk_device_view views[];
} record;

// Each thread keeps the modules that it has compiled under their ids, as addresses are used again.
typedef struct {
  uint32_t id;
  size_t size;
  const uint8_t *bytes;
} kernel_module;

typedef struct {
  kernel_module module;
  _Alignas(8) bk_simd_code code;
} installed_code;

static atomic_bool has_thrown;

void bk_call_code(const void *code, uint32_t offset, void *frame) {
  const kernel_module *module = code;
  if (!call(module->id, module->bytes, module->size, offset, frame)) has_thrown = true;
}

// Where the compiler's bk_simd_code goes in a kernel's block. The module may follow it.
EXPORT("codeOffset") size_t code_offset(void) { return offsetof(installed_code, code); }

EXPORT("install") void install(installed_code *block, uint32_t id, size_t module_size) {
  block->module = (kernel_module){id, module_size, (const uint8_t *)(block + 1)};
  block->code.code = (uint8_t *)&block->module;
}

EXPORT("recordBytes") size_t record_bytes(size_t views, size_t params) {
  return sizeof(record) + views * sizeof(bk_device_view) + (params + 1) * sizeof(bk_scalar);
}

EXPORT("begin")
void begin(record *r, const installed_code *block, size_t views, int threads, int32_t x, int32_t y,
           int32_t z) {
  size_t params_at = (record_bytes(views, 0) - 1) / sizeof(bk_scalar);
  *r = (record){.code = &block->code, .params = (bk_scalar *)(void *)r + params_at};
  r->launch = (bk_launch){.size = {x, y, z},
                          .views = r->views,
                          .params = r->params,
                          .fault = {.host = &r->fault},
                          .cpu_threads = threads,
                          .stop = &r->stop};
}

EXPORT("setView") void set_view(record *r, size_t n, void *data, int32_t length) {
  r->views[n] = (bk_device_view){.host = data, .length = length};
}

EXPORT("i32") void set_i32(record *r, size_t n, int32_t value) { r->params[n].i32 = value; }
EXPORT("f32") void set_f32(record *r, size_t n, float value) { r->params[n].f32 = value; }
EXPORT("f64") void set_f64(record *r, size_t n, double value) { r->params[n].f64 = value; }

EXPORT("run") void run(record *r) {
  bk_error error;
  bk_spare_workspace spare = NULL;
  error.status = BK_OK;
  has_thrown = false;
  bk_simd_launch(r->code, &r->launch, r->launch.cpu_threads, &spare, &error);
  r->status = has_thrown ? BK_ERROR_DEVICE : r->fault.code ? BK_ERROR_KERNEL : error.status;
}

EXPORT("stop") void stop(record *r) { bk_stop_request(&r->stop); }
EXPORT("status") bk_status status(const record *r) { return r->status; }
EXPORT("faultCode") int32_t fault_code(const record *r) { return r->fault.code; }
EXPORT("faultDetail") int32_t fault_detail(const record *r) { return r->fault.detail; }
