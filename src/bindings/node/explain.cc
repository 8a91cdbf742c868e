// What explain() needs. lib/engines/native/addon.js describes the arguments.
#include <string>

#include "bindings/node/addon.h"

namespace breakeven {
namespace {

Napi::Value ListTargets(Addon &addon, const Napi::CallbackInfo & /*info*/) {
  Napi::Array names = Napi::Array::New(addon.env);
  for (uint32_t i = 0; bk_target_name(i) != nullptr; i++) names.Set(i, bk_target_name(i));
  Napi::Object result = Napi::Object::New(addon.env);
  result.Set("names", names);
  if (const char *host = bk_host_target_name(addon.system)) result.Set("host", host);
  return result;
}

Napi::Value Explain(Addon &addon, const Napi::CallbackInfo &info) {
  const std::string target = info[2].As<Napi::String>();
  const std::string ir_after = info[3].As<Napi::String>();
  const Bytes words = BytesOf(addon.env, info[0]);
  const Bytes facts = BytesOf(addon.env, info[1]);
  const bk_explain_desc desc{static_cast<const uint32_t *>(words.data),
                             words.size / sizeof(uint32_t),
                             static_cast<const double *>(facts.data),
                             facts.size / sizeof(double),
                             target.c_str(),
                             ir_after.c_str(),
                             info[4].As<Napi::Boolean>()};
  bk_error error{};
  const std::unique_ptr<char, void (*)(char *)> text(bk_explain(addon.system, &desc, &error),
                                                     bk_explanation_free);
  if (text == nullptr) throw addon.ErrorFrom(error);
  return Napi::String::New(addon.env, text.get());
}

template <typename T>
Napi::Value CopyOf(Napi::Env env, const T *items, size_t count) {
  auto array = Napi::TypedArrayOf<T>::New(env, count);
  for (size_t i = 0; i < count; i++) array[i] = items[i];
  return array;
}

// An exception must not unwind through the core.
bool AddLaunch(void *user, const bk_fused_launch *launch) noexcept try {
  Napi::Array &launches = *static_cast<Napi::Array *>(user);
  const Napi::Env env = launches.Env();
  Napi::Object added = Napi::Object::New(env);
  added.Set("name", launch->name);
  added.Set("words", CopyOf(env, launch->words, launch->word_count));
  added.Set("facts", CopyOf(env, launch->facts, launch->fact_count));
  added.Set("buffers", CopyOf(env, launch->buffers, launch->buffer_count));
  added.Set("general", launch->general);
  launches.Set(launches.Length(), added);
  return true;
} catch (const std::exception &) {
  return false;
}

Napi::Value ListPlanLaunches(Addon &addon, const Napi::CallbackInfo &info) {
  Napi::Array launches = Napi::Array::New(addon.env);
  const auto *plan = addon.Get<bk_plan>(NumberOf(info[0]), Kind::kPlan);
  bk_error error{};
  if (!bk_plan_each_launch(plan, AddLaunch, &launches, &error)) throw addon.ErrorFrom(error);
  return launches;
}

}  // namespace

void ExportExplain(Addon &addon, Napi::Object exports) {
  addon.Export<ListTargets>(exports, "listTargets");
  addon.Export<Explain>(exports, "explain");
  addon.Export<ListPlanLaunches>(exports, "listPlanLaunches");
}

}  // namespace breakeven
