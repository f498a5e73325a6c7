#pragma once

#include "podfit/circuits.hpp"
#include "timing/cases.hpp"

namespace podfit {

inline Cluster optical_pods(int count, int nodes, int devices, Optics optics) {
  std::vector<Pod> pods = equal_pods(count, nodes, devices).pods();
  for (Pod& pod : pods) pod.optics = optics;
  return {{{"pod"}}, std::move(pods)};
}

/// Six ranks that send round one ring, compute, and send round another.
inline Job two_rings() {
  constexpr Bytes kGigabyte = 1'000'000'000;
  return {6,
          1,
          {{"first", ListedGroups{Pattern::kRing, {{0, 1, 2, 3, 4, 5}}, kGigabyte}},
           {"second", ListedGroups{Pattern::kChain, {{0, 3}, {1, 4}, {2, 5}}, 2 * kGigabyte}}},
          {{.send = 0}, {.seconds = 1, .after = {0}}, {.send = 1, .after = {1}}}};
}

/// A circuit of rate 1 carries a gigabyte in a second, and nothing else holds a transfer up.
inline const Hardware kOnlyCircuits = {.scale_out_rate = 1000, .scale_out_efficiency = 1};

}  // namespace podfit
