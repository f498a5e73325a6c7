#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "podfit/cluster.hpp"
#include "podfit/files.hpp"
#include "podfit/placement.hpp"

// From a placement to what a launcher takes. docs/recipes.md describes each form.
namespace podfit {
#pragma GCC visibility push(default)

class RankTable;

enum class LaunchForm : std::uint8_t {
  kSlurm,     ///< a batch script
  kNodeList,  ///< a Slurm hostlist, in rank order
  kHostFile,  ///< a line for each rank
  kTorchrun,  ///< a script to run on every node
  kOpenMpi,
  kDeepSpeed,
  kDeepSpeedHostFile,
  kKubernetes,
  kRankTable,
  kCsv,
};

/// A user's own pod, in YAML or JSON, from which Kubernetes manifests start.
struct PodTemplateText {
  std::string name;  ///< for messages, such as its file's
  std::string text;
};

struct LaunchOptions {
  /// For Kubernetes. Each overrides the pod template, and one of them must name an image.
  std::string image;
  std::string command;  ///< a line for `sh -c`
  std::string job_name = "podfit";
  /// The Slurm GRES or Kubernetes resource to ask for. Empty means `gpu`, and `nvidia.com/gpu` or,
  /// with a rank table, `huawei.com/Ascend910`.
  std::string resource;
  /// The table to renumber, from `Survey::rank_table`.
  std::shared_ptr<const RankTable> rank_table;

  /// What pods request. Where the template does not say either, a rank gets 1 CPU and 4Gi.
  std::optional<int> cpus_per_rank;
  std::string memory_per_rank;  ///< a Kubernetes quantity, such as "64Gi"
  std::optional<PodTemplateText> pod_template;

  /// The Slurm partition to submit to. Empty means the default one.
  std::string partition;
  /// The keys of the taints that pods tolerate.
  std::vector<std::string> tolerations;
};

struct Launch {
  std::string text;
  std::vector<std::string> warnings;

  /// A script needs only a POSIX shell, and takes the user's command as its arguments.
  [[nodiscard]] bool is_script() const { return text.starts_with("#!"); }
};

/// Throws InputError for options that would make `make_launch` fail on any placement. It does not
/// look at the rank table, so it may come before the cluster is read.
void check_launch_options(LaunchForm form, const LaunchOptions& options);

/// What the pods of `LaunchForm::kKubernetes` will ask of their nodes, for `ClusterOptions`.
[[nodiscard]] HostNeeds needs_of_pods(const LaunchOptions& options);

/// Ranks get the placement's devices, or else a node's lowest free ones. Throws InputError, naming
/// the node, if the placement is not feasible or the form cannot express it.
[[nodiscard]] Launch make_launch(LaunchForm form, const Cluster& cluster,
                                 const Placement& placement, int ranks,
                                 const LaunchOptions& options = {});

/// The same for one role of a job of so many `ranks`, or for one of its replicas. Each replica has
/// its own ranks from 0, its own rendezvous and its own devices.
[[nodiscard]] Launch make_role_launch(LaunchForm form, const Cluster& cluster,
                                      const Placement& placement, int ranks, const RoleRanks& role,
                                      std::optional<int> replica = std::nullopt,
                                      const LaunchOptions& options = {});

#pragma GCC visibility pop
}  // namespace podfit
