#include "timing/links/network.hpp"

#include "core/sequences.hpp"

namespace podfit {

using namespace detail::timing;

/// So that to use a Pod without ports is very slow, but has a time.
constexpr double kPortsOfNone = 1e-6;

Network::Network(const Cluster& cluster, const Hardware& hardware)
    : cluster_(cluster), hardware_(hardware), first_node_{0} {
  std::vector<std::int64_t> devices;  // under each uplink, whoever holds them
  for (int pod = 0; pod < std::ssize(cluster.pods()); ++pod) {
    const std::vector<Node>& nodes = cluster.pods()[pod].nodes;
    first_node_.push_back(first_node_.back() + static_cast<int>(nodes.size()));
    const std::int64_t in_pod = sum_of(nodes, &Node::devices);
    for (int tier = 0; tier < tiers(); ++tier) {
      if (pod > 0 && cluster.domain(pod, tier) == cluster.domain(pod - 1, tier)) {
        uplink_of_.push_back(uplink(pod - 1, tier));
      } else {
        uplink_of_.push_back(static_cast<int>(uplinks_.size()));
        uplinks_.push_back({.tier = tier, .first_pod = pod});
        devices.push_back(0);
      }
      devices[uplink_of_.back()] += in_pod;
    }
  }
  const std::vector<double>& ratios = hardware.oversubscription;
  for (std::size_t link = 0; link < uplinks_.size(); ++link) {
    const std::size_t tier = std::min<std::size_t>(uplinks_[link].tier, ratios.size() - 1);
    uplinks_[link].rate = nic_rate(std::max<std::int64_t>(devices[link], 1)) / ratios[tier];
    if (const std::optional<Optics>& optics = cluster.pods()[uplinks_[link].first_pod].optics) {
      uplinks_[link].rate = optics->port_rate * hardware.scale_out_efficiency *
                            std::max<double>(optics->ports, kPortsOfNone);
    }
  }
}

std::vector<int> Network::devices_held(const Placement& placement, int ranks) const {
  std::vector<int> held(nodes());
  for (const NodeId id : placement.nodes) {
    held[node(id)] += std::min(ranks, placement.ranks_per_node);
    ranks -= placement.ranks_per_node;
  }
  return held;
}

std::string name_of(const Cluster& cluster, const UplinkLoad& uplink) {
  const Pod& pod = cluster.pods()[uplink.first_pod];
  std::string path;
  for (auto tier = std::ssize(pod.parents); tier > uplink.tier; --tier) {
    path += pod.parents[tier - 1] + '/';
  }
  return path + (uplink.tier == 0 ? pod.name : pod.parents[uplink.tier - 1]);
}

}  // namespace podfit
