#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "podfit/types.hpp"

namespace podfit {
#pragma GCC visibility push(default)

/// Who a member of a group sends to.
enum class Pattern : std::uint8_t {
  kAllToAll,  ///< every other member
  kRing,      ///< the next member, and the last to the first
  kChain,     ///< both neighbours, with no wrap
};

/// Groups along one axis of a device mesh: rank r has position (r / stride) mod size in its group.
/// `size * stride` divides the job's ranks.
struct MeshGroups {
  Pattern pattern = Pattern::kAllToAll;
  int size = 1;
  int stride = 1;
  Bytes bytes = 0;  ///< from one member to one peer
};

/// Groups that are listed, each in the order that its ring or chain follows.
struct ListedGroups {
  Pattern pattern = Pattern::kAllToAll;
  std::vector<std::vector<int>> groups;
  Bytes bytes = 0;  ///< from one member to one peer
};

struct Flow {
  int from = 0;
  int to = 0;
  Bytes bytes = 0;
};

using Flows = std::vector<Flow>;

/// Whether a ring sums its members' data, which switches can do for it.
enum class Reduction : std::uint8_t {
  kNone,
  kAllReduce,
  kSharded,  ///< a reduce-scatter and an all-gather, which aggregation makes no quicker
};

struct Traffic {
  /// A label for reports, which several entries may share. The search never reads it.
  std::string name;
  std::variant<MeshGroups, ListedGroups, Flows> shape;
  /// It cannot leave a Pod, so every placement keeps the groups of this name as a `Keep` does.
  bool stays_in_pod = false;
  Reduction reduction = Reduction::kNone;
  /// What estimates of time take for the `bytes` of its groups, where that differs.
  std::optional<Bytes> timed_bytes = std::nullopt;
};

/// A part of an iteration, which computes or sends.
struct Step {
  double seconds = 0;       ///< of compute
  std::optional<int> send;  ///< an entry of `Job::traffic`, in place of `seconds`
  std::int64_t parts = 1;   ///< an entry's steps divide its bytes by these
  std::vector<int> after;   ///< the earlier steps that must have ended
};

/// The part of a compiled job that one of its roles has.
struct RoleRanks {
  std::string name;
  int first_rank = 0;
  int ranks = 0;  ///< of all its replicas, which follow each other
  int replicas = 1;
  int entries = 0;  ///< of `Job::traffic`, after those of the roles before it
};

struct Job {
  int ranks = 0;
  /// The ranks in a task, which stay together on one node. 0 means `Cluster::usual_node_size()`.
  int ranks_per_node = 0;
  std::vector<Traffic> traffic;
  /// They must send every entry. With none, the kinds run in turn. Only estimates of time read
  /// them.
  std::vector<Step> steps = {};
  std::vector<RoleRanks> roles = {};  ///< set by `compile_roles`
};

/// Throws InputError, naming the entry, for a size or rank out of range, a mesh that does not
/// divide the ranks, a rank twice in one group, negative bytes, a total above `kMaxCost`, or a
/// wrong step.
void validate(const Job& job);

/// A valid job as it costs where switches add gradients. A ring of x members with a `reduction`
/// sends x / (2 * (x - 1)) of its bytes, and has none left to make.
[[nodiscard]] Job aggregated(Job job);

/// All bytes that the ranks send to other ranks. Throws InputError above `kMaxCost`.
[[nodiscard]] Bytes total_bytes(const Traffic& traffic, int ranks);
[[nodiscard]] Bytes total_bytes(const Job& job);

#pragma GCC visibility pop
}  // namespace podfit
