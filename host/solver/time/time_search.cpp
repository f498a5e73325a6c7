#include "solver/time/time_search.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "core/random.hpp"
#include "podfit/error.hpp"
#include "podfit/evaluate.hpp"
#include "solver/calls.hpp"
#include "solver/time/spreads.hpp"

namespace podfit::detail::solver {
namespace {

/// A walk starts out thrifty. As in `Sweep::price`.
constexpr int kFirstPrice = 1500;
constexpr int kFullySweptTasks = 768;
constexpr int kTasksSweptAsOne = 64;  // beyond those

/// Gives each Pod's nodes to its tasks in order.
void sort_nodes_in_pods(Placement& placement) {
  std::vector<NodeId> sorted = placement.nodes;
  std::ranges::sort(sorted);
  std::vector<int> next(sorted.back().pod + 1);
  for (auto place = static_cast<int>(sorted.size()); place-- > 0;) next[sorted[place].pod] = place;
  for (NodeId& id : placement.nodes) id = sorted[next[id.pod]++];
}

}  // namespace

TimeSearch::TimeSearch(const PlaceRequest& request, const Stopwatch& stopwatch, TimeGoal& goal,
                       const search::SearchContext& context)
    : request_(request),
      stopwatch_(stopwatch),
      goal_(goal),
      context_(context),
      cluster_(stopwatch.network().cluster()) {}

void TimeSearch::enter(const TimedPlacement& found) {
  goal_.offer(found);
  if (!leader_ || goal_.merit_of(found) < goal_.merit_of(*leader_)) leader_ = found;
}

std::optional<TimedPlacement> TimeSearch::for_bytes(Effort effort) {
  PlaceRequest request = request_;
  request.options.effort = effort;
  return try_search(std::move(request));
}

void TimeSearch::run_pass(const TimePass& pass, const TimedPlacement& start) {
  pass_ = pass;
  enter(start);
  if (pass.walks_from_start) walk(start);
  try_spreads();
  walk(leader_.value());
}

/// From the thinnest spread that fits, up towards the leader's fullest Pod.
void TimeSearch::try_spreads() {
  const SearchOptions& given = request_.options;
  // Listed nodes are wholly free, whatever a cluster says.
  if (pass_.spreads == 0 || has_ended() || !given.rules.nodes.empty()) return;
  const Placement& start = leader_.value().placement;
  const int size = start.ranks_per_node;
  std::vector<int> tasks_in(cluster_.pods().size());
  for (const NodeId id : start.nodes) ++tasks_in[id.pod];
  const int most = std::ranges::max(tasks_in);
  const int least = thinnest_spread(cluster_, start.nodes.front().pod, size,
                                    static_cast<int>(start.nodes.size()));
  const int count = std::min(pass_.spreads, most - least);
  for (int step = 0; step < count && !has_ended(); ++step) {
    const Cluster thinner =
        thinned(cluster_, size, least + ((most - least) * (2 * step + 1) / (2 * count + 1)));
    std::ignore = try_search({&thinner,
                              request_.job,
                              {.effort = pass_.effort,
                               .seed = child_seed(given.seed, seeds_drawn_++),
                               .cancel = given.cancel,
                               .rules = given.rules,
                               .deadline = given.deadline,
                               .in_order = given.in_order}});
  }
}

std::optional<TimedPlacement> TimeSearch::try_search(PlaceRequest request) {
  if (has_ended()) return std::nullopt;
  search::Budget& budget = context_.budget;
  request.options.rounds.reset();
  request.options.on_progress = nullptr;
  request.options.time_limit = budget.seconds_left();
  search::Budget own(request.options);
  std::optional<TimedPlacement> found;
  try {
    PlaceResult result = answer(request, {context_.kernels, context_.pool, own});
    if (budget.is_interrupted()) return std::nullopt;
    found = stopwatch_.timed(std::move(result.placement));
  } catch (const NoFitError&) {
    return std::nullopt;  // Thinner Pods may not allow the rules.
  }
  budget.count(0, own.iterations());
  enter(*found);
  end_round();
  return found;
}

/// It goes on from each sweep's result, since one that is slower may lead to one that is quicker.
void TimeSearch::walk(TimedPlacement current) {
  const SearchOptions& options = request_.options;
  const bool may_sort = stopwatch_.has_a_node_for_each_task() && options.rules.pins.empty();
  if (has_ended() || (options.in_order && !may_sort)) return;
  const Job& job = *request_.job;
  if (!refiner_) {
    refiner_.emplace(cluster_, job, stopwatch_.network().hardware(), options.rules,
                     current.placement.ranks_per_node);
  }
  const std::uint64_t seed = child_seed(options.seed, seeds_drawn_++);
  const auto is_interrupted = [&] { return context_.budget.is_interrupted(); };
  // As the search for bytes does, a sweep grows more slowly than a large job.
  const auto tasks = std::ssize(current.placement.nodes);
  const std::int64_t work =
      pass_.sweep_work *
      std::min<std::int64_t>(tasks, kFullySweptTasks + (tasks / kTasksSweptAsOne));
  int price = kFirstPrice;
  for (int sweep = 0; sweep < pass_.sweeps && !has_ended(); ++sweep) {
    price = goal_.price_after(current, price);
    Placement moved = refiner_->sweep(current.placement, current.estimate,
                                      {.number = sweep, .price = price, .work = work, .seed = seed},
                                      is_interrupted);
    if (is_interrupted()) return;
    if (may_sort) sort_nodes_in_pods(moved);
    if (moved != current.placement) {
      current = stopwatch_.timed(std::move(moved));
      if (broken_rules(cluster_, job, options.rules, current.placement).empty()) enter(current);
    }
    end_round();
  }
}

void TimeSearch::end_round() {
  context_.budget.count(1, 0);
  context_.budget.report(goal_.best().cost);
}

}  // namespace podfit::detail::solver
