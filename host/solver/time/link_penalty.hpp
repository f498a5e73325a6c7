#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <vector>

#include "podfit/placement.hpp"
#include "solver/time/task_traffic.hpp"
#include "timing/links/network.hpp"

namespace podfit::detail::solver {

/// Prices moves between Pods by the time model. A kind takes as long as its busiest link, and many
/// links are nearly as busy, so hardly any one move shortens the estimate. The penalty is the same
/// sum with a high power of each link's time in place of the maximum, which every such move lowers.
class LinkPenalty {
 public:
  /// A kind's place in the estimate.
  struct Share {
    Nanoseconds time = 0;   ///< of its slowest group
    Nanoseconds added = 0;  ///< to the iteration
  };

  struct Change {
    std::int64_t penalty = 0;
    std::int64_t bytes = 0;  ///< only its sign counts, to break a tie

    auto operator<=>(const Change&) const = default;
  };

  /// The power is 2^`squarings`. As many bytes again weigh as much as `toll`. It follows
  /// `placement`, and all three must outlive it.
  LinkPenalty(const timing::Network& network, const TaskTraffic& traffic,
              const Placement& placement, std::span<const Share> shares, int squarings,
              Nanoseconds toll);

  /// A move is: `lift` its tasks, change their nodes, `drop` them, and `keep` or `undo` that.
  void lift(std::span<const int> tasks);
  [[nodiscard]] Change drop();
  void keep();
  void undo();

  /// The penalty of the uplinks above a Pod, on a scale at which all Pods' can be summed.
  [[nodiscard]] std::int64_t heat(int pod) const;

  /// The hops and members of crowds that were routed so far.
  [[nodiscard]] std::int64_t work() const { return work_; }

 private:
  struct Load {
    Bytes bytes = 0;
    bool is_saved = false;
  };
  struct Saved {
    int kind = 0;
    int direction = 0;
    Bytes bytes = 0;
  };

  void route_lifted(int sign);
  void route(const TaskTraffic::Hop& hop, int sign);
  void route(const TaskTraffic::Crowd& crowd, int sign);
  void route_between_pods(const TaskTraffic::Crowd& crowd, std::int64_t size, int sign);
  void add(int kind, int direction, Bytes bytes);
  /// A link's time over its kind's, to the power, in fixed point.
  [[nodiscard]] std::int64_t power(int kind, int direction, Bytes bytes) const;
  void weigh(std::span<const Share> shares, Nanoseconds toll);

  const timing::Network& network_;
  const TaskTraffic& traffic_;
  const Placement& placement_;
  int squarings_;
  int first_nic_;  ///< links are the uplinks and then, where a move can change their load, the NICs
  std::vector<double> rates_;
  std::vector<Nanoseconds> times_;  ///< by kind, as are the next two
  std::vector<std::int64_t> weights_;
  std::vector<std::vector<Load>> loads_;  ///< by direction; empty for a kind that stays in tasks
  Bytes all_bytes_ = 1;                   ///< on all links, at the start
  std::int64_t toll_ = 0;  ///< the penalty of as many again, in units of `kMostPower`
  std::int64_t work_ = 0;
  // Of the present move.
  std::vector<int> hops_;
  std::vector<int> crowds_;
  std::vector<Saved> saved_;
  // Of one crowd.
  std::vector<int> pods_;
  std::vector<int> members_in_;  ///< by Pod
};

}  // namespace podfit::detail::solver
