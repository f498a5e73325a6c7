#include "podfit/place_for_time.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "core/pools.hpp"
#include "podfit/error.hpp"
#include "podfit/evaluate.hpp"
#include "search/efforts.hpp"
#include "solver/calls.hpp"
#include "solver/time/rivals.hpp"
#include "solver/time/time_search.hpp"

namespace podfit::detail::solver {
namespace {

/// A greater effort first does all of this one, so that a limit finds it with a sound result.
constexpr Effort kFirstEffort = Effort::kNormal;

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
  /// `for_bytes` is that of `first_pass`, and `cluster` is the request's, as allocated.
  TimedRun(const TimedRequest& request, const Cluster& cluster, const PlaceResult& for_bytes,
           const search::SearchContext& context)
      : request_(request),
        context_(context),
        stopwatch_(cluster, *request.job, request.model, for_bytes.placement.ranks_per_node),
        fewest_{for_bytes.placement, for_bytes.cost, {}} {
    const timing::RoutedIteration routed = stopwatch_.route(fewest_.placement);
    fewest_.estimate = stopwatch_.estimate(routed);
    least_ = stopwatch_.least_for_any(routed);
    is_compared_ = stopwatch_.has_sure_bounds() && fewest_.time() <= limit_beside(least_);
    if (!is_compared_ || goes_on_for_bytes()) find_limit();
  }

  [[nodiscard]] ForBytes for_bytes() const {
    ForBytes figures{fewest_.cost, fewest_.estimate.communication, fewest_.time()};
    if (has_lost()) figures.lost_to = {rivals_[0].policy, rivals_[0].cost, rivals_[0].time()};
    figures.is_compared = is_compared_;
    return figures;
  }

  [[nodiscard]] TimedPlacement run() {
    TimedPlacement balanced = has_lost() || goes_on_for_bytes() ? within_limit() : fewest_;
    return is_for_time() ? quickened(std::move(balanced)) : balanced;
  }

 private:
  [[nodiscard]] bool is_for_time() const { return request_.objective == Objective::kTime; }
  [[nodiscard]] Nanoseconds limit() const {
    return rivals_.empty() ? std::numeric_limits<Nanoseconds>::max()
                           : limit_beside(rivals_.front().time());
  }
  [[nodiscard]] bool has_lost() const { return fewest_.time() > limit(); }
  [[nodiscard]] int last_pass() const {
    return static_cast<int>(*search::with_an_end(request_.options).effort);
  }
  [[nodiscard]] int first_pass() const {
    return std::min(last_pass(), static_cast<int>(kFirstEffort));
  }
  [[nodiscard]] bool is_endless_for_bytes() const {
    return search::is_endless(request_.options) && !is_for_time();
  }
  [[nodiscard]] bool goes_on_for_bytes() const {
    return fewest_.cost > 0 && (last_pass() > first_pass() || is_endless_for_bytes());
  }

  /// Like any round, it is dropped if the budget cuts it short.
  void find_limit() {
    search::Budget& budget = context_.budget;
    if (budget.has_ended()) return;
    std::vector<Rival> found =
        find_rivals(request_, stopwatch_, fewest_, goes_on_for_bytes(), context_);
    if (budget.is_interrupted()) return;
    rivals_ = std::move(found);
    is_compared_ = true;
    budget.count(1, 0);
  }

  /// The warm start, if it is feasible in this pool and keeps the rules.
  [[nodiscard]] std::optional<TimedPlacement> sound_start() const {
    const SearchOptions& options = request_.options;
    if (!options.start || options.in_order) return std::nullopt;
    const Cluster& cluster = stopwatch_.network().cluster();
    try {
      TimedPlacement start =
          stopwatch_.timed({options.start->ranks_per_node, options.start->nodes});
      if (broken_rules(cluster, *request_.job, options.rules, start.placement).empty())
        return start;
    } catch (const InputError&) {
      return std::nullopt;  // It was only a hint.
    }
    return std::nullopt;
  }

