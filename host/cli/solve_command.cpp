#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ostream>
#include <system_error>
#include <vector>

#include "cli/assignment_results.hpp"
#include "cli/command.hpp"
#include "cli/interrupt.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "cli/search_options.hpp"
#include "cli/table.hpp"
#include "core/text.hpp"
#include "formats/native.hpp"
#include "podfit/error.hpp"

namespace podfit {
namespace {

constexpr std::size_t kMostPlacesShown = 256;

std::string json_text(std::string_view text) {
  std::string escaped = "\"";
  for (const char character : printable(text)) {
    if (character == '"' || character == '\\') escaped += '\\';
    escaped += character;
  }
  return escaped + '"';
}

std::string search_lines(const SearchOptions& options, const SearchReport& report) {
  std::vector<std::string> time = {fmt::format("{:.2f} ms", report.solve_ms),
                                   fmt::format("policy {}", option_word(options.policy))};
  if (options.effort) time.push_back(fmt::format("effort {}", option_word(*options.effort)));
  if (report.rounds > 0) time.push_back(counted(report.rounds, "round"));
  if (report.cancelled) time.emplace_back("interrupted");
  if (report.startup_ms > 0) {
    time.push_back(fmt::format("{:.2f} ms more to start CUDA", report.startup_ms));
  }
  std::vector<std::string> backend = {
      fmt::format("{} ({})", option_word(report.backend), report.device)};
  if (report.backend != Backend::kCuda) backend.push_back(counted(report.threads, "thread"));
  if (!report.backend_reason.empty()) backend.push_back("not the GPU: " + report.backend_reason);
  return labelled("Time", time) + labelled("Back end", backend);
}

std::vector<std::string> places_shown(const std::vector<int>& assignment) {
  if (assignment.size() > kMostPlacesShown) {
    return {"too many to show; --out FILE or --format json lists them"};
  }
  std::vector<std::string> places;
  places.reserve(assignment.size());
  for (const int place : assignment) places.push_back(std::to_string(place));
  return places;
}

void refuse_to_overwrite(const std::string& problem, const Arguments& arguments) {
  std::error_code absent;
  if (std::filesystem::equivalent(problem, arguments.text("out").value_or(""), absent)) {
    throw InputError(fmt::format("--out would overwrite {}, the problem", quote(problem)));
  }
}

SolveResult solve_until_interrupted(Solver solver, const AssignmentProblem& problem,
                                    SearchOptions options, const Console& console) {
  ProgressLine line(console.err);
  if (console.err_is_terminal) {
    options.on_progress = [&](const Progress& progress) { line.show(progress); };
  }
  options.cancel = &InterruptGuard::flag();
  return solver.solve(problem, options);
}

void verify(const AssignmentProblem& problem, const SolveResult& result) {
  try {
    const Cost recount = assignment_cost(problem, result.assignment);
    if (recount == result.cost) return;
    throw Error(
        fmt::format("internal error: the search reports a cost of {}, but a recount gives {}",
                    result.cost, recount));
  } catch (const InputError& error) {
    throw Error(fmt::format("internal error: the search's assignment is wrong: {}", error.what()));
  }
}

void run_solve(const Arguments& arguments, const Console& console) {
  const std::string file = arguments.required("problem");
  refuse_to_overwrite(file, arguments);
  const Output<Solved> output(arguments);
  const SearchOptions options = read_search_options(arguments);
  const int threads = read_threads(arguments);
  const AssignmentProblem problem = read_assignment_problem(file);

  const InterruptGuard guard;
  const SolveResult result = solve_until_interrupted(Solver(threads), problem, options, console);
  if (result.report.cancelled) console.err << "podfit: interrupted; this is the best so far\n";
  verify(problem, result);
  output.deliver({problem, options, result}, console.out);
}

}  // namespace

std::string to_table(const Solved& solved) {
  const auto& [problem, options, result] = solved;
  return labelled("Problem", {counted(problem.items, "item"), counted(problem.places(), "place"),
                              counted(std::ssize(problem.flows), "flow")}) +
         labelled("Cost", {with_commas(result.cost)}) + search_lines(options, result.report) +
         labelled("Places", places_shown(result.assignment));
}

std::string to_json(const Solved& solved) {
  const auto& [problem, options, result] = solved;
  const SearchReport& report = result.report;
  std::string text = fmt::format("{{\n  \"version\": {}", kFileVersion);
  const auto add = [&](std::string_view key, const auto& value) {
    text += fmt::format(",\n  \"{}\": {}", key, value);
  };
  add("cost", result.cost);
  add("items", problem.items);
  add("places", problem.places());
  add("policy", json_text(option_word(options.policy)));
  add("seed", options.seed);
  add("backend", json_text(report.backend == Backend::kCuda ? "cuda" : "cpu"));
  add("backend_reason", json_text(report.backend_reason));
  add("device", json_text(report.device));
  add("threads", report.threads);
  add("rounds", report.rounds);
  add("iterations", report.iterations);
  add("interrupted", report.cancelled);
  add("solve_ms", fmt::format("{:.3f}", report.solve_ms));
  add("startup_ms", fmt::format("{:.3f}", report.startup_ms));
  add("assignment", fmt::format("[{}]", fmt::join(result.assignment, ",")));
  return text + "\n}\n";
}

Command solve_command() {
  return {.name = "solve",
          .summary = "Solve any quadratic assignment problem, from JSON or a QAPLIB file",
          .usage = "--problem FILE [OPTION...]",
          .examples = R"(  podfit solve --problem data/problems/services.json
  podfit solve --problem data/problems/services.json --effort best --out assignment.json
)",
          .groups = {{"Problem", {{"problem", "FILE", "Flows, distances and capacities"}}},
                     search_options(),
                     output_options()},
          .run = run_solve};
}

}  // namespace podfit
