#pragma once

#include <vector>

#include "podfit/batch.hpp"
#include "search/context.hpp"
#include "solver/time/stopwatch.hpp"

namespace podfit::detail::solver {

/// The most that an iteration may take, beside a baseline that takes `time`.
[[nodiscard]] Nanoseconds limit_beside(Nanoseconds time);

/// A baseline's placement.
struct Rival : TimedPlacement {
  Policy policy = Policy::kBestFit;
};

/// The baselines' placements of the request's job, each once and the quickest first.
/// None if `own` is within the limit beside them all and `wants_all` is false, or once the search
/// is interrupted.
[[nodiscard]] std::vector<Rival> find_rivals(const PlaceRequest& request,
                                             const Stopwatch& stopwatch, const TimedPlacement& own,
                                             bool wants_all, const search::SearchContext& context);

}  // namespace podfit::detail::solver
