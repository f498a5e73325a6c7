#pragma once

#include <functional>
#include <string>

#include "podfit/generate.hpp"
#include "podfit/place_for_time.hpp"
#include "podfit/solver.hpp"
#include "podfit/timing.hpp"

namespace podfit::detail::cli {

/// A case, and what an estimate of its communication time assumes.
struct BenchInputs : GeneratedCase {
  TimeModel time_model;
};

struct MethodAnswer {
  PlaceResult result;
  bool is_proven = false;  ///< the method has shown that no placement costs less
};

/// One way to place a job. Those that differ only in `backend` must give the same placement.
struct Method {
  std::string policy;
  std::string effort;  ///< empty where there is none to choose
  std::string backend;
  Objective objective = Objective::kBytes;
  /// Otherwise it runs once, with no warm-up, and need agree with nothing.
  bool is_repeatable = true;
  bool is_in_process = true;  ///< otherwise its memory cannot be seen
  bool is_baseline = false;   ///< a policy other than the search, and not a peer
  std::function<MethodAnswer(Solver&, const BenchInputs&)> place;

  /// "normal", "two-stage", "fast for time" or "best on cuda".
  [[nodiscard]] std::string label() const {
    std::string name = effort.empty() ? policy : effort;
    if (objective == Objective::kTime) name += " for time";
    if (objective == Objective::kBalanced) name += " balanced";
    return backend.empty() || backend == "cpu" ? name : name + " on " + backend;
  }
};

}  // namespace podfit::detail::cli
