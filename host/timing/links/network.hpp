#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "podfit/cluster.hpp"
#include "podfit/placement.hpp"
#include "podfit/timing.hpp"

namespace podfit::detail::timing {

/// The time of `bytes` at `rate` GB/s. One division, so every processor rounds it alike.
[[nodiscard]] inline Nanoseconds transfer_time(Bytes bytes, double rate) {
  return static_cast<Nanoseconds>(
      std::min(static_cast<double>(bytes) / rate, static_cast<double>(kMaxCost)));
}

/// A link has two directions, which are numbered next to each other.
[[nodiscard]] constexpr int outward(int link) {
  return 2 * link;
}
[[nodiscard]] constexpr int inward(int link) {
  return 2 * link + 1;
}

/// A cluster's nodes and uplinks in numbers, with the rates that are achieved on some hardware.
class Network {
 public:
  /// Both must outlive this.
  Network(const Cluster& cluster, const Hardware& hardware);

  [[nodiscard]] const Cluster& cluster() const { return cluster_; }
  [[nodiscard]] const Hardware& hardware() const { return hardware_; }
  [[nodiscard]] int tiers() const { return static_cast<int>(cluster_.tiers().size()); }

  /// Numbers ascend with the Pods, so every domain is a run of nodes.
  [[nodiscard]] int node(NodeId id) const { return first_node_[id.pod] + id.node; }
  [[nodiscard]] int nodes() const { return first_node_.back(); }

  /// For each node, the devices that a job of so many ranks has on it.
  [[nodiscard]] std::vector<int> devices_held(const Placement& placement, int ranks) const;

  /// The uplink of the domain that holds a Pod.
  [[nodiscard]] int uplink(int pod, int tier) const { return uplink_of_[pod * tiers() + tier]; }
  /// Each with its rate, and no load.
  [[nodiscard]] const std::vector<UplinkLoad>& uplinks() const { return uplinks_; }
  /// For a cluster that is only a part of the real one.
  void set_rate(int uplink, double rate) { uplinks_[uplink].rate = rate; }

  [[nodiscard]] double port_rate() const {
    return hardware_.scale_up_rate * hardware_.scale_up_efficiency;
  }
  [[nodiscard]] double nic_rate(std::int64_t devices) const {
    return hardware_.scale_out_rate * hardware_.scale_out_efficiency * static_cast<double>(devices);
  }

 private:
  const Cluster& cluster_;
  const Hardware& hardware_;
  std::vector<int> first_node_;  ///< of each Pod, and then how many there are
  std::vector<int> uplink_of_;
  std::vector<UplinkLoad> uplinks_;
};

}  // namespace podfit::detail::timing
