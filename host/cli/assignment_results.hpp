#pragma once

#include <string>

#include "podfit/solver.hpp"

// `Output` finds only the writers that are declared before `cli/output.hpp`.
namespace podfit {

struct Solved {
  const AssignmentProblem& problem;
  const SearchOptions& options;
  const SolveResult& result;
};

[[nodiscard]] std::string to_table(const Solved& solved);
[[nodiscard]] std::string to_json(const Solved& solved);

}  // namespace podfit