  [[nodiscard]] TimedPlacement first_within_limit() const {
    if (!has_lost()) return fewest_;
    const std::optional<TimedPlacement> start = sound_start();
    if (start && start->time() <= limit()) return *start;
    return rivals_.front();
  }

  /// It does all that each lower effort would, so more effort never costs more.
  [[nodiscard]] TimedPlacement within_limit() {
    CheapestWithin goal(limit(), fewest_.cost, first_within_limit());
    TimeSearch search(request_, stopwatch_, goal, context_);
    for (const Rival& rival : rivals_) search.enter(rival);
    for (int pass = 0; pass < first_pass(); ++pass) {
      const std::optional<TimedPlacement> lower = search.for_bytes(static_cast<Effort>(pass));
      if (lower && lower->time() > limit()) search.run_pass(kPassesToLimit[pass], *lower);
    }
    search.run_pass(kPassesToLimit[first_pass()], fewest_);

    const auto go_on = [&](std::optional<Effort> effort, const TimePass& pass) {
      search_on_for_bytes(effort);
      goal.lower_fewest(fewest_.cost);
      search.run_pass(pass, fewest_);
    };
    const int last = is_endless_for_bytes() ? static_cast<int>(Effort::kBest) : last_pass();
    for (int pass = first_pass() + 1; pass <= last; ++pass)
      go_on(static_cast<Effort>(pass), kPassesToLimit[pass]);
    if (is_endless_for_bytes()) {
      // The longest walks go first, since the search for bytes may take all the rest.
      search.run_pass(kPassesToLimit.back(), TimedPlacement(goal.best()));
      go_on(std::nullopt, kPassesToLimit.back());
      run_endless_passes(kPassesToLimit, search, goal);
    }
    return has_lost() ? goal.best() : fewest_;
  }

  [[nodiscard]] TimedPlacement quickened(TimedPlacement balanced) const {
    WorthItsBytes goal(least_, fewest_.cost, std::move(balanced));
    if (goal.is_reached() || goal.best().estimate.uplinks.empty()) return goal.best();
    TimeSearch search(request_, stopwatch_, goal, context_);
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

  /// With no effort, it is endless. Its rounds count singly, so one that is cut short has a result.
  void search_on_for_bytes(std::optional<Effort> effort) {
    search::Budget& budget = context_.budget;
    if (budget.has_ended() || fewest_.cost == 0) return;
    PlaceRequest rest{request_.cluster, request_.job, request_.options};
    rest.options.effort = effort;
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
    if (work.rounds > 0 && found.cost <= fewest_.cost && found.placement != fewest_.placement)
      fewest_ = stopwatch_.timed(std::move(found.placement));
  }

  const TimedRequest& request_;
  const search::SearchContext& context_;
  Stopwatch stopwatch_;
  TimedPlacement fewest_;
  Nanoseconds least_ = 0;      ///< for any placement
  std::vector<Rival> rivals_;  ///< the quickest first; none where they do not matter
  bool is_compared_ = false;
};

/// The cluster with nothing free outside the pool in which the search for bytes put the job.
Cluster narrowed_around(const PlaceRequest& request, const Placement& home) {
  const Cluster& cluster = *request.cluster;
  const std::vector<NodePool> holding = pools_holding(cluster, home.nodes);
  const std::vector<NodePool> tried =
      pools_to_try(as_allocated(cluster, request.options.rules), request.job->ranks);
  const auto first = std::ranges::find_first_of(tried, holding);
  return narrowed_to(cluster, first != tried.end() ? *first : holding.front());
}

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
      answer(PlaceRequest{request.cluster, request.job, search::with_an_end(options, kFirstEffort)},
             context);
  // Another pool has other GPUs or another queue, which no saving of time may choose.
  TimedRequest at_home = request;
  std::optional<Cluster> narrowed;
  if (request.cluster->has_unlike_nodes())
    at_home.cluster = &narrowed.emplace(narrowed_around(request, result.placement));
  std::optional<Cluster> allocated;
  if (!options.rules.nodes.empty()) allocated = as_allocated(*at_home.cluster, options.rules);
  TimedRun timed(at_home, allocated ? *allocated : *at_home.cluster, result, context);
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
