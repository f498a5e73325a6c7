#pragma once

#include "cli/command.hpp"
#include "requests/option_table.hpp"

// The option table as a command line meets it.
namespace podfit::detail::cli {

[[nodiscard]] OptionGroup flags_of(std::string_view title, const requests::OptionRows& rows);
void read_flags(const Arguments& arguments, const requests::OptionRows& rows);

/// With `--threads`.
[[nodiscard]] OptionGroup search_options();
[[nodiscard]] OptionGroup rule_options();
/// With a flag for each figure of the hardware.
[[nodiscard]] OptionGroup time_options();

/// Of those three groups.
[[nodiscard]] CallOptions read_call_flags(const Arguments& arguments);
/// As `Solver` takes it: 0 for all cores.
[[nodiscard]] int read_threads(const Arguments& arguments);

}  // namespace podfit::detail::cli
