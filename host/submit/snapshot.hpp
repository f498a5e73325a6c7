#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "podfit/files.hpp"
#include "submit/sbatch_options.hpp"

namespace podfit::detail::submit {

using NodeSet = std::set<std::string>;

/// What stays the same from one poll to the next.
struct Site {
  std::string topology;  ///< as `scontrol show topology` prints it
  ClusterOptions options;
  NodeSet excluded;
  std::optional<NodeSet> reservation;  ///< the nodes of the job's own
  std::optional<NodeSet> only;         ///< those of `Rules::nodes`

  /// The nodes in a base block, under topology/block.
  [[nodiscard]] std::optional<int> block_size() const;
};

/// How much of a node's present use counts.
enum class Moment : std::uint8_t {
  kUnplanned,  ///< all of it, other jobs' claims, and what backfill plans
  kUnclaimed,  ///< all of it, and the claims
  kNow,
  kEmpty,  ///< none, and a node that is down is taken to return
};

/// Slurm's nodes at one poll.
class Snapshot {
 public:
  [[nodiscard]] static Words command();
  [[nodiscard]] static Words claims_command();

  /// `listing` is that command's output. Throws InputError if it or the topology is of no use.
  Snapshot(const Site& site, std::string_view listing);

  [[nodiscard]] const Cluster& cluster() const { return cluster_; }

  /// The sets within one of which the job must lie: one for each of its partitions and alternative
  /// constraints. None is empty.
  [[nodiscard]] std::vector<NodeSet> pools(const SbatchOptions& asked) const;

  /// The nodes of a pool that have room for their part of the job.
  [[nodiscard]] NodeSet with_room(const NodeSet& pool, const SbatchOptions& asked,
                                  const Shape& shape, Moment moment) const;

  /// Every node that Slurm has but these.
  [[nodiscard]] NodeSet all_but(const NodeSet& nodes) const;

  /// Notes the nodes that pending jobs are pinned to, and may get at Slurm's next pass. `listing`
  /// is the output of `claims_command`. Returns whether any is among `wanted`.
  [[nodiscard]] bool note_claims(std::string_view listing, const NodeSet& wanted);

  /// From now on the job is in these, which commas separate, whatever it asked for.
  void set_partitions(std::string partitions) { partitions_ = std::move(partitions); }

 private:
  struct Host {
    std::set<std::string> partitions;  ///< with `*` for the default one
    std::string features;
    bool is_planned = false;
    std::int64_t cpus = 0;
    std::int64_t idle_cpus = 0;
    std::int64_t megabytes = 0;
    std::int64_t used_megabytes = 0;
  };

  /// Fills `hosts_`, and surveys the devices.
  [[nodiscard]] Cluster read(const Site& site, std::string_view listing);

  std::map<std::string, Host> hosts_;
  NodeSet allowed_;
  NodeSet claimed_;
  std::string partitions_;
  Cluster cluster_;
};

/// A copy in which the `open` nodes have `devices` free, and the others none.
[[nodiscard]] Cluster offering(const Cluster& cluster, const NodeSet& open, int devices);

[[nodiscard]] NodeSet nodes_in(std::string_view hostlist);
[[nodiscard]] std::string hostlist_of(const NodeSet& nodes);

}  // namespace podfit::detail::submit
