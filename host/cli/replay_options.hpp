#pragma once

#include <vector>

#include "cli/arguments.hpp"
#include "cli/command.hpp"
#include "podfit/replay.hpp"

// What `podfit replay` is to simulate.
namespace podfit {

[[nodiscard]] std::vector<OptionGroup> replay_option_groups();

/// One for each policy, in the order given.
[[nodiscard]] std::vector<ReplayOptions> read_replay_options(const Arguments& arguments);

/// Throws InputError if a quota names a tenant that the trace does not.
void check_quota_tenants(const ReplayOptions& options, const Trace& trace);

}  // namespace podfit
