#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <deque>

#include "core/sequences.hpp"
#include "core/text.hpp"
#include "podfit/error.hpp"
#include "podfit/evaluate.hpp"
#include "search/efforts.hpp"
#include "solver/calls.hpp"
#include "solver/circuits/annealer.hpp"
#include "solver/circuits/rotation.hpp"
#include "solver/circuits/sites.hpp"
#include "timing/bounds.hpp"
#include "timing/circuits/circuit_time.hpp"
#include "timing/circuits/greedy.hpp"

namespace podfit::detail::solver {
namespace {

constexpr int kUsualWalks = 16;
constexpr int kFirstPassRounds = 24;
/// For each effort. Each pass has twice the rounds of the one before, up to the last of these.
constexpr std::array kCircuitPasses = {1, 4, 7, 9};
/// The work of a round grows with the steps and with the square of the Pods. Above this much,
/// passes have fewer rounds.
constexpr std::int64_t kUsualRoundWork = 4000;
/// The last slot is so many times as long as the best baseline's iteration.
constexpr double kLastSlotLengths = 4;

class CircuitDesign {
 public:
  CircuitDesign(const CircuitRequest& request, const search::SearchContext& context)
      : request_(request),
        context_(context),
        cluster_(as_allocated(*request.cluster, request.options.rules)),
        sites_{first_site(request, context).placement},
        iteration_(*request.job, sites_.front().ranks_per_node, request.model) {
    add_fabric(sites_.front());
  }

  [[nodiscard]] CircuitResult run() {
    CircuitResult result;
    std::vector<timing::CircuitSchedule> baselines = wire_baselines(result);
    timing::CircuitSchedule chosen = baselines.front();
    if (!request_.baseline && fabrics_.front().pods() > 1 && chosen.slots().size() == 1) {
      chosen = search(baselines, to_seconds(iteration_.times_of(chosen).iteration));
    }
    const auto is_chosen = [&](const timing::Fabric& fabric) {
      return &fabric == &chosen.fabric();
    };
    result.placement = sites_[std::ranges::find_if(fabrics_, is_chosen) - fabrics_.begin()];
    result.cost = evaluate(cluster_, *request_.job, result.placement).traffic.cost;
    result.slots = chosen.in_cluster();
    result.times = iteration_.times_of(chosen);
    if (result.slots.size() == 1)
      result.slots.front().seconds = std::max(to_seconds(result.times.iteration), 1e-9);
    return result;
  }

 private:
  void add_fabric(const Placement& site) {
    fabrics_.emplace_back(iteration_.get(), cluster_, request_.model.hardware, site);
  }

  /// Those that give every transfer a path, and first the one that is asked for or the quickest.
  /// If none does, any schedule that does stands for them.
  std::vector<timing::CircuitSchedule> wire_baselines(CircuitResult& result) const {
    const timing::Fabric& fabric = fabrics_.front();
    std::array<timing::CircuitSchedule, kCircuitBaselineNames.size()> wired;
    context_.pool.for_each(static_cast<int>(wired.size()), [&](int rule, int /*worker*/) {
      wired[rule] = {
          fabric,
          {{.wiring = timing::baseline_wiring(fabric, static_cast<CircuitBaseline>(rule))}}};
      if (wired[rule].lit(0).serves_all())
        result.baselines[rule] = iteration_.times_of(wired[rule]).iteration;
    });
    std::vector<int> rules = indices(wired.size());
    std::erase_if(rules, [&](int rule) {
      return !result.baselines[rule] ||
             (request_.baseline && rule != static_cast<int>(*request_.baseline));
    });
    std::ranges::stable_sort(rules, {}, [&](int rule) { return result.baselines[rule]; });
    if (!rules.empty()) return transformed(rules, [&](int rule) { return wired[rule]; });

    if (request_.baseline) {
      throw NoFitError("with so few ports, that baseline's circuits leave a transfer with no path");
    }
    const timing::CircuitSchedule joined(
        fabric, {{.wiring = timing::wiring_for(fabric, std::vector<double>(fabric.entries(), 1))}});
    if (joined.lit(0).serves_all()) return {joined};
    if (auto in_turn = rotation(iteration_, fabric, request_.max_slots))
      return {*std::move(in_turn)};
    throw NoFitError(fmt::format(
        "too few ports: the job's {} have {} in all, and every schedule that was tried leaves a "
        "transfer with no path",
        counted(fabric.pods(), "Pod"), counted(sum_of(fabric.ports()), "port")));
  }

