#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "podfit/cluster.hpp"
#include "podfit/job.hpp"
#include "podfit/model.hpp"
#include "podfit/placement.hpp"
#include "podfit/roles.hpp"
#include "podfit/rules.hpp"

// The files of docs/files.md. A reader throws InputError with the file, the place and the cause.
namespace podfit {
#pragma GCC visibility push(default)

/// What a job asks of a node besides devices. The defaults are those of podfit's pods.
struct HostNeeds {
  double cpus_per_rank = 1;
  double bytes_per_rank = std::int64_t{4} << 30;
  double cpus_per_pod = 0;
  double bytes_per_pod = 0;
  std::map<std::string, std::string> node_selector = {};  ///< Kubernetes labels
};

struct ClusterOptions {
  /// For the Pods whose node size the file does not state.
  std::optional<int> devices_per_node;
  /// What is in use: the output of `sinfo` or `scontrol show nodes`, or a Kubernetes pod list.
  std::optional<std::filesystem::path> state;
  std::string busy;     ///< a hostlist of nodes that other tenants hold
  std::string exclude;  ///< a hostlist of nodes to leave alone
  /// The level that is the Pod, by its name or its number from 0. Empty means the lowest.
  std::string pod_tier;
  std::vector<Cost> tier_costs;  ///< from the Pod upward; empty means 1, 2, 4, ...
  /// The Kubernetes labels or a table's columns that give the levels, the widest first.
  std::vector<std::string> labels;
  std::string resource;   ///< the Kubernetes resource that counts devices; empty finds it
  std::string topology;   ///< which entry of a topology.yaml; empty means its default
  std::string partition;  ///< the only Slurm partition to use; empty leaves that to each job
  /// The only GPU models to use, which then count as one. "any" stands for all. Those in a
  /// list with commas, as a placement remembers them, need not exist.
  std::vector<std::string> gpu_models;
  std::vector<std::string> tolerations;  ///< the keys of Kubernetes taints that close no node
  /// A Kubernetes node offers no more devices than it has CPUs and memory for. If this is unset,
  /// the defaults hold on the nodes that run a pod.
  std::optional<HostNeeds> needs;
  bool is_all_free = false;  ///< by intent, so that no warning asks for a state
};

[[nodiscard]] Cluster read_cluster(const std::filesystem::path& path,
                                   const ClusterOptions& options = {});

/// A key that the user left out, and the value that stands for it.
struct Assumption {
  using Value = std::variant<int, double, bool, std::string, std::vector<int>>;

  std::string key;
  Value value;
};

/// A job as the user gave it, before it meets a cluster.
struct JobSpec {
  std::variant<Job, ModelJob> job;
  std::vector<Assumption> assumed;
  std::string source;  ///< for messages; empty if no file was read
  /// Set for a job with roles. `job` then has only its ranks, and `to_job` compiles its traffic.
  std::shared_ptr<const RoleJob> roles = nullptr;

  /// 0 when the user left it open.
  [[nodiscard]] int ranks_per_node() const;
  /// Sets `ranks_per_node` if it is still open, and notes that in `assumed`.
  void assume_ranks_per_node(int ranks);
  /// The job with its traffic, which for a model needs `ranks_per_node` to be settled.
  [[nodiscard]] Job to_job() const;
};

/// Values for the keys of a job as a command line gives them, such as {"global_batch", "512"}.
using JobFlags = std::map<std::string, std::string, std::less<>>;

/// Flags win over the file, which is JSON or a METIS graph. With no file they state the whole job.
[[nodiscard]] JobSpec read_job_spec(const std::optional<std::filesystem::path>& path,
                                    const JobFlags& flags = {});

/// The job that a framework's own configuration trains: Megatron's command-line arguments, or
/// torchtitan's TOML file. Flags win over the file, and give the ranks and the model if it does
/// not. A setting that changes the traffic and is not modelled is refused. Nothing is executed.
[[nodiscard]] JobSpec read_framework_job(Framework framework, const std::filesystem::path& path,
                                         const JobFlags& flags = {});

/// A job file of either kind, with a whole node of `cluster` as the default task.
[[nodiscard]] Job read_job(const std::filesystem::path& path, const Cluster& cluster);

/// What a placement's file keeps for later commands, besides its nodes and devices.
struct Remembered {
  Rules rules;
  std::vector<std::string> failed;  ///< under this job, ever
  std::string partition;            ///< or a list of them, with commas
  std::string gpu_model;            ///< likewise, if they count as one
  std::vector<std::string> tolerations;
};

/// `ranks_per_node` serves a file that lacks it. Whether the placement is feasible is not checked.
[[nodiscard]] Placement read_placement(const std::filesystem::path& path, const Cluster& cluster,
                                       int ranks_per_node);

/// Throws InputError if `write_file` is bound to fail, so that no long search comes to nothing.
void check_writable(const std::filesystem::path& path);

/// Replaces a file in one step, keeping its permissions and any symbolic link to it. A failure
/// leaves the old file alone. A pipe or a device is simply written to.
void write_file(const std::filesystem::path& path, std::string_view contents);

#pragma GCC visibility pop
}  // namespace podfit
