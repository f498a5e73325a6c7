#pragma once

#include <optional>

#include "solver/circuits/trace.hpp"

namespace podfit::detail::solver {

struct MoveLimits {
  int slots = 1;
  /// The last slot is this long, so that no iteration that is worth having outlasts it.
  double last_seconds = 1;
};

struct CircuitMove {
  timing::CircuitSchedule schedule;
  /// By what share it raises the strain of the traffic in the slots that it rewires. Many links are
  /// nearly the busiest, so this shows progress that the time does not yet.
  double strain = 0;
};

/// A schedule near `from`, whose run `trace` describes. Its last slot serves every transfer.
[[nodiscard]] std::optional<CircuitMove> draw_move(const timing::Iteration& iteration,
                                                   const timing::CircuitSchedule& from,
                                                   const Trace& trace, const MoveLimits& limits,
                                                   Random& random);

/// A new schedule: it cuts `trace` where transfers begin or end, and wires each span for its bytes.
[[nodiscard]] std::optional<CircuitMove> draw_schedule(const timing::Iteration& iteration,
                                                       const timing::Fabric& fabric,
                                                       const Trace& trace, const MoveLimits& limits,
                                                       Random& random);

}  // namespace podfit::detail::solver
