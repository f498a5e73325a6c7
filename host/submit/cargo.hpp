#pragma once

#include <string>
#include <string_view>

#include "podfit/call.hpp"
#include "submit/snapshot.hpp"

namespace podfit::detail::submit {

/// All that ordering an allocation takes besides options, as JSON that names no other file. `job`
/// has its task size, and each node will run up to `ranks_per_host` ranks.
[[nodiscard]] std::string pack_cargo(const JobSpec& job, const Cluster& cluster,
                                     int ranks_per_host);

struct Order {
  Words nodes;  ///< one for each task
  Cost cost = 0;
  std::string launch;  ///< in the form `slurm`
};

/// The login node reports what the job's first node works out, so this heeds no time limit and no
/// interrupt. It leaves the job's GPUs alone. Throws as `place` does.
[[nodiscard]] Order order_allocation(Solver& solver, std::string_view cargo, CallOptions options,
                                     const NodeSet& allocation, const std::string& resource);

}  // namespace podfit::detail::submit
