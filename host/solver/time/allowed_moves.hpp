#pragma once

#include <vector>

#include "core/rules/task_sets.hpp"
#include "podfit/placement.hpp"
#include "podfit/rules.hpp"
#include "solver/time/task_traffic.hpp"
#include "timing/links/network.hpp"

namespace podfit::detail::solver {

/// What a job's rules leave free to change in a placement that keeps them.
class AllowedMoves {
 public:
  /// All must outlive this.
  AllowedMoves(const timing::Network& network, const Job& job, const Rules& rules,
               int ranks_per_task);

  /// Tasks move only within their domain of this tier.
  [[nodiscard]] int tier() const { return tier_; }
  [[nodiscard]] int most_pods() const { return most_pods_; }

  /// The sets of tasks that may move, each as one. A set lies in one Pod. With `heavy`, the tasks
  /// that its heaviest kind joins in a Pod stay together too.
  [[nodiscard]] std::vector<std::vector<int>> clumps(const Placement& placement,
                                                     const TaskTraffic* heavy) const;

  /// For each Pod, a node for each further task that it has room for.
  [[nodiscard]] std::vector<std::vector<int>> vacancies(const Placement& placement) const;

 private:
  const timing::Network& network_;
  int ranks_;
  int tier_;
  int most_pods_;
  TaskSets kept_with_;           ///< tasks that must share a Pod
  std::vector<int> fixed_;       ///< pinned tasks, and a short one, whose node may hold no other
  std::vector<bool> is_usable_;  ///< by node
};

}  // namespace podfit::detail::solver
