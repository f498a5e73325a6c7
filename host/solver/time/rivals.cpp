#include "solver/time/rivals.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <optional>
#include <utility>

#include "core/rules/names.hpp"
#include "core/sequences.hpp"
#include "podfit/error.hpp"
#include "search/policies.hpp"
#include "solver/calls.hpp"

namespace podfit::detail::solver {
namespace {

/// Of several with one placement, the first gets the credit.
constexpr std::array kBaselines = {Policy::kKueue,   Policy::kSlurmTree, Policy::kSlurmBlock,
                                   Policy::kArnold,  Policy::kBestFit,   Policy::kFirstFit,
                                   Policy::kTwoStage};

std::vector<std::optional<PlaceResult>> place_baselines(const PlaceRequest& request,
                                                        const search::SearchContext& context) {
  const auto& [cluster, job, given] = request;
  const SearchOptions own{.effort = given.effort,
                          .seed = given.seed,
                          .time_limit = context.budget.seconds_left(),
                          .starts = given.starts,
                          .cancel = given.cancel,
                          .rules = given.rules,
                          .deadline = given.deadline,
                          .in_order = given.in_order};
  search::Budget budget(own);
  const search::SearchContext for_floor{context.kernels, context.pool, budget, true};
  if (with_job_rules(*job, given.rules).empty() && !given.in_order && !cluster->has_unlike_nodes())
    return search::apply_baselines(*cluster, *job, kBaselines, for_floor);

  return transformed(kBaselines, [&](Policy policy) -> std::optional<PlaceResult> {
    if (budget.is_interrupted()) return std::nullopt;
    PlaceRequest by_policy{cluster, job, own};
    by_policy.options.policy = policy;
    try {
      return answer(by_policy, for_floor);
    } catch (const NoFitError&) {
      return std::nullopt;
    }
  });
}

}  // namespace

/// A nanosecond short of 1% more, so that it holds of the seconds in print too.
Nanoseconds limit_beside(Nanoseconds time) {
  return time + std::max<Nanoseconds>((time / 100) - 1, 0);
}

std::vector<Rival> find_rivals(const PlaceRequest& request, const Stopwatch& stopwatch,
                               const TimedPlacement& own, bool wants_all,
                               const search::SearchContext& context) {
  std::vector<Rival> rivals;
  std::vector<std::optional<PlaceResult>> results = place_baselines(request, context);
  for (std::size_t number = 0; number < results.size(); ++number) {
    std::optional<PlaceResult>& result = results[number];
    if (!result || std::ranges::count(rivals, result->placement, &Rival::placement) > 0) {
      continue;
    }
    rivals.push_back({{std::move(result->placement), result->cost, {}}, kBaselines[number]});
  }

  // One that its longest path shows to be no threat is simulated only if another is.
  const auto count = static_cast<int>(rivals.size());
  std::vector<std::optional<timing::RoutedIteration>> put_off(count);
  std::atomic<bool> is_wanted = wants_all;
  context.pool.for_each(count, [&](int number, int /*worker*/) {
    if (context.budget.is_interrupted()) return;
    if (rivals[number].placement == own.placement) {
      rivals[number].estimate = own.estimate;
      return;
    }
    timing::RoutedIteration routed = stopwatch.route(rivals[number].placement);
    if (!is_wanted && stopwatch.has_sure_bounds() &&
        own.time() <= limit_beside(stopwatch.least_for(routed))) {
      put_off[number] = std::move(routed);
      return;
    }
    rivals[number].estimate = stopwatch.estimate(routed);
    if (own.time() > limit_beside(rivals[number].time())) is_wanted = true;
  });
  if (!is_wanted || context.budget.is_interrupted()) return {};
  context.pool.for_each(count, [&](int number, int /*worker*/) {
    if (put_off[number]) rivals[number].estimate = stopwatch.estimate(*put_off[number]);
  });
  std::ranges::stable_sort(rivals, {}, &Rival::time);
  return rivals;
}

}  // namespace podfit::detail::solver
