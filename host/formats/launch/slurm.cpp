#include <fmt/format.h>

#include <algorithm>

#include "core/sequences.hpp"
#include "core/text.hpp"
#include "formats/hostlist.hpp"
#include "formats/launch/shell.hpp"
#include "formats/launch/writers.hpp"
#include "podfit/error.hpp"

namespace podfit::detail::formats {
namespace {

// Slurm refuses an arbitrary distribution in a topology-aware allocation. So sbatch takes the set
// of nodes, and srun orders the ranks inside it. Some releases of srun do not inherit the job's
// CPUs per task.
constexpr std::string_view kSlurmSubmission = R"(#!/bin/sh
# Submits itself, or starts at once inside an allocation. Runs its arguments once for each rank.
#SBATCH --nodes={nodes}
#SBATCH --nodelist={node_list}
#SBATCH --ntasks-per-node={per_node}
#SBATCH --gres={gres}:{per_node}
{partition}{opening}[ -n "${{SLURM_JOB_ID-}}" ] || exec sbatch "$0" "$@"
)";

constexpr std::string_view kSlurmStep = R"({rendezvous}
{host_file}
# The host file alone says how many ranks a node has.
unset SLURM_NTASKS_PER_NODE
# In an allocation for fewer tasks, such as one for each node, the ranks share what those were given.
if [ "${{SLURM_NTASKS:-{ranks}}}" -lt {ranks} ]; then
  export SLURM_OVERCOMMIT=1{step_gres}
  unset SLURM_CPUS_PER_TASK SLURM_GPUS_PER_TASK SLURM_TRES_PER_TASK
fi
export SLURM_HOSTFILE="$hosts"
exec srun --ntasks={ranks} --distribution=arbitrary --kill-on-bad-exit=1 --export=ALL \
  ${{SLURM_CPUS_PER_TASK:+"--cpus-per-task=$SLURM_CPUS_PER_TASK"}} {command})";

/// Slurm's own spelling of a host file, which no other launcher reads.
std::string counted_hosts(const RankMap& map) {
  std::string lines;
  for (const RankRun& run : map.runs) {
    lines += fmt::format("{}*{}\n", map.node_of(run).name(), run.count);
  }
  return lines;
}

/// An allocation takes equally many devices of each node, and would wait for any that lacks them.
int devices_to_allocate(const RankMap& map) {
  const UsedNode& fullest = *std::ranges::max_element(map.nodes, {}, &UsedNode::ranks);
  for (const UsedNode& used : map.nodes) {
    if (used.node->free >= fullest.ranks) continue;
    throw InputError(fmt::format(
        "sbatch cannot express this placement: it asks every node for the {} that {} gives, and "
        "{} has {} free; exclude that node, or make each task a whole node with --ranks-per-node",
        counted(fullest.ranks, "device"), quote(fullest.name()), quote(used.name()),
        used.node->free));
  }
  return fullest.ranks;
}

std::string gres_of(const LaunchOptions& options) {
  return options.resource.empty() ? "gpu" : options.resource;
}

}  // namespace

void check_slurm_options(const LaunchOptions& options) {
  if (!options.resource.empty() && !is_plain_name(options.resource, "._-:")) {
    throw InputError(
        fmt::format("{} is not a Slurm GRES, such as gpu or gpu:h100", quote(options.resource)));
  }
  if (!options.partition.empty() && !is_plain_name(options.partition, "._-+:@/,")) {
    throw InputError(
        fmt::format("a batch script cannot name partition {}", quote(options.partition)));
  }
}

std::string slurm_node_list(const RankMap& map) {
  require_host_names(map, "a Slurm node list");
  const auto names =
      transformed(map.runs, [&](const RankRun& run) { return map.node_of(run).name(); });
  return compress_hostlist(names) + '\n';
}

std::string slurm_host_file(const RankMap& map) {
  require_host_names(map, "a host file");
  const auto shared = std::ranges::find_if(
      map.nodes, [](const UsedNode& used) { return used.devices.empty() || used.skips_devices(); });
  if (shared == map.nodes.end()) return host_of_each_rank(map);
  return fmt::format(
      "# For srun only: mpirun would start on the first devices of {}, which may be in use.\n{}",
      shared->name(), counted_hosts(map));
}

std::string slurm_submission(const RankMap& map, const LaunchOptions& options) {
  require_host_names(map, "a Slurm host file");
  const std::string partition =
      options.partition.empty() ? "" : fmt::format("#SBATCH --partition={}\n", options.partition);
  return fmt::format(
      kSlurmSubmission, fmt::arg("nodes", map.nodes.size()), fmt::arg("gres", gres_of(options)),
      fmt::arg("partition", partition),
      fmt::arg("node_list", compress_hostlist(transformed(map.nodes, &UsedNode::name))),
      fmt::arg("per_node", devices_to_allocate(map)),
      fmt::arg("opening", script_opening("COMMAND [ARGUMENT...]")));
}

std::string slurm_step(const RankMap& map, const LaunchOptions& options) {
  const std::string gres = gres_of(options);
  // Slurm sets variables for GPUs alone.
  const bool is_confined = gres.substr(0, gres.find(':')) != "gpu" && !map.has_shares();
  // Steps that overlap on a node each see all its devices, and take their own.
  const std::string step_gres =
      map.has_shares() ? "" : fmt::format(" SLURM_GRES={}:{}", gres, devices_to_allocate(map));
  const RankStarter starter{"SLURM_PROCID", "SLURM_LOCALID", is_confined};
  return fmt::format(kSlurmStep, fmt::arg("ranks", map.ranks), fmt::arg("step_gres", step_gres),
                     fmt::arg("rendezvous", rendezvous_exports(map)),
                     fmt::arg("host_file", nameless_host_file(counted_hosts(map))),
                     fmt::arg("command", rank_command(map, starter)));
}

}  // namespace podfit::detail::formats
