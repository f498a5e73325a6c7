#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "graph/task_graph.hpp"
#include "podfit/solver.hpp"
#include "search/search.hpp"

namespace podfit::detail::search {

/// The floor that a search has found, for later ones that differ from it only in their effort.
struct KnownFloor {
  std::ptrdiff_t candidate = 0;
  std::optional<Solution> solution;
};

/// Places a valid job by the options' policy. The result's report is left empty. `tasks` is
/// the job's task graph, if that has been built.
[[nodiscard]] PlaceResult apply_policy(const Cluster& cluster, const Job& job,
                                       const SearchOptions& options, const SearchContext& context,
                                       const graph::TaskGraph* tasks = nullptr,
                                       KnownFloor* known = nullptr);

/// What `apply_policy` gives for each of some baselines, from one set-up and on all threads. One
/// that would leave the job waiting has no result. They count no rounds.
[[nodiscard]] std::vector<std::optional<PlaceResult>> apply_baselines(
    const Cluster& cluster, const Job& job, std::span<const Policy> policies,
    const SearchContext& context);

}  // namespace podfit::detail::search
