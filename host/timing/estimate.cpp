#include "timing/estimate.hpp"

#include <algorithm>
#include <utility>

#include "core/saturating.hpp"
#include "core/sequences.hpp"
#include "timing/bounds.hpp"
#include "timing/figures.hpp"
#include "timing/graph/stage_paths.hpp"
#include "timing/simulation.hpp"

namespace podfit {
namespace {

using namespace detail::timing;
using detail::EntryPace;

Nanoseconds in_nanoseconds(double seconds) {
  return rounded_figure(std::max(1e9 * seconds, 0.0));
}

/// The line through two short runs misses a stage that holds up only a long one.
Nanoseconds whole_time(const Iteration& iteration, double extended,
                       std::span<const EntryPace> alone) {
  if (!iteration.shorter) return in_nanoseconds(extended);
  const auto seconds = detail::transformed(alone, &EntryPace::seconds);
  return in_nanoseconds(std::max(extended, longest_stage_path(iteration.pipeline, seconds)));
}

/// A run's seconds, and those of each kind on the chain of steps that sets them.
struct CriticalChain {
  CriticalChain(const Iteration& iteration, const StepGraph& graph, const LinkLoads& loads)
      : by_kind(iteration.kinds.size()) {
    const Simulated run = simulate(graph, loads);
    seconds = run.seconds();
    for (int step = run.last; step >= 0; step = run.steps[step].cause) {
      if (!graph[step].is_transfer()) continue;
      by_kind[iteration.entries[graph[step].entry].kind] += run.end_of(step) - run.start_of(step);
    }
  }

  double seconds = 0;
  std::vector<double> by_kind;
};

/// Each with the time of its busiest link.
std::vector<KindTime> kind_times(const Iteration& iteration, const LinkLoads& loads) {
  std::vector<KindTime> kinds;
  kinds.reserve(iteration.kinds.size());
  for (const auto& [name, overlap] : iteration.kinds)
    kinds.push_back({.name = name, .overlap = overlap});
  std::vector<double> on_link(kinds.size());
  for (const LoadedLink& link : loads.links) {
    for (const auto& [entry, seconds] : link.loads)
      on_link[iteration.entries[entry].kind] += seconds;
    for (const LoadedLink::Load& load : link.loads) {
      const int number = iteration.entries[load.entry].kind;
      const Nanoseconds time = in_nanoseconds(std::exchange(on_link[number], 0));
      if (time <= kinds[number].time) continue;
      kinds[number].time = time;
      kinds[number].limit = link.type;
    }
  }
  return kinds;
}

}  // namespace

Nanoseconds detail::timing::iteration_time(const Iteration& iteration, const LinkLoads& loads) {
  const auto seconds = [&](const StepGraph& graph) { return simulate(graph, loads).seconds(); };
  return whole_time(iteration, iteration.extended(seconds), loads.alone);
}

TimeEstimate detail::timing::estimate_of(const Iteration& iteration,
                                         const RoutedIteration& routed) {
  const CriticalChain chain(iteration, iteration.graph, routed.loads);
  const CriticalChain shorter =
      iteration.shorter ? CriticalChain(iteration, *iteration.shorter, routed.loads) : chain;
  TimeEstimate estimate{
      .iteration = whole_time(iteration, iteration.extend(shorter.seconds, chain.seconds),
                              routed.loads.alone),
      .bound = in_nanoseconds(routed.busiest_at_full_rate),
      .kinds = kind_times(iteration, routed.loads),
      .uplinks = routed.uplinks};
  for (std::size_t kind = 0; kind < estimate.kinds.size(); ++kind) {
    estimate.kinds[kind].exposed =
        in_nanoseconds(iteration.extend(shorter.by_kind[kind], chain.by_kind[kind]));
  }
  const double on_line = iteration.extended([](const StepGraph& graph) {
    return longest_path(graph, [](const GraphStep& step) { return step.compute; });
  });
  const Nanoseconds compute = whole_time(iteration, on_line, {});
  estimate.communication = std::max<Nanoseconds>(estimate.iteration - compute, 0);
  // The chain may have less compute than the longest, which then hides a part of its transfers.
  const Nanoseconds on_chain = detail::sum_of(estimate.kinds, &KindTime::exposed);
  for (KindTime& kind : estimate.kinds) {
    if (on_chain <= estimate.communication) break;
    kind.exposed = detail::times_ratio(kind.exposed, estimate.communication, on_chain);
  }
  return estimate;
}

JobSchedule derive_schedule(const ModelJob& job, const Accelerator& accelerator) {
  validate(job);
  validate(accelerator);
  return {job, accelerator};
}

TimeEstimate estimate_time(const Cluster& cluster, const Job& job, const Placement& placement,
                           const TimeModel& model) {
  check_feasible(cluster, job, placement);
  const Iteration iteration = iteration_of(job, placement.ranks_per_node, model);
  const RoutedIteration routed = route(iteration, Network(cluster, model.hardware), placement);
  TimeEstimate estimate = estimate_of(iteration, routed);
  // Carried on from two runs, the bound is that of the line and may pass the time's.
  const auto least = [&](const StepGraph& graph) { return least_seconds(graph, routed.loads); };
  estimate.least = in_nanoseconds(iteration.extended(least) * (1 - kRoundingShare));
  if (iteration.shorter) estimate.least = std::min(estimate.least, estimate.iteration);
  return estimate;
}

}  // namespace podfit
