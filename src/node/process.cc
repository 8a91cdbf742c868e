// What all environments of the process share: the system, and the way out.
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "node/addon.h"

namespace breakeven {
namespace {

std::atomic<bk_system *> shared_system{nullptr};

// exit() goes on to destroy the drivers' static objects, under any thread that is still using
// them. Waiting for that thread could take a second, so the process ends here instead.
void LeaveIfDriverIsBusy(int status, void * /*unused*/) {
  if (!bk_system_prepare_exit(shared_system)) return;
  std::fflush(nullptr);
  _exit(status);
}

}  // namespace

bk_system *SharedSystem(const bk_system_desc &desc, bk_error *error) {
  static std::mutex creating;
  const std::lock_guard<std::mutex> lock(creating);
  if (shared_system == nullptr) shared_system = bk_system_create(&desc, error);
  return shared_system;
}

// Handlers run last to first, so this is called as late as can be, after the drivers' own are in.
void GuardExit([[maybe_unused]] bool knows_status, [[maybe_unused]] int status) {
  if (!bk_system_uses_drivers(shared_system)) return;
#ifdef __GLIBC__
  on_exit(LeaveIfDriverIsBusy, nullptr);
#else
  static std::atomic<int> known_status{-1};
  if (knows_status) known_status = status & 0xff;
  if (known_status >= 0) std::atexit([] { LeaveIfDriverIsBusy(known_status, nullptr); });
#endif
}

}  // namespace breakeven
