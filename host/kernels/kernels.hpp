#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "kernels/dense.hpp"
#include "kernels/pricing.hpp"
#include "kernels/race.hpp"
#include "kernels/simulation.hpp"

namespace podfit::detail::inline kernels {

/// The size of some work, or the most that a search will ask for.
struct Extent {
  std::int64_t tasks = 0;
  std::int64_t edge_ends = 0;
};

/// Bounds on all calls in one search.
struct KernelBounds {
  Extent problem;
  int pods = 0;
  int tiers = 0;
  int walks = 0;  ///< in a race
  Extent field;   ///< of them all together, unless there is only one
  int window_starts = 0;
  int round_starts = 0;
  DenseExtent dense;
};

/// True once the search should end. Any thread may ask.
using Interrupt = std::function<bool()>;

/// The work that a back end does for the search. All back ends give the same results, and a call
/// that throws DeviceError has changed none of its arguments' inputs.
class Kernels {
 public:
  virtual ~Kernels() = default;

  /// The GPU's name or the CPU's instruction set.
  [[nodiscard]] virtual std::string device() const = 0;

  /// Comes before the other calls of a search, so that they need not allocate on a device.
  virtual void reserve(const KernelBounds& /*workload*/) {}

  /// The cost of each placement. They lie end to end in `pod_of`.
  virtual void score(const Pricing& pricing, std::span<const int> pod_of,
                     std::span<Cost> costs) = 0;

  /// Applies the least `Swap` until none gains, `most` are made, or it is interrupted.
  /// Returns how many it made.
  virtual std::int64_t descend(const Pricing& pricing, std::span<int> pod_of, std::int64_t most,
                               const Interrupt& interrupt) = 0;

  /// Runs the rounds of a race, and drops one that is interrupted. It may call `on_progress`
  /// between rounds, and the call's results are then up to date.
  virtual void race(RaceCall& call, const Interrupt& interrupt,
                    const std::function<void()>& on_progress) = 0;

  /// Runs each trial, and writes its best state and its end. Returns false if it was interrupted
  /// and has no result.
  virtual bool run_trials(const DenseBatchView& batch, std::span<Local> bests,
                          std::span<TrialEnd> ends, const Interrupt& interrupt) = 0;

  /// The seconds of each run.
  virtual void simulate(const RunBatch& batch, std::span<double> seconds) = 0;
};

}  // namespace podfit::detail::inline kernels
