#include <fmt/format.h>

#include <map>

#include "formats/launch/shell.hpp"
#include "formats/launch/writers.hpp"
#include "podfit/error.hpp"

namespace podfit::detail::formats {
namespace {

// Each replica has a process of its own, since its script names files by its process id.
constexpr std::string_view kReplicasScript = R"sh({opening}
# Each replica is a job of its own. All start, unless PODFIT_REPLICA gives the number of one.
if [ -z "${{PODFIT_REPLICA-}}" ]; then
{choice}  unset MASTER_ADDR MASTER_PORT
  started= status=0
  trap 'kill $started; exit 143' HUP INT TERM
  for replica in $replicas; do
    PODFIT_REPLICA=$replica sh "$0" "$@" &
    started="$started $!"
  done
  for process in $started; do wait "$process" || status=$?; done
  exit "$status"
fi

case $PODFIT_REPLICA in
{cases}*)
  echo "$0: PODFIT_REPLICA must be from 0 to {last}" >&2
  exit 2 ;;
esac
)sh";

constexpr std::string_view kReplicasOnNode = R"sh(  find_replicas() {{
    case $1 in
{cases}      *) return 1 ;;
    esac
  }}
  node=${{PODFIT_NODE:-${{SLURMD_NODENAME:-$(uname -n)}}}}
  find_replicas "$node" || find_replicas "${{node%%.*}}" || {{
    printf '%s\n' "$0: $node has no rank of this role; PODFIT_NODE can give its name there" >&2
    exit 2
  }}
)sh";

/// Sets `$replicas` to those with a rank on the node where it runs.
std::string replicas_on_node(const std::vector<RankMap>& replicas) {
  std::map<std::string_view, std::string> numbers;
  for (std::size_t number = 0; number < replicas.size(); ++number) {
    for (const UsedNode& used : replicas[number].nodes) {
      numbers[used.name()] += fmt::format(" {}", number);
    }
  }
  std::string cases;
  for (const auto& [node, list] : numbers) {
    cases += fmt::format("      {}) replicas='{}' ;;\n", shell_word(node), list.substr(1));
  }
  return fmt::format(kReplicasOnNode, fmt::arg("cases", cases));
}

/// Under Slurm, replicas are steps that share the role's allocation.
std::string replica_script(LaunchForm form, const RankMap& replica, const LaunchOptions& options) {
  if (form != LaunchForm::kSlurm) {
    const std::string script = launch_of(form, replica, options).text;
    return script.substr(script.find('\n') + 1);
  }
  return fmt::format("export SLURM_OVERLAP=1 SLURM_NNODES={0} SLURM_JOB_NUM_NODES={0}\n{1}",
                     replica.nodes.size(), slurm_step(replica, options));
}

std::string replicas_script(LaunchForm form, const RankMap& map,
                            const std::vector<RankMap>& replicas, const LaunchOptions& options) {
  const std::string opening = form == LaunchForm::kSlurm
                                  ? slurm_submission(map, options)
                                  : "#!/bin/sh\n" + script_opening("PROGRAM [ARGUMENT...]");
  std::string cases;
  for (std::size_t number = 0; number < replicas.size(); ++number) {
    cases += fmt::format("{})\n{};;\n\n", number, replica_script(form, replicas[number], options));
  }
  const std::size_t last = replicas.size() - 1;
  const std::string choice = form == LaunchForm::kTorchrun
                                 ? replicas_on_node(replicas)
                                 : fmt::format("  replicas=$(seq 0 {})\n", last);
  return fmt::format(kReplicasScript, fmt::arg("opening", opening), fmt::arg("choice", choice),
                     fmt::arg("cases", cases), fmt::arg("last", last));
}

std::string replicas_manifests(const std::vector<RankMap>& replicas, const LaunchOptions& options) {
  std::string text;
  LaunchOptions named = options;
  for (std::size_t number = 0; number < replicas.size(); ++number) {
    named.job_name = fmt::format("{}-{}", options.job_name, number);
    if (number > 0) text += "---\n";
    text += launch_of(LaunchForm::kKubernetes, replicas[number], named).text;
  }
  return text;
}

}  // namespace

Launch launch_of_replicas(LaunchForm form, const RankMap& map, int replicas,
                          const LaunchOptions& options) {
  using enum LaunchForm;
  if (form == kNodeList || form == kHostFile) return launch_of(form, map, options);
  if (form == kDeepSpeedHostFile || form == kRankTable) {
    throw InputError(fmt::format(
        "this form describes one job, but the role has {} replicas; choose one with --replica",
        replicas));
  }
  const int size = map.ranks / replicas;
  std::vector<RankMap> parts;
  parts.reserve(replicas);
  for (int first = 0; first < map.ranks; first += size) parts.push_back(part_of(map, first, size));
  if (form == kCsv) return {replicas_csv(parts)};
  if (form == kKubernetes) return {replicas_manifests(parts, options)};
  return {replicas_script(form, map, parts, options)};
}

}  // namespace podfit::detail::formats
