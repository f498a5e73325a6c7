#pragma once

#include <span>

#include "timing/graph/pipeline.hpp"

namespace podfit::detail::timing {

/// The longest of the paths through a pipeline's whole graph that can be summed without building
/// it: to a stage's first pass, along all its passes, and from its last one to the end. `alone` has
/// the seconds of each entry with the links to itself. With none, only compute counts.
[[nodiscard]] double longest_stage_path(const Pipeline& pipeline,
                                        std::span<const double> alone = {});

}  // namespace podfit::detail::timing
