#include "podfit/place_for_time.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "podfit/error.hpp"
#include "podfit/evaluate.hpp"
#include "search/efforts.hpp"
#include "solver/calls.hpp"
#include "solver/time/rivals.hpp"
#include "solver/time/time_search.hpp"

namespace podfit::detail::solver {
namespace {

/// One for each effort, which runs those up to its own. An endless search repeats the last.
using Passes = std::array<TimePass, 4>;

constexpr Passes kPassesToLimit = {{{Effort::kFast, 0, 2, 100, true},
                                    {Effort::kFast, 0, 4, 100, true},
                                    {Effort::kNormal, 4, 24, 600, true},
                                    {Effort::kBest, 8, 96, 2000, true}}};
constexpr Passes kPassesForTime = {{{Effort::kFast, 0, 2, 100},
                                    {Effort::kFast, 2, 4, 100},
                                    {Effort::kNormal, 8, 36, 600, true},
                                    {Effort::kBest, 12, 96, 2000, true}}};

/// Goes on from the placement for bytes: first to one within the limit, and then to a quicker one.
class TimedRun {
 public:
  /// `cluster` is as allocated.
  TimedRun(const TimedRequest& request, const Cluster& cluster, const PlaceResult& for_bytes,
           const search::SearchContext& context)
      : request_(request),
        context_(context),
        stopwatch_(cluster, *request.job, request.model, for_bytes.placement.ranks_per_node),
        fewest_{for_bytes.placement, for_bytes.cost, {}} {
    const timing::RoutedIteration routed = stopwatch_.route(fewest_.placement);
    fewest_.estimate = stopwatch_.estimate(routed);
    least_ = stopwatch_.least_for_any(routed);
    if (!stopwatch_.has_sure_bounds() || fewest_.time() > limit_beside(least_)) find_limit(false);
  }

  [[nodiscard]] ForBytes for_bytes() const {
    ForBytes figures{fewest_.cost, fewest_.estimate.communication, fewest_.time()};
    if (has_lost()) figures.lost_to = {rivals_[0].policy, rivals_[0].cost, rivals_[0].time()};
    return figures;
  }

  [[nodiscard]] TimedPlacement run() {
    if (is_for_time()) return quickened(has_lost() ? within_limit() : fewest_);
    if (has_lost()) return within_limit();
    if (search::is_endless(request_.options)) search_on_for_bytes();
    return fewest_;
  }

 private:
  [[nodiscard]] bool is_for_time() const { return request_.objective == Objective::kTime; }
  [[nodiscard]] Nanoseconds limit() const { return limit_beside(rivals_.front().time()); }
  [[nodiscard]] bool has_lost() const { return !rivals_.empty() && fewest_.time() > limit(); }
  [[nodiscard]] int last_pass() const {
    return static_cast<int>(*search::with_an_end(request_.options).effort);
  }

  /// Like any round, it is dropped if the budget cuts it short.
  void find_limit(bool wants_all) {
    search::Budget& budget = context_.budget;
    if (budget.has_ended()) return;
    std::vector<Rival> found = find_rivals(request_, stopwatch_, fewest_, wants_all, context_);
    if (budget.is_interrupted()) return;
    rivals_ = std::move(found);
    budget.count(1, 0);
  }

  [[nodiscard]] TimedPlacement timed(Placement placement, Cost cost) const {
    TimeEstimate estimate = stopwatch_.estimate(stopwatch_.route(placement));
    return {std::move(placement), cost, std::move(estimate)};
  }

  /// The warm start, if it is feasible and keeps the rules.
  [[nodiscard]] std::optional<TimedPlacement> sound_start() const {
    const SearchOptions& options = request_.options;
    if (!options.start || options.in_order) return std::nullopt;
    const Cluster& cluster = stopwatch_.network().cluster();
    const Placement start{options.start->ranks_per_node, options.start->nodes};
    try {
      const Cost cost = evaluate(cluster, *request_.job, start).traffic.cost;
      if (broken_rules(cluster, *request_.job, options.rules, start).empty())
        return timed(start, cost);
    } catch (const InputError&) {
      return std::nullopt;  // It was only a hint.
    }
    return std::nullopt;
  }

  /// It does all that each lower effort would, so more effort never costs more.
  [[nodiscard]] TimedPlacement within_limit() const {
    const std::optional<TimedPlacement> start = sound_start();
    const TimedPlacement& quickest = rivals_.front();
    const bool has_start = start && start->time() <= limit();
    CheapestWithin goal(limit(), fewest_.cost, has_start ? *start : quickest);
    TimeSearch search(request_, stopwatch_, fewest_.placement, goal, context_);
    for (const Rival& rival : rivals_) search.enter(rival);
    for (int pass = 0; pass < last_pass(); ++pass) {
      const std::optional<TimedPlacement> lower = search.for_bytes(static_cast<Effort>(pass));
      if (lower && lower->time() > limit()) search.run_pass(kPassesToLimit[pass], *lower);
    }
    search.run_pass(kPassesToLimit[last_pass()], fewest_);
    if (!is_for_time()) run_endless_passes(kPassesToLimit, search, goal);
    return goal.best();
  }

