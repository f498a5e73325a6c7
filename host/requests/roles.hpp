#pragma once

#include "podfit/call.hpp"

namespace podfit::detail::requests {

/// Places the roles of a compiled job in turn, and then the whole job, at no more cost.
/// `cluster` is as allocated.
[[nodiscard]] Reply place_roles(Solver& solver, const Cluster& cluster, const Job& job,
                                SearchOptions options);

}  // namespace podfit::detail::requests
