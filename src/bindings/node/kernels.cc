// Kernels and their launches.
#include <string>

#include "bindings/node/completions.h"

namespace breakeven {
namespace {

// The mailbox, as lib/engines/native/kernel.js fills it: this header, the parameters, then a
// buffer's handle, offset and size for each binding. A handle of 0 stands for the argument in that
// position.
enum { kKernel, kTicket, kSize, kParamCount = kSize + 3, kHeader };
constexpr size_t kBindingFields = 3;
constexpr size_t kMaxBindings = 256;

int32_t ThreadsOf(double count) {
  return count >= 1 && count <= INT32_MAX ? static_cast<int32_t>(count) : 0;
}

// The mailbox is valid until JavaScript next runs, which the core never lets it.
bk_call CallOf(Addon &addon, const Napi::CallbackInfo &info, bk_view *bindings) {
  const size_t count = info.Length();
  const double *mailbox = addon.mailbox;
  bk_call call{};
  for (int axis = 0; axis < 3; axis++) call.size[axis] = ThreadsOf(mailbox[kSize + axis]);
  call.params = mailbox + kHeader;
  call.param_count = SizeOf(mailbox[kParamCount]);
  call.bindings = bindings;
  call.binding_count = count;
  if (count > kMaxBindings ||
      call.param_count > addon.mailbox_length - kHeader - count * kBindingFields) {
    throw addon.ErrorFrom(bk_error{BK_ERROR_LIMIT, "a launch has too many arrays or numbers"});
  }
  const double *fields = call.params + call.param_count;
  for (size_t i = 0; i < count; i++, fields += kBindingFields) {
    if (fields[0] == 0) {
      const Bytes bytes = BytesOf(addon.env, info[i]);
      bindings[i] = {nullptr, bytes.data, 0, bytes.size};
    } else {
      auto *buffer = addon.Get<bk_buffer>(fields[0], Kind::kBuffer);
      bindings[i] = {buffer, nullptr, SizeOf(fields[1]), SizeOf(fields[2])};
    }
  }
  return call;
}

Napi::Value CreateKernel(Addon &addon, const Napi::CallbackInfo &info) {
  const double context = NumberOf(info[1]);
  const std::string name = info[3].As<Napi::String>();
  const Bytes words = BytesOf(addon.env, info[2]);
  const bk_kernel_desc desc{static_cast<const uint32_t *>(words.data),
                            words.size / sizeof(uint32_t),
                            name.c_str(),
                            info[4].As<Napi::Boolean>(),
                            /*general=*/false,
                            /*steady=*/0};
  bk_error error{};
  bk_kernel *kernel =
      bk_kernel_create(addon.Get<bk_context>(context, Kind::kContext), &desc, &error);
  if (kernel == nullptr) throw addon.ErrorFrom(error);
  return Napi::Number::New(addon.env, addon.handles.Add(Kind::kKernel, kernel, info[0], context));
}

Napi::Value Launch(Addon &addon, const Napi::CallbackInfo &info) {
  bk_view bindings[kMaxBindings];
  const bk_call call = CallOf(addon, info, bindings);
  // A sweep frees slots but never moves them, and the receiver keeps this one alive.
  Slot &slot = addon.Require(addon.mailbox[kKernel], Kind::kKernel);
  bk_failure failure;
  failure.fault = failure.detail = 0;
  if (!bk_kernel_launch(static_cast<bk_kernel *>(slot.object), &call, &slot.report, &failure)) {
    throw addon.ErrorFrom(failure);
  }
  return {};
}

Napi::Value LaunchAsync(Addon &addon, const Napi::CallbackInfo &info) {
  Napi::Array kept = Napi::Array::New(addon.env, info.Length());
  for (uint32_t i = 0; i < info.Length(); i++) kept.Set(i, info[i]);
  bk_view bindings[kMaxBindings];
  const bk_call call = CallOf(addon, info, bindings);
  const double handle = addon.mailbox[kKernel];
  auto *kernel = addon.Get<bk_kernel>(handle, Kind::kKernel);
  Completions::Pending *pending = addon.completions->Begin(addon.mailbox[kTicket], handle, kept);
  const Napi::Promise promise = pending->deferred.Promise();
  bk_failure failure{};
  if (!bk_kernel_submit(kernel, &call, Completions::Finish, pending, &failure)) {
    addon.completions->Refuse(pending, failure);
  }
  return promise;
}

Napi::Value Cancel(Addon &addon, const Napi::CallbackInfo &info) {
  addon.completions->Cancel(NumberOf(info[0]));
  return {};
}

Napi::Value LastReport(Addon &addon, const Napi::CallbackInfo &info) {
  const double handle = NumberOf(info[0]);
  const Kind kind =
      addon.handles.Find(handle, Kind::kPlan) != nullptr ? Kind::kPlan : Kind::kKernel;
  const bk_report report = addon.Require(handle, kind).report;
  Napi::Object result = Napi::Object::New(addon.env);
  result.Set("device", report.device);
  result.Set("rival", report.rival);
  result.Set("cpuThreads", report.cpu_threads);
  result.Set("reason", static_cast<double>(report.reason));
  result.Set("seconds", report.seconds);
  result.Set("rivalSeconds", report.rival_seconds);
  result.Set("singleSeconds", report.single_seconds);
  result.Set("bytesCopied", static_cast<double>(report.bytes_copied));
  return result;
}

}  // namespace

void ExportKernels(Addon &addon, Napi::Object exports) {
  addon.Export<CreateKernel>(exports, "createKernel");
  addon.Export<Launch>(exports, "launch");
  addon.Export<LaunchAsync>(exports, "launchAsync");
  addon.Export<Cancel>(exports, "cancel");
  addon.Export<LastReport>(exports, "lastReport");
}

}  // namespace breakeven