  [[nodiscard]] TimedPlacement quickened(TimedPlacement balanced) const {
    WorthItsBytes goal(least_, fewest_.cost, std::move(balanced));
    if (goal.is_reached() || goal.best().estimate.uplinks.empty()) return goal.best();
    TimeSearch search(request_, stopwatch_, fewest_.placement, goal, context_);
    for (const Rival& rival : rivals_) search.enter(rival);
    for (int pass = 0; pass <= last_pass(); ++pass)
      search.run_pass(kPassesForTime[pass], TimedPlacement(goal.best()));
    run_endless_passes(kPassesForTime, search, goal);
    return goal.best();
  }

  void run_endless_passes(const Passes& passes, TimeSearch& search, const TimeGoal& goal) const {
    if (!search::is_endless(request_.options)) return;
    for (std::size_t pass = last_pass() + 1; !search.has_ended(); ++pass) {
      const std::int64_t rounds_left = context_.budget.rounds_left();
      search.run_pass(passes[std::min(pass, passes.size() - 1)], TimedPlacement(goal.best()));
      if (context_.budget.rounds_left() == rounds_left) return;  // It found nothing to try.
    }
  }

  /// Spends what is left of an endless search, and takes the result if that is within the limit
  /// too.
  void search_on_for_bytes() {
    search::Budget& budget = context_.budget;
    if (budget.has_ended() || fewest_.cost == 0) return;
    find_limit(true);  // Now, since a cancelled search has a result too.
    if (budget.has_ended() || rivals_.empty()) return;
    PlaceRequest rest = request_;
    rest.options.rounds =
        request_.options.rounds ? std::optional(budget.rounds_left()) : std::nullopt;
    rest.options.time_limit = budget.seconds_left();
    std::int64_t counted = 0;
    if (rest.options.on_progress) {
      rest.options.on_progress = [&](const Progress& progress) {
        budget.count(progress.rounds - std::exchange(counted, progress.rounds), 0);
        budget.report(std::min(progress.cost, fewest_.cost));
      };
    }
    search::Budget own(rest.options);
    SearchReport work;
    PlaceResult found = answer(rest, {context_.kernels, context_.pool, own});
    own.describe(work);
    budget.count(work.rounds - counted, work.iterations);
    if (work.rounds == 0 || found.cost >= fewest_.cost) return;
    TimedPlacement cheaper = timed(std::move(found.placement), found.cost);
    if (cheaper.time() <= limit()) fewest_ = std::move(cheaper);
  }

  const TimedRequest& request_;
  const search::SearchContext& context_;
  Stopwatch stopwatch_;
  TimedPlacement fewest_;
  Nanoseconds least_ = 0;      ///< for any placement
  std::vector<Rival> rivals_;  ///< the quickest first; none where they do not matter
};

TimedResult run_timed(Solver& solver, TimedRequest request) {
  const std::array<Request, 1> alone = {std::move(request)};
  return solver.run(alone).front().get<TimedResult>();
}

}  // namespace

void check(const TimedRequest& request) {
  if (request.objective == Objective::kBytes)
    throw InputError("a timed request needs the objective 'balanced' or 'time'");
  check_policy_for_time(request.options.policy);
  timing::check_figures(request.model);
  check(static_cast<const PlaceRequest&>(request));
}

TimedResult answer(const TimedRequest& request, const search::SearchContext& context) {
  const auto& options = request.options;
  PlaceResult result =
      answer(PlaceRequest{request.cluster, request.job, search::with_an_end(options)}, context);
  std::optional<Cluster> allocated;
  if (!options.rules.nodes.empty()) allocated = as_allocated(*request.cluster, options.rules);
  TimedRun timed(request, allocated ? *allocated : *request.cluster, result, context);
  TimedPlacement chosen = timed.run();
  result.placement = std::move(chosen.placement);
  result.cost = chosen.cost;
  check_obeys(*request.cluster, *request.job, options.rules, result.placement);
  return {std::move(result), timed.for_bytes()};
}

}  // namespace podfit::detail::solver

namespace podfit {

TimedResult place_balanced(Solver& solver, const Cluster& cluster, const Job& job,
                           const TimeModel& model, const SearchOptions& options) {
  return detail::solver::run_timed(solver,
                                   {{&cluster, &job, options}, model, Objective::kBalanced});
}

TimedResult place_for_time(Solver& solver, const Cluster& cluster, const Job& job,
                           const TimeModel& model, const SearchOptions& options) {
  return detail::solver::run_timed(solver, {{&cluster, &job, options}, model, Objective::kTime});
}

}  // namespace podfit
