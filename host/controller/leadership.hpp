#pragma once

#include <algorithm>
#include <atomic>
#include <string>
#include <thread>

#include "controller/connection.hpp"
#include "controller/log.hpp"

namespace podfit::detail::controller {

/// Contends for the Lease `podfit-controller` and renews it, on a thread of its own, and gives it
/// up at the end. A Lease has lapsed once it has been seen unchanged for its duration, so clocks
/// need not agree.
class Leadership {
 public:
  /// Throws InputError if the first answer shows that the credentials or the namespace are wrong.
  Leadership(const Credentials& credentials, const std::string& space, int seconds, Log& log);

  /// The number of the present unbroken spell of leading, or 0 while it must not act.
  [[nodiscard]] int term() const;

 private:
  void keep_contending(const std::stop_token& stop);
  void contend();
  void resign();
  /// Bounded, since an exit waits for the request in flight.
  [[nodiscard]] Seconds patience() const { return Seconds(std::min(seconds_ / 2.0, 10.0)); }

  Connection connection_;
  Log& log_;
  std::string leases_;  // their path
  std::string identity_;
  int seconds_;

  std::string seen_version_;
  Seconds lapses_{};  // another's hold, as last seen
  std::atomic<int> term_ = 0;
  std::atomic<Seconds> leads_until_{};
  std::jthread thread_;
};

}  // namespace podfit::detail::controller
