#pragma once

#include <string>

#include "formats/launch/rank_map.hpp"
#include "podfit/launch.hpp"

// One function for each `LaunchForm`. Each throws InputError for what its form cannot express.
namespace podfit::detail::formats {

[[nodiscard]] std::string slurm_node_list(const RankMap& map);
[[nodiscard]] std::string slurm_host_file(const RankMap& map);
[[nodiscard]] std::string torchrun_script(const RankMap& map);
[[nodiscard]] std::string open_mpi_script(const RankMap& map);
[[nodiscard]] std::string deepspeed_script(const RankMap& map);
[[nodiscard]] std::string deepspeed_host_file(const RankMap& map);
[[nodiscard]] std::string renumbered_rank_table(const RankMap& map, const RankTable* table);
[[nodiscard]] std::string rank_map_csv(const RankMap& map);
[[nodiscard]] std::string replicas_csv(const std::vector<RankMap>& replicas);

void check_slurm_options(const LaunchOptions& options);
/// A batch script's start, which gets it an allocation, and its end, which starts the ranks there.
[[nodiscard]] std::string slurm_submission(const RankMap& map, const LaunchOptions& options);
[[nodiscard]] std::string slurm_step(const RankMap& map, const LaunchOptions& options);

void check_kubernetes_options(const LaunchOptions& options);
[[nodiscard]] std::string kubernetes_manifests(const RankMap& map, const LaunchOptions& options);

/// In any form.
[[nodiscard]] Launch launch_of(LaunchForm form, const RankMap& map, const LaunchOptions& options);
/// One launch for all the ranks of `map`, in which each replica is a job of its own.
[[nodiscard]] Launch launch_of_replicas(LaunchForm form, const RankMap& map, int replicas,
                                        const LaunchOptions& options);

}  // namespace podfit::detail::formats
