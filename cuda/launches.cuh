#pragma once

#include <compare>
#include <cstdint>

#include "cuda/resources.cuh"
#include "kernels/dense.hpp"
#include "kernels/pricing.hpp"
#include "kernels/simulation.hpp"

// Each function queues kernels on device memory. None waits or allocates.
namespace podfit::detail::gpu {

/// The compiler knows that a kernel's arguments point to global memory, but must be told of a
/// pointer that is read from a table.
template <typename Value>
__device__ Value* in_global(Value* pointer) {
  __builtin_assume(__isGlobal(pointer));
  return pointer;
}

/// The cost of each of `placements` placements, which lie end to end in `pod_of`.
void launch_score(const Pricing& pricing, const int* pod_of, int placements, Cost* costs,
                  const Stream& stream);

/// The state of a steepest descent, which stays on the device from one step to the next.
struct Descent {
  std::int64_t swaps = 0;
  std::int64_t most = 0;
  bool is_done = false;
};

/// The thread blocks that price a descent's swaps. Each needs one `Swap` of scratch.
inline constexpr int kDescentBlocks = 1024;

/// Prices every swap and applies the best, unless the descent is done.
void launch_descent_step(const Pricing& pricing, int* pod_of, Descent* descent, Swap* scratch,
                         const Stream& stream);

/// A trial, its problem, and where its results go.
struct TrialWork {
  DenseView view;
  Trial trial;
  Local* best = nullptr;  ///< it begins as the start
  TrialEnd* end = nullptr;
  std::uint64_t* scratch = nullptr;  ///< `dense_words`, which no other thread block uses
};

/// Each kind has a kernel of its own.
struct TrialKind {
  bool is_narrow = false;
  int layers = 1;

  auto operator<=>(const TrialKind&) const = default;
};

/// Rows of scratch begin on a memory sector.
PODFIT_HD constexpr int dense_stride(int columns) {
  return divide_up(columns, 8) * 8;
}

PODFIT_HD constexpr std::int64_t dense_words(const DenseExtent& extent) {
  return extent.items * (dense_stride(extent.places) + dense_stride(extent.items));
}

/// Thread block b runs the trials b, b + `blocks` and so on.
void launch_trials(TrialKind kind, const TrialWork* trials, int count, int blocks,
                   const Stream& stream);

/// Thread block b simulates the runs b, b + `blocks` and so on, in `bytes_each` of `scratch`.
void launch_simulations(const RunBatch& batch, double* seconds, std::byte* scratch,
                        std::size_t bytes_each, int blocks, const Stream& stream);

/// Loads the kernels, which shows whether they were compiled for this GPU.
void load_kernels();

}  // namespace podfit::detail::gpu
