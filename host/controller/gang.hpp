#pragma once

#include <string>
#include <vector>

#include "controller/objects.hpp"
#include "controller/record.hpp"
#include "controller/room.hpp"

namespace podfit::detail::controller {

/// One index of a Job.
struct Member {
  const PodObject* pod = nullptr;  ///< its live one, if any
  bool is_finished = false;
  /// Where its released pod is or goes, and otherwise where the record has it. It may be empty.
  std::string node;
  bool is_claimed = false;  ///< room is set aside for it there

  [[nodiscard]] bool is_gated() const { return pod != nullptr && pod->spec.is_gated(); }
  /// It still needs a node.
  [[nodiscard]] bool is_open() const { return !is_finished && (pod == nullptr || is_gated()); }
};

/// A Job that the controller serves, with its pods. It refers to its snapshot.
struct Gang {
  const JobObject* job = nullptr;
  std::string fault;  ///< in the Job's spec; it then has no members
  Record record;
  std::vector<Member> members;
  Needs needs;
  std::string pods;  ///< a digest of the live ones
  std::int64_t priority = 0;
  Seconds waiting_since{};  ///< when its oldest gated pod was made

  /// Some pod has been released, and so cannot move.
  [[nodiscard]] bool has_begun() const;
  /// Its record keeps other jobs off its nodes.
  [[nodiscard]] bool holds_nodes() const { return has_begun() || record.is_current; }
  [[nodiscard]] bool has_gated_pods() const;
  [[nodiscard]] std::vector<std::string> nodes() const;
};

/// Those that have not ended, in the order of service: repairs, then by priority, age and name.
[[nodiscard]] std::vector<Gang> gangs_of(const Snapshot& snapshot);

}  // namespace podfit::detail::controller
