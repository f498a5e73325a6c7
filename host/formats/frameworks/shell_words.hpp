#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace podfit::detail::formats {

struct ShellWord {
  std::string text;
  int line = 0;
};

// What only a running shell would know is marked in a word's text.
inline constexpr char kUnsetMark = '\1';        ///< stands for the `$` of what has no value
inline constexpr char kConditionalMark = '\2';  ///< ends a word from a branch that may not run

struct ShellCommand {
  std::vector<ShellWord> words;
  bool starts_line = true;
};

struct ShellScript {
  std::vector<ShellCommand> commands;
  /// The words of each variable that nothing uses, in the order of the file.
  std::vector<std::vector<ShellWord>> unused;
};

/// Splits a script as bash would, with its quotes, arrays, variables and simple tests. It runs
/// nothing and does not look at the environment. Throws InputError, with the line, for what is
/// never closed.
[[nodiscard]] ShellScript read_shell_script(std::string_view text);

/// The parts of a word between its blanks.
[[nodiscard]] std::vector<ShellWord> split_at_blanks(const ShellWord& word);

}  // namespace podfit::detail::formats
