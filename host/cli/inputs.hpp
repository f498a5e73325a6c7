#pragma once

#include <optional>

#include "cli/arguments.hpp"
#include "cli/command.hpp"
#include "podfit/cluster.hpp"
#include "podfit/files.hpp"

// The options by which every command names its cluster and its job.
namespace podfit {

[[nodiscard]] OptionGroup cluster_options();
[[nodiscard]] Cluster load_cluster(const Arguments& arguments);
[[nodiscard]] std::optional<int> devices_per_node(const Arguments& arguments);

/// `--job`, and a flag for each key of a model job.
[[nodiscard]] OptionGroup job_options();
[[nodiscard]] JobSpec load_job(const Arguments& arguments);

}  // namespace podfit
