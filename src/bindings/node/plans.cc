// Plans and their runs. lib/engines/native/addon.js describes the arguments.
#include <string>

#include "bindings/node/completions.h"

namespace breakeven {
namespace {

constexpr size_t kViewFields = 3;

// `fields` has a buffer's handle, offset and size for each view. A handle of 0 stands for the
// typed array at that position in `arrays`.
std::vector<bk_view> ViewsOf(Addon &addon, const Napi::Value &fields, const Napi::Value &arrays) {
  const Bytes bytes = BytesOf(addon.env, fields);
  const auto *field = static_cast<const double *>(bytes.data);
  std::vector<bk_view> views(bytes.size / sizeof(double) / kViewFields);
  for (uint32_t i = 0; i < views.size(); i++, field += kViewFields) {
    if (field[0] == 0) {
      const Bytes array = BytesOf(addon.env, arrays.As<Napi::Object>().Get(i));
      views[i] = {nullptr, array.data, 0, array.size};
    } else {
      auto *buffer = addon.Get<bk_buffer>(field[0], Kind::kBuffer);
      views[i] = {buffer, nullptr, SizeOf(field[1]), SizeOf(field[2])};
    }
  }
  return views;
}

bk_plan_call CallOf(Addon &addon, const std::vector<bk_view> &views, napi_value registers) {
  const Bytes bytes = BytesOf(addon.env, registers);
  return {views.data(), views.size(), static_cast<const double *>(bytes.data),
          bytes.size / sizeof(double)};
}

Napi::Value CreatePlan(Addon &addon, const Napi::CallbackInfo &info) {
  const double context = NumberOf(info[1]);
  const auto given = info[3].As<Napi::Array>();
  std::vector<std::string> names(given.Length());
  std::vector<bk_kernel_desc> kernels(names.size());
  for (uint32_t i = 0; i < names.size(); i++) {
    const auto kernel = given.Get(i).As<Napi::Object>();
    names[i] = kernel.Get("name").As<Napi::String>();
    const Bytes words = BytesOf(addon.env, kernel.Get("words"));
    kernels[i] = {static_cast<const uint32_t *>(words.data),
                  words.size / sizeof(uint32_t),
                  names[i].c_str(),
                  kernel.Get("wait").As<Napi::Boolean>(),
                  kernel.Get("general").As<Napi::Boolean>(),
                  kernel.Get("steady").As<Napi::Number>().Uint32Value()};
  }
  const Bytes script = BytesOf(addon.env, info[2]);
  const std::vector<bk_view> kept = ViewsOf(addon, info[4], info[5]);
  const bk_plan_desc desc{static_cast<const double *>(script.data),
                          script.size / sizeof(double),
                          kernels.data(),
                          kernels.size(),
                          kept.data(),
                          kept.size()};
  bk_error error{};
  bk_plan *plan = bk_plan_create(addon.Get<bk_context>(context, Kind::kContext), &desc, &error);
  if (plan == nullptr) throw addon.ErrorFrom(error);
  return Napi::Number::New(addon.env, addon.handles.Add(Kind::kPlan, plan, info[0], context));
}

Napi::Value RunPlan(Addon &addon, const Napi::CallbackInfo &info) {
  const std::vector<bk_view> views = ViewsOf(addon, info[2], info[3]);
  const bk_plan_call call = CallOf(addon, views, info[4]);
  // A sweep frees slots but never moves them, and the first argument keeps this one alive.
  Slot &slot = addon.Require(NumberOf(info[1]), Kind::kPlan);
  bk_failure failure{};
  if (!bk_plan_run(static_cast<bk_plan *>(slot.object), &call, &slot.report, &failure)) {
    throw addon.ErrorFrom(failure);
  }
  return {};
}

Napi::Value RunPlanAsync(Addon &addon, const Napi::CallbackInfo &info) {
  const std::vector<bk_view> views = ViewsOf(addon, info[2], info[3]);
  const bk_plan_call call = CallOf(addon, views, info[4]);
  const double handle = NumberOf(info[1]);
  auto *plan = addon.Get<bk_plan>(handle, Kind::kPlan);
  Completions::Pending *pending =
      addon.completions->Begin(NumberOf(info[5]), handle, info[3].As<Napi::Object>());
  const Napi::Promise promise = pending->deferred.Promise();
  bk_failure failure{};
  if (!bk_plan_submit(plan, &call, Completions::Finish, pending, &failure)) {
    addon.completions->Refuse(pending, failure);
  }
  return promise;
}

Napi::Value SummarisePlan(Addon &addon, const Napi::CallbackInfo &info) {
  const bk_plan_summary summary =
      bk_plan_summarise(addon.Get<bk_plan>(NumberOf(info[0]), Kind::kPlan));
  Napi::Object result = Napi::Object::New(addon.env);
  result.Set("launches", summary.launches);
  result.Set("temporaryBytes", static_cast<double>(summary.temporary_bytes));
  return result;
}

}  // namespace

void ExportPlans(Addon &addon, Napi::Object exports) {
  addon.Export<CreatePlan>(exports, "createPlan");
  addon.Export<RunPlan>(exports, "runPlan");
  addon.Export<RunPlanAsync>(exports, "runPlanAsync");
  addon.Export<SummarisePlan>(exports, "summarisePlan");
}

}  // namespace breakeven
