#pragma once

#include <filesystem>
#include <optional>

#include "cli/command.hpp"
#include "podfit/rules.hpp"
#include "results/results.hpp"

namespace podfit {

/// Neither need exist yet. A device such as /dev/null may serve twice.
[[nodiscard]] bool would_replace(const std::filesystem::path& output,
                                 const std::filesystem::path& other);

[[nodiscard]] OptionGroup report_options();

/// The file of `--report`. Make it before the work, so that a mistake shows at once.
class ReportFile {
 public:
  /// Throws InputError if the file cannot be written, or would replace an input or `--out`.
  explicit ReportFile(const Arguments& arguments);

  /// Does nothing without `--report`.
  void write(const Evaluated& evaluated, const Job& job) const;

 private:
  std::optional<std::filesystem::path> file_;
  Rules rules_;  ///< Best-Fit has to keep them too
};

}  // namespace podfit
