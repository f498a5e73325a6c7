#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "submit/process.hpp"

namespace podfit::detail::submit {

// The files in the folder of `podfit submit --inside`. It reads the first and writes the others.
inline constexpr std::string_view kCargoFile = "cargo.json";
inline constexpr std::string_view kLaunchFile = "launch.sh";
inline constexpr std::string_view kNodesFile = "nodes";

/// What orders the allocation at each start.
struct Ordering {
  Words command;  ///< podfit and its options
  std::string cargo;
  std::optional<std::string> hardware;  ///< the text of `--hardware`, if that is a file
};

/// The user's batch script, with the words around it.
class BatchScript {
 public:
  /// From `[SBATCH_OPTION...] SCRIPT [ARG...]`. Reads the script, and throws InputError.
  explicit BatchScript(std::span<const std::string> words);

  /// The name that sbatch would give the job.
  [[nodiscard]] std::string name() const;

  /// Whether it names a variable that holds the order. Otherwise its ranks start in Slurm's.
  [[nodiscard]] bool heeds_order() const {
    return text_.find("PODFIT_LAUNCH") != std::string::npos ||
           text_.find("PODFIT_NODES") != std::string::npos;
  }

  /// An sbatch for a script on standard input. The `added` options win over the user's.
  [[nodiscard]] Words sbatch(const Words& added) const;

  /// A script that has the user's `#SBATCH` lines, and does nothing.
  [[nodiscard]] std::string header() const;

  /// A script that orders the allocation and then becomes the user's, with its process id, so that
  /// Slurm's signals reach it.
  [[nodiscard]] std::string wrapper(const Ordering& ordering) const;

 private:
  Words options_;
  std::string path_;
  Words arguments_;
  std::string text_;
  Words interpreter_;
};

}  // namespace podfit::detail::submit
