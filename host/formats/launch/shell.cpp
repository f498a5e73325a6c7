#include "formats/launch/shell.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <span>

#include "core/text.hpp"

namespace podfit::detail::formats {
namespace {

// The devices travel as words of their own, since Linux limits one word to 128 KiB.
constexpr std::string_view kRankCommand = R"(sh -c '
export RANK="${rank}" LOCAL_RANK="${local_rank}" WORLD_SIZE={ranks}
# Before the command come the first rank, the last rank and the devices of each run of ranks on a
# shared node.
devices=
while [ "$1" != command ]; do
  if [ "$RANK" -ge "$1" ] && [ "$RANK" -le "$2" ]; then devices=$3; fi
  shift 3
done
shift
{show_devices}exec "$@"' rank \
{device_words}  command "$@"
)";

constexpr std::string_view kShowDevices =
    R"(# Slurm shows a job the devices that it chose, under numbers of its own.
granted=${SLURM_STEP_GPUS-}${CUDA_VISIBLE_DEVICES-}${ASCEND_RT_VISIBLE_DEVICES-}
if [ -n "$devices" ] && [ -z "${SLURM_JOB_ID:+$granted}" ]; then
  if [ "$devices" = unknown ]; then
    echo "$0: Slurm gave the job no devices on $(uname -n), and which are free is not known" >&2
    exit 2
  fi
  export CUDA_DEVICE_ORDER=PCI_BUS_ID CUDA_VISIBLE_DEVICES="$devices" \
    ASCEND_RT_VISIBLE_DEVICES="$devices"
fi
)";

constexpr std::string_view kTakeShare =
    R"sh(# Slurm may show the devices of several replicas: all of the job, or of the role. Take our own.
shown=${CUDA_VISIBLE_DEVICES:-${ASCEND_RT_VISIBLE_DEVICES-}},
for share in $(echo "${SLURM_JOB_ID:+$devices}" | cut -s -d: -f2- | tr : " "); do
  [ -n "$(echo "$shown" | cut -d, -f"${share%/*}")" ] || continue
  shown=$(echo "$shown" | cut -d, -f"${share#*/}")
  export CUDA_VISIBLE_DEVICES="$shown" ASCEND_RT_VISIBLE_DEVICES="$shown"
  break
done
devices=${devices%%:*}
)sh";

/// Replicas that start on one node of unknown devices, in one Slurm job, must differ too.
std::string spare_port(const RankMap& map) {
  const std::vector<NodeShare>& shares = map.nodes.front().shares;
  return fmt::format("$(({} + $SLURM_JOB_ID % {}))",
                     kFirstSparePort + (shares.empty() ? 0 : shares.front().before), kSparePorts);
}

}  // namespace

std::string shell_word(std::string_view text) {
  std::string word = "'";
  for (const char letter : text) {
    word += letter;
    if (letter == '\'') word += R"(\'')";
  }
  return word + '\'';
}

std::string script_opening(std::string_view operands) {
  return fmt::format(R"(set -eu
[ $# -gt 0 ] || {{ echo "usage: $0 {}" >&2; exit 2; }}
)",
                     operands);
}

std::string rendezvous_exports(const RankMap& map) {
  std::string others = " ";
  for (const UsedNode& used : std::span(map.nodes).subspan(1)) others.append(used.name()) += ' ';
  const std::optional<int> port = master_port(map);
  return fmt::format(
      R"(master={} others={}
export MASTER_ADDR="${{MASTER_ADDR:-$master}}" MASTER_PORT="${{MASTER_PORT:-{}}}"
# An address from the scheduler's order may name another of the job's nodes, where none listens.
case $others in
  *" $MASTER_ADDR "* | *" ${{MASTER_ADDR%%.*}} "*)
    printf '%s\n' "$0: MASTER_ADDR is $MASTER_ADDR, but rank 0 is on $master; using that" >&2
    MASTER_ADDR=$master ;;
esac
)",
      shell_word(map.nodes.front().name()), shell_word(others),
      port ? std::to_string(*port) : spare_port(map));
}

// Launchers want a regular file that they can open twice, so a pipe will not do. No host name has a
// blank, so none can end the document.
std::string nameless_host_file(std::string_view lines) {
  return fmt::format(R"(hosts=$(mktemp)
exec 9> "$hosts"
rm "$hosts"
hosts=/proc/$$/fd/9
cat >&9 << 'END OF HOSTS'
{}END OF HOSTS
)",
                     lines);
}

std::string scheduler_requirement(const RankMap& map) {
  const UsedNode* unknown = node_with_unknown_devices(map);
  if (unknown == nullptr) return "";
  const std::string cause = fmt::format(
      "the cluster says how many devices are free on {}, but not which; run this in a Slurm job, "
      "or list them under free_devices",
      quote(unknown->name()));
  return fmt::format(R"([ -n "${{SLURM_JOB_ID-}}" ] || {{
  printf '%s: %s\n' "$0" {} >&2
  exit 2
}}
)",
                     shell_word(cause));
}

std::string devices_word(const UsedNode& used) {
  std::string word =
      used.devices.empty() ? "unknown" : fmt::format("{}", fmt::join(used.devices, ","));
  for (const auto& [before, all] : used.shares) {
    word += fmt::format(":{}/{}-{}", all, before + 1, before + used.ranks);
  }
  return word;
}

std::string show_devices(const RankMap& map) {
  return fmt::format("{}{}", map.has_shares() ? kTakeShare : "", kShowDevices);
}

std::string rank_command(const RankMap& map, const RankStarter& starter) {
  std::string device_words;
  for (const RankRun& run : map.runs) {
    const UsedNode& used = map.node_of(run);
    if (starter.is_confined || !used.is_shared()) continue;
    device_words +=
        fmt::format("  {} {} {} \\\n", run.first, run.first + run.count - 1, devices_word(used));
  }
  return fmt::format(kRankCommand, fmt::arg("rank", starter.rank_variable),
                     fmt::arg("local_rank", starter.local_rank_variable),
                     fmt::arg("ranks", map.ranks), fmt::arg("show_devices", show_devices(map)),
                     fmt::arg("device_words", device_words));
}

}  // namespace podfit::detail::formats
