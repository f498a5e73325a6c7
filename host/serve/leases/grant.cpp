#include "serve/leases/grant.hpp"

#include <algorithm>
#include <iterator>

#include "core/devices.hpp"

namespace podfit::detail::serve {
namespace {

/// Unless it is known which devices are free and which are held, the two may overlap in any way.
/// So all that are held count against the free ones, and those that are left have no ids.
Node node_without_held(Node node, const Holdings& holdings) {
  const auto found = holdings.find(node.name);
  if (found == holdings.end()) return node;
  const HeldDevices& held = found->second;
  const std::vector<int> known = known_free_ids(node);
  node.free_ids.clear();
  std::ranges::set_difference(known, held.ids, std::back_inserter(node.free_ids));
  const int unnamed = held.count - static_cast<int>(held.ids.size());
  node.free = std::max(
      known.empty() ? node.free - held.count : static_cast<int>(node.free_ids.size()) - unnamed, 0);
  if (unnamed > 0 || node.free == node.devices) node.free_ids.clear();
  // `Rules::nodes` would take a node that is merely full for the job's own.
  if (node.free == 0 && !node.is_out_of_service && node.bar == Bar::kNone) {
    node.bar = Bar::kLeftToOthers;
  }
  return node;
}

}  // namespace

std::int64_t bytes_to_store(const Grant& grant) {
  constexpr std::size_t kEntryBytes = 192;
  constexpr std::size_t kIdBytes = 16;
  constexpr std::size_t kTextCopies = 4;
  std::size_t bytes = 2 * kEntryBytes + kTextCopies * (grant.key.size() + grant.answer.size());
  for (const std::string& name : grant.nodes)
    bytes += sizeof(std::string) + kTextCopies * name.size();
  for (const auto& [name, held] : grant.holdings) {
    bytes += kEntryBytes + kTextCopies * name.size() + kIdBytes * held.ids.size();
  }
  return static_cast<std::int64_t>(bytes);
}

Holdings holdings_of(const Grants& grants) {
  Holdings all;
  for (const SharedGrant& grant : grants) {
    for (const auto& [name, held] : grant->holdings) {
      HeldDevices& sum = all[name];
      sum.count += held.count;
      sum.ids.insert(sum.ids.end(), held.ids.begin(), held.ids.end());
    }
  }
  for (auto& [name, sum] : all) std::ranges::sort(sum.ids);
  return all;
}

Holdings holdings_of(const Cluster& cluster, const Placement& placement, int ranks) {
  Holdings holdings;
  for (const auto& [id, count] : ranks_by_node(placement, ranks)) {
    std::vector<int> ids = devices_on(cluster, placement, id, count);
    std::ranges::sort(ids);
    holdings[cluster.node(id).name] = {count, std::move(ids)};
  }
  return holdings;
}

Cluster without_held(const Cluster& cluster, const Holdings& held) {
  std::vector<Pod> pods = cluster.pods();
  for (Pod& pod : pods) {
    for (Node& node : pod.nodes) node = node_without_held(std::move(node), held);
  }
  return {cluster.tiers(), std::move(pods)};
}

bool has_room_for(const Cluster& cluster, const Holdings& wanted, const Holdings& held) {
  const auto has_room = [&](const Node& node) {
    const auto own = wanted.find(node.name);
    if (own == wanted.end()) return true;
    const Node left = node_without_held(node, held);
    return own->second.count <= left.free &&
           std::ranges::includes(known_free_ids(left), own->second.ids);
  };
  return std::ranges::all_of(
      cluster.pods(), [&](const Pod& pod) { return std::ranges::all_of(pod.nodes, has_room); });
}

}  // namespace podfit::detail::serve
