#pragma once

#include <fmt/format.h>

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/arguments.hpp"
#include "cli/cli.hpp"

namespace podfit::detail::cli {

struct Option {
  std::string name;             ///< without its dashes
  std::string_view value_name;  ///< such as "FILE"; empty for a switch
  std::string help;
};

[[nodiscard]] std::string with_default(std::string_view help, const auto& value) {
  return fmt::format("{} (default: {})", help, value);
}

struct OptionGroup {
  std::string_view title;
  std::vector<Option> options;

  // Each gives a changed copy.

  [[nodiscard]] OptionGroup with(std::initializer_list<Option> more) const;
  [[nodiscard]] OptionGroup without(std::initializer_list<std::string_view> names) const;
  [[nodiscard]] OptionGroup reworded(std::string_view name, std::string help) const;
};

/// A subcommand. To add one, describe it in a file of its own and list it in cli.cpp.
struct Command {
  std::string_view name;
  std::string_view summary;
  std::string_view usage;
  std::string_view examples;
  std::vector<OptionGroup> groups;
  void (*run)(const Arguments&, const Console&) = nullptr;
  std::string_view operand;      ///< the option whose value may stand alone, if any
  bool passes_words_on = false;  ///< those after `--`, which are another program's
};

/// The option whose values are those words.
inline constexpr std::string_view kPassedOn = "--";

[[nodiscard]] Command place_command();
[[nodiscard]] Command evaluate_command();
[[nodiscard]] Command repair_command();
[[nodiscard]] Command submit_command();
[[nodiscard]] Command traffic_command();
[[nodiscard]] Command inspect_command();
[[nodiscard]] Command solve_command();
[[nodiscard]] Command generate_command();
[[nodiscard]] Command bench_command();
[[nodiscard]] Command plan_command();
[[nodiscard]] Command circuits_command();
[[nodiscard]] Command replay_command();
[[nodiscard]] Command serve_command();
[[nodiscard]] Command controller_command();

/// The words that are not passed on.
[[nodiscard]] std::span<const std::string> own_words(const Command& command,
                                                     std::span<const std::string> words);

/// Of a repeated option, the last value counts. A switch has the value "true" or "false".
/// Throws InputError for an unknown option, a missing value or a stray word.
[[nodiscard]] Arguments parse_arguments(const Command& command, std::span<const std::string> words);

[[nodiscard]] std::string help_for(const Command& command);

}  // namespace podfit::detail::cli
