#include "solver/time/spreads.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "core/sequences.hpp"

namespace podfit::detail::solver {

Cluster thinned(const Cluster& cluster, int ranks_per_task, int most_tasks) {
  std::vector<Pod> pods = cluster.pods();
  for (Pod& pod : pods) {
    int tasks_left = most_tasks;
    for (Node& node : pod.nodes) {
      const int tasks = std::min(node.free / ranks_per_task, tasks_left);
      tasks_left -= tasks;
      node.free = tasks * ranks_per_task;
      node.free_ids.clear();
    }
  }
  return {cluster.tiers(), std::move(pods)};
}

int thinnest_spread(const Cluster& cluster, int pod, int ranks_per_task, int tasks) {
  std::vector<std::int64_t> rooms;
  for (const Pod& other : cluster.pods()) {
    if (other.fabric != cluster.pods()[pod].fabric) continue;
    rooms.push_back(
        sum_of(other.nodes, [&](const Node& node) { return node.free / ranks_per_task; }));
  }
  const auto caps = std::views::iota(1, tasks + 1);
  return *std::ranges::partition_point(caps, [&](int cap) {
    const auto held =
        sum_of(rooms, [&](std::int64_t room) { return std::min<std::int64_t>(room, cap); });
    return held < tasks && cap < tasks;
  });
}

}  // namespace podfit::detail::solver
