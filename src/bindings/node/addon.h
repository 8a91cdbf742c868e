// The binding's state in one JavaScript environment: the main thread's, or a Worker's.
// lib/engines/native/addon.js describes each exported function.
#ifndef BK_BINDINGS_NODE_ADDON_H
#define BK_BINDINGS_NODE_ADDON_H

#include <memory>
#include <new>

#include "bindings/node/handles.h"

namespace breakeven {

class Completions;

class Addon {
 public:
  // `options` is described in lib/engines/native/addon.js.
  Addon(Napi::Env env, const Napi::Object &options);
  Addon(const Addon &) = delete;
  Addon &operator=(const Addon &) = delete;
  ~Addon();

  static Addon &Of(const Napi::CallbackInfo &info) { return *static_cast<Addon *>(info.Data()); }

  // Each throws ERR_DELETED or ERR_DESTROYED for a stale handle.
  Slot &Require(double handle, Kind kind);
  template <typename T>
  T *Get(double handle, Kind kind) {
    return static_cast<T *>(Require(handle, kind).object);
  }

  Napi::Error ErrorFrom(const bk_failure &failure);
  Napi::Error ErrorFrom(const bk_error &error) { return ErrorFrom(bk_failure{error, 0, 0}); }

  // Tells the garbage collector what the handles hold, and passes on any warning.
  void Settle();

  // Exports `function`, with Settle after it and std::bad_alloc turned into an error.
  template <Napi::Value (*function)(Addon &, const Napi::CallbackInfo &)>
  void Export(Napi::Object exports, const char *name) {
    exports.Set(name, Napi::Function::New<Call<function>>(env, name, this));
  }

  Napi::Env env;
  bk_system *system = nullptr;
  bk_env *core_env = nullptr;
  Handles handles;
  std::unique_ptr<Completions> completions;
  // Where JavaScript lays out a launch, which is far cheaper than passing its numbers one by one.
  const double *mailbox = nullptr;
  size_t mailbox_length = 0;

 private:
  template <Napi::Value (*function)(Addon &, const Napi::CallbackInfo &)>
  static Napi::Value Call(const Napi::CallbackInfo &info) {
    Addon &addon = Of(info);
    try {
      const Napi::Value result = function(addon, info);
      addon.Settle();
      return result;
    } catch (const std::bad_alloc &) {
      throw addon.ErrorFrom(bk_error{BK_ERROR_MEMORY, "out of memory"});
    }
  }

  static void Reclaim(void *user, size_t bytes, bool urgent);
  static bool IsTerminated(void *user);
  void ReportMemory();
  bool AskRuntimeToCollect();
  void CollectNow();

  Napi::ObjectReference options_;
  int64_t reported_bytes_ = 0;
  uint64_t low_water_ = 0;  // the least that the env has held since the last CollectNow
};

struct Bytes {
  void *data;
  size_t size;
};

// A typed array's memory as it is now. Valid until JavaScript next runs.
Bytes BytesOf(Napi::Env env, napi_value array);

inline double NumberOf(const Napi::Value &value) { return value.As<Napi::Number>().DoubleValue(); }

// Anything that is no size becomes one that no buffer has.
inline size_t SizeOf(double value) {
  return value >= 0 && value < 0x1p53 ? static_cast<size_t>(value) : SIZE_MAX;
}

// The process's one system, made by the first environment to ask.
bk_system *SharedSystem(const bk_system_desc &desc, bk_error *error);
// For the main thread, when the process is about to exit.
void PrepareProcessExit();

void ExportContexts(Addon &addon, Napi::Object exports);
void ExportBuffers(Addon &addon, Napi::Object exports);
void ExportKernels(Addon &addon, Napi::Object exports);
void ExportPlans(Addon &addon, Napi::Object exports);
void ExportExplain(Addon &addon, Napi::Object exports);

}  // namespace breakeven

#endif
