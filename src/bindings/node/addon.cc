#include "bindings/node/addon.h"

#include <algorithm>
#include <cstdlib>
#include <string>

#include "bindings/node/completions.h"

namespace breakeven {
namespace {

constexpr int64_t kReportStep = 256 << 10;
constexpr uint64_t kGrowthAllowance = 96 << 20;
constexpr size_t kBytesPerPoll = 1024;
// Some versions of V8 abort the process on a step of 32 GiB.
constexpr int64_t kLargestStep = int64_t{16} << 30;

void AdjustExternalMemory(napi_env env, int64_t change) {
  while (change != 0) {
    const int64_t step = std::clamp(change, -kLargestStep, kLargestStep);
    int64_t total = 0;
    napi_adjust_external_memory(env, step, &total);
    change -= step;
  }
}

Napi::Value PrepareExit(Addon &addon, const Napi::CallbackInfo & /*info*/) {
  PrepareProcessExit();
  return addon.env.Undefined();
}

Napi::Value Open(const Napi::CallbackInfo &info) {
  Napi::Env env = info.Env();
  auto *addon = new Addon(env, info[0].As<Napi::Object>());
  env.AddCleanupHook([addon] { delete addon; });
  Napi::Object exports = Napi::Object::New(env);
  addon->Export<PrepareExit>(exports, "prepareExit");
  ExportContexts(*addon, exports);
  ExportBuffers(*addon, exports);
  ExportKernels(*addon, exports);
  ExportPlans(*addon, exports);
  ExportExplain(*addon, exports);
  return exports;
}

Napi::Object Initialise(Napi::Env env, Napi::Object exports) {
  bk_library_pin_self();
  exports.Set("open", Napi::Function::New<Open>(env, "open"));
  return exports;
}

}  // namespace

Addon::Addon(Napi::Env environment, const Napi::Object &options)
    : env(environment), handles(environment), options_(Napi::Persistent(options)) {
  const Bytes bytes = BytesOf(env, options.Get("mailbox"));
  mailbox = static_cast<const double *>(bytes.data);
  mailbox_length = bytes.size / sizeof(double);
  completions = std::make_unique<Completions>(*this);

  const std::string folder = options.Get("cacheFolder").As<Napi::String>();
  bk_system_desc desc{};
  desc.cache_folder = folder.c_str();
  desc.plain = options.Get("plain").As<Napi::Boolean>();
  bk_error error{};
  const bool is_worker = options.Get("isWorker").As<Napi::Boolean>();
  const bk_env_desc env_desc{Reclaim, is_worker ? IsTerminated : nullptr, this};
  system = SharedSystem(desc, &error);
  if (system != nullptr) core_env = bk_env_create(system, &env_desc, &error);
  if (core_env == nullptr) throw ErrorFrom(error);
}

Addon::~Addon() {
  bk_env_cancel(core_env);
  completions.reset();
  handles.ReleaseAll();
  bk_env_destroy(core_env);
}

Slot &Addon::Require(double handle, Kind kind) {
  Slot *slot = handles.Find(handle, kind);
  if (slot != nullptr) return *slot;
  auto make = options_.Get("staleError").As<Napi::Function>();
  throw Napi::Error(env, make.Call({Napi::Boolean::New(env, kind == Kind::kBuffer)}));
}

Napi::Error Addon::ErrorFrom(const bk_failure &failure) {
  auto make = options_.Get("coreError").As<Napi::Function>();
  return {env, make.Call({Napi::Number::New(env, failure.error.status),
                          Napi::String::New(env, failure.error.message),
                          Napi::Number::New(env, failure.fault),
                          Napi::Number::New(env, failure.detail)})};
}

void Addon::ReportMemory() {
  const auto change = static_cast<int64_t>(bk_env_bytes(core_env)) - reported_bytes_;
  if (std::abs(change) < kReportStep) return;
  reported_bytes_ += change;
  AdjustExternalMemory(env, change);
}

void Addon::Settle() {
  ReportMemory();
  bk_error warning;
  if (bk_env_take_warning(core_env, &warning)) {
    options_.Get("warn").As<Napi::Function>().Call({Napi::String::New(env, warning.message)});
  }
}

// The core is on the stack, so nothing may be thrown.
bool Addon::AskRuntimeToCollect() {
  const Napi::HandleScope scope(env);
  napi_value collect = nullptr, result = nullptr;
  bool collected = false;
  if (napi_get_named_property(env, options_.Value(), "collect", &collect) != napi_ok ||
      napi_call_function(env, options_.Value(), collect, 0, nullptr, &result) != napi_ok) {
    napi_get_and_clear_last_exception(env, &result);
    return false;
  }
  return napi_get_value_bool(env, result, &collected) == napi_ok && collected;
}

void Addon::CollectNow() {
  if (!AskRuntimeToCollect()) {
    // V8 answers a rise of more than half its heap limit with a full collection, there and then.
    AdjustExternalMemory(env, kLargestStep);
    AdjustExternalMemory(env, -kLargestStep);
  }
  handles.Sweep(SIZE_MAX);
  low_water_ = bk_env_bytes(core_env);
}

// A runtime may collect as external memory grows, but takes its time, and a fast device fills a
// gigabyte meanwhile. So growth has a hard limit too, which rises with what is really in use.
void Addon::Reclaim(void *user, size_t bytes, bool urgent) {
  auto *addon = static_cast<Addon *>(user);
  if (bytes >= kBytesPerPoll) addon->handles.Sweep(bytes / kBytesPerPoll);
  const uint64_t held = bk_env_bytes(addon->core_env);
  const uint64_t low = addon->low_water_ = std::min(addon->low_water_, held);
  if (urgent || held > low + std::max(kGrowthAllowance, low / 2)) addon->CollectNow();
}

// Node-API has no such question, but refuses whatever could run JavaScript from then on.
bool Addon::IsTerminated(void *user) {
  const Napi::Env env = static_cast<Addon *>(user)->env;
  bool is_same = false;
  return napi_strict_equals(env, env.Undefined(), env.Undefined(), &is_same) != napi_ok;
}

Bytes BytesOf(Napi::Env env, napi_value array) {
  // In the order of napi_typedarray_type, which ends with Float16Array.
  static constexpr uint8_t kElementSizes[] = {1, 1, 1, 2, 2, 4, 4, 4, 8, 8, 8, 2};
  auto type = static_cast<napi_typedarray_type>(sizeof kElementSizes - 1);
  size_t length = 0;
  void *data = nullptr;
  if (napi_get_typedarray_info(env, array, &type, &length, &data, nullptr, nullptr) != napi_ok ||
      static_cast<size_t>(type) >= sizeof kElementSizes) {
    throw Napi::TypeError::New(env, "Expected a typed array");
  }
  return {data, data == nullptr ? 0 : length * kElementSizes[type]};
}

}  // namespace breakeven

using breakeven::Initialise;
NODE_API_MODULE(breakeven, Initialise)
