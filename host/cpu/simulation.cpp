#include <memory>

#include "cpu/cpu_kernels.hpp"

namespace podfit::detail::cpu {

double simulate_run(const RunBatch& batch, int run) {
  const auto scratch = std::make_unique_for_overwrite<std::byte[]>(
      Simulation::bytes_for(batch, batch.epochs->links.entries));
  return Simulation(batch, run, scratch.get()).run();
}

}  // namespace podfit::detail::cpu
