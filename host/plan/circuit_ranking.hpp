#pragma once

#include <vector>

#include "podfit/layouts.hpp"

namespace podfit::detail::plan {

/// How many of the best layouts on a packet switch are tried on circuits, for a table of `top`.
[[nodiscard]] int circuit_shortlist(int top);

/// The options for one layout's job, without the rules about kinds that it lacks.
[[nodiscard]] SearchOptions search_for(const Job& job, SearchOptions options);

/// The best `options.top` on circuits, of layouts that are ranked on a packet switch. Throws
/// NoFitError if the ports connect none.
[[nodiscard]] std::vector<RankedLayout> rank_on_circuits(Solver& solver, const Cluster& cluster,
                                                         std::vector<RankedLayout> shortlist,
                                                         const LayoutOptions& options);

}  // namespace podfit::detail::plan
