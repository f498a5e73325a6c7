#include "solver/time/link_penalty.hpp"

#include <algorithm>
#include <iterator>

#include "core/sequences.hpp"

namespace podfit::detail::solver {
namespace {

constexpr int kFractionBits = 20;
constexpr std::int64_t kUnit = std::int64_t{1} << kFractionBits;
/// A link this far above its kind's time is simply too slow. It keeps squares within 64 bits.
constexpr std::int64_t kMostPower = kUnit << 10;

__extension__ using Wide = __int128;

std::int64_t narrowed(Wide number) {
  return static_cast<std::int64_t>(std::clamp<Wide>(number, -kMaxCost, kMaxCost));
}

}  // namespace

LinkPenalty::LinkPenalty(const timing::Network& network, const TaskTraffic& traffic,
                         const Placement& placement, std::span<const Share> shares, int squarings,
                         Nanoseconds toll)
    : network_(network),
      traffic_(traffic),
      placement_(placement),
      squarings_(squarings),
      first_nic_(static_cast<int>(network.uplinks().size())),
      loads_(traffic.kinds),
      members_in_(network.cluster().pods().size()) {
  for (const UplinkLoad& uplink : network.uplinks()) rates_.push_back(uplink.rate);
  if (network.hardware().scale_up_spans_pod) {
    rates_.resize(first_nic_ + placement.nodes.size(), network.nic_rate(placement.ranks_per_node));
  }
  for (const Share& share : shares) times_.push_back(std::max<Nanoseconds>(share.time, 1));
  for (const TaskTraffic::Hop& hop : traffic.hops) {
    loads_[hop.kind].resize(2 * rates_.size());
    route(hop, 1);
  }
  for (const TaskTraffic::Crowd& crowd : traffic.crowds) {
    loads_[crowd.kind].resize(2 * rates_.size());
    route(crowd, 1);
  }
  keep();
  weigh(shares, toll);
  work_ = 0;
}

/// Each kind gets the slope of its smoothed maximum. One that waits for a link which no move can
/// relieve has powers that sum to less than 1, and so gains little from relief elsewhere.
void LinkPenalty::weigh(std::span<const Share> shares, Nanoseconds toll) {
  Nanoseconds most_added = 1;
  for (const Share& share : shares) most_added = std::max(most_added, share.added);
  for (int kind = 0; kind < traffic_.kinds; ++kind) {
    std::int64_t sum = 0;
    for (int direction = 0; direction < std::ssize(loads_[kind]); ++direction) {
      sum += power(kind, direction, loads_[kind][direction].bytes);
      all_bytes_ = narrowed(Wide{all_bytes_} + loads_[kind][direction].bytes);
    }
    const Wide share = Wide{shares[kind].added} * kUnit / most_added;
    weights_.push_back(1 + narrowed(share * kMostPower / std::max(sum, kUnit)));
  }
  toll_ = narrowed(std::min<Wide>(Wide{toll} * kUnit / most_added, kMostPower) << squarings_);
}

std::int64_t LinkPenalty::power(int kind, int direction, Bytes bytes) const {
  const double allowed = rates_[direction / 2] * static_cast<double>(times_[kind]) / kUnit;
  std::int64_t value = std::min(timing::transfer_time(bytes, allowed), kMostPower);
  for (int turn = 0; turn < squarings_; ++turn) {
    value = std::min(value * value >> kFractionBits, kMostPower);
  }
  return value;
}

std::int64_t LinkPenalty::heat(int pod) const {
  constexpr Wide kMostHeat = Wide{1} << 36;
  Wide penalty = 0;
  for (int kind = 0; kind < traffic_.kinds; ++kind) {
    if (loads_[kind].empty()) continue;
    for (int tier = 0; tier < network_.tiers(); ++tier) {
      const int link = network_.uplink(pod, tier);
      for (const int direction : {timing::outward(link), timing::inward(link)})
        penalty += Wide{weights_[kind]} * power(kind, direction, loads_[kind][direction].bytes);
    }
  }
  return narrowed(std::min(penalty >> kFractionBits, kMostHeat));
}

void LinkPenalty::lift(std::span<const int> tasks) {
  hops_.clear();
  crowds_.clear();
  for (const int task : tasks) {
    std::ranges::copy(traffic_.hops_of[task], std::back_inserter(hops_));
    std::ranges::copy(traffic_.crowds_of[task], std::back_inserter(crowds_));
  }
  sort_unique(hops_);
  sort_unique(crowds_);
  route_lifted(-1);
}

LinkPenalty::Change LinkPenalty::drop() {
  route_lifted(1);
  Wide penalty = 0;
  Wide bytes = 0;
  for (const auto& [kind, direction, before] : saved_) {
    const Bytes after = loads_[kind][direction].bytes;
    if (after == before) continue;
    penalty +=
        Wide{weights_[kind]} * (power(kind, direction, after) - power(kind, direction, before));
    bytes += after - before;
  }
  penalty += Wide{narrowed(bytes * kMostPower / all_bytes_)} * toll_;
  return {narrowed(penalty), narrowed(bytes)};
}

void LinkPenalty::keep() {
  for (const Saved& saved : saved_) loads_[saved.kind][saved.direction].is_saved = false;
  saved_.clear();
}

void LinkPenalty::undo() {
  for (const Saved& saved : saved_) loads_[saved.kind][saved.direction] = {saved.bytes};
  saved_.clear();
}

void LinkPenalty::route_lifted(int sign) {
  for (const int hop : hops_) route(traffic_.hops[hop], sign);
  for (const int crowd : crowds_) route(traffic_.crowds[crowd], sign);
}

void LinkPenalty::route(const TaskTraffic::Hop& hop, int sign) {
  ++work_;
  const int from = placement_.nodes[hop.from].pod;
  const int to = placement_.nodes[hop.to].pod;
  if (from == to) return;
  const auto cross = [&](int out, int in) {
    add(hop.kind, timing::outward(out), sign * hop.bytes);
    add(hop.kind, timing::inward(in), sign * hop.bytes);
  };
  if (network_.hardware().scale_up_spans_pod) cross(first_nic_ + hop.from, first_nic_ + hop.to);
  for (int tier = 0; tier < network_.tiers(); ++tier) {
    if (network_.uplink(from, tier) == network_.uplink(to, tier)) break;
    cross(network_.uplink(from, tier), network_.uplink(to, tier));
  }
}

void LinkPenalty::route(const TaskTraffic::Crowd& crowd, int sign) {
  work_ += std::ssize(crowd.tasks);
  pods_.clear();
  std::int64_t size = 0;
  for (const auto& [task, members] : crowd.tasks) {
    const int pod = placement_.nodes[task].pod;
    if (members_in_[pod] == 0) pods_.push_back(pod);
    members_in_[pod] += members;
    size += members;
  }
  if (pods_.size() > 1) route_between_pods(crowd, size, sign);
  for (const int pod : pods_) members_in_[pod] = 0;
}

void LinkPenalty::route_between_pods(const TaskTraffic::Crowd& crowd, std::int64_t size, int sign) {
  std::ranges::sort(pods_);
  const auto exchange = [&](int link, std::int64_t pairs) {
    add(crowd.kind, timing::outward(link), sign * pairs * crowd.bytes);
    add(crowd.kind, timing::inward(link), sign * pairs * crowd.bytes);
  };
  for (int tier = 0; tier < network_.tiers(); ++tier) {
    for (auto first = pods_.begin(), last = first; first != pods_.end(); first = last) {
      const int uplink = network_.uplink(*first, tier);
      int below = 0;
      for (; last != pods_.end() && network_.uplink(*last, tier) == uplink; ++last) {
        below += members_in_[*last];
      }
      exchange(uplink, below * (size - below));
    }
  }
  if (!network_.hardware().scale_up_spans_pod) return;
  for (const auto& [task, members] : crowd.tasks) {
    exchange(first_nic_ + task, members * (size - members_in_[placement_.nodes[task].pod]));
  }
}

void LinkPenalty::add(int kind, int direction, Bytes bytes) {
  Load& load = loads_[kind][direction];
  if (!load.is_saved) saved_.push_back({kind, direction, load.bytes});
  load = {load.bytes + bytes, true};
}

}  // namespace podfit::detail::solver
