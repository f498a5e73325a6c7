#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "podfit/cluster.hpp"
#include "podfit/files.hpp"
#include "podfit/generate.hpp"
#include "podfit/job.hpp"
#include "podfit/timing.hpp"
#include "podfit/trace.hpp"

// What the jobs of a trace train (docs/traces.md), and synthetic traces (docs/experiments.md).
namespace podfit {
#pragma GCC visibility push(default)

/// Models for ranges of sizes. A size that no entry covers falls to the built-in rule.
struct JobMix {
  static constexpr int kMostWeight = 1'000'000;

  struct Entry {
    int min_devices = 1;
    int max_devices = 0;  ///< 0 means no limit
    int weight = 1;       ///< among the entries that cover a size
    JobFlags keys;        ///< of a model job, without `ranks`
  };

  std::string source;  ///< the file, for messages
  std::vector<Entry> entries;
};

/// Throws InputError with the file, the place and the cause.
[[nodiscard]] JobMix read_mix(const std::filesystem::path& path);

/// A model in a layout of one size.
struct Workload {
  std::string model;
  std::string layout;  ///< for people, such as "pp 4 x dp 16 with ep 8"
  /// `ranks` is the job's devices, and `ranks_per_node` is a whole node or all of a smaller job.
  Job job;
  JobSchedule schedule;
};

struct Workloads {
  std::vector<Workload> kinds;  ///< each is distinct
  std::vector<int> of_job;      ///< for each job of the trace; -1 if it is skipped or too large
};

/// The trace's own model wins, then the mix, then the built-in rule, which serves every size.
/// Jobs of more than `most_devices` get none. Throws InputError, naming the line or the entry, for
/// a stated layout that does not suit its job.
[[nodiscard]] Workloads assign_workloads(const Trace& trace, const JobMix& mix,
                                         int devices_per_node, std::int64_t most_devices,
                                         std::uint64_t seed);

/// A synthetic trace with the job sizes of Kalos, a cluster for training language models.
struct TraceRecipe {
  /// So that the file stays within `limits::kFileBytes`.
  static constexpr int kMostJobs = 5'000'000;
  static constexpr int kMostLoad = 10'000;
  static constexpr int kMostTenants = 10'000;
  static constexpr int kMostScale = 1024;

  int jobs = 10'000;
  /// Of the cluster. Larger sizes are left out.
  int devices = 4096;
  /// The device time that arrives, as a percentage of what the cluster has.
  int load = 80;
  int tenants = 16;
  /// Multiplies the sizes of 256 devices or more.
  int scale_large = 1;
};

/// Only integers decide, and the first jobs do not depend on `recipe.jobs`. `Trace::assumed` has
/// one sentence, with the recipe and the credit. Throws InputError for a number out of range.
[[nodiscard]] Trace generate_trace(const TraceRecipe& recipe, std::uint64_t seed = 0);

/// A cluster with no other tenants: `recipe.pods` Pods, or else the fewest that have `devices`.
/// Where the recipe has no fan-outs, more than 32 Pods get a spine for each 32.
[[nodiscard]] Cluster generate_empty_cluster(ClusterRecipe recipe, int devices);

/// Writes trace.csv and cluster.json in `folder`, which is made if need be. `trace` is one of
/// `generate_trace`. Throws InputError rather than overwrite a different file.
void write_generated_trace(const Trace& trace, const Cluster& cluster,
                           const std::filesystem::path& folder);

#pragma GCC visibility pop
}  // namespace podfit
