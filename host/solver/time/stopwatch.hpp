#pragma once

#include "podfit/timing.hpp"
#include "timing/graph/iteration.hpp"
#include "timing/links/link_loads.hpp"
#include "timing/links/network.hpp"

namespace podfit::detail::solver {

struct TimedPlacement {
  Placement placement;
  Cost cost = 0;
  TimeEstimate estimate;

  [[nodiscard]] Nanoseconds time() const { return estimate.iteration; }
};

/// Times many placements of one job, just as `estimate_time` would. Threads may share it.
class Stopwatch {
 public:
  /// All must outlive this.
  Stopwatch(const Cluster& cluster, const Job& job, const TimeModel& model, int ranks_per_task);

  [[nodiscard]] const timing::Network& network() const { return network_; }
  /// Whether the tasks are equal, and no node has room for two.
  [[nodiscard]] bool has_a_node_for_each_task() const { return has_a_node_for_each_task_; }

  [[nodiscard]] timing::RoutedIteration route(const Placement& placement) const;
  [[nodiscard]] TimeEstimate estimate(const timing::RoutedIteration& routed) const;
  /// Throws InputError if the placement is not feasible.
  [[nodiscard]] TimedPlacement timed(Placement placement) const;

  /// Otherwise the next two are only close: where two shorter runs stand for the iteration, the
  /// line through their bounds may pass above that through their times.
  [[nodiscard]] bool has_sure_bounds() const { return !iteration_.shorter; }
  /// At most the time of the routed placement, for far less work.
  [[nodiscard]] Nanoseconds least_for(const timing::RoutedIteration& routed) const;
  /// At most the time of any placement, from what this one shares with all.
  [[nodiscard]] Nanoseconds least_for_any(const timing::RoutedIteration& routed) const;

 private:
  [[nodiscard]] Nanoseconds longest_path(const auto& seconds_of_entry) const;

  const Job& job_;
  timing::Network network_;
  timing::Iteration iteration_;
  bool has_a_node_for_each_task_;
};

}  // namespace podfit::detail::solver
