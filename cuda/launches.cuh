#pragma once

#include <cstdint>

#include "cuda/resources.cuh"
#include "kernels/dense.hpp"
#include "kernels/pricing.hpp"
#include "kernels/window.hpp"

// Each function queues kernels on device memory. None waits or allocates.
namespace podfit {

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

/// Where the starts of a batch leave their results, and where each window's winner goes.
struct SearchResults {
  Finish* finishes = nullptr;          ///< for each start
  std::uint64_t* states = nullptr;     ///< `state_words` for each start of a batch
  Local* winners = nullptr;            ///< for each task
  std::int64_t* iterations = nullptr;  ///< for each window
};

/// Room for one state of each window, each rounded up to whole words.
PODFIT_HD constexpr std::int64_t state_words(std::int64_t tasks, std::int64_t windows) {
  return tasks / 8 + windows;
}

/// Searches each window from each start, and selects the winners.
void launch_search(const BatchView& batch, const SearchResults& results, int multiprocessors,
                   const Stream& stream);

struct TrialResults {
  Local* bests = nullptr;  ///< they begin as the starts
  TrialEnd* ends = nullptr;
  std::uint64_t* scratch = nullptr;  ///< `dense_words` for each thread block
};

/// Rows of scratch begin on a memory sector.
PODFIT_HD constexpr int dense_stride(int columns) {
  return divide_up(columns, 8) * 8;
}

PODFIT_HD constexpr std::int64_t dense_words(const DenseExtent& extent) {
  return extent.items * (dense_stride(extent.places) + dense_stride(extent.items));
}

/// Runs each trial of a batch in one of `blocks` thread blocks.
void launch_trials(const DenseBatchView& batch, const TrialResults& results, int blocks,
                   const Stream& stream);

/// Loads the kernels, which shows whether they were compiled for this GPU.
void load_kernels();

}  // namespace podfit
