#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "podfit/cluster.hpp"
#include "podfit/placement.hpp"

namespace podfit::detail::formats {

/// Where a replica's ranks are among some of a node's.
struct NodeShare {
  int before = 0;
  int all = 0;
};

/// A node that the job uses.
struct UsedNode {
  const Pod* pod = nullptr;
  const Node* node = nullptr;
  int ranks = 0;
  /// The device of each local rank. Empty on a shared node of which only a count is known.
  std::vector<int> devices;
  /// Where other replicas have ranks here too: among the job's, and then among the role's.
  std::vector<NodeShare> shares = {};

  [[nodiscard]] std::string_view name() const { return node->name; }
  /// Whether local rank i must be told to take a device other than i.
  [[nodiscard]] bool skips_devices() const {
    return !devices.empty() && (devices.back() != ranks - 1 || !std::ranges::is_sorted(devices));
  }
  /// Whether it has devices that are not the job's to touch.
  [[nodiscard]] bool is_shared() const {
    return node->free < node->devices || skips_devices() || !shares.empty();
  }
};

/// Consecutive ranks on one node, as many as there are.
struct RankRun {
  int node = 0;  ///< in `RankMap::nodes`
  int first = 0;
  int count = 0;
  int first_local = 0;  ///< how many earlier ranks the node has
};

/// A placement as launchers see it. It points into the cluster.
struct RankMap {
  int ranks = 0;
  std::vector<UsedNode> nodes;  ///< in the order of their first ranks
  std::vector<RankRun> runs;    ///< in rank order

  [[nodiscard]] const UsedNode& node_of(const RankRun& run) const { return nodes[run.node]; }
  [[nodiscard]] bool has_shares() const {
    return std::ranges::any_of(nodes, [](const UsedNode& used) { return !used.shares.empty(); });
  }
};

/// Throws InputError unless the placement is feasible.
[[nodiscard]] RankMap map_ranks(const Cluster& cluster, const Placement& placement, int ranks);

/// `count` ranks from `first`, numbered from 0, on the devices that they have in `map`.
[[nodiscard]] RankMap part_of(const RankMap& map, int first, int count);

/// A line for each rank.
[[nodiscard]] std::string host_of_each_rank(const RankMap& map);

/// The first node of which only a count of free devices is known, or null.
[[nodiscard]] const UsedNode* node_with_unknown_devices(const RankMap& map);

/// Where the ranks meet: PyTorch's 29500, plus the device of rank 0, so that jobs that start on one
/// node differ. Nothing if that device is unknown; the job then picks one of the spare ports.
[[nodiscard]] std::optional<int> master_port(const RankMap& map);
inline constexpr int kFirstSparePort = 20000;
inline constexpr int kSparePorts = 9000;

/// For a launcher that numbers the ranks node by node. Throws InputError if a node has two runs.
void require_one_run_per_node(const RankMap& map, std::string_view launcher);

/// Whether `name` has only ASCII letters and digits and, after the first, any of `marks`.
[[nodiscard]] bool is_plain_name(std::string_view name, std::string_view marks);

/// Host files have no quoting. Throws InputError for a name that `holder` could misread.
void require_host_names(const RankMap& map, std::string_view holder);

}  // namespace podfit::detail::formats
