#include "podfit/place_for_time.hpp"

#include <algorithm>
#include <chrono>
#include <functional>
#include <tuple>
#include <utility>

#include "core/pools.hpp"
#include "core/random.hpp"
#include "core/saturating.hpp"
#include "podfit/evaluate.hpp"
#include "search/budget.hpp"
#include "search/efforts.hpp"
#include "solver/calls.hpp"
#include "solver/gpu_source.hpp"
#include "solver/time/refiner.hpp"
#include "solver/time/variants.hpp"
#include "timing/graph/iteration.hpp"

namespace podfit {
namespace {

using namespace detail;
using namespace detail::solver;

/// The size of one pass.
struct TimePass {
  Effort effort;       ///< of the search for each candidate
  int boosts;          ///< times that the weights of the kinds are tried anew
  int spreads;         ///< limits on the tasks in a Pod
  std::size_t starts;  ///< the best candidates, which are refined
  int sweeps;          ///< for each of those
};

constexpr std::size_t kMostLeaders = 8;

/// An effort runs the passes up to its own. A search that ends by the clock repeats the last.
constexpr TimePass kTimePasses[] = {{Effort::kFast, 1, 1, 1, 4},
                                    {Effort::kFast, 1, 3, 3, 6},
                                    {Effort::kNormal, 2, 6, 4, 24},
                                    {Effort::kBest, 2, 8, kMostLeaders, 48}};

constexpr Policy kOtherPolicies[] = {Policy::kBestFit,    Policy::kKueue,     Policy::kArnold,
                                     Policy::kSlurmBlock, Policy::kSlurmTree, Policy::kFirstFit};

constexpr std::int64_t kBoost = 6;
constexpr std::int64_t kUsualWeight = 1 << 10;
/// Stated traffic may have any number of names.
constexpr std::size_t kMostKindsBoosted = 4;

/// Twice the bytes must save this share of an iteration, since other tenants need the uplinks too.
constexpr Nanoseconds kPercentForDoubling = 2;

using KindWeights = std::vector<std::int64_t>;

/// `time`, and a toll for each doubling from `least` to `cost`, in proportion for a part of one.
Nanoseconds with_toll(Nanoseconds time, Cost cost, Cost least) {
  for (Cost base = std::max<Cost>(least, 1); base < cost; base *= 2) {
    const Nanoseconds toll = times_ratio(time, kPercentForDoubling, 100 - kPercentForDoubling) + 1;
    time = saturating_add(time, times_ratio(toll, std::min(cost - base, base), base));
  }
  return time;
}

struct TimedPlacement {
  Placement placement;
  TimeEstimate estimate;
  Cost cost = 0;
  Nanoseconds burden = 0;  ///< the iteration, with the toll for its bytes
};

class TimeSearch {
 public:
  TimeSearch(Solver& solver, const Cluster& cluster, const Job& job, const TimeModel& model,
             const SearchOptions& options, search::Budget& budget, PlaceResult& result,
             const TimeEstimate& estimate)
      : solver_(solver),
        cluster_(cluster),
        job_(job),
        model_(model),
        options_(options),
        budget_(budget),
        result_(result),
        least_cost_(result.cost),
        leaders_{{result.placement, estimate, result.cost, estimate.iteration}},
        refiner_(cluster, job, model, options.rules, result.placement.ranks_per_node) {}

  /// With no bytes on any uplink, there is nothing to gain.
  [[nodiscard]] bool has_ended() const {
    return budget_.has_ended() || leaders_.front().estimate.uplinks.empty();
  }

  void run_pass(int number) {
    pass_ = kTimePasses[std::min<std::size_t>(number, std::size(kTimePasses) - 1)];
    seed_ = child_seed(options_.seed, number);
    if (number == 0) {
      for (const Policy policy : kOtherPolicies) try_candidate(cluster_, job_, policy);
    }
    if (has_ended()) return;
    try_spreads(reweighted(job_, best_weights()));
    const std::vector<TimedPlacement> starts = leaders_;
    for (std::size_t start = 0; start < std::min(pass_.starts, starts.size()); ++start) {
      refine(starts[start], child_seed(seed_, start));
    }
  }

 private:
  [[nodiscard]] TimedPlacement timed(const Placement& placement) const {
    const TimeEstimate estimate = estimate_time(cluster_, job_, placement, model_);
    const Cost cost = evaluate(cluster_, job_, placement).traffic.cost;
    return {placement, estimate, cost, with_toll(estimate.iteration, cost, least_cost_)};
  }

  /// Starts from what a nanosecond of each kind adds to the iteration. Then gives more weight to
  /// one kind at a time, where that leads to a lighter burden.
  KindWeights best_weights() {
    const TimeEstimate estimate = leaders_.front().estimate;
    KindWeights best;
    for (const KindTime& kind : estimate.kinds) {
      const Nanoseconds unit = std::max<Nanoseconds>(kind.time / kUsualWeight, 1);
      best.push_back(std::clamp<std::int64_t>(kind.exposed / unit, 1, kUsualWeight * kUsualWeight));
    }
    Nanoseconds lightest = try_weights(best);
    for (int turn = 0; turn < pass_.boosts; ++turn) {
      const KindWeights base = best;
      for (const int kind : longest_kinds(estimate)) {
        KindWeights weights = base;
        weights[kind] *= kBoost;
        const Nanoseconds burden = try_weights(weights);
        if (burden < lightest) std::tie(lightest, best) = std::pair(burden, std::move(weights));
      }
    }
    return best;
  }

