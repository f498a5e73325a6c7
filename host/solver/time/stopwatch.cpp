#include "solver/time/stopwatch.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "podfit/evaluate.hpp"
#include "timing/bounds.hpp"
#include "timing/estimate.hpp"
#include "timing/figures.hpp"

namespace podfit::detail::solver {
namespace {

bool no_node_holds_two(const Cluster& cluster, int ranks_per_task) {
  return std::ranges::all_of(cluster.pods(), [&](const Pod& pod) {
    return std::ranges::all_of(pod.nodes,
                               [&](const Node& node) { return node.free / 2 < ranks_per_task; });
  });
}

}  // namespace

Stopwatch::Stopwatch(const Cluster& cluster, const Job& job, const TimeModel& model,
                     int ranks_per_task)
    : job_(job),
      network_(cluster, model.hardware),
      iteration_(timing::iteration_of(job, ranks_per_task, model)),
      has_a_node_for_each_task_(job.ranks % ranks_per_task == 0 &&
                                no_node_holds_two(cluster, ranks_per_task)) {}

timing::RoutedIteration Stopwatch::route(const Placement& placement) const {
  return timing::route(iteration_, network_, placement);
}

TimeEstimate Stopwatch::estimate(const timing::RoutedIteration& routed) const {
  return timing::estimate_of(iteration_, routed);
}

TimedPlacement Stopwatch::timed(Placement placement) const {
  const Cost cost = evaluate(network_.cluster(), job_, placement).traffic.cost;
  TimeEstimate time = estimate(route(placement));
  return {std::move(placement), cost, std::move(time)};
}

Nanoseconds Stopwatch::longest_path(const auto& seconds_of_entry) const {
  const double seconds = iteration_.extended([&](const timing::StepGraph& graph) {
    return timing::longest_path(graph, [&](const GraphStep& step) {
      return step.is_transfer() ? step.share * seconds_of_entry(step.entry) : step.seconds();
    });
  });
  return timing::rounded_figure(1e9 * seconds * (1 - timing::kRoundingShare));
}

Nanoseconds Stopwatch::least_for(const timing::RoutedIteration& routed) const {
  return longest_path([&](int entry) { return routed.loads.alone[entry].seconds; });
}

/// Where each task is an island of the scale-up network, a placement changes only the uplinks.
Nanoseconds Stopwatch::least_for_any(const timing::RoutedIteration& routed) const {
  std::vector<double> least(iteration_.entries.size());
  if (has_a_node_for_each_task_ && !network_.hardware().scale_up_spans_pod) {
    for (const timing::LoadedLink& link : routed.loads.links) {
      if (link.type == LinkType::kUplink) continue;
      for (const auto& [entry, seconds] : link.loads)
        least[entry] = std::max(least[entry], seconds);
    }
  }
  return longest_path([&](int entry) { return least[entry]; });
}

}  // namespace podfit::detail::solver
