#pragma once

#include <cstdint>

#include "podfit/cluster.hpp"
#include "podfit/timing.hpp"
#include "timing/graph/iteration.hpp"

namespace podfit::detail::plan {

/// A lower bound on `TimeEstimate::iteration` for every placement of a layout. Its work grows with
/// the chunks, and not with the micro-batches.
class TimeBound {
 public:
  TimeBound(const Cluster& cluster, Hardware hardware, int ranks, int ranks_per_task);

  /// `schedule` is that of a model job with those ranks and tasks.
  [[nodiscard]] Nanoseconds iteration(const JobSchedule& schedule) const;

 private:
  /// Of a whole entry with the links to itself, if its groups lie as close as the free nodes allow.
  [[nodiscard]] double least_seconds(const timing::Entry& entry,
                                     const timing::StageRanks& ranks) const;

  Hardware hardware_;
  int ranks_per_task_;
  std::int64_t node_tasks_ = 1;  ///< the most that any node has room for
  std::int64_t pod_tasks_ = 1;
};

}  // namespace podfit::detail::plan
