#pragma once

#include <vector>

#include "formats/json.hpp"
#include "podfit/circuits.hpp"

namespace podfit::detail::formats {

/// The `slots` of a placement's file, or none if it lacks the key. Whether they suit the job is
/// found when they are timed.
[[nodiscard]] std::vector<CircuitSlot> read_slots(const JsonValue& root, const Cluster& cluster);

}  // namespace podfit::detail::formats
