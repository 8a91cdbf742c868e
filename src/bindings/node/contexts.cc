// Devices, contexts, handles and profiles.
#include "bindings/node/addon.h"

namespace breakeven {
namespace {

bk_context *ContextOf(Addon &addon, const Napi::Value &handle) {
  return addon.Get<bk_context>(NumberOf(handle), Kind::kContext);
}

Napi::Value ListBackends(Addon &addon, const Napi::CallbackInfo & /*info*/) {
  Napi::Array list = Napi::Array::New(addon.env);
  for (uint32_t i = 0; const bk_backend_label *label = bk_backend_at(addon.system, i); i++) {
    Napi::Object backend = Napi::Object::New(addon.env);
    backend.Set("name", label->name);
    if (label->title != nullptr) backend.Set("title", label->title);
    if (label->loader != nullptr) backend.Set("loader", label->loader);
    list.Set(i, backend);
  }
  return list;
}

Napi::Value ListDevices(Addon &addon, const Napi::CallbackInfo &info) {
  bk_device_description found[BK_DEVICES_PER_BACKEND];
  bk_error why{};
  const size_t count = bk_list_devices(addon.system, SizeOf(NumberOf(info[0])), found, &why);
  Napi::Array devices = Napi::Array::New(addon.env);
  for (uint32_t i = 0; i < count; i++) {
    Napi::Object device = Napi::Object::New(addon.env);
    device.Set("name", found[i].name);
    device.Set("backend", found[i].backend);
    device.Set("type", found[i].type);
    device.Set("memory", static_cast<double>(found[i].memory));
    device.Set("unifiedMemory", found[i].unified_memory);
    device.Set("driver", found[i].driver);
    device.Set("float64", found[i].has_f64);
    device.Set("keepsNaN", found[i].keeps_nan);
    devices.Set(i, device);
  }
  Napi::Object result = Napi::Object::New(addon.env);
  result.Set("devices", devices);
  result.Set("why", why.message);
  return result;
}

Napi::Value CreateContext(Addon &addon, const Napi::CallbackInfo &info) {
  bk_context_desc desc{};
  desc.device = info[1].As<Napi::Number>().Int32Value();
  desc.pinned = desc.device >= 0;
  desc.cpu_threads = info[2].As<Napi::Number>().Int32Value();
  desc.memory_limit = SizeOf(NumberOf(info[3]));
  bk_error error{};
  bk_context *context = bk_context_create(addon.core_env, &desc, &error);
  if (context == nullptr) throw addon.ErrorFrom(error);
  return Napi::Number::New(addon.env, addon.handles.Add(Kind::kContext, context, info[0], 0));
}

Napi::Value Release(Addon &addon, const Napi::CallbackInfo &info) {
  addon.handles.Release(NumberOf(info[0]));
  return {};
}

Napi::Value Sweep(Addon &addon, const Napi::CallbackInfo & /*info*/) {
  addon.handles.Sweep(SIZE_MAX);
  return {};
}

Napi::Value Watch(Addon &addon, const Napi::CallbackInfo &info) {
  return Napi::Number::New(addon.env, addon.handles.Add(Kind::kWatch, nullptr, info[0], 0));
}

Napi::Value OwnerOf(Addon &addon, const Napi::CallbackInfo &info) {
  const Slot *slot = addon.handles.Find(NumberOf(info[0]));
  napi_value owner = nullptr;
  if (slot != nullptr) napi_get_reference_value(addon.env, slot->owner, &owner);
  return {addon.env, owner};
}

Napi::Value Memory(Addon &addon, const Napi::CallbackInfo &info) {
  const bk_memory_figures figures = bk_context_memory(ContextOf(addon, info[0]));
  Napi::Object result = Napi::Object::New(addon.env);
  result.Set("live", static_cast<double>(figures.live));
  result.Set("pooled", static_cast<double>(figures.pooled));
  result.Set("peak", static_cast<double>(figures.peak));
  result.Set("limit", static_cast<double>(figures.limit));
  return result;
}

Napi::Value StartProfile(Addon &addon, const Napi::CallbackInfo &info) {
  bk_profile_start(ContextOf(addon, info[0]));
  return {};
}

Napi::Value StopProfile(Addon &addon, const Napi::CallbackInfo &info) {
  size_t count = 0;
  const bk_event *events = bk_profile_stop(ContextOf(addon, info[0]), &count);
  Napi::Array result = Napi::Array::New(addon.env);
  for (uint32_t i = 0; i < count; i++) {
    const Napi::HandleScope scope(addon.env);
    Napi::Object event = Napi::Object::New(addon.env);
    event.Set("kind", static_cast<double>(events[i].kind));
    event.Set("device", events[i].device);
    event.Set("name", events[i].name);
    event.Set("start", events[i].start);
    event.Set("seconds", events[i].seconds);
    event.Set("deviceSeconds", events[i].device_seconds);
    event.Set("bytes", static_cast<double>(events[i].bytes));
    result.Set(i, event);
  }
  return result;
}

}  // namespace

void ExportContexts(Addon &addon, Napi::Object exports) {
  addon.Export<ListBackends>(exports, "listBackends");
  addon.Export<ListDevices>(exports, "listDevices");
  addon.Export<CreateContext>(exports, "createContext");
  addon.Export<Release>(exports, "release");
  addon.Export<Sweep>(exports, "sweep");
  addon.Export<Watch>(exports, "watch");
  addon.Export<OwnerOf>(exports, "ownerOf");
  addon.Export<Memory>(exports, "memory");
  addon.Export<StartProfile>(exports, "startProfile");
  addon.Export<StopProfile>(exports, "stopProfile");
}

}  // namespace breakeven
