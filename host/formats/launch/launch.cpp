#include "podfit/launch.hpp"

#include <fmt/format.h>

#include <cctype>
#include <set>

#include "core/text.hpp"
#include "formats/clusters/inventories/rank_table.hpp"
#include "formats/launch/writers.hpp"
#include "podfit/error.hpp"

namespace podfit {
namespace {

using namespace detail::formats;

std::vector<std::string> interleaving_warnings(const RankMap& map) {
  std::set<const Pod*> seen;
  const Pod* previous = nullptr;
  for (const RankRun& run : map.runs) {
    const Pod* pod = map.node_of(run).pod;
    if (pod != previous && !seen.insert(pod).second) {
      return {
          fmt::format("the ranks of Pod {} are not consecutive; check that your HCCL allows that",
                      detail::quote(pod->name))};
    }
    previous = pod;
  }
  return {};
}

/// A cluster counts the devices that a rank table lists from 0, whatever their ids.
void use_device_ids(RankMap& map, const RankTable& table) {
  for (UsedNode& used : map.nodes) {
    for (int& device : used.devices) device = table.device_id({used.name(), device});
  }
}

RankMap map_for(LaunchForm form, const Cluster& cluster, const Placement& placement, int ranks,
                const LaunchOptions& options) {
  check_launch_options(form, options);
  RankMap map = map_ranks(cluster, placement, ranks);
  if (options.rank_table && form != LaunchForm::kRankTable)
    use_device_ids(map, *options.rank_table);
  return map;
}

/// As a part of a Kubernetes name.
std::string in_small_letters(std::string name) {
  for (char& letter : name) {
    const bool is_kept = detail::scan::is_alphanumeric(letter);
    letter = is_kept ? static_cast<char>(std::tolower(letter)) : '-';
  }
  return name;
}

}  // namespace

void check_launch_options(LaunchForm form, const LaunchOptions& options) {
  if (form == LaunchForm::kSlurm) check_slurm_options(options);
  if (form == LaunchForm::kKubernetes) check_kubernetes_options(options);
}

Launch make_launch(LaunchForm form, const Cluster& cluster, const Placement& placement, int ranks,
                   const LaunchOptions& options) {
  return launch_of(form, map_for(form, cluster, placement, ranks, options), options);
}

Launch make_role_launch(LaunchForm form, const Cluster& cluster, const Placement& placement,
                        int ranks, const RoleRanks& role, std::optional<int> replica,
                        const LaunchOptions& options) {
  const bool is_inside =
      role.first_rank >= 0 && role.ranks > 0 && role.ranks <= ranks - role.first_rank;
  if (!is_inside || role.replicas < 1 || role.ranks % role.replicas != 0) {
    throw InputError(fmt::format("role {} is not a part of this job", detail::quote(role.name)));
  }
  if (replica && (*replica < 0 || *replica >= role.replicas)) {
    throw InputError(fmt::format("role {} has no replica {}; they are 0 to {}",
                                 detail::quote(role.name), *replica, role.replicas - 1));
  }
  const RankMap map =
      part_of(map_for(form, cluster, placement, ranks, options), role.first_rank, role.ranks);
  LaunchOptions named = options;
  named.job_name += '-' + in_small_letters(role.name);
  if (role.replicas > 1 && !replica) return launch_of_replicas(form, map, role.replicas, named);
  const int size = role.ranks / role.replicas;
  if (role.replicas > 1) named.job_name += fmt::format("-{}", replica.value_or(0));
  return launch_of(form, part_of(map, replica.value_or(0) * size, size), named);
}

Launch detail::formats::launch_of(LaunchForm form, const RankMap& map,
                                  const LaunchOptions& options) {
  check_launch_options(form, options);
  switch (form) {
    case LaunchForm::kSlurm:
      return {slurm_submission(map, options) + slurm_step(map, options)};
    case LaunchForm::kNodeList:
      return {slurm_node_list(map)};
    case LaunchForm::kHostFile:
      return {slurm_host_file(map)};
    case LaunchForm::kTorchrun:
      return {torchrun_script(map)};
    case LaunchForm::kOpenMpi:
      return {open_mpi_script(map)};
    case LaunchForm::kDeepSpeed:
      return {deepspeed_script(map)};
    case LaunchForm::kDeepSpeedHostFile:
      return {deepspeed_host_file(map)};
    case LaunchForm::kKubernetes:
      return {kubernetes_manifests(map, options)};
    case LaunchForm::kRankTable:
      return {renumbered_rank_table(map, options.rank_table.get()), interleaving_warnings(map)};
    case LaunchForm::kCsv:
      return {rank_map_csv(map)};
  }
  throw InputError(fmt::format("there is no launch form {}", static_cast<int>(form)));
}

}  // namespace podfit
