#pragma once

#include <string_view>

#include "formats/frameworks/settings.hpp"

namespace podfit::detail::formats {

/// The command that trains, with each argument's name spelt with dashes.
struct CommandLine {
  Settings launcher;  ///< before the Python file
  Settings program;
};

/// From a list of arguments, a command, or a script that builds one from variables and arrays.
[[nodiscard]] CommandLine read_command_line(std::string_view text);

}  // namespace podfit::detail::formats
