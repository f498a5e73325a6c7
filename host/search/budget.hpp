#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <limits>
#include <optional>

#include "podfit/solver.hpp"

namespace podfit::detail::search {

/// Counts a search's work and says when it must end. A search asks only before and during a round,
/// and drops a round that was cut short, so the count of rounds is enough to replay it.
class Budget {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Budget(const SearchOptions& options) : options_(options) {}

  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(Clock::now() - start_).count();
  }
  /// Takes time that was spent on something else off the clock.
  void leave_out(Clock::duration time) { start_ += time; }

  /// Of the time limit, if there is one.
  [[nodiscard]] std::optional<double> seconds_left() const {
    if (!options_.time_limit) return std::nullopt;
    return std::max(*options_.time_limit - seconds(), 0.0);
  }

  [[nodiscard]] bool is_cancelled() const { return options_.cancel != nullptr && *options_.cancel; }

  /// Any thread may ask.
  [[nodiscard]] bool is_interrupted() const {
    return is_cancelled() || (options_.time_limit && seconds() >= *options_.time_limit) ||
           (options_.deadline && Clock::now() >= *options_.deadline);
  }

  [[nodiscard]] std::int64_t rounds_left() const {
    return options_.rounds.value_or(std::numeric_limits<std::int64_t>::max()) - rounds_;
  }

  [[nodiscard]] std::int64_t iterations() const { return iterations_; }

  [[nodiscard]] bool has_ended() const { return rounds_left() <= 0 || is_interrupted(); }

  void count(std::int64_t rounds, std::int64_t iterations) {
    rounds_ += rounds;
    iterations_ += iterations;
  }

  /// While one lives, costs are those of drafts or of parts, and `report` keeps them back.
  class MuteProgress {
   public:
    explicit MuteProgress(Budget& budget) : budget_(budget) { ++budget_.mutes_; }
    ~MuteProgress() { --budget_.mutes_; }
    MuteProgress(const MuteProgress&) = delete;
    MuteProgress& operator=(const MuteProgress&) = delete;

   private:
    Budget& budget_;
  };

  void report(Cost best) const {
    if (mutes_ == 0) announce(best);
  }
  void announce(Cost best) const {
    if (options_.on_progress) options_.on_progress({rounds_, best, seconds()});
  }

  /// Fills in the work, the time and whether it was cancelled.
  void describe(SearchReport& report) const {
    report.rounds = rounds_;
    report.iterations = iterations_;
    report.cancelled = is_cancelled();
    report.solve_ms = 1000 * seconds();
  }

 private:
  const SearchOptions& options_;
  Clock::time_point start_ = Clock::now();
  std::int64_t rounds_ = 0;
  std::int64_t iterations_ = 0;
  int mutes_ = 0;
};

}  // namespace podfit::detail::search
