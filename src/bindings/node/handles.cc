#include "bindings/node/handles.h"

#include <algorithm>
#include <new>

namespace breakeven {
namespace {

// 26 bits of slot and 27 of generation fill a double's 53.
constexpr int kSlotBits = 26;
constexpr uint32_t kGenerations = 1U << 27;
// Sweeping outpaces adding, so the table stays within a small factor of what is alive.
constexpr size_t kAddsPerSweep = 32;
constexpr size_t kSlotsPerSweep = 2 * kAddsPerSweep;

void ReleaseObject(Kind kind, void *object) {
  if (kind == Kind::kContext) bk_context_release(static_cast<bk_context *>(object));
  if (kind == Kind::kKernel) bk_kernel_release(static_cast<bk_kernel *>(object));
  if (kind == Kind::kPlan) bk_plan_release(static_cast<bk_plan *>(object));
  if (kind == Kind::kBuffer) bk_buffer_release(static_cast<bk_buffer *>(object));
}

}  // namespace

Handles::Handles(napi_env env)
    : env_(env), poll_(Napi::Persistent(Napi::Function::New<Poll>(env, "poll", this))) {}

double Handles::Add(Kind kind, void *object, napi_value owner, double context) {
  if (++added_ % kAddsPerSweep == 0) Sweep(kSlotsPerSweep);
  napi_ref reference = nullptr;
  try {
    if (free_.empty()) {
      if (slots_.size() >> kSlotBits) throw std::bad_alloc();
      slots_.emplace_back();
      free_.reserve(slots_.capacity());  // so that freeing cannot throw
      free_.push_back(static_cast<uint32_t>(slots_.size() - 1));
    }
    if (napi_create_reference(env_, owner, 0, &reference) != napi_ok) throw std::bad_alloc();
  } catch (const std::bad_alloc &) {
    ReleaseObject(kind, object);
    throw;
  }
  const uint32_t index = free_.back();
  free_.pop_back();
  Slot &slot = slots_[index];
  slot = {kind, slot.generation % (kGenerations - 1) + 1, object, reference, context, {}};
  return static_cast<double>(uint64_t{slot.generation} << kSlotBits | index);
}

Slot *Handles::Find(double handle) {
  if (!(handle > 0 && handle < 0x1p53)) return nullptr;
  const auto bits = static_cast<uint64_t>(handle);
  const size_t index = bits & ((1U << kSlotBits) - 1);
  if (index >= slots_.size()) return nullptr;
  Slot &slot = slots_[index];
  return slot.kind != Kind::kFree && slot.generation == bits >> kSlotBits ? &slot : nullptr;
}

Slot *Handles::Find(double handle, Kind kind) {
  Slot *slot = Find(handle);
  return slot != nullptr && slot->kind == kind ? slot : nullptr;
}

void Handles::Free(Slot *slot) {
  ReleaseObject(slot->kind, slot->object);
  napi_delete_reference(env_, slot->owner);
  slot->kind = Kind::kFree;
  free_.push_back(static_cast<uint32_t>(slot - slots_.data()));
}

void Handles::Release(double handle) {
  Slot *released = Find(handle);
  if (released == nullptr) return;
  if (released->kind == Kind::kContext) {
    for (Slot &slot : slots_) {
      const bool holds_memory = slot.kind == Kind::kBuffer || slot.kind == Kind::kPlan;
      if (holds_memory && slot.context == handle) Free(&slot);
    }
  }
  Free(released);
}

// The values that polling gives keep their objects alive until their scope ends. Deno ignores the
// scopes that an addon opens, so this polls from a function call, which has one in any runtime.
void Handles::Sweep(size_t count) {
  const Napi::HandleScope scope(env_);
  to_poll_ = count;
  napi_value result = nullptr;
  if (napi_call_function(env_, poll_.Value(), poll_.Value(), 0, nullptr, &result) != napi_ok) {
    napi_get_and_clear_last_exception(env_, &result);  // the stack is full, or a Worker is ending
  }
}

void Handles::Poll(const Napi::CallbackInfo &info) {
  auto *handles = static_cast<Handles *>(info.Data());
  handles->FreeCollected(handles->to_poll_);
}

void Handles::FreeCollected(size_t count) {
  for (count = std::min(count, slots_.size()); count > 0; count--) {
    if (++cursor_ >= slots_.size()) cursor_ = 0;
    Slot &slot = slots_[cursor_];
    if (slot.kind == Kind::kFree) continue;
    napi_value owner = nullptr;
    if (napi_get_reference_value(env_, slot.owner, &owner) == napi_ok && owner == nullptr) {
      Free(&slot);
    }
  }
}

void Handles::ReleaseAll() {
  for (Slot &slot : slots_) {
    if (slot.kind != Kind::kFree) Free(&slot);
  }
}

}  // namespace breakeven
