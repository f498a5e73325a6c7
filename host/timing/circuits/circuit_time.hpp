#pragma once

#include <optional>

#include "timing/circuits/schedule.hpp"

namespace podfit::detail::timing {

/// A job's iteration with every step listed. Slots run by the clock, so no shorter run stands for
/// it.
class WholeIteration {
 public:
  /// `job` outlives this. Throws InputError as `iteration_of` does.
  WholeIteration(const Job& job, int ranks_per_task, const TimeModel& model);
  WholeIteration(const WholeIteration&) = delete;
  WholeIteration& operator=(const WholeIteration&) = delete;

  [[nodiscard]] const Iteration& get() const { return iteration_; }

  /// Throws InputError if the slots are so short that it takes too many of them.
  [[nodiscard]] CircuitTimes times_of(const CircuitSchedule& schedule, double stretch = 1) const;

 private:
  std::optional<Job> derived_;
  Iteration iteration_;
};

/// Throws InputError unless it is.
void require_optical(const Cluster& cluster);

/// Throws InputError, naming the slot, for a schedule that is not valid.
[[nodiscard]] CircuitSchedule checked_schedule(const Cluster& cluster, const Iteration& iteration,
                                               const Fabric& fabric,
                                               std::span<const CircuitSlot> slots);

}  // namespace podfit::detail::timing
