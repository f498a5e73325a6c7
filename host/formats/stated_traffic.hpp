#pragma once

#include <vector>

#include "formats/json.hpp"
#include "podfit/job.hpp"

namespace podfit::detail::formats {

/// In the order of Pattern's enumerators.
inline constexpr std::string_view kPatternNames[] = {"all-to-all", "ring", "chain"};

/// The `traffic` list of a job file. An entry with no name is called "traffic".
[[nodiscard]] std::vector<Traffic> read_stated_traffic(const JsonValue& list, int ranks);

/// `validate(Job)` checks what they refer to.
[[nodiscard]] std::vector<Step> read_steps(const JsonValue& list);

}  // namespace podfit::detail::formats
