#pragma once

#include <cstdint>
#include <exception>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "podfit/evaluate.hpp"
#include "podfit/files.hpp"
#include "podfit/joint.hpp"
#include "podfit/place_for_time.hpp"
#include "podfit/replay.hpp"

// Whole requests, as the command line, C, Python and the service make them: checked, searched for,
// recounted and written by the same code. Inputs are shared and never change. As in the rest of the
// C++ library, a message about a rule names it by its flag.
namespace podfit {
#pragma GCC visibility push(default)

struct CallOptions {
  SearchOptions search;
  /// `kBalanced` serves the search for one model job. For any other call it means `kBytes`.
  Objective objective = Objective::kBalanced;
  Hardware hardware;
  std::map<std::string, double> overlap;  ///< as in `JobSchedule`
  Accelerator accelerator = {};
  bool is_hardware_assumed = false;  ///< it came with the device, so the cluster must suit it
};

/// From the JSON object of docs/serve.md. Throws InputError.
[[nodiscard]] CallOptions parse_call_options(std::string_view json);

using SharedCluster = std::shared_ptr<const Cluster>;

/// A job whose task size is known, with its traffic.
struct SettledJob {
  JobSpec spec;
  Job job;
};

/// A job as the user gave it. Copies are cheap, and threads may share them.
class SharedJob {
 public:
  explicit SharedJob(JobSpec spec);

  [[nodiscard]] const JobSpec& spec() const;
  /// Its own ranks per node, or else a whole node.
  [[nodiscard]] int task_size(const Cluster& cluster) const;
  /// `ranks_per_node` serves a job that left it open. The last answer is kept.
  [[nodiscard]] std::shared_ptr<const SettledJob> settle(int ranks_per_node) const;
  /// The same, with its traffic as it costs on that hardware.
  [[nodiscard]] std::shared_ptr<const SettledJob> settle(int ranks_per_node,
                                                         const Hardware& hardware) const;

 private:
  struct [[gnu::visibility("hidden")]] State;
  std::shared_ptr<State> state_;
};

struct JointJob {
  SharedJob job;
  Rules rules;  ///< these win over the call's
};

/// All that a placement's file holds.
struct StoredPlacement {
  Placement placement;
  Remembered remembered;
  std::string source = "placement";  ///< for messages
};

[[nodiscard]] StoredPlacement read_stored_placement(const std::filesystem::path& path,
                                                    const Cluster& cluster, const SharedJob& job);

struct ReplayInputs {
  std::filesystem::path trace;  ///< read when the call runs
  std::string columns;
  bool presets_only = false;  ///< a trace that names a model's config.json is refused
  ReplayOptions options;      ///< but for the search, the hardware and the objective
};

enum class CallKind : std::uint8_t { kPlace, kJoint, kEvaluate, kRepair, kSolve, kReplay };

/// A checked request, made by one of the functions below. Afterwards, change only the search's
/// start, deadline, `cancel` and `on_progress`.
struct Call {
  struct Member {
    std::shared_ptr<const SettledJob> settled;
    Remembered remembered;
  };

  CallKind kind = CallKind::kPlace;
  CallOptions options;
  SharedCluster cluster;  ///< as the jobs see it, after `Rules::nodes` and any failures
  std::vector<Member> jobs;
  Breakdown given;     ///< what to repair, or in its `placement` what to evaluate
  std::string source;  ///< of that placement
  std::shared_ptr<const AssignmentProblem> problem;
  std::shared_ptr<const ReplayInputs> replay;
  std::vector<std::string> warnings;
};

// These throw InputError.

[[nodiscard]] Call place_call(SharedCluster cluster, const SharedJob& job,
                              CallOptions options = {});
/// The options' rules bind every job, and a `Keep` those that have its kind.
[[nodiscard]] Call joint_call(SharedCluster cluster, const std::vector<JointJob>& jobs,
                              CallOptions options = {});
/// Running it throws an unproven RuleError if the placement breaks one of the options' rules.
[[nodiscard]] Call evaluate_call(SharedCluster cluster, const SharedJob& job,
                                 StoredPlacement stored, CallOptions options = {});
/// It keeps to what the placement remembers, unless the options' rules replace that.
[[nodiscard]] Call repair_call(const Cluster& cluster, const SharedJob& job, StoredPlacement stored,
                               std::vector<std::string> failed, int max_moves = 0,
                               CallOptions options = {});
[[nodiscard]] Call solve_call(std::shared_ptr<const AssignmentProblem> problem,
                              CallOptions options = {});
[[nodiscard]] Call replay_call(SharedCluster cluster, ReplayInputs inputs,
                               CallOptions options = {});

struct CountedPlacement {
  Placement placement;
  Cost cost = 0;
  std::optional<Evaluation> evaluation = std::nullopt;  ///< if the cost came from one
};

/// What is kept of a replay, whose trace and jobs may take gigabytes.
struct ReplayReport {
  Cost cost = 0;  ///< it stops at 2^63 - 1, while the JSON's is exact
  SearchReport report;
  std::string json;
};

/// The result of a call, or in a batch what it would have thrown by itself.
struct Reply : std::variant<std::exception_ptr, PlaceResult, TimedResult, JointResult,
                            CountedPlacement, RepairResult, SolveResult, ReplayReport> {
  using variant::variant;

  /// Beside the `PlaceResult` of a search for `Objective::kBalanced`.
  std::optional<ForBytes> for_bytes = std::nullopt;
  /// Beside that of a job with roles: the cost of placing each alone, if that is feasible.
  std::optional<Cost> in_turn_cost = std::nullopt;

  [[nodiscard]] bool has_failed() const { return index() == 0; }

  // These throw the call's error, if it has failed.

  [[nodiscard]] Cost cost() const;
  /// Null if there was no search.
  [[nodiscard]] const SearchReport* report() const;
  /// Null unless it places one job.
  [[nodiscard]] const Placement* placement() const;
};

[[nodiscard]] Reply run(Solver& solver, const Call& call);

/// Each reply is what its call gets alone. Those that `Solver::run` takes share a batch.
[[nodiscard]] std::vector<Reply> run_calls(Solver& solver, const std::vector<const Call*>& calls);

/// What the command prints with `--format json`, and any warnings. The recount, the lower bound and
/// the estimate of time are worked out only now.
[[nodiscard]] std::string to_json(const Call& call, const Reply& reply);

#pragma GCC visibility pop
}  // namespace podfit
