// What all environments of the process share: the system, and the way out.
//
// exit() destroys the drivers' static objects, under any thread that is still using them. Waiting
// for that thread could take a second, so where the C library tells a handler the exit status, the
// process ends in that handler instead.
#include <atomic>
#include <mutex>

#include "bindings/node/addon.h"

namespace breakeven {
namespace {

std::atomic<bk_system *> shared_system{nullptr};

#if BK_CAN_CUT_EXIT_SHORT
// Handlers run last to first, and a driver adds its own all the while that it starts. A thread's
// destructors are the very first thing that exit() runs, so this is the moment to get in front.
struct ExitGuard {
  ExitGuard() = default;
  ExitGuard(const ExitGuard &) = delete;
  ExitGuard &operator=(const ExitGuard &) = delete;

  ~ExitGuard() {
    if (!bk_system_uses_drivers(shared_system)) return;
    bk_cut_exit_short([] { return bk_system_prepare_exit(shared_system); });
  }
};
#endif

}  // namespace

bk_system *SharedSystem(const bk_system_desc &desc, bk_error *error) {
  static std::mutex creating;
  const std::lock_guard<std::mutex> lock(creating);
  if (shared_system == nullptr) shared_system = bk_system_create(&desc, error);
  if (shared_system == nullptr) return nullptr;
#if BK_CAN_CUT_EXIT_SHORT
  thread_local const ExitGuard guard;
#endif
  return shared_system;
}

void PrepareProcessExit() {
#if !BK_CAN_CUT_EXIT_SHORT
  bk_system_shut_drivers(shared_system);
#endif
}

}  // namespace breakeven
