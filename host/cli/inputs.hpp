#pragma once

#include <optional>
#include <span>

#include "cli/arguments.hpp"
#include "cli/command.hpp"
#include "podfit/call.hpp"
#include "podfit/circuits.hpp"
#include "podfit/survey.hpp"

// The options by which every command names its cluster, its job and its placement.
namespace podfit::detail::cli {

[[nodiscard]] OptionGroup cluster_options();

/// What a command knows of its cluster, besides the options.
struct ClusterUse {
  UnknownSize unknown_size = UnknownSize::kRefuse;
  Remembered remembered = {};
  std::optional<HostNeeds> needs = std::nullopt;
  bool is_all_free = false;
};

/// Prints the warnings.
[[nodiscard]] Survey load_cluster(const Arguments& arguments, const Console& console,
                                  const ClusterUse& use = {});
void warn(const Console& console, std::span<const std::string> warnings);

/// `--job`, the frameworks' files, and a flag for each key of a model job.
[[nodiscard]] OptionGroup job_options();
/// The flags override the file, but for the keys in `unused_flags`. Prints the warnings.
[[nodiscard]] JobSpec load_job(const std::optional<std::string>& file, const Arguments& arguments,
                               const Console& console,
                               std::span<const std::string_view> unused_flags = {});

/// The placement of `--placement`, with its cluster and its job.
struct RunningJob {
  Survey survey;
  SharedJob job;
  StoredPlacement stored;
  std::vector<CircuitSlot> slots;  ///< if they were asked for
};

[[nodiscard]] OptionGroup running_job_options();
[[nodiscard]] RunningJob load_running_job(const Arguments& arguments, const Console& console,
                                          const std::optional<HostNeeds>& needs,
                                          bool reads_slots = false);

/// For a call that does not outlive the survey.
[[nodiscard]] inline SharedCluster cluster_of(const Survey& survey) {
  return {SharedCluster(), &survey.cluster};
}

}  // namespace podfit::detail::cli
