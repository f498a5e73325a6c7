#pragma once

#include <optional>
#include <span>
#include <vector>

#include "kernels/kernels.hpp"
#include "timing/circuits/schedule.hpp"

namespace podfit::detail::solver {

/// Prices schedules in batches on a back end, and holds them to the baselines when compute is early
/// or late.
class CircuitJudge {
 public:
  /// A schedule, and the score that it must beat.
  struct Entrant {
    const timing::CircuitSchedule* schedule = nullptr;
    double to_beat = kNever;
  };

  /// Both outlive this. There is at least one baseline.
  CircuitJudge(const timing::StepGraph& graph, Kernels& kernels,
               std::span<const timing::CircuitSchedule> baselines);

  /// The sum of the time and the late time, and of any losses to the baselines at the stretches
  /// that have shown one so far. `kNever` for an entrant that fails, or is null.
  [[nodiscard]] std::vector<double> scores(std::span<const Entrant> entrants) const;

  /// Whether it is as quick as the best baseline at every stretch. If not, later scores heed the
  /// worst.
  bool is_safe(const timing::CircuitSchedule& schedule);

 private:
  [[nodiscard]] std::vector<double> seconds_of(const timing::RunList& runs) const;
  [[nodiscard]] std::vector<double> at_each_stretch(const timing::CircuitSchedule& schedule) const;
  [[nodiscard]] double loss(const timing::CircuitSchedule& schedule, int stretch,
                            double seconds) const;

  const timing::StepGraph& graph_;
  Kernels& kernels_;
  std::vector<double> limits_;  ///< the best baseline's seconds at each stretch
  std::vector<int> watched_;    ///< stretches
};

}  // namespace podfit::detail::solver
