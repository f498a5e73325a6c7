#include "plan/circuit_ranking.hpp"

#include <algorithm>
#include <exception>
#include <utility>

#include "podfit/error.hpp"

namespace podfit::detail::plan {

int circuit_shortlist(int top) {
  constexpr int kUsualShortlist = 12;
  return std::max(top, kUsualShortlist);
}

SearchOptions search_for(const Job& job, SearchOptions options) {
  std::erase_if(options.rules.keep, [&](const Keep& keep) {
    return std::ranges::count(job.traffic, keep.kind, &Traffic::name) == 0;
  });
  return options;
}

std::vector<RankedLayout> rank_on_circuits(Solver& solver, const Cluster& cluster,
                                           std::vector<RankedLayout> shortlist,
                                           const LayoutOptions& options) {
  const auto standing = [](const RankedLayout& one) {
    return std::pair(one.iteration(), one.cost);
  };
  std::vector<RankedLayout> table;
  std::exception_ptr no_ports;
  for (RankedLayout& layout : shortlist) {
    if (std::ssize(table) == options.top && layout.time.least > table.back().iteration()) continue;
    const TimeModel model{options.network(), layout.schedule};
    Job job = derive_job(layout.job, layout.job.ranks_per_node);
    if (model.hardware.aggregation) job = aggregated(std::move(job));
    try {
      CircuitResult designed =
          solver.design_circuits({&cluster, &job, search_for(job, options.search), model});
      layout.placement = std::move(designed.placement);
      layout.cost = designed.cost;
      layout.slots = std::move(designed.slots);
      layout.on_circuits = designed.times;
    } catch (const NoFitError&) {
      if (!no_ports) no_ports = std::current_exception();
      continue;
    }
    layout.time = estimate_time(cluster, job, layout.placement, model);
    const auto place = std::ranges::upper_bound(table, standing(layout), {}, standing);
    table.insert(place, std::move(layout));
    if (std::ssize(table) > options.top) table.pop_back();
  }
  if (table.empty()) std::rethrow_exception(no_ports);
  return table;
}

}  // namespace podfit::detail::plan
