#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "podfit/types.hpp"

namespace podfit {
#pragma GCC visibility push(default)

/// A level of the network. A byte between two Pods costs as much as the highest tier they differ
/// in.
struct Tier {
  std::string name;
  Cost cost = 1;
};

/// What decides which nodes may share a job: a job gets one GPU model and one partition.
struct NodeTraits {
  std::string gpu_model;                 ///< empty if unknown, which is a model of its own
  std::vector<std::string> partitions;   ///< Slurm's; empty if unknown, likewise
  bool is_in_default_partition = false;  ///< which is then the first
  std::vector<std::string> taints;       ///< the keys that a job's Kubernetes pods tolerate here

  bool operator==(const NodeTraits&) const = default;
};

/// Why a sound node is not a job's to take, even if `Rules::nodes` lists it.
enum class Bar : std::uint8_t {
  kNone,
  kLeftToOthers,  ///< as by `ClusterOptions::busy`; if it is out of service too, by a scheduler
  kRuledOut,      ///< for every job, by its GPU model or its partition
};

struct Node {
  std::string name;
  int devices = 0;
  int free = 0;
  /// Which devices are free, ascending. Empty when only their number is known.
  std::vector<int> free_ids;
  /// Down, drained or excluded, and not merely in use. Nothing of it is free.
  bool is_out_of_service = false;
  Bar bar = Bar::kNone;                                ///< a barred node has nothing free
  std::shared_ptr<const NodeTraits> traits = nullptr;  ///< null if none is known
};

/// A Pod's ports on an optical circuit switch, which replace its uplink.
struct Optics {
  int ports = 0;              ///< that a job may use
  double port_rate = 0;       ///< GB/s in each direction; the same in every Pod
  double reconfigure_ms = 0;  ///< likewise
};

struct Pod {
  std::string name;
  /// One name for each tier above the first, upward. A domain is known by its whole path.
  std::vector<std::string> parents;
  /// A job never spans two fabrics.
  std::string fabric;
  std::vector<Node> nodes;
  std::optional<Optics> optics =
      std::nullopt;  ///< in all Pods of a cluster of one tier, or in none
};

/// A node by its position in `Cluster::pods()` and in that Pod's `nodes`.
struct NodeId {
  int pod = 0;
  int node = 0;

  auto operator<=>(const NodeId&) const = default;
};

struct Placement;

/// The devices that a job holds.
struct Lease {
  struct Holding {
    NodeId node;
    int devices = 0;
    std::vector<int> device_ids;  ///< empty where the cluster knows only how many are free
  };

  std::uint64_t number = 0;       ///< among its cluster's leases, from 1
  std::vector<Holding> holdings;  ///< one for each node
};

/// A checked cluster in canonical order, so that no result depends on the order of a file.
/// Pods are sorted by fabric, parents (the highest first) and name, and nodes by name.
class Cluster {
 public:
  /// Throws InputError for a repeated name, a wrong number of parents or a count out of range.
  Cluster(std::vector<Tier> tiers, std::vector<Pod> pods);

  [[nodiscard]] const std::vector<Tier>& tiers() const { return tiers_; }
  [[nodiscard]] const std::vector<Pod>& pods() const { return pods_; }
  [[nodiscard]] const Node& node(NodeId id) const { return pods_[id.pod].nodes[id.node]; }

  /// The number of the domain that holds `pod`: the Pod itself at tier 0, and its fabric at
  /// `tiers().size()`. Numbers ascend with the Pods, so each domain is a run of Pods.
  [[nodiscard]] int domain(int pod, int tier) const { return domains_[tier][pod]; }

  /// The highest tier in which two Pods differ: -1 for one Pod, `tiers().size()` across fabrics.
  [[nodiscard]] int tier_between(int first_pod, int second_pod) const;

  [[nodiscard]] std::int64_t node_count() const;
  [[nodiscard]] std::int64_t free_devices() const;

  /// The commonest number of devices in a node that is not ruled out, the larger on a tie.
  [[nodiscard]] int usual_node_size() const { return usual_node_size_; }

  [[nodiscard]] bool is_optical() const { return pods_.front().optics.has_value(); }

  /// Whether two nodes differ in their GPU model or their partitions.
  [[nodiscard]] bool has_unlike_nodes() const { return has_unlike_nodes_; }

  /// It looks at every node.
  [[nodiscard]] std::optional<NodeId> find_node(std::string_view name) const;

  // Changes in place. Each keeps every `NodeId`, takes time only for the nodes that it touches, and
  // changes nothing if it throws InputError. None may run beside a search of this cluster.

  /// Takes the placement's devices, or else the lowest free ones of each node.
  Lease occupy(const Placement& placement, int ranks);
  /// Once. A node that has been set free or taken out of service since stays as it is.
  void release(const Lease& lease);
  /// Also puts the node back in service. `free_ids` is as in `Node`.
  void set_free(NodeId id, int free, std::vector<int> free_ids = {});
  void take_out_of_service(NodeId id);

 private:
  [[nodiscard]] Node& checked_node(NodeId id);

  std::vector<Tier> tiers_;
  std::vector<Pod> pods_;
  std::vector<std::vector<int>> domains_;
  int usual_node_size_ = 0;
  bool has_unlike_nodes_ = false;
  std::uint64_t last_lease_ = 0;
  std::set<std::uint64_t> open_leases_;
  std::map<NodeId, std::uint64_t> last_void_lease_;  // on each node whose state was set anew
};

/// Name order as people expect it: `n9` before `n10`. A total order, so `n01` and `n1` differ.
[[nodiscard]] bool name_less(std::string_view left, std::string_view right);

#pragma GCC visibility pop
}  // namespace podfit
