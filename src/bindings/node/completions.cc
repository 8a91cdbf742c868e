#include "bindings/node/completions.h"

namespace breakeven {

// Made with the addon, before its cleanup hook is added. Hooks run last to first, so the queues
// have stopped by the time that Node.js closes this function.
Completions::Completions(Addon &addon) : addon_(addon) {
  const Napi::String name = Napi::String::New(addon.env, "breakeven");
  NAPI_THROW_IF_FAILED_VOID(
      addon.env, napi_create_threadsafe_function(addon.env, nullptr, nullptr, name, 0, 1, nullptr,
                                                 nullptr, this, Deliver, &wake_));
  napi_unref_threadsafe_function(addon.env, wake_);
}

Completions::~Completions() { napi_release_threadsafe_function(wake_, napi_tsfn_abort); }

Completions::Pending *Completions::Begin(double ticket, double kernel, const Napi::Object &kept) {
  if (pending_.count(ticket) != 0) throw Napi::TypeError::New(addon_.env, "Expected a new ticket");
  Pending made{this, ticket, Napi::Promise::Deferred(addon_.env), kernel, Napi::Persistent(kept)};
  Pending *pending = &pending_.emplace(ticket, std::move(made)).first->second;
  if (pending_.size() == 1) napi_ref_threadsafe_function(addon_.env, wake_);
  return pending;
}

void Completions::Cancel(double ticket) {
  const auto found = pending_.find(ticket);
  if (found != pending_.end()) bk_env_stop(addon_.core_env, &found->second);
}

void Completions::Finish(void *user, const bk_report *report, const bk_failure *failure) {
  auto *pending = static_cast<Pending *>(user);
  pending->report = *report;
  pending->failed = failure != nullptr;
  if (failure != nullptr) pending->failure = *failure;
  napi_call_threadsafe_function(pending->owner->wake_, pending, napi_tsfn_nonblocking);
}

void Completions::Refuse(Pending *pending, const bk_failure &failure) {
  // Only settling frees a deferred. Nobody has its promise.
  Take(pending).deferred.Resolve(addon_.env.Undefined());
  throw addon_.ErrorFrom(failure);
}

Completions::Pending Completions::Take(const Pending *pending) {
  Pending ended = std::move(pending_.extract(pending->ticket).mapped());
  if (pending_.empty()) napi_unref_threadsafe_function(addon_.env, wake_);
  return ended;
}

void Completions::Resolve(Pending *pending) {
  const Pending ended = Take(pending);
  if (ended.failed) {
    ended.deferred.Reject(addon_.ErrorFrom(ended.failure).Value());
    return;
  }
  Slot *kernel = addon_.handles.Find(ended.kernel);
  if (kernel != nullptr) kernel->report = ended.report;
  ended.deferred.Resolve(addon_.env.Undefined());
}

void Completions::Deliver(napi_env env, napi_value /*function*/, void *context, void *data) {
  if (env == nullptr) return;  // the environment has gone, and `context` with it
  auto *self = static_cast<Completions *>(context);
  try {
    self->Resolve(static_cast<Pending *>(data));
    self->addon_.Settle();
  } catch (const Napi::Error &) {
    // Only a Worker that is being terminated fails here, and nobody is left to tell.
    return;
  }
}

}  // namespace breakeven
