#include "podfit/solver.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/saturating.hpp"
#include "core/text.hpp"
#include "podfit/error.hpp"
#include "podfit/limits.hpp"
#include "search/backends.hpp"
#include "search/policies.hpp"
#include "solve/solve.hpp"

namespace podfit {
namespace {

void check_range(std::string_view name, std::int64_t value, std::int64_t least, std::int64_t most) {
  if (value >= least && value <= most) return;
  throw InputError(
      fmt::format("{} is {}; it must be from {} to {}", name, value, least, with_commas(most)));
}

void validate(const SearchOptions& options) {
  if (options.starts) check_range("starts", *options.starts, 1, limits::kStarts);
  if (options.rounds) check_range("rounds", *options.rounds, 0, kMaxCost);
  if (options.time_limit && !(*options.time_limit >= 0)) {
    throw InputError(
        fmt::format("the time limit is {}; it must be 0 seconds or more", *options.time_limit));
  }
}

void check_cost_fits(const Cluster& cluster, const Job& job) {
  const Tier& dearest = *std::ranges::max_element(cluster.tiers(), {}, &Tier::cost);
  if (saturating_multiply(total_bytes(job), dearest.cost) <= kMaxCost) return;
  throw InputError(fmt::format(
      "the job's {} at the cost of tier {}, {}, could reach 2^62, so its cost would overflow",
      counted(total_bytes(job), "byte"), quote(dearest.name), dearest.cost));
}

}  // namespace

struct Solver::State {
  explicit State(int threads) : pool(threads), backends(pool) {}

  void describe(const Budget& budget, SearchReport& report) const {
    backends.describe(report);
    report.threads = pool.threads();
    report.rounds = budget.rounds();
    report.iterations = budget.iterations();
    report.cancelled = budget.is_cancelled();
    report.solve_ms = 1000 * budget.seconds();
  }

  ThreadPool pool;
  Backends backends;
};

Solver::Solver(int threads) {
  check_range("threads", threads, 0, limits::kThreads);
  state_ = std::make_unique<State>(threads);
}

Solver::~Solver() = default;
Solver::Solver(Solver&&) noexcept = default;
Solver& Solver::operator=(Solver&&) noexcept = default;

PlaceResult Solver::place(const Cluster& cluster, const Job& job, const SearchOptions& options) {
  Budget budget(options);
  validate(options);
  validate(job);
  check_cost_fits(cluster, job);
  state_->backends.choose(options, budget);

  PlaceResult result =
      apply_policy(cluster, job, options, {state_->backends, state_->pool, budget});
  state_->describe(budget, result.report);
  return result;
}

SolveResult Solver::solve(const AssignmentProblem& problem, const SearchOptions& options) {
  Budget budget(options);
  validate(options);
  check_solvable(problem, options.policy);
  state_->backends.choose(options, budget);

  SolveResult result = solve_assignment(problem, options, state_->backends, state_->pool, budget);
  state_->describe(budget, result.report);
  return result;
}

}  // namespace podfit
