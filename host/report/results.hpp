#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "podfit/cluster.hpp"
#include "podfit/evaluate.hpp"
#include "podfit/files.hpp"
#include "podfit/joint.hpp"
#include "podfit/model.hpp"
#include "podfit/place_for_time.hpp"
#include "podfit/solver.hpp"
#include "podfit/timing.hpp"

// What each command found, and its JSON.
namespace podfit::detail::report {

/// An estimate of communication time, and what it assumes.
struct Estimated {
  TimeModel model;
  TimeEstimate estimate;
};

struct Evaluated {
  const Cluster& cluster;
  const JobSpec& job;
  const Placement& placement;
  Evaluation evaluation;
  std::optional<Estimated> time;
  Remembered remembered = {};  ///< as far as the placement's nodes do not tell

  [[nodiscard]] int ranks() const;
  /// Empty for a job without.
  [[nodiscard]] std::span<const RoleRanks> roles() const;
  /// `remembered`, with the partition, the GPU model and the taints of the placement's nodes.
  [[nodiscard]] Remembered all_remembered() const;
};

struct Placed {
  Evaluated evaluated;
  const SearchOptions& options;
  const SearchReport& report;
  Cost best_fit_cost = 0;
  Cost lower_bound = 0;
  double bound_ms = 0;
  Objective objective = Objective::kBytes;
  std::optional<ForBytes> for_bytes;  ///< set if any other was asked for
  std::optional<Cost> in_turn_cost = std::nullopt;
};

struct JointlyPlaced {
  std::vector<Evaluated> jobs;
  std::vector<std::string> names;  ///< of the jobs, such as their files; or empty
  const SearchOptions& options;
  const JointResult& result;
};

struct Repaired {
  Evaluated evaluated;
  const SearchOptions& options;
  const RepairResult& result;
};

/// The first and the last.
[[nodiscard]] std::pair<int, int> ranks_moved(const Evaluated& evaluated, const TaskMove& move);

struct Solved {
  const AssignmentProblem& problem;
  const SearchOptions& options;
  const SolveResult& result;
};

struct TrafficSummary {
  const JobSpec& job;
  std::vector<KindBytes> kinds;
  std::optional<std::vector<RankGroups>> groups;
};

/// Only `devices` and `remembered`, which need no evaluation.
[[nodiscard]] std::string stored_json(const Evaluated& evaluated);
[[nodiscard]] std::string to_json(const Evaluated& evaluated);
[[nodiscard]] std::string to_json(const Placed& placed);
[[nodiscard]] std::string to_json(const JointlyPlaced& placed);
[[nodiscard]] std::string to_json(const Repaired& repaired);
[[nodiscard]] std::string to_json(const Solved& solved);
[[nodiscard]] std::string to_json(const TrafficSummary& summary);

}  // namespace podfit::detail::report
