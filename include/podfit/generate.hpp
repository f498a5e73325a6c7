#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "podfit/cluster.hpp"
#include "podfit/job.hpp"

// Synthetic clusters and jobs, as in docs/experiments.md. Only integers decide what is drawn, so a
// seed gives the same case on every platform. A bad name or number throws InputError.
namespace podfit {
#pragma GCC visibility push(default)

/// A tree of equal Pods, and how other tenants use it. Shares are whole percentages.
struct ClusterRecipe {
  static constexpr int kMostSlack = 1'000'000;

  int devices_per_node = 8;
  int nodes_per_pod = 32;
  /// Pods under a spine, spines under a core, and so on. Each adds a tier of twice the cost.
  std::vector<int> fan_outs;
  /// 0 means the fewest that hold the job and `slack`.
  int pods = 0;
  /// Room beyond the job's need, as a share of that need.
  int slack = 25;
  /// The share of nodes that other tenants use.
  int occupancy = 30;
  /// 0: tenants take whole Pods. 100: they take single nodes anywhere.
  int scatter = 50;
  /// The share of the tenants' nodes that still have some devices free.
  int partly_free = 0;
};

/// The node and Pod sizes of well-known systems, such as "superpod" and "nvl72".
[[nodiscard]] std::vector<std::string_view> cluster_preset_names();
[[nodiscard]] ClusterRecipe cluster_preset(std::string_view name);

struct JobRecipe {
  static constexpr int kMostDegree = 1024;

  /// One of `job_shape_names()`.
  std::string shape = "deepseek-v3";
  int ranks = 2048;
  /// 0 means a whole node.
  int ranks_per_node = 0;
  /// For traffic with no grid: about how many other tasks a task exchanges bytes with.
  int degree = 12;
};

/// Models in their usual layouts, such as "deepseek-v3", and then the traffic with no grid:
/// "skewed-experts", "geometric" and "power-law".
[[nodiscard]] std::vector<std::string_view> job_shape_names();

/// A job, and a cluster that has room for it.
struct GeneratedCase {
  std::string name;
  Cluster cluster;
  Job job;                    ///< with `ranks_per_node` set
  std::string job_file = {};  ///< the JSON that `job` was compiled from, if it has roles
};

/// The job and the cluster have separate draws: changing one recipe leaves the other's alone.
/// Throws NoFitError if the recipe fixes too few Pods.
[[nodiscard]] GeneratedCase generate_case(const ClusterRecipe& cluster, const JobRecipe& job,
                                          std::uint64_t seed = 0);

/// Writes cluster.json and job.json in `folder`, which is made if need be.
void write_case(const GeneratedCase& generated, const std::filesystem::path& folder);

/// "moe", "no-grid", "scaling", "mixed", "cuts", "optical" and "roles".
[[nodiscard]] std::vector<std::string_view> family_names();

/// The names of a family's cases, the smallest first but in "mixed" and "cuts". None is generated.
[[nodiscard]] std::vector<std::string> family_case_names(std::string_view family);

/// The case at `index` in `family_case_names(family)`. Another seed gives another of its kind.
[[nodiscard]] GeneratedCase family_case(std::string_view family, int index, std::uint64_t seed = 0);

#pragma GCC visibility pop
}  // namespace podfit
