#include "podfit/cluster.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "core/nodes_by_name.hpp"
#include "core/pools.hpp"
#include "core/sequences.hpp"
#include "core/text.hpp"
#include "podfit/error.hpp"
#include "podfit/limits.hpp"

namespace podfit {
namespace {

using namespace detail;

/// The name of what holds `pod` at `tier`: the Pod's own, a parent's, or its fabric's.
const std::string& name_at(const Pod& pod, int tier) {
  if (tier == 0) return pod.name;
  return std::cmp_greater(tier, pod.parents.size()) ? pod.fabric : pod.parents[tier - 1];
}

/// The highest tier at which the paths of two Pods part, or -1.
int parting_tier(const Pod& left, const Pod& right) {
  int tier = static_cast<int>(left.parents.size()) + 1;
  while (tier >= 0 && name_at(left, tier) == name_at(right, tier)) --tier;
  return tier;
}

bool path_less(const Pod& left, const Pod& right) {
  const int tier = parting_tier(left, right);
  return tier >= 0 && name_less(name_at(left, tier), name_at(right, tier));
}

void check_count(std::int64_t count, std::string_view noun, std::int64_t limit) {
  if (count < 1 || count > limit) {
    throw InputError(fmt::format("the cluster has {}; it needs from 1 to {}", counted(count, noun),
                                 with_commas(limit)));
  }
}

void check_tiers(const std::vector<Tier>& tiers) {
  check_count(std::ssize(tiers), "tier", limits::kTiers);
  for (const Tier& tier : tiers) {
    if (tier.cost < 0 || tier.cost > limits::kTierCost) {
      throw InputError(fmt::format("tier {} costs {}; a cost is from 0 to {}", quote(tier.name),
                                   tier.cost, with_commas(limits::kTierCost)));
    }
    if (std::ranges::count(tiers, tier.name, &Tier::name) > 1) {
      throw InputError(fmt::format("two tiers are named {}", quote(tier.name)));
    }
  }
}

void check_node(const Node& node) {
  const auto fail = [&](std::string_view cause) {
    throw InputError(fmt::format("node {} {}", quote(node.name), cause));
  };
  if (node.name.empty()) fail("has no name");
  if (node.devices < 1 || node.devices > limits::kDevicesPerNode) {
    fail(fmt::format("has {} devices; a node has from 1 to {}", node.devices,
                     limits::kDevicesPerNode));
  }
  if (node.is_out_of_service && node.free != 0) fail("is out of service, but has free devices");
  if (node.bar != Bar::kNone && node.free != 0) fail("is barred, but has free devices");
  if (node.free < 0 || node.free > node.devices) {
    fail(fmt::format("cannot have {} of its {} devices free", node.free, node.devices));
  }
  const std::vector<int>& ids = node.free_ids;
  if (ids.empty()) return;
  if (std::ssize(ids) != node.free || ids.front() < 0 || ids.back() >= node.devices ||
      std::ranges::adjacent_find(ids, std::greater_equal{}) != ids.end()) {
    fail(fmt::format("must list its {} free devices in ascending order, from 0 to {}", node.free,
                     node.devices - 1));
  }
}

void check_optics(const Pod& pod, const std::optional<Optics>& first) {
  const auto need = [&](bool holds, std::string_view rule) {
    if (!holds) throw InputError(fmt::format("Pod {}: {}", quote(pod.name), rule));
  };
  need(pod.optics.has_value() == first.has_value(), "all Pods must be optical, or none");
  if (!pod.optics || !first) return;
  const auto [ports, rate, delay] = *pod.optics;
  need(pod.parents.empty(), "an optical cluster has one tier");
  need(ports >= 0 && ports <= limits::kPorts,
       fmt::format("ports must be from 0 to {}", limits::kPorts));
  need(rate >= 0.01 && rate <= 1e5, "port_rate must be from 0.01 to 100000 GB/s");
  need(delay >= 0 && delay <= 1e9, "reconfigure_ms must be from 0 to 1000000000");
  need(rate == first->port_rate && delay == first->reconfigure_ms,
       "all Pods must have one port_rate and one reconfigure_ms");
}

void check_pods(const std::vector<Pod>& pods, const std::vector<Tier>& tiers, std::size_t nodes) {
  NodesByName<const Node> named(nodes);
  for (const Pod& pod : pods) {
    if (pod.parents.size() + 1 != tiers.size()) {
      throw InputError(fmt::format("Pod {} has {}, but needs {}: one for each tier above the first",
                                   quote(pod.name), counted(std::ssize(pod.parents), "parent"),
                                   tiers.size() - 1));
    }
    check_optics(pod, pods.front().optics);
    for (const Node& node : pod.nodes) {
      check_node(node);
      if (named.add(node)) continue;
      const Pod& home = *std::ranges::find_if(pods, [&](const Pod& one) {
        return std::ranges::count(one.nodes, node.name, &Node::name) > 0;
      });
      throw InputError(
          &home == &pod
              ? fmt::format("node {} is in Pod {} twice", quote(node.name), quote(pod.name))
              : fmt::format("node {} is in two Pods, {} and {}", quote(node.name), quote(home.name),
                            quote(pod.name)));
    }
  }
}

/// For each tier and then the fabric, the domain of each of the sorted Pods.
std::vector<std::vector<int>> number_domains(const std::vector<Pod>& pods, std::size_t tiers) {
  std::vector<std::vector<int>> domains(tiers + 1, std::vector<int>(pods.size()));
  for (std::size_t pod = 1; pod < pods.size(); ++pod) {
    const int parting = parting_tier(pods[pod - 1], pods[pod]);
    if (parting < 0) throw InputError(fmt::format("two Pods are named {}", quote(pods[pod].name)));
    for (int tier = 0; tier < std::ssize(domains); ++tier) {
      domains[tier][pod] = domains[tier][pod - 1] + (tier <= parting ? 1 : 0);
    }
  }
  return domains;
}

int commonest_node_size(const std::vector<Pod>& pods) {
  // Those that are ruled out only settle a tie, as when there is no other.
  std::vector<std::pair<int, int>> nodes_of_size(limits::kDevicesPerNode + 1);
  for (const Pod& pod : pods) {
    for (const Node& node : pod.nodes) {
      auto& [eligible, ruled_out] = nodes_of_size[node.devices];
      ++(node.bar == Bar::kRuledOut ? ruled_out : eligible);
    }
  }
  int commonest = 0;
  for (int size = 1; size <= limits::kDevicesPerNode; ++size) {
    if (nodes_of_size[size] >= nodes_of_size[commonest]) commonest = size;
  }
  return commonest;
}

bool differ_in_pools(const std::vector<Pod>& pods) {
  const Node* first = nullptr;
  for (const Pod& pod : pods) {
    for (const Node& node : pod.nodes) {
      if (first == nullptr) first = &node;
      if (first->traits == node.traits) continue;
      const NodeTraits& usual = traits_of(*first);
      const NodeTraits& traits = traits_of(node);
      if (usual.gpu_model != traits.gpu_model || usual.partitions != traits.partitions) return true;
    }
  }
  return false;
}

}  // namespace

Cluster::Cluster(std::vector<Tier> tiers, std::vector<Pod> pods)
    : tiers_(std::move(tiers)), pods_(std::move(pods)) {
  check_tiers(tiers_);
  check_count(std::ssize(pods_), "Pod", limits::kPods);
  check_count(node_count(), "node", limits::kNodes);
  check_pods(pods_, tiers_, node_count());

  std::ranges::sort(pods_, path_less);
  for (Pod& pod : pods_) {
    // Hostlists usually come in order, and comparing names is most of the cost of reading them.
    if (!std::ranges::is_sorted(pod.nodes, name_less, &Node::name)) {
      std::ranges::sort(pod.nodes, name_less, &Node::name);
    }
  }
  domains_ = number_domains(pods_, tiers_.size());
  usual_node_size_ = commonest_node_size(pods_);
  has_unlike_nodes_ = differ_in_pools(pods_);
}

int Cluster::tier_between(int first_pod, int second_pod) const {
  int tier = static_cast<int>(tiers_.size());
  while (tier >= 0 && domain(first_pod, tier) == domain(second_pod, tier)) --tier;
  return tier;
}

std::optional<NodeId> Cluster::find_node(std::string_view name) const {
  for (int pod = 0; pod < std::ssize(pods_); ++pod) {
    const std::vector<Node>& nodes = pods_[pod].nodes;
    const auto found = std::ranges::find(nodes, name, &Node::name);
    if (found != nodes.end()) return NodeId{pod, static_cast<int>(found - nodes.begin())};
  }
  return std::nullopt;
}

void Cluster::set_free(NodeId id, int free, std::vector<int> free_ids) {
  Node& node = checked_node(id);
  Node changed{.name = node.name,
               .devices = node.devices,
               .free = free,
               .free_ids = std::move(free_ids),
               .traits = node.traits};
  check_node(changed);
  node = std::move(changed);
  last_void_lease_[id] = last_lease_;
}

void Cluster::take_out_of_service(NodeId id) {
  set_free(id, 0);
  checked_node(id).is_out_of_service = true;
}

std::int64_t Cluster::node_count() const {
  return sum_of(pods_, [](const Pod& pod) { return std::ssize(pod.nodes); });
}

std::int64_t Cluster::free_devices() const {
  return sum_of(pods_, [](const Pod& pod) { return sum_of(pod.nodes, &Node::free); });
}

}  // namespace podfit