  /// Those that the bound leaves a chance against `seconds`, the most hopeful first.
  [[nodiscard]] std::vector<const timing::Fabric*> hopeful_fabrics(double seconds) {
    while (bounds_.size() < fabrics_.size()) {
      bounds_.push_back(
          timing::least_seconds(iteration_.get().graph, fabrics_[bounds_.size()].switched()));
    }
    std::vector<int> numbers = indices(fabrics_.size());
    std::erase_if(numbers, [&](int number) {
      return bounds_[number] >= seconds * (1 - timing::kRoundingShare);
    });
    std::ranges::stable_sort(numbers, {}, [&](int number) { return bounds_[number]; });
    numbers.resize(std::min<std::size_t>(numbers.size(), kUsualWalks / 2));
    return transformed(numbers,
                       [&](int number) -> const timing::Fabric* { return &fabrics_[number]; });
  }

  void add_other_sites() {
    for (Placement& site : other_sites(request_, sites_.front(), context_)) {
      if (context_.budget.has_ended()) return;
      add_fabric(sites_.emplace_back(std::move(site)));
    }
  }

  [[nodiscard]] timing::CircuitSchedule search(
      const std::vector<timing::CircuitSchedule>& baselines, double baseline_seconds) {
    const SearchOptions& options = request_.options;
    if (context_.budget.has_ended()) return baselines.front();
    const timing::StepGraph& graph = iteration_.get().graph;
    const timing::Fabric& first = fabrics_.front();
    const bool may_change = first.reconfigure_seconds() < baseline_seconds / 2;
    CircuitJudge judge(graph, context_.kernels, baselines);
    CircuitAnnealer annealer(
        iteration_.get(), judge,
        {may_change ? request_.max_slots : 1, kLastSlotLengths * baseline_seconds},
        baselines.front(), options.starts.value_or(kUsualWalks), context_);
    if (!request_.placement) add_other_sites();

    const std::int64_t work = graph.size() + (std::int64_t{4} * first.pods() * first.pods());
    const int passes =
        kCircuitPasses[static_cast<std::size_t>(options.effort.value_or(Effort::kNormal))];
    for (int pass = 0;
         (pass < passes || search::is_endless(options)) && !context_.budget.has_ended(); ++pass) {
      const std::vector<const timing::Fabric*> fabrics =
          hopeful_fabrics(to_seconds(iteration_.times_of(annealer.best()).iteration));
      if (fabrics.empty()) break;
      const std::int64_t rounds = std::int64_t{kFirstPassRounds}
                                  << std::min(pass, kCircuitPasses.back() - 1);
      annealer.run_pass(fabrics,
                        static_cast<int>(std::max<std::int64_t>(
                            rounds * kUsualRoundWork / std::max(work, kUsualRoundWork), 1)),
                        child_seed(options.seed, pass));
    }
    return annealer.best();
  }

  const CircuitRequest& request_;
  const search::SearchContext& context_;
  Cluster cluster_;
  std::vector<Placement> sites_;  ///< first that of the baselines
  timing::WholeIteration iteration_;
  std::deque<timing::Fabric> fabrics_;  ///< for each site; schedules point to them
  std::vector<double> bounds_;          ///< likewise
};

}  // namespace

void check(const CircuitRequest& request) {
  check(PlaceRequest{request.cluster, request.job, request.options});
  timing::require_optical(*request.cluster);
  timing::check_figures(request.model);
  check_range("max_slots", request.max_slots, 1, limits::kSlots);
  if (!request.placement) return;
  const Cluster allocated = as_allocated(*request.cluster, request.options.rules);
  check_feasible(allocated, *request.job, *request.placement);
  const auto broken =
      broken_rules(allocated, *request.job, request.options.rules, *request.placement);
  if (!broken.empty()) throw RuleError("the placement breaks " + broken.front(), false);
}

CircuitResult answer(const CircuitRequest& request, const search::SearchContext& context) {
  CircuitResult result = CircuitDesign(request, context).run();
  check_obeys(*request.cluster, *request.job, request.options.rules, result.placement);
  return result;
}

}  // namespace podfit::detail::solver
