#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "podfit/assignment.hpp"
#include "podfit/cluster.hpp"
#include "podfit/job.hpp"
#include "podfit/placement.hpp"
#include "podfit/repair.hpp"
#include "podfit/rules.hpp"

namespace podfit {
#pragma GCC visibility push(default)

/// A count of work, not a time. Each effort continues the one below it.
enum class Effort : std::uint8_t { kFast, kNormal, kBest, kMax };

enum class Policy : std::uint8_t {
  kSearch,    ///< Best-Fit, shape, swap search, refinement
  kTwoStage,  ///< Best-Fit, then steepest descent over swaps
  kBestFit,   ///< Best-Fit over whole blocks, ranks in order
  kFirstFit,  ///< Pods in name order, ranks in order
  // Other schedulers' rules, each with the slice or segment size that costs least.
  kKueue,       ///< Kueue's Best-Fit
  kSlurmTree,   ///< Slurm's topology/tree
  kSlurmBlock,  ///< Slurm's topology/block with segments, which may throw WouldWaitError
  kArnold,      ///< whole groups packed for the least spread, in the style of Arnold
};

/// Where the search runs. Every choice gives the same placement.
enum class Backend : std::uint8_t {
  kAuto,       ///< the GPU where it pays and works, otherwise the CPU
  kCpu,        ///< threads and SIMD
  kCuda,       ///< the GPU, or a DeviceError
  kReference,  ///< plain scalar loops: the definition of the right answer
};

struct Progress {
  std::int64_t rounds = 0;
  Cost cost = 0;  ///< the best so far
  double seconds = 0;
};

struct SearchOptions {
  Policy policy = Policy::kSearch;
  /// Unset means `kNormal`, or a search without end if `time_limit` or `rounds` is set.
  std::optional<Effort> effort;
  Backend backend = Backend::kAuto;
  std::uint64_t seed = 0;
  std::optional<double> time_limit;    ///< seconds
  std::optional<std::int64_t> rounds;  ///< stop after this many, which replays a timed search
  std::optional<int> starts;           ///< starts a round, in place of the effort's own number
  /// Once this is true the search ends and returns its best placement so far.
  const std::atomic<bool>* cancel = nullptr;
  /// Called on the calling thread as rounds are finished: after each, or after several.
  std::function<void(const Progress&)> on_progress;
  Rules rules;  ///< for placements; `solve` takes none
  /// The search ends by then too. Unlike `time_limit`, it never makes a search longer.
  std::optional<std::chrono::steady_clock::time_point> deadline;
  /// A warm start for `place` by `Policy::kSearch`. If it is feasible and meets the rules, the
  /// result costs no more, and is this very placement unless it costs less. Otherwise it is a hint.
  std::optional<Placement> start;
  /// The same for `solve`, by any policy that searches. It must be feasible.
  std::vector<int> start_assignment;
  /// A Pod's tasks fill its nodes in rank order, as some launchers need, and not by their traffic.
  /// To keep each node's ranks consecutive, it may cost more than a baseline or `start`.
  bool in_order = false;
};

/// How a search went.
struct SearchReport {
  Backend backend = Backend::kCpu;  ///< the one that finished the search; never `kAuto`
  std::string device;               ///< the GPU's name, or the CPU's instruction set
  std::string backend_reason;       ///< why `kAuto` used the CPU; otherwise empty
  int threads = 1;
  std::int64_t rounds = 0;
  std::int64_t iterations = 0;  ///< of the swap search, over all starts
  bool cancelled = false;
  double solve_ms = 0;    ///< from the parsed inputs to the result, less `startup_ms`
  double startup_ms = 0;  ///< starting CUDA, where this call had to
};

struct PlaceResult {
  Placement placement;
  Cost cost = 0;
  Cost best_fit_cost = 0;  ///< what `Policy::kBestFit` costs on the same input
  SearchReport report;
};

struct RepairResult {
  Placement placement;
  Cost cost = 0;
  Cost old_cost = 0;            ///< before the failure
  std::vector<TaskMove> moves;  ///< in task order
  SearchReport report;
};

struct SolveResult {
  std::vector<int> assignment;  ///< the place of each item
  Cost cost = 0;
  SearchReport report;
};

// In podfit/batch.hpp, podfit/circuits.hpp and podfit/joint.hpp.
struct CircuitRequest;
struct CircuitResult;
struct Request;
struct Answer;
struct Score;
struct Tenant;
struct JointResult;

/// Owns the threads and the GPU's buffers, which later calls reuse. One call at a time.
class Solver {
 public:
  /// 0 threads means one for each core that the process may use.
  explicit Solver(int threads = 0);
  ~Solver();
  Solver(Solver&&) noexcept;
  Solver& operator=(Solver&&) noexcept;
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;

  /// Throws InputError, NoFitError (a RuleError if a rule is why), or with `Backend::kCuda`
  /// DeviceError. With `Rules::nodes`, the result is feasible on the cluster `as_allocated`.
  [[nodiscard]] PlaceResult place(const Cluster& cluster, const Job& job,
                                  const SearchOptions& options = {});

  /// Moves the tasks of failed nodes, under the options' rules. The policy must be `kSearch`.
  /// Throws as `place` does.
  [[nodiscard]] RepairResult repair(const Cluster& cluster, const Job& job,
                                    const Breakdown& breakdown, const SearchOptions& options = {});

  /// Throws as `place` does. The policies that are other schedulers' rules are an InputError.
  [[nodiscard]] SolveResult solve(const AssignmentProblem& problem,
                                  const SearchOptions& options = {});

  /// Places several jobs on one cluster at the least total cost. `options` serve them all, and have
  /// no rules or start of their own. Throws as `place` does.
  [[nodiscard]] JointResult place_jointly(const Cluster& cluster, std::span<const Tenant> tenants,
                                          const SearchOptions& options = {});

  /// Chooses nodes and a schedule of circuits for the least sum of the iteration's time and its
  /// late time. With compute up to 20% early or late, it is no slower than the best baseline is
  /// then. Throws as `place` does, and NoFitError if the ports cannot connect the job.
  [[nodiscard]] CircuitResult design_circuits(const CircuitRequest& request);

  /// Many requests at once. Each answer is what its request gets alone, and one that fails does so
  /// alone. They share the threads, and on GPUs the launches. A time limit counts from when its own
  /// search starts, and `on_progress` may be called on any thread.
  [[nodiscard]] std::vector<Answer> run(std::span<const Request> requests);

  /// The costs of many placements of one job.
  [[nodiscard]] std::vector<Score> score(const Cluster& cluster, const Job& job,
                                         std::span<const Placement> placements,
                                         Backend backend = Backend::kAuto);

 private:
  struct [[gnu::visibility("hidden")]] State;
  std::unique_ptr<State> state_;
};

#pragma GCC visibility pop
}  // namespace podfit
