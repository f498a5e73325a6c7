#pragma once

#include <cstdint>
#include <optional>

#include "podfit/solver.hpp"
#include "podfit/timing.hpp"

namespace podfit {
#pragma GCC visibility push(default)

enum class Objective : std::uint8_t {
  kBytes,     ///< the least cost
  kTime,      ///< the shortest iteration that is worth its bytes
  kBalanced,  ///< the least cost that is at most 1% slower than any other policy's placement
};

/// What a policy other than the search gives.
struct TimedBaseline {
  Policy policy = Policy::kBestFit;
  Cost cost = 0;
  Nanoseconds iteration = 0;
};

/// What the search for the fewest bytes gave, to show what was traded for what.
struct ForBytes {
  Cost cost = 0;
  Nanoseconds communication = 0;
  Nanoseconds iteration = 0;
  /// The quickest baseline, if this was over 1% slower.
  std::optional<TimedBaseline> lost_to = std::nullopt;
  /// False if the search ended before the baselines were timed. The result is then for bytes.
  bool is_compared = true;
};

struct TimedResult {
  PlaceResult placed;
  ForBytes for_bytes;
};

/// `Solver::place`, but with an `estimate_time` at most 1% above that of any other policy's
/// placement under the same rules and in the same pool. It is what `place` gives, unless that is
/// slower; then it is the cheapest that was found within the limit.
///
/// Timing the baselines is a round, as is each later candidate. So a timed search can be replayed,
/// and one that a limit ends before that round is for bytes. Throws as `place` does, and InputError
/// for any policy but `kSearch`.
[[nodiscard]] TimedResult place_balanced(Solver& solver, const Cluster& cluster, const Job& job,
                                         const TimeModel& model, const SearchOptions& options = {});

/// Goes on from `place_balanced`, and keeps that unless it finds a shorter estimate. One that costs
/// more must be shorter by 1%, and by 2% for each doubling of the cost. The result's cost is still
/// in bytes.
[[nodiscard]] TimedResult place_for_time(Solver& solver, const Cluster& cluster, const Job& job,
                                         const TimeModel& model, const SearchOptions& options = {});

#pragma GCC visibility pop
}  // namespace podfit