  /// Of those that wait for the network between nodes.
  [[nodiscard]] static std::vector<int> longest_kinds(const TimeEstimate& estimate) {
    std::vector<int> kinds;
    for (int kind = 0; kind < std::ssize(estimate.kinds); ++kind) {
      if (estimate.kinds[kind].limit != LinkType::kScaleUp) kinds.push_back(kind);
    }
    std::ranges::stable_sort(kinds, std::greater{},
                             [&](int kind) { return estimate.kinds[kind].exposed; });
    kinds.resize(std::min(kinds.size(), kMostKindsBoosted));
    return kinds;
  }

  Nanoseconds try_weights(const KindWeights& weights) {
    return has_ended() ? kMaxCost : try_candidate(cluster_, reweighted(job_, weights));
  }

  /// From the thinnest spread that fits, up towards the fullest Pod of the best placement.
  void try_spreads(const Job& job) {
    if (!options_.rules.nodes.empty()) return;  // They are wholly free, whatever a cluster says.
    const Placement& placement = result_.placement;
    const int size = placement.ranks_per_node;
    std::vector<int> tasks_in(cluster_.pods().size());
    for (const NodeId id : placement.nodes) ++tasks_in[id.pod];
    const int most = std::ranges::max(tasks_in);
    const int least = thinnest_spread(cluster_, placement.nodes.front().pod, size,
                                      static_cast<int>(placement.nodes.size()));
    const int count = std::min(pass_.spreads, most - least);
    for (int step = 0; step < count && !has_ended(); ++step) {
      const int cap = least + (most - least) * (2 * step + 1) / (2 * count + 1);
      try_candidate(thinned(cluster_, size, cap), job);
    }
  }

  /// Returns the candidate's burden, or `kMaxCost` if there is none.
  Nanoseconds try_candidate(const Cluster& cluster, const Job& job,
                            Policy policy = Policy::kSearch) {
    if (has_ended()) return kMaxCost;
    SearchOptions options{.policy = policy,
                          .effort = pass_.effort,
                          .backend = options_.backend,
                          .seed = seed_,
                          .cancel = options_.cancel,
                          .rules = options_.rules,
                          .deadline = options_.deadline};
    if (options_.time_limit) {
      options.time_limit = std::max(*options_.time_limit - budget_.seconds(), 0.0);
    }
    try {
      const PlaceResult found = solver_.place(cluster, job, options);
      if (budget_.is_interrupted()) return kMaxCost;
      budget_.count(0, found.report.iterations);
      return end_round(timed(found.placement));
    } catch (const NoFitError&) {
      return kMaxCost;
    } catch (const GpuNamesError&) {
      throw;
    } catch (const InputError&) {
      return kMaxCost;  // The first search took the inputs, so it is this policy that cannot.
    }
  }

  /// It goes on from each sweep's result, since one that is slower may lead to one that is quicker.
  void refine(TimedPlacement current, std::uint64_t seed) {
    for (int sweep = 0; sweep < pass_.sweeps && !has_ended(); ++sweep) {
      const Placement moved = refiner_.sweep(current.placement, current.estimate, sweep, seed,
                                             [&] { return budget_.is_interrupted(); });
      if (budget_.is_interrupted()) return;
      if (moved != current.placement) current = timed(moved);
      end_round(current);
    }
  }

  Nanoseconds end_round(const TimedPlacement& found) {
    if (broken_rules(cluster_, job_, options_.rules, found.placement).empty()) enter(found);
    budget_.count(1, 0);
    budget_.report(result_.cost);
    return found.burden;
  }

  /// The cost breaks a tie for first place.
  void enter(const TimedPlacement& found) {
    const auto place =
        std::ranges::lower_bound(leaders_, found.burden, {}, &TimedPlacement::burden);
    const bool is_tie = place != leaders_.end() && place->burden == found.burden;
    if (place == leaders_.begin()) {
      if (is_tie && found.cost >= result_.cost) return;
      if (is_tie) *place = found;
      result_.placement = found.placement;
      result_.cost = found.cost;
    }
    if (is_tie) return;
    leaders_.insert(place, found);
    leaders_.resize(std::min(leaders_.size(), kMostLeaders));
  }

  Solver& solver_;
  const Cluster& cluster_;
  const Job& job_;
  const TimeModel& model_;
  const SearchOptions& options_;
  search::Budget& budget_;
  PlaceResult& result_;                  ///< always that of the first leader
  Cost least_cost_;                      ///< what the search for bytes gave
  std::vector<TimedPlacement> leaders_;  ///< by rising burden, no two with the same
  Refiner refiner_;
  TimePass pass_ = kTimePasses[0];
  std::uint64_t seed_ = 0;
};

}  // namespace

TimedResult place_for_time(Solver& solver, const Cluster& cluster, const Job& job,
                           const TimeModel& model, const SearchOptions& options) {
  search::Budget budget(options);
  check_policy_for_time(options.policy);
  timing::check_figures(model);
  const SearchOptions for_bytes = search::with_an_end(options);
  PlaceResult result = solver.place(cluster, job, for_bytes);
  SearchReport& report = result.report;
  budget.count(report.rounds, report.iterations);
  budget.leave_out(std::chrono::duration_cast<search::Budget::Clock::duration>(
      std::chrono::duration<double, std::milli>(report.startup_ms)));

  const Cluster allocated = narrowed_to(as_allocated(cluster, options.rules),
                                        pools_holding(cluster, result.placement.nodes).front());
  const TimeEstimate estimate = estimate_time(allocated, job, result.placement, model);
  const ForBytes start{result.cost, estimate.communication};
  if (!budget.has_ended()) {
    TimeSearch search(solver, allocated, job, model, options, budget, result, estimate);
    const int last_pass = static_cast<int>(*for_bytes.effort);
    for (int pass = 0; (search::is_endless(options) || pass <= last_pass) && !search.has_ended();
         ++pass) {
      search.run_pass(pass);
    }
  }
  budget.describe(report);
  return {std::move(result), start};
}

}  // namespace podfit
