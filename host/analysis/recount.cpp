#include "analysis/recount.hpp"

#include <algorithm>
#include <cstdint>
#include <variant>
#include <vector>

#include "core/groups.hpp"

namespace podfit {
namespace {

/// No sum here overflows, because a valid job sends at most `kMaxCost` bytes in all.
class ByteCounter {
 public:
  ByteCounter(const Cluster& cluster, std::span<const int> pod_of_rank)
      : cluster_(cluster),
        pod_of_rank_(pod_of_rank),
        split_{.by_tier = std::vector<Bytes>(cluster.tiers().size())} {}

  void operator()(const Flows& flows) {
    for (const Flow& flow : flows) add_flow(flow.from, flow.to, flow.bytes);
  }

  template <typename Groups>
  void operator()(const Groups& groups) {
    for_each_group(groups, std::ssize(pod_of_rank_), [&](std::span<const int> members) {
      if (members.size() < 2) return;
      switch (groups.pattern) {
        case Pattern::kAllToAll:
          add_all_pairs(members, groups.bytes);
          break;
        case Pattern::kRing:
          add_neighbours(members, groups.bytes);
          add_flow(members.back(), members.front(), groups.bytes);
          break;
        case Pattern::kChain:
          add_neighbours(members, 2 * groups.bytes);
          break;
      }
    });
  }

  [[nodiscard]] const TrafficSplit& split() const { return split_; }

 private:
  void add_at(int tier, Bytes bytes) {
    (tier < 0 ? split_.inside_pods : split_.by_tier[tier]) += bytes;
  }

  void add_flow(int from, int to, Bytes bytes) {
    if (from == to) return;
    const int first = pod_of_rank_[from];
    const int second = pod_of_rank_[to];
    add_at(first == second ? -1 : cluster_.tier_between(first, second), bytes);
  }

  void add_neighbours(std::span<const int> members, Bytes bytes) {
    for (std::size_t next = 1; next < members.size(); ++next) {
      add_flow(members[next - 1], members[next], bytes);
    }
  }

  /// The pairs that part at a tier share the domain above it, but not the one at it.
  void add_all_pairs(std::span<const int> members, Bytes bytes) {
    pods_.clear();
    for (const int rank : members) pods_.push_back(pod_of_rank_[rank]);
    if (!std::ranges::is_sorted(pods_)) std::ranges::sort(pods_);
    std::int64_t counted = 0;
    for (int tier = 0; tier <= std::ssize(split_.by_tier); ++tier) {
      const std::int64_t pairs = pairs_sharing_domain(tier);
      add_at(tier - 1, (pairs - counted) * bytes);
      counted = pairs;
    }
  }

  /// Each domain is a run of the sorted Pods.
  [[nodiscard]] std::int64_t pairs_sharing_domain(int tier) const {
    const auto domain_of = [&](int pod) { return cluster_.domain(pod, tier); };
    std::int64_t pairs = 0;
    for (auto run = pods_.begin(); run != pods_.end();) {
      const auto end = std::ranges::upper_bound(run, pods_.end(), domain_of(*run), {}, domain_of);
      pairs += (end - run) * (end - run - 1);
      run = end;
    }
    return pairs;
  }

  const Cluster& cluster_;
  std::span<const int> pod_of_rank_;
  TrafficSplit split_;
  std::vector<int> pods_;  ///< of the members of one group
};

}  // namespace

TrafficSplit recount_bytes(const Cluster& cluster, const Kind& kind,
                           std::span<const int> pod_of_rank) {
  ByteCounter counter(cluster, pod_of_rank);
  for (const Traffic* entry : kind.entries) std::visit(counter, entry->shape);
  return counter.split();
}

}  // namespace podfit
