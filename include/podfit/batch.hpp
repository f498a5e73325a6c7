#pragma once

#include <exception>
#include <variant>

#include "podfit/place_for_time.hpp"
#include "podfit/solver.hpp"

namespace podfit {
#pragma GCC visibility push(default)

// The arguments of `Solver::place`, `solve` and `repair`. What they point to must outlive the call.

struct PlaceRequest {
  const Cluster* cluster = nullptr;
  const Job* job = nullptr;
  SearchOptions options;
};

struct SolveRequest {
  const AssignmentProblem* problem = nullptr;
  SearchOptions options;
};

struct RepairRequest {
  const Cluster* cluster = nullptr;
  const Job* job = nullptr;
  const Breakdown* breakdown = nullptr;
  SearchOptions options;
};

/// Those of `place_balanced` or `place_for_time`.
struct TimedRequest : PlaceRequest {
  TimeModel model;
  Objective objective = Objective::kBalanced;  ///< or `kTime`
};

struct Request : std::variant<PlaceRequest, SolveRequest, RepairRequest, TimedRequest> {
  using variant::variant;
};

/// The result of a request, or what it would have thrown by itself.
struct Answer
    : std::variant<PlaceResult, SolveResult, RepairResult, std::exception_ptr, TimedResult> {
  using variant::variant;

  [[nodiscard]] bool has_failed() const {
    return std::holds_alternative<std::exception_ptr>(*this);
  }

  /// Throws the request's error, if it has failed.
  template <typename Result>
  [[nodiscard]] const Result& get() const {
    if (has_failed()) std::rethrow_exception(std::get<std::exception_ptr>(*this));
    return std::get<Result>(*this);
  }
};

/// The cost of one placement, or why it is not feasible.
struct Score {
  Cost cost = 0;
  std::exception_ptr error;
};

#pragma GCC visibility pop
}  // namespace podfit
