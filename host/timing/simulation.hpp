#pragma once

#include <vector>

#include "timing/graph/step_graph.hpp"
#include "timing/links/link_loads.hpp"

namespace podfit::detail::timing {

/// How a graph ran on some links, in seconds.
struct Simulated {
  std::vector<StepEnding> steps;
  bool is_cut_off = false;
  int last = -1;  ///< the step that ends the iteration, unless there is none

  [[nodiscard]] double seconds() const { return end_of(last); }
  [[nodiscard]] double start_of(int step) const { return end_of(steps[step].cause); }
  [[nodiscard]] double end_of(int step) const { return step < 0 ? 0 : steps[step].time; }
};

[[nodiscard]] Simulated simulate(const StepGraph& graph, const LinkLoads& loads);

/// Of a batch's first run.
[[nodiscard]] Simulated simulate(const RunBatch& batch);

}  // namespace podfit::detail::timing
