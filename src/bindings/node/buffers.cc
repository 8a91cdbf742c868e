// Resident buffers, and host memory with special properties.
#include "bindings/node/addon.h"

namespace breakeven {
namespace {

Napi::Value CreateBuffer(Addon &addon, const Napi::CallbackInfo &info) {
  const double handle = NumberOf(info[1]);
  auto *context = addon.Get<bk_context>(handle, Kind::kContext);
  bk_error error;
  bk_buffer *buffer = bk_buffer_create(context, SizeOf(NumberOf(info[2])), &error);
  if (buffer == nullptr) throw addon.ErrorFrom(error);
  return Napi::Number::New(addon.env, addon.handles.Add(Kind::kBuffer, buffer, info[0], handle));
}

Napi::Value CloneBuffer(Addon &addon, const Napi::CallbackInfo &info) {
  const Slot &source = addon.Require(NumberOf(info[1]), Kind::kBuffer);
  const double context = info[2].IsUndefined() ? source.context : NumberOf(info[2]);
  bk_error error;
  bk_buffer *clone = bk_buffer_clone(static_cast<bk_buffer *>(source.object), &error);
  if (clone == nullptr) throw addon.ErrorFrom(error);
  return Napi::Number::New(addon.env, addon.handles.Add(Kind::kBuffer, clone, info[0], context));
}

// The first two arguments are a buffer and an offset in it.
bk_view ViewOf(Addon &addon, const Napi::CallbackInfo &info, size_t bytes) {
  auto *buffer = addon.Get<bk_buffer>(NumberOf(info[0]), Kind::kBuffer);
  return {buffer, nullptr, SizeOf(NumberOf(info[1])), bytes};
}

Napi::Value Read(Addon &addon, const Napi::CallbackInfo &info) {
  const Bytes target = BytesOf(addon.env, info[2]);
  bk_failure failure{};
  if (!bk_buffer_read(ViewOf(addon, info, target.size), target.data, &failure)) {
    throw addon.ErrorFrom(failure);
  }
  return {};
}

Napi::Value Write(Addon &addon, const Napi::CallbackInfo &info) {
  const Bytes source = BytesOf(addon.env, info[2]);
  bk_failure failure{};
  if (!bk_buffer_write(ViewOf(addon, info, source.size), source.data, &failure)) {
    throw addon.ErrorFrom(failure);
  }
  return {};
}

Napi::Value Clear(Addon &addon, const Napi::CallbackInfo &info) {
  bk_failure failure{};
  if (!bk_buffer_clear(ViewOf(addon, info, SizeOf(NumberOf(info[2]))), &failure)) {
    throw addon.ErrorFrom(failure);
  }
  return {};
}

void FinaliseShared(napi_env /*env*/, void * /*data*/, void *shared) {
  bk_shared_release(static_cast<bk_shared *>(shared));
}

Napi::Value AllocShared(Addon &addon, const Napi::CallbackInfo &info) {
  auto *context = addon.Get<bk_context>(NumberOf(info[0]), Kind::kContext);
  const size_t bytes = SizeOf(NumberOf(info[1]));
  void *host = nullptr;
  bk_shared *shared = bk_shared_create(context, bytes, &host);
  if (shared == nullptr) return {};
  napi_value result = nullptr;
  const napi_status status =
      napi_create_external_arraybuffer(addon.env, host, bytes, FinaliseShared, shared, &result);
  // Electron refuses outright. After any other failure, Node.js may yet call the finalizer.
  if (status == napi_no_external_buffers_allowed) bk_shared_release(shared);
  return status == napi_ok ? Napi::Value(addon.env, result) : Napi::Value();
}

Napi::Value AdviseLarge(Addon &addon, const Napi::CallbackInfo &info) {
  const Bytes bytes = BytesOf(addon.env, info[0]);
  bk_advise_large(bytes.data, bytes.size);
  return {};
}

Napi::Value AdviseReuse(Addon & /*addon*/, const Napi::CallbackInfo & /*info*/) {
  bk_advise_reuse();
  return {};
}

}  // namespace

void ExportBuffers(Addon &addon, Napi::Object exports) {
  addon.Export<CreateBuffer>(exports, "createBuffer");
  addon.Export<CloneBuffer>(exports, "cloneBuffer");
  addon.Export<Read>(exports, "read");
  addon.Export<Write>(exports, "write");
  addon.Export<Clear>(exports, "clear");
  addon.Export<AllocShared>(exports, "allocShared");
  addon.Export<AdviseLarge>(exports, "adviseLarge");
  addon.Export<AdviseReuse>(exports, "adviseReuse");
}

}  // namespace breakeven
