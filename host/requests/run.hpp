#pragma once

#include <functional>

#include "podfit/batch.hpp"
#include "podfit/call.hpp"

namespace podfit::detail::requests {

/// What is asked for, once the job and the policy have had their say: only a model job that is
/// searched for can be balanced.
[[nodiscard]] Request placement_request(TimedRequest asked);

/// Answers a `placement_request`, or throws.
[[nodiscard]] Answer place_alone(Solver& solver, const Request& request);

/// Whether `run_calls` searches for it beside others, and not after them.
[[nodiscard]] bool joins_batches(const Call& call);

/// What `run` gives for an evaluation, which needs no solver.
[[nodiscard]] CountedPlacement count_placement(const Call& call);

/// Checks a placement against the call's rules, around a `count` that throws if it is not feasible.
/// A broken rule is an unproven RuleError, since another placement may meet it.
void check_given(const Call& call, const Placement& placement, const std::function<void()>& count);

}  // namespace podfit::detail::requests
