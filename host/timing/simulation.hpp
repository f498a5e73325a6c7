#pragma once

#include <vector>

#include "timing/graph/step_graph.hpp"
#include "timing/links/link_loads.hpp"

namespace podfit::detail::timing {

/// How a graph ran on some links, in seconds.
struct Simulated {
  struct Ending {
    double time = 0;
    int cause = -1;  ///< the step whose end let it start, if it awaited any
    int link = -1;   ///< that held a transfer up last, unless it sent nothing
  };

  std::vector<Ending> steps;
  int last = -1;  ///< the step that ends the iteration, unless there is none

  [[nodiscard]] double seconds() const { return end_of(last); }
  [[nodiscard]] double start_of(int step) const { return end_of(steps[step].cause); }
  [[nodiscard]] double end_of(int step) const { return step < 0 ? 0 : steps[step].time; }
};

[[nodiscard]] Simulated simulate(const StepGraph& graph, const LinkLoads& loads);

}  // namespace podfit::detail::timing
