#include <fmt/format.h>

#include <set>

#include "core/kinds.hpp"
#include "core/text.hpp"
#include "formats/in_memory.hpp"
#include "model/dispatchers.hpp"
#include "podfit/call.hpp"
#include "requests/json_options.hpp"
#include "requests/recall.hpp"
#include "requests/replay.hpp"
#include "requests/time_model.hpp"
#include "solver/calls.hpp"

namespace podfit {
namespace {

using namespace detail;
using namespace detail::requests;

Call new_call(CallKind kind, CallOptions options, SharedCluster cluster) {
  if (options.objective == Objective::kTime && kind != CallKind::kEvaluate) {
    if (kind != CallKind::kPlace && kind != CallKind::kReplay) {
      throw InputError("--objective time is only for 'place', with one job");
    }
    solver::check_policy_for_time(options.search.policy);
  }
  const Rules& rules = options.search.rules;
  if (cluster && !rules.nodes.empty()) {
    cluster = std::make_shared<Cluster>(as_allocated(*cluster, rules));
  }
  if (cluster) check_assumed_hardware(options, *cluster);
  return {.kind = kind, .options = std::move(options), .cluster = std::move(cluster)};
}

void check_jobs(Call& call) {
  check_overlap(call);
  const Accelerator& device = call.options.accelerator;
  bool has_model = false;
  for (const Call::Member& member : call.jobs) {
    const auto* job = std::get_if<ModelJob>(&member.settled->spec.job);
    if (job == nullptr) continue;
    has_model = true;
    if (job->precision == Precision::kFp8 && !device.has_fp8) {
      throw InputError(fmt::format("the device {} has no fp8", printable(device.name)));
    }
    if (auto warning = model::dispatcher_warning(*job, member.settled->job.ranks_per_node))
      call.warnings.push_back(*std::move(warning));
  }
  const Accelerator usual;
  if (!has_model &&
      (device.peak_tflops != usual.peak_tflops || device.efficiency != usual.efficiency)) {
    call.warnings.emplace_back(
        "a job that states its traffic has no model to compute, so --peak-tflops, "
        "--compute-efficiency and the compute of --device have no effect");
  }
}

Call with_job(Call call, const SharedJob& job, StoredPlacement stored) {
  call.jobs = {{job.settle(stored.placement.ranks_per_node, call.options.hardware),
                std::move(stored.remembered)}};
  call.given.placement = std::move(stored.placement);
  call.source = std::move(stored.source);
  check_jobs(call);
  return call;
}

void add_kinds(std::set<std::string_view>& kinds, const Call::Member& member) {
  for (const Kind& kind : kinds_of(member.settled->job)) kinds.insert(kind.name);
}

}  // namespace

StoredPlacement read_stored_placement(const std::filesystem::path& path, const Cluster& cluster,
                                      const SharedJob& job) {
  const formats::JsonDocument document(path);
  return {formats::read_placement(document.root(), cluster, job.task_size(cluster)),
          read_remembered(document.root()), printable(path.string())};
}

Call place_call(SharedCluster cluster, const SharedJob& job, CallOptions options) {
  Call call = new_call(CallKind::kPlace, std::move(options), std::move(cluster));
  if (job.spec().roles && call.options.objective == Objective::kTime) {
    throw InputError("--objective time is not for a job with roles, which has no one iteration");
  }
  call.jobs = {{job.settle(call.cluster->usual_node_size(), call.options.hardware)}};
  check_jobs(call);
  return call;
}

Call joint_call(SharedCluster cluster, const std::vector<JointJob>& jobs, CallOptions options) {
  if (!options.search.rules.pins.empty()) throw InputError("--pin is for one job alone");
  Call call = new_call(CallKind::kJoint, std::move(options), std::move(cluster));
  std::set<std::string_view> all_kinds;
  for (const JointJob& one : jobs) {
    add_kinds(all_kinds, call.jobs.emplace_back(Call::Member{one.job.settle(
                             call.cluster->usual_node_size(), call.options.hardware)}));
  }
  for (auto given = jobs.begin(); Call::Member& member : call.jobs) {
    std::set<std::string_view> own_kinds;
    add_kinds(own_kinds, member);
    Rules shared = call.options.search.rules;
    // A kind that no job has stays, to be refused.
    std::erase_if(shared.keep, [&](const Keep& keep) {
      return !own_kinds.contains(keep.kind) && all_kinds.contains(keep.kind);
    });
    member.remembered = with_rules({std::move(shared)}, given++->rules);
  }
  call.options.search.rules = {};
  check_jobs(call);
  return call;
}

Call evaluate_call(SharedCluster cluster, const SharedJob& job, StoredPlacement stored,
                   CallOptions options) {
  return with_job(new_call(CallKind::kEvaluate, std::move(options), std::move(cluster)), job,
                  std::move(stored));
}

Call repair_call(const Cluster& cluster, const SharedJob& job, StoredPlacement stored,
                 std::vector<std::string> failed, int max_moves, CallOptions options) {
  Call call =
      with_job(new_call(CallKind::kRepair, std::move(options), nullptr), job, std::move(stored));
  call.given.failed = std::move(failed);
  call.given.max_moves = max_moves;
  recall_repair(cluster, call);
  if (cluster.is_optical())
    call.warnings.emplace_back("a repair drops any slots; 'podfit circuits' designs new ones");
  return call;
}

Call solve_call(std::shared_ptr<const AssignmentProblem> problem, CallOptions options) {
  Call call = new_call(CallKind::kSolve, std::move(options), nullptr);
  call.problem = std::move(problem);
  return call;
}

Call replay_call(SharedCluster cluster, ReplayInputs inputs, CallOptions options) {
  static_cast<void>(checked_replay_options(inputs, options));
  Call call = new_call(CallKind::kReplay, std::move(options), std::move(cluster));
  call.replay = std::make_shared<ReplayInputs>(std::move(inputs));
  return call;
}

}  // namespace podfit
