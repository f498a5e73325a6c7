#include "solver/circuits/judge.hpp"

#include <algorithm>

#include "core/sequences.hpp"

namespace podfit::detail::solver {
namespace {

/// Compute from 20% early to 20% late, in steps of 1%.
constexpr int kStretches = 41;
constexpr std::size_t kMostWatched = 4;

double stretch_at(int number) {
  return (80 + number) / 100.0;
}

}  // namespace

CircuitJudge::CircuitJudge(const timing::StepGraph& graph, Kernels& kernels,
                           std::span<const timing::CircuitSchedule> baselines)
    : graph_(graph), kernels_(kernels), limits_(kStretches, kNever) {
  for (const timing::CircuitSchedule& baseline : baselines) {
    std::ranges::transform(limits_, at_each_stretch(baseline), limits_.begin(), std::ranges::min);
  }
}

std::vector<double> CircuitJudge::seconds_of(const timing::RunList& runs) const {
  const RunBatch batch = runs.batch();
  std::vector<double> seconds(batch.run_count);
  if (batch.run_count > 0) kernels_.simulate(batch, seconds);
  return seconds;
}

std::vector<double> CircuitJudge::at_each_stretch(const timing::CircuitSchedule& schedule) const {
  timing::RunList runs(graph_);
  for (int number = 0; number < kStretches; ++number) runs.add(schedule, stretch_at(number));
  return seconds_of(runs);
}

/// Slots run by the clock, so their time may jump between two stretches. They must match the limit
/// of the stretch before, which covers all between.
double CircuitJudge::loss(const timing::CircuitSchedule& schedule, int stretch,
                          double seconds) const {
  const int against = schedule.slots().size() > 1 ? std::max(stretch - 1, 0) : stretch;
  return std::max(seconds - limits_[against], 0.0);
}

std::vector<double> CircuitJudge::scores(std::span<const Entrant> entrants) const {
  std::vector<double> scores(entrants.size(), kNever);
  std::vector<int> alive = indices(entrants.size());
  std::erase_if(alive, [&](int number) { return entrants[number].schedule == nullptr; });
  // Most fail on time, and late compute hardly ever shortens an iteration.
  timing::RunList on_time(graph_);
  for (const int number : alive)
    on_time.add(*entrants[number].schedule, 1, entrants[number].to_beat / 2);
  for (auto number = alive.begin(); const double seconds : seconds_of(on_time))
    scores[*number++] = seconds;
  std::erase_if(alive, [&](int number) { return scores[number] == kNever; });

  timing::RunList others(graph_);
  for (const int number : alive) {
    const auto& [schedule, to_beat] = entrants[number];
    others.add(*schedule, kLateStretch, to_beat - scores[number]);
    for (const int stretch : watched_) others.add(*schedule, stretch_at(stretch));
  }
  const std::vector<double> seconds = seconds_of(others);
  for (auto next = seconds.begin(); const int number : alive) {
    double& score = scores[number];
    score += *next++;
    for (const int stretch : watched_) score += loss(*entrants[number].schedule, stretch, *next++);
    if (score >= entrants[number].to_beat) score = kNever;
  }
  return scores;
}

bool CircuitJudge::is_safe(const timing::CircuitSchedule& schedule) {
  std::vector<double> losses = at_each_stretch(schedule);
  for (int stretch = 0; stretch < kStretches; ++stretch) {
    losses[stretch] = loss(schedule, stretch, losses[stretch]);
  }
  const auto worst = static_cast<int>(std::ranges::max_element(losses) - losses.begin());
  if (losses[worst] == 0) return true;
  if (watched_.size() < kMostWatched && std::ranges::count(watched_, worst) == 0)
    watched_.push_back(worst);
  return false;
}

}  // namespace podfit::detail::solver
