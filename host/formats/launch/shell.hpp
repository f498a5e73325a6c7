#pragma once

#include <string>
#include <string_view>

#include "formats/launch/rank_map.hpp"

// The pieces of POSIX shell that the launch scripts share.
namespace podfit::detail::formats {

/// One word that the shell takes as it stands.
[[nodiscard]] std::string shell_word(std::string_view text);

/// Stops a script at its first error, or if it has no arguments.
[[nodiscard]] std::string script_opening(std::string_view operands);

/// Exports `MASTER_ADDR` and `MASTER_PORT`, as the user has set them or else for rank 0. If the
/// device of rank 0 is unknown, this must run in a Slurm job.
[[nodiscard]] std::string rendezvous_exports(const RankMap& map);

/// Makes `$hosts` the path of a file of `lines`, which have passed `require_host_names`. The file
/// is in no folder, so nothing is left however the script ends.
[[nodiscard]] std::string nameless_host_file(std::string_view lines);

// These keep ranks off other tenants' devices.

/// Stops a script outside a Slurm job if some node's free devices are unknown. Otherwise empty.
[[nodiscard]] std::string scheduler_requirement(const RankMap& map);

/// The value of `$devices` on a shared node: a list, or `unknown`. Each of the node's shares
/// follows as `:ALL/FIRST-LAST`.
[[nodiscard]] std::string devices_word(const UsedNode& used);

/// Runs on a node, and shows its ranks only `$devices`, if that is set and Slurm has not chosen.
/// The numbers are those of the driver's own tools. It has no single quote, so it fits in a pair.
[[nodiscard]] std::string show_devices(const RankMap& map);

/// How a launcher starts a process for each rank.
struct RankStarter {
  std::string_view rank_variable;
  std::string_view local_rank_variable;
  bool is_confined = false;  ///< to its devices, in a way that no variable shows
};

/// The command that it starts, which runs the script's arguments with a rank's variables.
[[nodiscard]] std::string rank_command(const RankMap& map, const RankStarter& starter);

}  // namespace podfit::detail::formats
