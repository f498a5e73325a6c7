#include "timing/simulation.hpp"

#include <memory>

#include "timing/links/link_table.hpp"

namespace podfit::detail::timing {

Simulated simulate(const RunBatch& batch) {
  const auto scratch = std::make_unique_for_overwrite<std::byte[]>(
      Simulation::bytes_for(batch, batch.epochs->links.entries));
  Simulated run{.steps = std::vector<StepEnding>(batch.graph.size)};
  Simulation simulation(batch, 0, scratch.get(), run.steps.data());
  run.is_cut_off = simulation.run() == kNever;
  run.last = simulation.last();
  return run;
}

Simulated simulate(const StepGraph& graph, const LinkLoads& loads) {
  const LinkTable table(loads);
  const Epoch forever{.links = table.view()};
  const TimedRun run;
  return simulate({graph.view(), &forever, 1, &run, 1, forever.links.links});
}

}  // namespace podfit::detail::timing
