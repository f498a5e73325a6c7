#pragma once

#include <cstdint>
#include <optional>

#include "podfit/batch.hpp"
#include "search/context.hpp"
#include "solver/time/goals.hpp"
#include "solver/time/refiner.hpp"

namespace podfit::detail::solver {

struct TimePass {
  Effort effort = Effort::kFast;  ///< of the search on each spread
  int spreads = 0;                ///< limits on the tasks in a Pod
  int sweeps = 0;                 ///< in each walk
  int sweep_work = 0;             ///< for each task
  bool walks_from_start = false;  ///< and not only from the leader
};

/// Finds placements for a goal: by searches for bytes on thinner Pods, and by walks that
/// relieve the busiest links. Each candidate is a round, and is dropped if it is cut short.
class TimeSearch {
 public:
  /// All must outlive it.
  TimeSearch(const PlaceRequest& request, const Stopwatch& stopwatch, TimeGoal& goal,
             const search::SearchContext& context);

  [[nodiscard]] bool has_ended() const { return context_.budget.has_ended() || goal_.is_reached(); }

  /// Offers it to the goal, and may go on from it. `found` is feasible and keeps the rules.
  void enter(const TimedPlacement& found);

  /// What the request gets for bytes at another effort.
  [[nodiscard]] std::optional<TimedPlacement> for_bytes(Effort effort);

  void run_pass(const TimePass& pass, const TimedPlacement& start);

 private:
  [[nodiscard]] std::optional<TimedPlacement> try_search(PlaceRequest request);
  void try_spreads();
  void walk(TimedPlacement current);
  void end_round();

  const PlaceRequest& request_;
  const Stopwatch& stopwatch_;
  TimeGoal& goal_;
  const search::SearchContext& context_;
  const Cluster& cluster_;
  std::optional<Refiner> refiner_;
  std::optional<TimedPlacement> leader_;  ///< by its merit
  TimePass pass_;
  std::uint64_t seeds_drawn_ = 0;
};

}  // namespace podfit::detail::solver
