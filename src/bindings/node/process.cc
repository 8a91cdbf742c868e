// What all environments of the process share: the system, and the way out.
//
// exit() destroys the drivers' static objects, under any thread that is still using them. Waiting
// for that thread could take a second, so where the C library tells a handler the exit status, the
// process ends in that handler instead.
#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "bindings/node/addon.h"

namespace breakeven {
namespace {

std::atomic<bk_system *> shared_system{nullptr};

#ifdef __GLIBC__
void LeaveIfDriverIsBusy(int status, void *reset_terminal) {
  if (!bk_system_prepare_exit(shared_system)) return;
  std::fflush(nullptr);
  if (reset_terminal != nullptr) reinterpret_cast<int (*)()>(reset_terminal)();
  _exit(status);
}

// Handlers run last to first, and a driver adds its own all the while that it starts. A thread's
// destructors are the very first thing that exit() runs, so this is the moment to get in front.
struct ExitGuard {
  ExitGuard() = default;
  ExitGuard(const ExitGuard &) = delete;
  ExitGuard &operator=(const ExitGuard &) = delete;

  ~ExitGuard() {
    if (!bk_system_uses_drivers(shared_system)) return;
    // This stands in for Node's own handler. Looking it up also waits for the loader's lock, so
    // that no library is in the middle of its constructors.
    on_exit(LeaveIfDriverIsBusy, dlsym(RTLD_DEFAULT, "uv_tty_reset_mode"));
  }
};
#endif

}  // namespace

bk_system *SharedSystem(const bk_system_desc &desc, bk_error *error) {
  static std::mutex creating;
  const std::lock_guard<std::mutex> lock(creating);
  if (shared_system == nullptr) shared_system = bk_system_create(&desc, error);
  if (shared_system == nullptr) return nullptr;
#ifdef __GLIBC__
  thread_local const ExitGuard guard;
#endif
  return shared_system;
}

void PrepareProcessExit() {
#ifndef __GLIBC__
  bk_system_shut_drivers(shared_system);
#endif
}

}  // namespace breakeven
