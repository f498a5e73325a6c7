#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "serve/call.hpp"
#include "serve/lane.hpp"
#include "serve/leases/desk.hpp"
#include "serve/metrics.hpp"
#include "serve/search_lanes.hpp"

namespace podfit::detail::serve {

/// Reads calls, searches and writes their answers, each on threads of its own.
///
/// A batch ends with its slowest member, and a request does not show how long it will take. So
/// those that wait are joined into a batch that gets a short slice of time. A call that this cuts
/// short starts anew in `SearchLanes`. Large calls are read and written apart from the others.
class CallPipeline {
 public:
  CallPipeline(const ServeOptions& options, const MemoryBudget& memory, ServiceMetrics& metrics,
               LeaseDesk& leases);

  /// The call is answered exactly once: at once if the queue is full.
  void submit(const std::shared_ptr<ServiceCall>& call);
  void drop_stale() { long_lanes_.drop_stale(); }

  [[nodiscard]] ServiceLoad load() const;

 private:
  using SharedCall = std::shared_ptr<ServiceCall>;

  void read(const SharedCall& call, std::int64_t most_bytes);
  [[nodiscard]] bool joins(const std::vector<SharedCall>& taken, const SharedCall& next) const;
  void search_briefly(std::vector<SharedCall>& calls);
  void conclude(const SharedCall& call,
                const std::optional<ServiceRefusal>& refusal = std::nullopt);
  void write(const SharedCall& call);
  /// A failure that repeats gets one line.
  void log_gpu_failure(const std::string& failure);

  bool refuse_if_stale(const SharedCall& call);
  void finish(const SharedCall& call, HttpReply reply);

  const ServeOptions& options_;
  const MemoryBudget& memory_;
  ServiceMetrics& metrics_;
  LeaseDesk& leases_;
  std::atomic<int> unanswered_ = 0;
  int most_joined_;
  std::mutex log_mutex_;
  std::string last_gpu_failure_;
  Solver batch_solver_;
  // Each lane ends before those that it feeds.
  ServiceLane<SharedCall> writers_;
  ServiceLane<SharedCall> large_writers_;
  ServiceLane<SharedCall> grantor_;
  SearchLanes long_lanes_;
  ServiceLane<SharedCall> batch_lane_;
  ServiceLane<SharedCall> large_reader_;
  ServiceLane<SharedCall> readers_;
};

}  // namespace podfit::detail::serve
