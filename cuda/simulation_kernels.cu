// The kernel that times schedules of circuits.

#include "cuda/launches.cuh"

namespace podfit::detail::gpu {
namespace {

/// A run is one chain of events, and no two take the same branches. So each has a warp to itself.
__global__ void simulate_runs(RunBatch batch, double* seconds, std::byte* scratch,
                              std::size_t bytes_each) {
  for (auto run = static_cast<int>(blockIdx.x); run < batch.run_count;
       run += static_cast<int>(gridDim.x)) {
    seconds[run] = Simulation(batch, run, scratch + (blockIdx.x * bytes_each)).run();
  }
}

}  // namespace

void launch_simulations(const RunBatch& batch, double* seconds, std::byte* scratch,
                        std::size_t bytes_each, int blocks, const Stream& stream) {
  simulate_runs<<<blocks, 1, 0, stream.get()>>>(batch, seconds, scratch, bytes_each);
  check(cudaGetLastError(), "to simulate");
}

}  // namespace podfit::detail::gpu
