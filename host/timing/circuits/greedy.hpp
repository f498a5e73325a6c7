#pragma once

#include <span>

#include "timing/circuits/fabric.hpp"

namespace podfit::detail::timing {

/// A pair's demand is the bytes of its busier direction. Ties go to the pair with more free ports,
/// and then to the earlier.
[[nodiscard]] Wiring baseline_wiring(const Fabric& fabric, CircuitBaseline rule);

/// As `kProportional`, for so much of each entry. It joins all Pods wherever their ports allow
/// that.
[[nodiscard]] Wiring wiring_for(const Fabric& fabric, std::span<const double> shares);

/// The same, but it spends no port on joining Pods.
[[nodiscard]] Wiring islands_for(const Fabric& fabric, std::span<const double> shares);

}  // namespace podfit::detail::timing
