#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "podfit/generate.hpp"

namespace podfit::detail::workloads {

inline constexpr std::string_view kRoleFamily = "roles";

/// RL post-training and disaggregated serving, with each pattern of link. The seed draws the
/// cluster's other tenants.
[[nodiscard]] std::vector<std::string> role_case_names();
[[nodiscard]] GeneratedCase role_case(int index, std::uint64_t seed);

}  // namespace podfit::detail::workloads
