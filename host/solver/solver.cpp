#include "podfit/solver.hpp"

#include "podfit/limits.hpp"
#include "solver/batches/batches.hpp"

namespace podfit {

using namespace detail::solver;

struct Solver::State {
  explicit State(int threads) : searcher(threads, gpu_pool) {}

  auto run(const auto& request, const Forecast& forecast) {
    return run_alone(request, forecast, searcher, gpu_pool);
  }
  auto run(const auto& request) { return run(request, forecast_of(request)); }

  GpuPool gpu_pool{GpuSource::of_process()};
  Searcher searcher;
};

Solver::Solver(int threads) {
  check_range("threads", threads, 0, limits::kThreads);
  state_ = std::make_unique<State>(threads);
}

Solver::~Solver() = default;
Solver::Solver(Solver&&) noexcept = default;
Solver& Solver::operator=(Solver&&) noexcept = default;

PlaceResult Solver::place(const Cluster& cluster, const Job& job, const SearchOptions& options) {
  return state_->run(PlaceRequest{&cluster, &job, options});
}

RepairResult Solver::repair(const Cluster& cluster, const Job& job, const Breakdown& breakdown,
                            const SearchOptions& options) {
  return state_->run(RepairRequest{&cluster, &job, &breakdown, options});
}

SolveResult Solver::solve(const AssignmentProblem& problem, const SearchOptions& options) {
  return state_->run(SolveRequest{&problem, options});
}

JointResult Solver::place_jointly(const Cluster& cluster, std::span<const Tenant> tenants,
                                  const SearchOptions& options) {
  return state_->run(JointRequest{cluster, tenants, options}, Forecast{});
}

/// No measurement says that a GPU gains here, so `Backend::kAuto` stays on the CPU.
CircuitResult Solver::design_circuits(const CircuitRequest& request) {
  return state_->searcher.run(request, /*gpu_pays=*/false);
}

std::vector<Answer> Solver::run(std::span<const Request> requests) {
  return run_batch(requests, state_->searcher, state_->gpu_pool);
}

std::vector<Score> Solver::score(const Cluster& cluster, const Job& job,
                                 std::span<const Placement> placements, Backend backend) {
  return score_batch(cluster, job, placements, backend, state_->searcher.pool, state_->gpu_pool);
}

}  // namespace podfit
