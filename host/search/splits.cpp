#include "search/splits.hpp"

#include <algorithm>
#include <queue>
#include <set>
#include <utility>

namespace podfit {

std::vector<int> capacity_in_blocks(const Topology& topology, std::span<const int> capacity,
                                    int block_size, int blocks) {
  std::vector<int> whole(topology.pods());
  std::vector<int> remainder(topology.pods());
  std::int64_t missing = blocks;
  for (int pod = 0; pod < topology.pods(); ++pod) {
    whole[pod] = capacity[pod] / block_size;
    remainder[pod] = capacity[pod] % block_size;
    missing -= whole[pod];
  }
  if (missing <= 0) return whole;

  // A split is completed within the lowest domain whose remainders still add up to a block.
  auto supply = topology.sums(remainder);
  const auto home_tier = [&](int pod) {
    int tier = 1;
    while (tier < topology.tiers() && supply[tier][topology.domain(pod, tier)] < block_size) ++tier;
    return tier;
  };
  const auto price = [&](int pod) {
    const std::int64_t spilled = block_size - remainder[pod];
    const __int128 pairs_cut = spilled * (block_size + remainder[pod]);
    return pairs_cut * topology.tier_cost(home_tier(pod) - 1);
  };

  using Offer = std::pair<__int128, int>;
  std::priority_queue<Offer, std::vector<Offer>, std::greater<>> offers;
  for (int pod = 0; pod < topology.pods(); ++pod) {
    if (remainder[pod] > 0) offers.emplace(price(pod), pod);
  }
  while (missing > 0) {
    const auto [offered, pod] = offers.top();
    offers.pop();
    if (price(pod) > offered) {
      offers.emplace(price(pod), pod);
      continue;
    }
    const int home = home_tier(pod);
    for (int tier = 1; tier < topology.tiers(); ++tier) {
      supply[tier][topology.domain(pod, tier)] -= tier < home ? remainder[pod] : block_size;
    }
    ++whole[pod];
    --missing;
  }
  return whole;
}

std::vector<Spill> plan_spills(const Topology& topology, std::vector<int> room) {
  std::vector<Spill> spills;
  for (int tier = 1; tier <= topology.tiers(); ++tier) {
    for (int domain = 0; domain < topology.domains(tier); ++domain) {
      const Run pods = topology.pods_in(tier, domain);
      std::vector<std::pair<int, int>> overfull;  // both hold (room, Pod)
      std::set<std::pair<int, int>> open;
      for (int pod = pods.first; pod < pods.last; ++pod) {
        if (room[pod] < 0) overfull.emplace_back(room[pod], pod);
      }
      if (overfull.empty()) continue;
      for (int pod = pods.first; pod < pods.last; ++pod) {
        if (room[pod] > 0) open.emplace(room[pod], pod);
      }
      std::ranges::sort(overfull);
      for (const auto& [unused, from] : overfull) {
        while (room[from] < 0 && !open.empty()) {
          const auto tightest = open.lower_bound({-room[from], 0});
          const int to =
              open.extract(tightest == open.end() ? std::prev(tightest) : tightest).value().second;
          const int tasks = std::min(-room[from], room[to]);
          spills.push_back({from, to, tasks});
          room[from] += tasks;
          room[to] -= tasks;
          if (room[to] > 0) open.emplace(room[to], to);
        }
      }
    }
  }
  return spills;
}

}  // namespace podfit
