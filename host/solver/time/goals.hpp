#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "solver/time/stopwatch.hpp"

// What a search by the estimate of time is after, and the best that it has been offered.
namespace podfit::detail::solver {

class TimeGoal {
 public:
  /// Less is better.
  using Merit = std::pair<std::int64_t, std::int64_t>;

  virtual ~TimeGoal() = default;

  [[nodiscard]] virtual Merit merit_of(const TimedPlacement& found) const = 0;
  /// What the next sweep from `found` should pay for bytes, as in `Sweep::price`.
  [[nodiscard]] virtual int price_after(const TimedPlacement& found, int price) const = 0;
  /// `found` is feasible and keeps the rules.
  virtual void offer(const TimedPlacement& found) = 0;
  /// Whether more search would be in vain.
  [[nodiscard]] virtual bool is_reached() const = 0;
  [[nodiscard]] virtual const TimedPlacement& best() const = 0;
};

/// The least cost within a limit on the time.
class CheapestWithin final : public TimeGoal {
 public:
  /// `first` is within the limit. Nothing is taken that costs less than `fewest`, what the search
  /// for bytes gave: that is all that a greater effort is sure to match.
  CheapestWithin(Nanoseconds limit, Cost fewest, TimedPlacement first)
      : limit_(limit), fewest_(fewest), best_(std::move(first)) {}

  /// For when the search for bytes has gone on, and found less.
  void lower_fewest(Cost fewest) { fewest_ = fewest; }

  [[nodiscard]] Merit merit_of(const TimedPlacement& found) const override;
  [[nodiscard]] int price_after(const TimedPlacement& found, int price) const override;
  void offer(const TimedPlacement& found) override;
  [[nodiscard]] bool is_reached() const override { return best_.cost <= fewest_; }
  [[nodiscard]] const TimedPlacement& best() const override { return best_; }

 private:
  Nanoseconds limit_;
  Cost fewest_;
  TimedPlacement best_;
};

/// The shortest time that is worth its bytes, and no longer than that of `first`.
class WorthItsBytes final : public TimeGoal {
 public:
  /// The toll counts from the cost `fewest`, and no placement is quicker than `least`.
  WorthItsBytes(Nanoseconds least, Cost fewest, TimedPlacement first)
      : least_(least), fewest_(fewest), front_{std::move(first)} {}

  [[nodiscard]] Merit merit_of(const TimedPlacement& found) const override;
  [[nodiscard]] int price_after(const TimedPlacement& found, int price) const override;
  void offer(const TimedPlacement& found) override;
  [[nodiscard]] bool is_reached() const override;
  [[nodiscard]] const TimedPlacement& best() const override;

 private:
  Nanoseconds least_;
  Cost fewest_;
  std::vector<TimedPlacement> front_;  ///< each dearer and quicker than the one before
};

}  // namespace podfit::detail::solver
