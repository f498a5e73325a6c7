#pragma once

#include "podfit/timing.hpp"
#include "timing/graph/iteration.hpp"
#include "timing/links/link_loads.hpp"

namespace podfit::detail::timing {

/// `TimeEstimate::iteration` alone.
[[nodiscard]] Nanoseconds iteration_time(const Iteration& iteration, const LinkLoads& loads);

/// All of an estimate but its `least`.
[[nodiscard]] TimeEstimate estimate_of(const Iteration& iteration, const RoutedIteration& routed);

}  // namespace podfit::detail::timing
