// The kernels that see a whole problem, at its exact 64-bit costs.

#include <thrust/fill.h>
#include <thrust/system/cuda/execution_policy.h>
#include <thrust/system_error.h>

#include <cub/block/block_reduce.cuh>
#include <cuda/functional>

#include "cuda/launches.cuh"

namespace podfit {
namespace {

constexpr int kThreads = 256;

__device__ Swap least_in_block(const Swap& own) {
  using Reduce = cub::BlockReduce<Swap, kThreads>;
  __shared__ Reduce::TempStorage storage;
  return Reduce(storage).Reduce(
      own, [](const Swap& left, const Swap& right) { return lesser(left, right); });
}

/// A thread for each task, and a row of blocks for each placement.
__global__ void score(Pricing pricing, const int* pod_of, Cost* costs) {
  using Reduce = cub::BlockReduce<Cost, kThreads>;
  __shared__ Reduce::TempStorage storage;
  const int task = blockIdx.x * kThreads + threadIdx.x;
  const int* placement = pod_of + std::int64_t{blockIdx.y} * pricing.tasks;
  const Cost sum =
      Reduce(storage).Sum(task < pricing.tasks ? pricing.share_of(placement, task) : 0);
  if (threadIdx.x == 0) atomicAdd(reinterpret_cast<unsigned long long*>(&costs[blockIdx.y]), sum);
}

/// Blocks share out the lower tasks, and their threads the higher ones.
__global__ void price_swaps(Pricing pricing, const int* pod_of, const Descent* descent,
                            Swap* bests) {
  if (descent->is_done) return;
  Swap best;
  for (int lower = blockIdx.x; lower < pricing.tasks; lower += gridDim.x) {
    for (int higher = lower + 1 + threadIdx.x; higher < pricing.tasks; higher += kThreads) {
      if (pod_of[lower] == pod_of[higher]) continue;
      best = lesser(best, Swap{pricing.swap_delta(pod_of, lower, higher), lower, higher});
    }
  }
  best = least_in_block(best);
  if (threadIdx.x == 0) bests[blockIdx.x] = best;
}

/// One block.
__global__ void apply_best_swap(const Swap* bests, int count, int* pod_of, Descent* descent) {
  if (descent->is_done) return;
  Swap best;
  for (int index = threadIdx.x; index < count; index += kThreads) best = lesser(best, bests[index]);
  best = least_in_block(best);
  if (threadIdx.x != 0) return;
  if (best.delta < 0) {
    trade(pod_of[best.lower], pod_of[best.higher]);
    ++descent->swaps;
  }
  descent->is_done = best.delta == 0 || descent->swaps == descent->most;
}

}  // namespace

void launch_score(const Pricing& pricing, const int* pod_of, int placements, Cost* costs,
                  const Stream& stream) {
  try {
    thrust::fill_n(thrust::cuda::par_nosync.on(stream.get()), costs, placements, Cost{0});
  } catch (const thrust::system_error& error) {
    check(static_cast<cudaError_t>(error.code().value()), "to launch a kernel");
  }
  const dim3 blocks(divide_up(pricing.tasks, kThreads), placements);
  score<<<blocks, kThreads, 0, stream.get()>>>(pricing, pod_of, costs);
  check_launch();
}

void launch_descent_step(const Pricing& pricing, int* pod_of, Descent* descent, Swap* scratch,
                         const Stream& stream) {
  const int blocks = lesser(pricing.tasks, kDescentBlocks);
  price_swaps<<<blocks, kThreads, 0, stream.get()>>>(pricing, pod_of, descent, scratch);
  check_launch();
  apply_best_swap<<<1, kThreads, 0, stream.get()>>>(scratch, blocks, pod_of, descent);
  check_launch();
}

}  // namespace podfit
