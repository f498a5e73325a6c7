#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "podfit/circuits.hpp"
#include "podfit/cluster.hpp"
#include "podfit/model.hpp"
#include "podfit/placement.hpp"
#include "podfit/solver.hpp"
#include "podfit/timing.hpp"
#include "podfit/types.hpp"

// Chooses a model's parallel layout together with its placement, as in docs/plan.md. The estimates
// rank layouts; they do not predict a run.
namespace podfit {
#pragma GCC visibility push(default)

/// The bytes in device memory that a `ModelJob` does not state.
struct StorageWidths {
  double optimizer = 12;  ///< for a parameter: an fp32 copy and Adam's moments; 0 if offloaded
  double activation = 2;  ///< for an element that the backward pass needs
};

/// What one rank holds at its peak.
struct MemoryEstimate {
  int stage = 0;
  Bytes weights = 0;
  Bytes gradients = 0;
  Bytes optimizer = 0;
  Bytes activations = 0;

  [[nodiscard]] Bytes total() const { return weights + gradients + optimizer + activations; }
};

// These two throw InputError for a job that its pipeline schedule cannot run.

/// Of the pipeline stage that needs the most.
[[nodiscard]] MemoryEstimate estimate_memory(const ModelJob& job, const StorageWidths& widths = {});

/// The arguments for the job's layout, batch, precision, recomputation and overlap, one word to an
/// element and unquoted. Also throws InputError for a job that no flags can start. There are none
/// for a schedule that Megatron lacks.
[[nodiscard]] std::vector<std::string> megatron_flags(const ModelJob& job);

/// The variables that Megatron checks in its environment before it starts with those flags.
[[nodiscard]] std::map<std::string, std::string> megatron_environment(
    const ModelJob& job, const Accelerator& accelerator);

/// The layouts to try. A choice that is set is fixed.
struct LayoutSpace {
  /// All else about the job. Its `parallel`, `recompute` and `overlap_experts` are not read, and an
  /// empty `layers_per_chunk` is balanced for each layout.
  ModelJob job;
  std::optional<int> tp;
  std::optional<int> cp;
  std::optional<int> pp;
  std::optional<int> vpp;
  std::optional<int> ep;
  std::optional<int> etp;
  std::optional<std::string> order;
  std::optional<Recompute> recompute;   ///< unset means the least with which each layout fits
  std::optional<bool> overlap_experts;  ///< unset means wherever Megatron accepts it and it fits
};

struct LayoutOptions {
  Accelerator accelerator;
  StorageWidths widths;
  std::optional<Hardware> hardware;       ///< unset means the accelerator's network
  std::map<std::string, double> overlap;  ///< as in `JobSchedule`
  /// For each placement. A rule about a kind binds the layouts that have such traffic.
  SearchOptions search{.effort = Effort::kFast};
  int top = 5;  ///< how many layouts to return

  /// `hardware`, or what stands for it. Throws InputError if that is no preset.
  [[nodiscard]] Hardware network() const;
};

struct RankedLayout {
  ModelJob job;  ///< with nothing left open
  MemoryEstimate memory;
  Placement placement;
  Cost cost = 0;
  JobSchedule schedule;
  TimeEstimate time;  ///< on an optical cluster, with the ports as one packet switch's
  /// Only on an optical cluster, where their time ranks the layout.
  std::vector<CircuitSlot> slots = {};
  CircuitTimes on_circuits = {};

  [[nodiscard]] Nanoseconds iteration() const {
    return slots.empty() ? time.iteration : on_circuits.iteration;
  }
};

struct LayoutRanking {
  int valid = 0;    ///< layouts that can run
  int fitting = 0;  ///< of those, the ones that fit in device memory
  int placed = 0;   ///< of those, the ones that the cluster has room for under the rules
  /// The shortest iteration first; on a tie, the lower cost.
  std::vector<RankedLayout> best;
};

/// Gives one answer on every back end and at any number of threads. Throws InputError if no layout
/// is valid, NoFitError with the nearest miss if none fits in memory, and what `Solver::place`
/// throws if none can be placed. With `Rules::nodes`, placements are on the cluster `as_allocated`.
[[nodiscard]] LayoutRanking rank_layouts(Solver& solver, const Cluster& cluster,
                                         const LayoutSpace& space,
                                         const LayoutOptions& options = {});

#pragma GCC visibility pop
}  // namespace podfit
