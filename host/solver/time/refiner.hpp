#pragma once

#include <cstdint>
#include <functional>

#include "podfit/rules.hpp"
#include "podfit/timing.hpp"
#include "solver/time/allowed_moves.hpp"
#include "solver/time/task_traffic.hpp"
#include "timing/links/network.hpp"

namespace podfit::detail::solver {

struct Sweep {
  int number = 0;         ///< successive ones vary the moves and the smoothing
  int price = 0;          ///< of as many bytes again, in thousandths of the iteration
  std::int64_t work = 0;  ///< the most, in `LinkPenalty::work`
  std::uint64_t seed = 0;
};

/// Moves tasks between Pods to relieve the busiest links.
class Refiner {
 public:
  /// `cluster` is as the job's rules see it. All must outlive this.
  Refiner(const Cluster& cluster, const Job& job, const Hardware& hardware, const Rules& rules,
          int ranks_per_task);

  /// One sweep of seeded moves, each kept unless it adds penalty. `estimate` is the placement's,
  /// and the result's may be longer.
  [[nodiscard]] Placement sweep(Placement placement, const TimeEstimate& estimate,
                                const Sweep& plan, const std::function<bool()>& must_stop) const;

 private:
  timing::Network network_;
  TaskTraffic traffic_;
  AllowedMoves allowed_;
};

}  // namespace podfit::detail::solver
