#include "solver/circuits/annealer.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "core/sequences.hpp"

namespace podfit::detail::solver {
namespace {

/// The share of its score that a walk may lose in a move, at the start of a pass.
constexpr double kFirstHeat = 0.004;
/// What a share of strain is worth, as a share of the score.
constexpr double kStrainWeight = 0.05;
/// Each slot must earn this share of the score, since it is one more thing to miss.
constexpr double kSlotToll = 1e-4;
constexpr int kMovesForATrace = 4;
/// The worst walks give way to copies of the best so many times in a pass.
constexpr int kSelections = 10;
/// One round in so many draws new schedules.
constexpr int kRoundsForAFreshOne = 8;
constexpr int kRoundsForALookAtTheBest = 32;

}  // namespace

CircuitAnnealer::CircuitAnnealer(const timing::Iteration& iteration, CircuitJudge& judge,
                                 MoveLimits limits, timing::CircuitSchedule fallback, int walks,
                                 const search::SearchContext& context)
    : iteration_(iteration),
      judge_(judge),
      limits_(limits),
      width_(walks),
      context_(context),
      best_{std::move(fallback)} {
  best_.score = judge.scores(std::array{CircuitJudge::Entrant{&best_.schedule}}).front();
}

void CircuitAnnealer::run_round(std::vector<Walk>& walks, std::uint64_t seed, const auto& draw,
                                const auto& to_beat) {
  search::Budget& budget = context_.budget;
  if (budget.has_ended()) return;
  std::vector<std::optional<CircuitMove>> moves(walks.size());
  std::vector<CircuitJudge::Entrant> entrants(walks.size());
  context_.pool.for_each(static_cast<int>(walks.size()), [&](int number, int /*worker*/) {
    if (budget.is_interrupted()) return;
    Random random(child_seed(seed, number));
    std::optional<CircuitMove>& move = moves[number] = draw(number, random);
    if (move) entrants[number] = {&move->schedule, to_beat(walks[number], *move, random)};
  });
  if (budget.is_interrupted()) return;
  const std::vector<double> scores = judge_.scores(entrants);
  for (std::size_t number = 0; number < walks.size(); ++number) {
    std::optional<CircuitMove>& move = moves[number];
    if (!move || scores[number] == kNever) continue;
    Walk& walk = walks[number];
    const bool is_like =
        walk.score != kNever && move->schedule.slots().size() == walk.schedule.slots().size();
    if (!is_like || ++walk.moves_since_trace == kMovesForATrace) walk = {};
    walk.schedule = std::move(move->schedule);
    walk.score = scores[number];
  }
  budget.count(1, std::ssize(walks));
}

/// Each fabric keeps its best draws, so that no placement is dropped for its first circuits.
std::vector<CircuitAnnealer::Walk> CircuitAnnealer::fresh_walks(
    std::span<const timing::Fabric* const> fabrics, int rounds, std::uint64_t seed) {
  std::vector<std::optional<Trace>> traces(fabrics.size());
  context_.pool.for_each(static_cast<int>(fabrics.size()), [&](int number, int /*worker*/) {
    const timing::Fabric& fabric = *fabrics[number];
    traces[number].emplace(iteration_.graph, fabric,
                           timing::simulate(iteration_.graph, fabric.switched()));
  });
  std::vector<Walk> walks(std::max(width_, fabrics.size()));
  for (int round = 0; round < rounds; ++round) {
    run_round(
        walks, child_seed(seed, round),
        [&](int walk, Random& random) {
          const std::size_t number = walk % fabrics.size();
          return draw_schedule(iteration_, *fabrics[number], traces[number].value(), limits_,
                               random);
        },
        [](const Walk& walk, const CircuitMove&, Random&) { return walk.score; });
  }
  std::erase_if(walks, [](const Walk& walk) { return walk.score == kNever; });
  return walks;
}

void CircuitAnnealer::anneal(double heat, std::uint64_t seed) {
  const auto draw = [&](int number, Random& random) {
    Walk& walk = walks_[number];
    if (!walk.trace) {
      timing::RunList runs(iteration_.graph);
      runs.add(walk.schedule);
      walk.trace = std::make_shared<Trace>(iteration_.graph, walk.schedule.fabric(),
                                           timing::simulate(runs.batch()));
    }
    return draw_move(iteration_, walk.schedule, *walk.trace, limits_, random);
  };
  run_round(walks_, seed, draw, [&](const Walk& walk, const CircuitMove& move, Random& random) {
    const double luck = draw_share(random);
    const auto more_slots =
        static_cast<double>(std::ssize(move.schedule.slots()) - std::ssize(walk.schedule.slots()));
    return walk.score * (1 + (heat * luck * luck) - (kStrainWeight * move.strain) -
                         (more_slots * (kSlotToll + (more_slots > 0 ? heat : 0))));
  });
}

void CircuitAnnealer::select(int replaced) {
  std::ranges::stable_sort(walks_, {}, &Walk::score);
  walks_.resize(std::max<std::ptrdiff_t>(std::ssize(walks_) - replaced, 1));
  for (std::size_t copied = 0; walks_.size() < width_; ++copied) walks_.push_back(walks_[copied]);
}

void CircuitAnnealer::keep_best(std::vector<Walk>& walks) {
  if (walks.empty()) return;
  const Walk& leader = *std::ranges::min_element(walks, {}, &Walk::score);
  if (leader.score >= best_.score) return;
  if (judge_.is_safe(leader.schedule)) {
    best_ = leader;
    return;
  }
  // The judge may now watch one more stretch.
  const std::vector<double> scores = judge_.scores(
      transformed(walks, [](const Walk& walk) { return CircuitJudge::Entrant{&walk.schedule}; }));
  for (auto score = scores.begin(); Walk& walk : walks) walk.score = *score++;
}

void CircuitAnnealer::run_pass(std::span<const timing::Fabric* const> fabrics, int rounds,
                               std::uint64_t seed) {
  walks_ = fresh_walks(fabrics, 1 + (rounds / kRoundsForAFreshOne), child_seed(seed, 0));
  keep_best(walks_);
  int selections = 0;
  for (int round = 0; round < rounds && !context_.budget.has_ended(); ++round) {
    // The best so far joins late, or it would crowd out walks that have not had their chance.
    if (walks_.empty() || round == 2 * rounds / 3) walks_.push_back(best_);
    if (round * (kSelections + 1) >= (selections + 1) * rounds) {
      ++selections;
      select(static_cast<int>(walks_.size() - (std::min(walks_.size(), width_) * 3 / 4)));
    }
    const double left = 1 - (static_cast<double>(round) / rounds);
    anneal(kFirstHeat * left * left, child_seed(seed, round + 1));
    if (round % kRoundsForALookAtTheBest == 0) keep_best(walks_);
  }
  keep_best(walks_);
}

}  // namespace podfit::detail::solver
