// Carries the ends of queued work from the core's threads to promises on the JavaScript thread.
#ifndef BK_BINDINGS_NODE_COMPLETIONS_H
#define BK_BINDINGS_NODE_COMPLETIONS_H

#include <unordered_map>

#include "bindings/node/addon.h"

namespace breakeven {

class Completions {
 public:
  struct Pending {
    Completions *owner;
    double ticket;  // by which JavaScript names it
    Napi::Promise::Deferred deferred;
    double kernel;               // the handle whose report it replaces
    Napi::ObjectReference kept;  // whatever the work writes to
    bool failed = false;
    bk_report report{};
    bk_failure failure{};
  };

  explicit Completions(Addon &addon);
  Completions(const Completions &) = delete;
  Completions &operator=(const Completions &) = delete;
  // All queued work must have ended.
  ~Completions();

  // The result goes to the core as `user`, with Finish as the bk_completion. It keeps the event
  // loop alive until then. If the core does not take the work, Refuse it, which throws: the caller
  // must know at once that its outputs were not written.
  Pending *Begin(double ticket, double kernel, const Napi::Object &kept);
  // Does nothing once the work has ended.
  void Cancel(double ticket);
  [[noreturn]] void Refuse(Pending *pending, const bk_failure &failure);
  static void Finish(void *user, const bk_report *report, const bk_failure *failure);

 private:
  static void Deliver(napi_env env, napi_value function, void *context, void *data);
  Pending Take(const Pending *pending);
  void Resolve(Pending *pending);

  Addon &addon_;
  napi_threadsafe_function wake_ = nullptr;
  std::unordered_map<double, Pending> pending_;
};

}  // namespace breakeven

#endif
