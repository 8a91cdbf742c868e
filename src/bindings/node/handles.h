// The core's objects as JavaScript names them: a number made of a slot and its generation, so that
// a stale one is detected. Each slot holds a weak reference to the JavaScript object that owns it.
// Finalizers wait for the event loop, but weak references clear at once, so even a synchronous
// loop can find what it has dropped.
#ifndef BK_BINDINGS_NODE_HANDLES_H
#define BK_BINDINGS_NODE_HANDLES_H

#include <napi.h>

#include <vector>

extern "C" {
#include "base/os.h"
#include "breakeven.h"
}

namespace breakeven {

// A kWatch has an owner and no object.
enum class Kind : uint8_t { kFree, kContext, kKernel, kBuffer, kPlan, kWatch };

struct Slot {
  Kind kind = Kind::kFree;
  uint32_t generation = 0;
  void *object = nullptr;
  napi_ref owner = nullptr;
  double context = 0;  // the handle of the context that it was made in
  bk_report report{};  // a kernel's or a plan's latest
};

class Handles {
 public:
  explicit Handles(napi_env env);
  Handles(const Handles &) = delete;
  Handles &operator=(const Handles &) = delete;

  // Releases the object if it throws.
  double Add(Kind kind, void *object, napi_value owner, double context);
  // Null for a stale handle. Valid until the next Add.
  Slot *Find(double handle);
  Slot *Find(double handle, Kind kind);
  // A context takes its buffers and plans with it.
  void Release(double handle);
  // Releases what has been collected, among the next `count` slots.
  void Sweep(size_t count);
  void ReleaseAll();

 private:
  static void Poll(const Napi::CallbackInfo &info);
  void FreeCollected(size_t count);
  void Free(Slot *slot);

  napi_env env_;
  Napi::FunctionReference poll_;
  size_t to_poll_ = 0;
  std::vector<Slot> slots_;
  std::vector<uint32_t> free_;
  size_t cursor_ = 0;
  size_t added_ = 0;
};

}  // namespace breakeven

#endif
