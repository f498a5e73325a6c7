#include "formats/frameworks/command_line.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/text.hpp"
#include "formats/frameworks/shell_words.hpp"
#include "podfit/error.hpp"

namespace podfit::detail::formats {
namespace {

bool is_argument(const ShellWord& word) {
  return word.text.starts_with("--") && word.text.size() > 2;
}

bool is_python_file(const ShellWord& word) {
  return !is_argument(word) && matches_any(word.text, "*.py *.py\2");
}

std::string without_marks(std::string text) {
  std::erase(text, kConditionalMark);
  std::ranges::replace(text, kUnsetMark, '$');
  return text;
}

std::string doubt_about(const ShellWord& word) {
  if (const auto at = word.text.find(kUnsetMark); at != std::string::npos) {
    return fmt::format("depends on {}, which the file does not set; write its value there",
                       quote(without_marks(word.text.substr(at))));
  }
  if (word.text.find(kConditionalMark) == std::string::npos) return "";
  return "depends on a condition, and podfit runs no shell; keep only the branch that applies";
}

/// An unset variable with such a name holds arguments, and so matters wherever it stands. So does
/// one after an argument's number, unless that is the weight of a data set.
void refuse_unknown_arguments(const ShellWord& word, std::span<const Setting> before) {
  if (!word.text.starts_with(kUnsetMark)) return;
  const std::string name = in_lower_case(without_marks(word.text));
  const bool follows_number = !before.empty() && !before.back().name.ends_with("-path") &&
                              before.back().values.size() == 1 &&
                              parse_number(before.back().values.front());
  if (matches_any(name, "*args *opts *options *flags *@]") ||
      (follows_number && !matches_any(word.text, "*/* *\2"))) {
    throw InputError(fmt::format("line {}: the command {}", word.line, doubt_about(word)));
  }
}

Settings settings_of(std::span<const ShellWord> words) {
  std::vector<Setting> found;
  for (const ShellWord& word : words) {
    refuse_unknown_arguments(word, found);
    const std::string text = without_marks(word.text);
    if (is_argument(word)) {
      std::string_view rest = text;
      std::string name(scan::take_item(rest, '='));
      std::ranges::replace(name, '_', '-');
      found.push_back({.name = std::move(name), .line = word.line});
      if (!rest.empty()) found.back().values.emplace_back(rest);
    } else if (found.empty() || text.empty()) {
      continue;
    } else {
      found.back().values.push_back(text);
    }
    if (found.back().doubt.empty()) found.back().doubt = doubt_about(word);
  }
  Settings settings;
  for (Setting& setting : found) settings.add(std::move(setting));
  return settings;
}

/// An array's item or a shell's `-c` may hold several words in one pair of quotes.
std::vector<ShellWord> unpacked(const std::vector<ShellWord>& words) {
  std::vector<ShellWord> all;
  for (const ShellWord& word : words) {
    if (trimmed(word.text).starts_with("--") || word.text.find(".py ") != std::string::npos) {
      std::ranges::move(split_at_blanks(word), std::back_inserter(all));
    } else {
      all.push_back(word);
    }
  }
  return all;
}

bool trains(const std::vector<ShellWord>& words) {
  if (std::ranges::none_of(words, is_argument)) return false;
  if (matches_any(words.front().text, "echo* printf*")) return false;
  return std::ranges::any_of(words, [](const ShellWord& word) {
    return matches_any(word.text, "*torchrun* *pretrain*.py* --seq-length* --micro-batch-size*");
  });
}

/// The command that trains, with any lines of arguments after it. Failing such a command, the
/// variables that hold arguments come first.
std::vector<ShellWord> training_words(const ShellScript& script) {
  std::vector<ShellWord> launch;
  std::vector<ShellWord> listed;
  for (const ShellCommand& command : script.commands) {
    std::vector<ShellWord> words = unpacked(command.words);
    if (words.empty()) continue;
    if (is_argument(words.front()) || (!listed.empty() && command.starts_line)) {
      std::ranges::move(words, std::back_inserter(listed));
    } else if (trains(words)) {
      if (!launch.empty()) {
        throw InputError(
            fmt::format("line {}: a second command trains; keep only one", words[0].line));
      }
      launch = std::move(words);
    }
  }
  if (launch.empty()) {
    for (const std::vector<ShellWord>& words : script.unused) {
      if (is_argument(words.front()) || trains(words))
        launch.insert(launch.end(), words.begin(), words.end());
    }
  }
  std::ranges::move(listed, std::back_inserter(launch));
  return launch;
}

}  // namespace

CommandLine read_command_line(std::string_view text) {
  const std::vector<ShellWord> words = training_words(read_shell_script(text));
  if (std::ranges::none_of(words, is_argument))
    throw InputError("has no arguments such as --seq-length");
  // A Python file may also be the value of one of Megatron's own arguments.
  const auto own = std::ranges::find_if(words, [](const ShellWord& word) {
    return matches_any(word.text, "--seq-length* --micro-batch-size* --num-layers*");
  });
  const auto file = std::find_if(words.begin(), own, is_python_file);
  if (file != own) {
    return {.launcher = settings_of({words.begin(), file}),
            .program = settings_of({file, words.end()})};
  }
  CommandLine line{.launcher = settings_of(words), .program = settings_of(words)};
  line.program.pass(
      "--nnodes --nproc-per-node --node-rank --master-* --rdzv-* --standalone --max-restarts");
  return line;
}

}  // namespace podfit::detail::formats
