#pragma once

#include <span>

#include "podfit/batch.hpp"
#include "podfit/circuits.hpp"
#include "podfit/joint.hpp"
#include "search/search.hpp"

// What `Solver` does for each kind of request, on whatever means it is given. `check` throws for a
// request that is not valid, and `answer` takes only one that is, and leaves its report empty.
namespace podfit::detail::solver {

struct JointRequest {
  const Cluster& cluster;
  std::span<const Tenant> tenants;
  const SearchOptions& options;
};

void check(const Cluster& cluster, const Job& job, const SearchOptions& options);
void check(const PlaceRequest& request);
void check(const SolveRequest& request);
void check(const RepairRequest& request);
void check(const JointRequest& request);
void check(const TimedRequest& request);
void check(const CircuitRequest& request);

[[nodiscard]] PlaceResult answer(const PlaceRequest& request, const search::SearchContext& context);
[[nodiscard]] SolveResult answer(const SolveRequest& request, const search::SearchContext& context);
[[nodiscard]] RepairResult answer(const RepairRequest& request,
                                  const search::SearchContext& context);
[[nodiscard]] JointResult answer(const JointRequest& request, const search::SearchContext& context);
[[nodiscard]] TimedResult answer(const TimedRequest& request, const search::SearchContext& context);
[[nodiscard]] CircuitResult answer(const CircuitRequest& request,
                                   const search::SearchContext& context);

/// Throws Error if a rule is broken. It is apart from the search, so a fault in either shows.
void check_obeys(const Cluster& cluster, const Job& job, const Rules& rules,
                 const Placement& placement);

/// Throws InputError unless the policy can aim for the objective time.
void check_policy_for_time(Policy policy);

/// Throws InputError, naming the value, unless it is from `least` to `most`.
void check_range(std::string_view name, std::int64_t value, std::int64_t least, std::int64_t most);

}  // namespace podfit::detail::solver
