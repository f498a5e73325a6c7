#pragma once

#include "podfit/timing.hpp"

namespace podfit::detail::plan {

/// A lower bound on `TimeEstimate::iteration` for every placement of a layout.
[[nodiscard]] Nanoseconds least_time(const ModelJob& job, const Accelerator& accelerator);

}  // namespace podfit::detail::plan
