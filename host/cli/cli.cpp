#include "cli/cli.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <ostream>
#include <vector>

#include "cli/command.hpp"
#include "cli/interrupt.hpp"
#include "core/text.hpp"
#include "formats/file_ledger.hpp"
#include "podfit/error.hpp"
#include "requests/failure.hpp"
#include "submit/shepherd.hpp"

namespace podfit::detail::cli {
namespace {

constexpr int kDone = 0;
constexpr int kFailure = 1;
constexpr int kBadInput = 2;
constexpr int kNoFit = 3;
constexpr int kJobFailed = 4;
constexpr int kInterrupted = 130;  // as shells report a Ctrl-C
/// In the order of `FailureKind`.
constexpr int kStatusOfFailure[] = {kFailure, kBadInput, kNoFit,   kNoFit,
                                    kNoFit,   kNoFit,    kFailure, kFailure};

std::vector<Command> all_commands() {
  return {place_command(),   evaluate_command(),  repair_command(),   traffic_command(),
          inspect_command(), solve_command(),     generate_command(), bench_command(),
          plan_command(),    circuits_command(),  replay_command(),   serve_command(),
          submit_command(),  controller_command()};
}

Command find_command(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Command& command : all_commands()) {
    if (command.name == name) return command;
    names.push_back(command.name);
  }
  throw InputError(fmt::format("unknown command {}; {}", quote(name), suggest(name, names)));
}

std::string overview() {
  std::string text =
      "podfit places Mixture-of-Experts training jobs on the Pods of a shared cluster.\n\n"
      "Usage:\n"
      "  podfit COMMAND [OPTION...]\n"
      "  podfit COMMAND --help\n"
      "  podfit --version\n\n"
      "Commands:\n";
  for (const Command& command : all_commands()) {
    text += fmt::format("  {:12}{}\n", command.name, command.summary);
  }
  return fmt::format(
      "{}\nExamples:\n{}\n"
      "Exit status: 0 done, 1 internal or device failure, 2 bad input, 3 the job does not fit.\n",
      text, place_command().examples);
}

bool asks_for_help(std::string_view word) {
  return word == "--help" || word == "-h";
}

void dispatch(std::string_view first, std::span<const std::string> rest, const Console& console) {
  if (first == "--version") {
    console.out << "podfit " PODFIT_VERSION "\n";
  } else if (first == "help" || asks_for_help(first)) {
    console.out << (rest.empty() ? overview() : help_for(find_command(rest.front())));
  } else if (const Command command = find_command(first);
             std::ranges::any_of(own_words(command, rest), asks_for_help)) {
    console.out << help_for(command);
  } else {
    const formats::FileLedger ledger;
    command.run(parse_arguments(command, rest), console);
  }
  if (!console.out.flush()) throw Error("standard output cannot be written");
}

}  // namespace

int run_cli(std::span<const std::string> words, const Console& console) {
  const auto fail = [&](int status, std::string_view message) {
    console.err << "podfit: " << message << '\n';
    return status;
  };
  try {
    if (words.empty()) {
      console.err << overview();
      return kBadInput;
    }
    dispatch(words.front(), words.subspan(1), console);
    return kDone;
  } catch (const InterruptedError& error) {
    return fail(kInterrupted, error.what());
  } catch (const submit::JobError& error) {
    return fail(kJobFailed, error.what());
  } catch (const std::exception&) {
    const auto [kind, message] = requests::classify(std::current_exception());
    return fail(kStatusOfFailure[static_cast<int>(kind)], message);
  }
}

}  // namespace podfit::detail::cli
