#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "podfit/cluster.hpp"
#include "podfit/timing.hpp"

namespace podfit {

/// One tier of wholly free Pods, named from pod0.
inline Cluster equal_pods(int count, int nodes, int devices) {
  std::vector<Pod> pods(count);
  for (int pod = 0; pod < count; ++pod) {
    pods[pod].name = "pod" + std::to_string(pod);
    for (int node = 0; node < nodes; ++node) {
      pods[pod].nodes.push_back({"n" + std::to_string(pod * nodes + node), devices, devices});
    }
  }
  return {{{"pod"}}, std::move(pods)};
}

/// A byte takes 1 ns in a NIC or a port, and there is no latency.
inline const Hardware kPlain = {.scale_up_rate = 1,
                                .scale_out_rate = 1,
                                .scale_up_efficiency = 1,
                                .scale_out_efficiency = 1,
                                .scale_up_latency = 0,
                                .scale_out_latency = 0,
                                .tier_latency = 0,
                                .oversubscription = {1}};

/// Each task takes the next node of its Pod.
Placement by_pod(int tasks, int ranks_per_node, const auto& pod_of_task) {
  Placement placement{ranks_per_node};
  std::map<int, int> used;
  for (int task = 0; task < tasks; ++task) {
    placement.nodes.push_back({pod_of_task(task), used[pod_of_task(task)]++});
  }
  return placement;
}

}  // namespace podfit
