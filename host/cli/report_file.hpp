#pragma once

#include <filesystem>
#include <optional>
#include <span>

#include "cli/command.hpp"
#include "podfit/call.hpp"
#include "podfit/circuits.hpp"
#include "report/results.hpp"

namespace podfit::detail::cli {

[[nodiscard]] OptionGroup report_options();

/// The file of `--report`. Throws InputError if it cannot be written, or holds other than a page.
[[nodiscard]] std::optional<std::filesystem::path> report_path(const Arguments& arguments);

/// The report of a placement. Make it before the work, so that a mistake shows at once.
class ReportFile {
 public:
  explicit ReportFile(const Arguments& arguments) : file_(report_path(arguments)) {}

  /// Does nothing without `--report`.
  void write(const report::Evaluated& evaluated, const Call& call,
             std::span<const CircuitSlot> slots = {}) const;

 private:
  std::optional<std::filesystem::path> file_;
};

}  // namespace podfit::detail::cli
