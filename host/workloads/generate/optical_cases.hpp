#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "podfit/generate.hpp"

namespace podfit::detail::workloads {

[[nodiscard]] std::vector<std::string> optical_case_names();

/// A model's iteration, with its steps, on a cluster whose Pods have optical ports. It has no name.
[[nodiscard]] GeneratedCase optical_case(int index, std::uint64_t seed);

}  // namespace podfit::detail::workloads
