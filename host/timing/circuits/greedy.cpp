#include "timing/circuits/greedy.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <queue>
#include <tuple>
#include <vector>

#include "core/sequences.hpp"

namespace podfit::detail::timing {
namespace {

/// Adds one circuit at a time between Pods with free ports.
class GreedyWirer {
 public:
  GreedyWirer(const Fabric& fabric, std::span<const double> shares, CircuitBaseline rule,
              bool spares_last_ports)
      : pods_(fabric.pods()),
        rule_(rule),
        spares_last_ports_(spares_last_ports),
        sent_(static_cast<std::size_t>(pods_) * pods_),
        counts_(sent_.size()),
        free_(fabric.ports()),
        island_(indices(pods_)),
        free_in_(fabric.ports()) {
    for (int entry = 0; entry < fabric.entries(); ++entry) {
      for (const PodFlow& flow : fabric.flows_of(entry)) {
        sent_[pair_of(flow.from, flow.to)] += shares[entry] * flow.bytes;
      }
    }
  }

  GreedyWirer&& join_all() && {
    add_while([&](int first, int second) {
      const int one = island_[first];
      const int other = island_[second];
      const bool closes =
          spares_last_ports_ && islands_ > 2 && free_in_[one] + free_in_[other] == 2;
      return one != other && !closes;
    });
    return std::move(*this);
  }

  [[nodiscard]] Wiring fill() && {
    add_while([](int, int) { return true; });
    Wiring wiring;
    for (int pair = 0; pair < std::ssize(counts_); ++pair) {
      if (counts_[pair] > 0) wiring.add(pair / pods_, pair % pods_, counts_[pair]);
    }
    return wiring;
  }

 private:
  /// The wish for one more circuit, the free ports, and minus the pair. None of them ever rises.
  using Claim = std::tuple<double, int, int>;

  [[nodiscard]] int pair_of(int first, int second) const { return (first * pods_) + second; }

  [[nodiscard]] Claim claim_of(int first, int second) const {
    const int pair = pair_of(first, second);
    const double demand = std::max(sent_[pair], sent_[pair_of(second, first)]);
    const int count = counts_[pair];
    double wish = -count;
    if (rule_ == CircuitBaseline::kHalving) wish = std::ldexp(demand, -count);
    if (rule_ == CircuitBaseline::kProportional) wish = demand / (count > 0 ? count : 0.5);
    return {wish, free_[first] + free_[second], -pair};
  }

  void add_while(const auto& is_wanted) {
    const auto is_open = [&](int first, int second) {
      return free_[first] > 0 && free_[second] > 0 && is_wanted(first, second);
    };
    std::vector<Claim> claims;
    for (int first = 0; first < pods_; ++first) {
      for (int second = first + 1; second < pods_; ++second) {
        if (is_open(first, second)) claims.push_back(claim_of(first, second));
      }
    }
    for (std::priority_queue queue(std::less<>(), std::move(claims)); !queue.empty();) {
      const Claim claim = queue.top();
      queue.pop();
      const int first = -std::get<2>(claim) / pods_;
      const int second = -std::get<2>(claim) % pods_;
      if (!is_open(first, second)) continue;
      if (claim == claim_of(first, second)) add(first, second);
      queue.push(claim_of(first, second));
    }
  }

  void add(int first, int second) {
    ++counts_[pair_of(first, second)];
    --free_[first];
    --free_[second];
    const int kept = island_[first];
    if (const int joined = island_[second]; joined != kept) {
      free_in_[kept] += free_in_[joined];
      std::ranges::replace(island_, joined, kept);
      --islands_;
    }
    free_in_[kept] -= 2;
  }

  int pods_;
  CircuitBaseline rule_;
  bool spares_last_ports_;
  std::vector<double> sent_;  ///< by ordered pair
  std::vector<int> counts_;   ///< by pair, the lower Pod first
  std::vector<int> free_;
  std::vector<int> island_;   ///< of each Pod
  std::vector<int> free_in_;  ///< each island
  int islands_ = pods_;
};

}  // namespace

Wiring baseline_wiring(const Fabric& fabric, CircuitBaseline rule) {
  return GreedyWirer(fabric, std::vector<double>(fabric.entries(), 1), rule, false)
      .join_all()
      .fill();
}

Wiring wiring_for(const Fabric& fabric, std::span<const double> shares) {
  return GreedyWirer(fabric, shares, CircuitBaseline::kProportional, true).join_all().fill();
}

Wiring islands_for(const Fabric& fabric, std::span<const double> shares) {
  return GreedyWirer(fabric, shares, CircuitBaseline::kProportional, false).fill();
}

}  // namespace podfit::detail::timing
