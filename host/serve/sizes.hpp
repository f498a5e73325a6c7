#pragma once

#include <cstdint>
#include <string_view>

#include "formats/json.hpp"
#include "podfit/call.hpp"
#include "serve/footprint.hpp"
#include "serve/options.hpp"

namespace podfit::detail::serve {

/// Holds one body to the limits, by throwing ServiceRefusal. A few bytes can name millions of
/// nodes or pairs, so each check comes before the step that would make them. What it admits, it
/// adds to the body's footprint.
class SizeGuard {
 public:
  SizeGuard(const ServiceLimits& limits, BodyFootprint& footprint)
      : limits_(limits), footprint_(footprint) {}

  /// Before the hostlists in it are expanded.
  void admit_hostlists(const formats::JsonValue& value);
  void admit_hostlist(std::string_view hostlist);
  /// The same for the contents of a cluster file or a state file, in any format.
  void admit_file(std::string_view contents, std::string_view name);
  /// What a `HostlistWatch` is told.
  void admit_expansion(std::int64_t bytes);

  /// Once for each copy that is kept.
  void admit(const Cluster& cluster);
  /// Before the job is read. Returns its ranks.
  std::int64_t admit_ranks(const formats::JsonValue& job);
  /// Before any roles are compiled.
  void admit_roles(const JobSpec& spec, const Cluster& cluster);
  /// Each `keep` takes a pass over a job's ranks.
  void admit(const Rules& rules, std::int64_t ranks);
  /// Before its graph is built. `ranks_per_node` must be settled.
  void admit(const Job& job, const CallOptions& options);
  /// The graph on which the job's time is estimated.
  void admit_iteration(const SettledJob& settled);
  /// The descent of `two-stage`, which every search runs too. The job has been admitted.
  void admit_descent(const Cluster& cluster, const SettledJob& settled);
  void admit(const AssignmentProblem& problem, const SearchOptions& options);
  void admit(const SearchOptions& options);
  void admit_count(std::int64_t count, std::string_view noun) const;

  /// A search that reads this cluster, which it may share with others.
  void admit_search(const Cluster& cluster);
  /// Nodes, ranks, pairs and steps so far: a measure of the work that no cancellation cuts short.
  [[nodiscard]] std::int64_t work() const {
    return searched_ + ranks_ + kept_ + pairs_ + flows_ + steps_;
  }
  /// The length of the answers that the footprint has room for.
  [[nodiscard]] std::int64_t answer_bytes() const { return answer_bytes_; }

 private:
  void admit_names(std::int64_t names);
  void admit_answer(std::int64_t entries, std::int64_t name_bytes);

  const ServiceLimits& limits_;
  BodyFootprint& footprint_;
  std::int64_t longest_name_ = 0;  // in any cluster, which an answer may repeat
  std::int64_t answer_bytes_ = 0;
  std::int64_t names_ = 0;
  std::int64_t nodes_ = 0;
  std::int64_t ranks_ = 0;
  std::int64_t members_ = 0;
  std::int64_t compiled_ = 0;
  std::int64_t pairs_ = 0;
  std::int64_t kept_ = 0;
  std::int64_t flows_ = 0;
  std::int64_t steps_ = 0;
  std::int64_t searched_ = 0;
};

}  // namespace podfit::detail::serve
