#pragma once

#include <functional>

#include "podfit/call.hpp"

namespace podfit::detail::requests {

/// What a call to place one job aims for, once its job and its policy have had their say.
[[nodiscard]] Objective objective_of(const Call& call);

/// Whether `run_calls` searches for it beside others, and not after them.
[[nodiscard]] bool joins_batches(const Call& call);

/// What `run` gives for an evaluation, which needs no solver.
[[nodiscard]] CountedPlacement count_placement(const Call& call);

/// Checks a placement against the call's rules, around a `count` that throws if it is not feasible.
/// A broken rule is an unproven RuleError, since another placement may meet it.
void check_given(const Call& call, const Placement& placement, const std::function<void()>& count);

}  // namespace podfit::detail::requests
