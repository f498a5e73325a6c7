#pragma once

#include <algorithm>
#include <vector>

#include "timing/graph/step_graph.hpp"
#include "timing/links/link_loads.hpp"

namespace podfit::detail::timing {

/// More than the sums of a bound and of a simulation can differ by.
inline constexpr double kRoundingShare = 1e-8;

/// When each step would end, if it took `length(step)` and waited only for its earlier steps.
[[nodiscard]] std::vector<double> earliest_ends(const StepGraph& graph, const auto& length) {
  std::vector<double> ends(graph.size());
  for (int step = 0; step < graph.size(); ++step) {
    double start = 0;
    for (const int earlier : graph.before(step)) start = std::max(start, ends[earlier]);
    ends[step] = start + length(graph[step]);
  }
  return ends;
}

[[nodiscard]] double longest_path(const StepGraph& graph, const auto& length) {
  return graph.size() == 0 ? 0 : std::ranges::max(earliest_ends(graph, length));
}

/// The seconds of a step that has the links to itself.
[[nodiscard]] inline double length_alone(const GraphStep& step, const LinkLoads& loads) {
  return step.is_transfer() ? step.share * loads.alone[step.entry].seconds : step.seconds();
}

/// No way of sharing the links beats the longest path, nor the best order on any one link.
[[nodiscard]] double least_seconds(const StepGraph& graph, const LinkLoads& loads);

}  // namespace podfit::detail::timing
