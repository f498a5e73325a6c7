#pragma once

#include <string_view>

#include "cli/arguments.hpp"
#include "cli/command.hpp"
#include "podfit/solver.hpp"

// The options of every command that searches.
namespace podfit {

[[nodiscard]] OptionGroup search_options();
[[nodiscard]] SearchOptions read_search_options(const Arguments& arguments);
/// As `Solver` takes it: 0 for all cores.
[[nodiscard]] int read_threads(const Arguments& arguments);

[[nodiscard]] std::string_view option_word(Policy policy);
[[nodiscard]] std::string_view option_word(Effort effort);
[[nodiscard]] std::string_view option_word(Backend backend);

}  // namespace podfit
