#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <map>
#include <string>

namespace podfit::detail::serve {

struct ServiceLoad {
  int unanswered = 0;
  int long_searches = 0;
  std::int64_t reserved_bytes = 0;
  std::int64_t peak_reserved_bytes = 0;
  std::int64_t leases = 0;
  std::int64_t lease_conflicts = 0;
};

/// Any thread may count a batch. All else is for the thread that serves the connections.
class ServiceMetrics {
 public:
  /// `route` is one of a fixed few, so that no client can add a series.
  void count_answer(const std::string& route, int status, double seconds);
  void count_batch(std::int64_t searches);

  /// In Prometheus's text format.
  [[nodiscard]] std::string text(const ServiceLoad& load) const;

 private:
  static constexpr std::array kBucketSeconds = {0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1,
                                                0.25,  0.5,    1.0,   2.5,  10.0,  60.0};

  struct Route {
    std::map<int, std::int64_t> by_status;
    std::array<std::int64_t, kBucketSeconds.size()> within{};
    std::int64_t count = 0;
    double seconds = 0;
  };

  std::map<std::string, Route> routes_;
  std::atomic<std::int64_t> batches_ = 0;
  std::atomic<std::int64_t> batched_searches_ = 0;
};

}  // namespace podfit::detail::serve
