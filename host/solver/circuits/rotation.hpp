#pragma once

#include <optional>

#include "timing/circuits/circuit_time.hpp"

namespace podfit::detail::solver {

/// For ports that no fixed circuits suffice with: equal slots in turn, each wired for an entry that
/// the earlier ones leave without a path. Unset if no slot can serve one, or `most_slots` are too
/// few.
[[nodiscard]] std::optional<timing::CircuitSchedule> rotation(
    const timing::WholeIteration& iteration, const timing::Fabric& fabric, int most_slots);

}  // namespace podfit::detail::solver
