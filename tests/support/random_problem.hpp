#pragma once

#include <cstdint>

#include "podfit/assignment.hpp"

namespace podfit {

struct ProblemRecipe {
  int items = 6;
  int places = 3;
  int spare = 0;  ///< room beyond what the items need
  int flows_per_item = 3;
  Cost largest = 9;  ///< of the weights and the linear costs, which have either sign
  bool has_symmetric_flows = false;
  bool has_symmetric_distances = false;
};

/// It has loops, repeated flows, a diagonal, negative numbers, and uneven capacities, unless there
/// is only one item's room for each place.
[[nodiscard]] AssignmentProblem random_problem(std::uint64_t seed, const ProblemRecipe& recipe);

}  // namespace podfit
