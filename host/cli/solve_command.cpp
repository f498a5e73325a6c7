#include <fmt/format.h>

#include <algorithm>
#include <ostream>

#include "cli/command.hpp"
#include "cli/interrupt.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "cli/search_options.hpp"
#include "podfit/error.hpp"

namespace podfit {
namespace {

SolveResult solve_until_interrupted(Solver solver, const AssignmentProblem& problem,
                                    SearchOptions options, const Console& console) {
  ProgressLine line(console.err);
  watch_search(options, line, console);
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
  if (!arguments.text("problem"))
    throw InputError("give a problem's FILE; see 'podfit solve --help'");
  const Output<Solved> output(arguments);
  const SearchOptions options = read_search_options(arguments);
  const int threads = read_threads(arguments);
  const AssignmentProblem problem = read_assignment_problem(arguments.required("problem"));

  const InterruptGuard guard;
  const SolveResult result = solve_until_interrupted(Solver(threads), problem, options, console);
  if (result.report.cancelled) console.err << "podfit: interrupted; this is the best so far\n";
  verify(problem, result);
  output.deliver({problem, options, result}, console.out);
}

}  // namespace

Command solve_command() {
  OptionGroup search = search_options();
  std::ranges::find(search.options, "policy", &Option::name)->help =
      "search (default), two-stage, best-fit or first-fit";
  return {.name = "solve",
          .summary = "Solve any quadratic assignment problem, from JSON or a QAPLIB file",
          .usage = "FILE [OPTION...]",
          .examples = R"(  podfit solve data/problems/services.json
  podfit solve data/problems/services.json --effort best --out assignment.json
)",
          .groups = {{"Problem", {{"problem", "FILE", "Another way to give FILE"}}},
                     std::move(search),
                     output_options()},
          .run = run_solve,
          .operand = "problem"};
}

}  // namespace podfit
