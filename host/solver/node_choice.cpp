#include "solver/node_choice.hpp"

#include <algorithm>
#include <utility>

#include "search/node_groups.hpp"
#include "timing/estimate.hpp"

namespace podfit::detail::solver {
namespace {

/// Some launchers need a node's ranks to be consecutive, so to give that up must save one part in
/// this many of the time.
constexpr Nanoseconds kClearTimeSaving = 64;

/// The usual node and each Pod's first stand for all, since to look at every node of a huge job
/// takes milliseconds.
bool may_share_nodes(const Cluster& cluster, const Placement& placement) {
  const auto holds_two = [&](int devices) { return devices / 2 >= placement.ranks_per_node; };
  if (holds_two(cluster.usual_node_size())) return true;
  const auto has_large_nodes = [&](const Pod& pod) {
    return !pod.nodes.empty() && holds_two(pod.nodes.front().devices);
  };
  return std::ranges::any_of(cluster.pods(), has_large_nodes) &&
         std::ranges::any_of(placement.nodes, holds_two,
                             [&](NodeId id) { return cluster.node(id).devices; });
}

/// The default hardware, so slow that single bytes count. So neither the unit
/// of a job's traffic nor the hardware of its report changes its placement.
Hardware judging_hardware() {
  constexpr double kSlowdown = 1024;
  Hardware hardware;
  hardware.scale_up_rate /= kSlowdown;
  hardware.scale_out_rate /= kSlowdown;
  return hardware;
}

}  // namespace

void group_on_nodes(const Cluster& cluster, const Job& job, const Rules& rules,
                    Placement& placement, ThreadPool& pool) {
  if (!may_share_nodes(cluster, placement)) return;
  auto [in_order, by_traffic] = search::find_node_groups(cluster, job, rules, placement, pool);
  if (by_traffic == placement) return;

  // A kind is as slow as its busiest link, so fewer bytes between nodes may take longer.
  const Hardware hardware = judging_hardware();
  const timing::Network network(cluster, hardware);
  const timing::Iteration iteration = timing::kinds_in_turn(job);
  const auto time_of = [&](const Placement& tried) {
    return timing::iteration_time(iteration, timing::route(iteration, network, tried).loads);
  };
  Nanoseconds shortest = time_of(placement);
  if (in_order != placement) {
    if (const Nanoseconds time = time_of(in_order); time <= shortest) {
      shortest = time;
      placement = in_order;
    }
  }
  if (by_traffic != in_order && time_of(by_traffic) < shortest - shortest / kClearTimeSaving)
    placement = std::move(by_traffic);
}

}  // namespace podfit::detail::solver
