#include <fmt/format.h>

#include "core/text.hpp"
#include "formats/launch/shell.hpp"
#include "formats/launch/writers.hpp"
#include "podfit/error.hpp"

namespace podfit::detail::formats {
namespace {

// Only the static rendezvous heeds a node's rank; c10d sorts the nodes by name. Options with
// underscores work in PyTorch 1 and 2.
constexpr std::string_view kTorchrunScript = R"sh(#!/bin/sh
# Run this on every node of the job. Its arguments go to torchrun.
{opening}{requirement}{rendezvous}
find_node() {{
  devices=
  case $1 in
{cases}    *) return 1 ;;
  esac
}}

node=${{PODFIT_NODE:-${{SLURMD_NODENAME:-$(uname -n)}}}}
find_node "$node" || find_node "${{node%%.*}}" || {{
  printf '%s\n' "$0: $node is not in this placement; PODFIT_NODE can give its name there" >&2
  exit 2
}}
{show_devices}unset TORCH_ELASTIC_WORKER_IDENTICAL
set -- torchrun --rdzv_backend=static --nnodes={nodes} --node_rank="$node_rank" \
  --nproc_per_node="$ranks" --master_addr="$MASTER_ADDR" --master_port="$MASTER_PORT" "$@"

# torchrun stops the ranks of its own node alone. Where srun started one on each node, and no
# terminal, a failure ends that step. Slurm's signals reach torchrun without this shell.
peers=${{SLURM_STEP_NUM_NODES:-1}}
[ "$peers" = {nodes} ] && [ "$peers" -gt 1 ] && [ -z "${{SLURM_PTY_PORT-}}" ] || exec "$@"
trap : HUP INT TERM USR1 USR2
"$@" || {{
  status=$?
  scancel --signal=TERM "$SLURM_JOB_ID.$SLURM_STEP_ID" || :
  exit "$status"
}}
)sh";

}  // namespace

std::string torchrun_script(const RankMap& map) {
  require_one_run_per_node(map, "torchrun");
  std::string cases;
  for (const RankRun& run : map.runs) {
    const UsedNode& used = map.node_of(run);
    if (printable(used.name()) != used.name()) {
      throw InputError(fmt::format("a script cannot hold node {}: its name is not plain text",
                                   quote(used.name())));
    }
    cases +=
        fmt::format("    {}) node_rank={} ranks={}", shell_word(used.name()), run.node, used.ranks);
    if (used.is_shared()) cases += " devices=" + devices_word(used);
    cases += " ;;\n";
  }
  return fmt::format(kTorchrunScript, fmt::arg("cases", cases), fmt::arg("nodes", map.nodes.size()),
                     fmt::arg("opening", script_opening("PROGRAM.py [ARGUMENT...]")),
                     fmt::arg("requirement", scheduler_requirement(map)),
                     fmt::arg("rendezvous", rendezvous_exports(map)),
                     fmt::arg("show_devices", show_devices(map)));
}

}  // namespace podfit::detail::formats
