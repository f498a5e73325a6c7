#include "solver/circuits/trace.hpp"

#include <algorithm>
#include <numeric>

namespace podfit::detail::solver {

Trace::Trace(const timing::StepGraph& graph, const timing::Fabric& fabric,
             const timing::Simulated& run)
    : entries_(fabric.entries()), seconds_(run.seconds()) {
  std::vector<bool> is_critical(graph.size());
  for (int step = run.last; step >= 0; step = run.steps[step].cause) is_critical[step] = true;
  std::vector<int> critical;
  double all_seconds = 0;
  double critical_seconds = 0;
  for (int step = 0; step < graph.size(); ++step) {
    if (!graph[step].is_transfer() || fabric.flows_of(graph[step].entry).empty()) continue;
    const Sending sending{graph[step].entry, graph[step].share, run.start_of(step),
                          run.end_of(step)};
    if (sending.end <= sending.start) continue;
    if (is_critical[step]) critical.push_back(static_cast<int>(sendings_.size()));
    sendings_.push_back(sending);
    odds_.push_back(sending.end - sending.start);
    all_seconds += odds_.back();
    if (is_critical[step]) critical_seconds += odds_.back();
  }
  for (const int number : critical) odds_[number] *= 1 + (all_seconds / critical_seconds);
  std::partial_sum(odds_.begin(), odds_.end(), odds_.begin());
}

const Trace::Sending& Trace::draw(Random& random) const {
  return sendings_[std::ranges::lower_bound(odds_, draw_share(random) * odds_.back()) -
                   odds_.begin()];
}

std::vector<double> Trace::shares_in(double from, double to) const {
  std::vector<double> shares(entries_);
  for (const auto& [entry, share, start, end] : sendings_) {
    const double inside = std::min(end, to) - std::max(start, from);
    if (inside > 0) shares[entry] += share * inside / (end - start);
  }
  return shares;
}

}  // namespace podfit::detail::solver
