#include "submit/batch_script.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

#include "core/sequences.hpp"
#include "core/text.hpp"
#include "formats/launch/shell.hpp"
#include "formats/text_file.hpp"

namespace podfit::detail::submit {
namespace {

// An interpreter may close or reuse any descriptor, so another process holds the files open. It
// has a process group of its own, as Slurm keeps the nodes a second longer for a straggler.
constexpr std::string_view kWrapper = R"({header}set -eu
podfit_folder=$(mktemp -d)
trap 'rm -rf "$podfit_folder"' EXIT
trap 'exit 143' HUP INT TERM
(
  umask 077
  printf %s {script} > "$podfit_folder/script"
  printf %s {cargo} > "$podfit_folder/{cargo_file}"
  {write_hardware}exec {command} --inside "$podfit_folder"{read_hardware}
)
PODFIT_NODES=$(cat "$podfit_folder/{nodes_file}")
# The files lose their names, so nothing is left however the job ends.
exec 7< "$podfit_folder/script" 8< "$podfit_folder/{launch_file}"
rm -r "$podfit_folder"
podfit_holder=$(
  trap '' HUP INT QUIT TERM USR1 USR2 ALRM XCPU
  setsid sh -c 'while kill -0 "$1"; do sleep 1; done' podfit $$ > /dev/null 2>&1 &
  echo $!
)
export PODFIT_NODES MASTER_ADDR="${{PODFIT_NODES%%,*}}" PODFIT_LAUNCH="/proc/$podfit_holder/fd/8"
exec {interpreter} "/proc/$podfit_holder/fd/7" "$@" 7<&- 8<&-
)";

/// It would hide the job's id, and changes nothing else.
bool is_quiet(std::string_view option) {
  return option == "--quiet" || option == "-Q";
}

std::string shell_line(const Words& words) {
  return fmt::format("{}", fmt::join(transformed(words, formats::shell_word), " "));
}

}  // namespace

BatchScript::BatchScript(std::span<const std::string> words) {
  const auto script =
      std::ranges::find_if(words, [](const std::string& word) { return !word.starts_with('-'); });
  if (script == words.end())
    throw InputError("a batch script is required: -- [SBATCH_OPTION...] SCRIPT [ARG...]");
  options_.assign(words.begin(), script);
  std::erase_if(options_, [](const std::string& word) { return is_quiet(word) || word == "--"; });
  path_ = *script;
  arguments_.assign(script + 1, words.end());
  try {
    text_ = formats::read_text(path_);
  } catch (const InputError& error) {
    if (options_.empty()) throw;
    throw InputError(
        fmt::format("{}; each sbatch option is one word, such as --time=60", error.what()));
  }

  const auto refuse = [&](std::string_view cause) {
    throw InputError(fmt::format("{}: {}", printable(path_), cause));
  };
  if (text_.find('\0') != std::string::npos) refuse("is not a script: it has a null character");
  if (text_.find("\r\n") != std::string::npos) refuse("has DOS line breaks, which sbatch refuses");
  std::string_view first = std::string_view(text_).substr(0, text_.find('\n'));
  if (!scan::take(first, "#!") || trimmed(first).empty())
    refuse("a batch script starts with #! and the path of its interpreter");
  // As Linux reads the line: all that follows the interpreter is one argument.
  first = trimmed(first);
  interpreter_.emplace_back(scan::take_until(first, scan::kBlanks));
  if (!first.empty()) interpreter_.emplace_back(trimmed(first));
}

std::string BatchScript::name() const {
  return std::filesystem::path(path_).filename();
}

Words BatchScript::sbatch(const Words& added) const {
  Words words = {"sbatch"};
  for (const Words& part : {options_, added, Words{"/dev/stdin"}, arguments_})
    words.insert(words.end(), part.begin(), part.end());
  return words;
}

std::string BatchScript::header() const {
  std::string lines = "#!/bin/sh\n";
  std::string_view rest = text_;
  scan::take_item(rest, '\n');
  while (!rest.empty()) {
    const std::string_view line = scan::take_item(rest, '\n');
    if (trimmed(line).empty()) continue;
    if (!trimmed(line).starts_with('#')) break;  // sbatch stops here too
    if (std::string_view option = line; scan::take(option, "#SBATCH") && is_quiet(trimmed(option)))
      continue;
    lines.append(line) += '\n';
  }
  return lines;
}

std::string BatchScript::wrapper(const Ordering& ordering) const {
  constexpr std::string_view kHardwareFile = R"("$podfit_folder/hardware.json")";
  std::string write_hardware;
  std::string read_hardware;
  if (ordering.hardware) {
    write_hardware = fmt::format("printf %s {} > {}\n  ", formats::shell_word(*ordering.hardware),
                                 kHardwareFile);
    read_hardware = fmt::format(" --hardware {}", kHardwareFile);
  }
  return fmt::format(
      kWrapper, fmt::arg("header", header()), fmt::arg("script", formats::shell_word(text_)),
      fmt::arg("cargo", formats::shell_word(ordering.cargo)), fmt::arg("cargo_file", kCargoFile),
      fmt::arg("nodes_file", kNodesFile), fmt::arg("launch_file", kLaunchFile),
      fmt::arg("write_hardware", write_hardware), fmt::arg("read_hardware", read_hardware),
      fmt::arg("command", shell_line(ordering.command)),
      fmt::arg("interpreter", shell_line(interpreter_)));
}

}  // namespace podfit::detail::submit
