#pragma once

#include <atomic>
#include <csignal>

namespace podfit {

/// While this lives, Ctrl-C or SIGTERM raises a flag instead of ending the program. Another, a
/// second or more after the first, does end it. One at a time.
class InterruptGuard {
 public:
  InterruptGuard();
  ~InterruptGuard();
  InterruptGuard(const InterruptGuard&) = delete;
  InterruptGuard& operator=(const InterruptGuard&) = delete;

  [[nodiscard]] static const std::atomic<bool>& flag();

 private:
  struct sigaction previous_interrupt_{};
  struct sigaction previous_termination_{};
};

}  // namespace podfit
