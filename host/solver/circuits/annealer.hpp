#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "search/context.hpp"
#include "solver/circuits/judge.hpp"
#include "solver/circuits/moves.hpp"

namespace podfit::detail::solver {

/// Anneals several schedules side by side, so that each round is one batch for the back end.
class CircuitAnnealer {
 public:
  /// `fallback` is the result unless a safe schedule scores less. All else outlives this.
  CircuitAnnealer(const timing::Iteration& iteration, CircuitJudge& judge, MoveLimits limits,
                  timing::CircuitSchedule fallback, int walks,
                  const search::SearchContext& context);

  /// Draws schedules on the fabrics, and anneals the best of them beside those of the pass before.
  void run_pass(std::span<const timing::Fabric* const> fabrics, int rounds, std::uint64_t seed);

  [[nodiscard]] const timing::CircuitSchedule& best() const { return best_.schedule; }

 private:
  struct Walk {
    timing::CircuitSchedule schedule;
    double score = kNever;
    std::shared_ptr<const Trace> trace = nullptr;
    int moves_since_trace = 0;
  };

  /// Has the threads draw a move for each walk, and the back end score them. Unless it is
  /// interrupted, that is a round, and each walk takes its move if that beats `to_beat`.
  void run_round(std::vector<Walk>& walks, std::uint64_t seed, const auto& draw,
                 const auto& to_beat);
  [[nodiscard]] std::vector<Walk> fresh_walks(std::span<const timing::Fabric* const> fabrics,
                                              int rounds, std::uint64_t seed);
  void anneal(double heat, std::uint64_t seed);
  void select(int replaced);
  void keep_best(std::vector<Walk>& walks);

  const timing::Iteration& iteration_;
  CircuitJudge& judge_;
  MoveLimits limits_;
  std::size_t width_;
  const search::SearchContext& context_;
  Walk best_;
  std::vector<Walk> walks_;
};

}  // namespace podfit::detail::solver
