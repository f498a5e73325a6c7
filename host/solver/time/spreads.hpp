#pragma once

#include "podfit/cluster.hpp"

// Changed clusters, whose cheapest placements may be quick ones of the real cluster.
namespace podfit::detail::solver {

/// The cluster with room for at most `most_tasks` in each Pod. An uplink serves a whole Pod, so a
/// job that takes less of each has more bandwidth. Every `NodeId` stays the same.
[[nodiscard]] Cluster thinned(const Cluster& cluster, int ranks_per_task, int most_tasks);

/// The least `most_tasks` that leaves room for `tasks` in the fabric of `pod`.
[[nodiscard]] int thinnest_spread(const Cluster& cluster, int pod, int ranks_per_task, int tasks);

}  // namespace podfit::detail::solver
