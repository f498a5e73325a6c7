#pragma once

#include <vector>

#include "podfit/circuits.hpp"
#include "search/context.hpp"

namespace podfit::detail::solver {

/// The placement with the fewest bytes, or the request's own. It avoids Pods without ports where
/// it can.
[[nodiscard]] PlaceResult first_site(const CircuitRequest& request,
                                     const search::SearchContext& context);

/// Other placements in the same pool that may suit circuits better: the baselines', and the
/// cheapest with each kind weighted up and down. Each is a round.
[[nodiscard]] std::vector<Placement> other_sites(const CircuitRequest& request,
                                                 const Placement& first,
                                                 const search::SearchContext& context);

}  // namespace podfit::detail::solver
