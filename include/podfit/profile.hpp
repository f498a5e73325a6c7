#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "podfit/files.hpp"

namespace podfit {
#pragma GCC visibility push(default)

struct ProfiledJob {
  JobSpec spec;  ///< with stated traffic: the mean of the whole profiler steps
  /// What the traces do not show, and what stands in its place.
  std::vector<std::string> warnings;
};

/// Reads a folder with a PyTorch profiler trace of each rank, as `*.json` or `*.json.gz`. One file
/// stands for every rank, if its groups are axes of a mesh and it has no sends. Of the flags, only
/// `ranks_per_node` has a meaning. Throws InputError, naming the file.
[[nodiscard]] ProfiledJob read_profile(const std::filesystem::path& path,
                                       const JobFlags& flags = {});

#pragma GCC visibility pop
}  // namespace podfit
