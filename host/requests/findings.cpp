#include "requests/findings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <chrono>
#include <future>

#include "core/text.hpp"
#include "core/with_context.hpp"
#include "formats/json_literal.hpp"
#include "podfit/bound.hpp"
#include "requests/json_options.hpp"
#include "requests/recall.hpp"
#include "requests/run.hpp"
#include "requests/time_model.hpp"

namespace podfit::detail::requests {
namespace {

/// `recount` throws InputError if the search's result is not feasible.
void check_reported_cost(Cost reported, const std::function<Cost()>& recount) {
  try {
    const Cost cost = recount();
    if (cost == reported) return;
    throw Error(fmt::format(
        "internal error: the search reports a cost of {}, but a recount gives {}", reported, cost));
  } catch (const InputError& error) {
    throw Error(fmt::format("internal error: the search's result is wrong: {}", error.what()));
  }
}

report::Estimated estimated(const Call& call, const Placement& placement, std::size_t job = 0) {
  const SettledJob& settled = *call.jobs[job].settled;
  const TimeModel model = time_model(call.options, settled);
  return {model, estimate_time(*call.cluster, settled.job, placement, model)};
}

report::Evaluated described(const Call& call, const Placement& placement, Evaluation evaluation,
                            std::size_t job = 0) {
  report::Evaluated evaluated = uncounted(call, placement, job);
  evaluated.evaluation = std::move(evaluation);
  evaluated.time = estimated(call, placement, job);
  return evaluated;
}

/// An estimate gives such a Pod a trickle, so that a search can tell bad from worse.
void refuse_portless_pods(const Cluster& cluster, const TimeEstimate& estimate) {
  for (const UplinkLoad& uplink : estimate.uplinks) {
    const Pod& pod = cluster.pods()[uplink.first_pod];
    if (!pod.optics || pod.optics->ports > 0) continue;
    throw InputError(
        fmt::format("Pod {} has no ports, so its transfers have no path", quote(pod.name)));
  }
}

/// On a thread of its own if one is spare, and the job large enough to gain. Otherwise, or if no
/// thread can be started, on demand.
auto aside(const Job& job, bool has_spare_thread, const auto& work) {
  constexpr int kFewestRanks = 1 << 15;
  const bool gains = has_spare_thread && job.ranks >= kFewestRanks;
  return std::async(gains ? std::launch::async | std::launch::deferred : std::launch::deferred,
                    work);
}

std::string plain_json(const Call& call, const Reply& reply) {
  if (reply.has_failed()) std::rethrow_exception(std::get<std::exception_ptr>(reply));
  switch (call.kind) {
    case CallKind::kPlace:
      return report::to_json(placed_of(call, reply));
    case CallKind::kJoint:
      return report::to_json(jointly_placed_of(call, reply));
    case CallKind::kEvaluate:
      return report::to_json(evaluated_of(call, reply));
    case CallKind::kRepair:
      return report::to_json(repaired_of(call, reply));
    case CallKind::kSolve:
      return report::to_json(solved_of(call, reply));
    case CallKind::kReplay:
      break;
  }
  return std::get<ReplayReport>(reply).json;
}

}  // namespace

Evaluation verify(const Cluster& cluster, const Job& job, const Placement& placement, Cost cost) {
  Evaluation evaluation;
  check_reported_cost(cost, [&] {
    evaluation = evaluate(cluster, job, placement);
    return evaluation.traffic.cost;
  });
  return evaluation;
}

report::Evaluated uncounted(const Call& call, const Placement& placement, std::size_t job) {
  const auto& [settled, remembered] = call.jobs[job];
  return {.cluster = *call.cluster,
          .job = settled->spec,
          .placement = placement,
          .remembered = with_rules(remembered, call.options.search.rules)};
}

report::Evaluated evaluated_of(const Call& call, const Reply& reply) {
  const Placement& placement = *reply.placement();
  const auto* counted = std::get_if<CountedPlacement>(&reply);
  if (counted != nullptr && counted->evaluation) {
    report::Evaluated evaluated = described(call, placement, *counted->evaluation);
    with_context(call.source,
                 [&] { refuse_portless_pods(*call.cluster, evaluated.time.value().estimate); });
    return evaluated;
  }
  return described(call, placement,
                   verify(*call.cluster, call.jobs.front().settled->job, placement, reply.cost()));
}

report::Placed placed_of(const Call& call, const Reply& reply) {
  const auto* timed = std::get_if<TimedResult>(&reply);
  const PlaceResult& result = timed != nullptr ? timed->placed : std::get<PlaceResult>(reply);
  const Job& job = call.jobs.front().settled->job;
  const int threads = result.report.threads;
  auto estimate = aside(job, threads > 1, [&] { return estimated(call, result.placement); });
  auto timed_bound = aside(job, threads > 2, [&] {
    const auto start = std::chrono::steady_clock::now();
    const Cost bound = lower_bound(*call.cluster, job);
    return std::pair(
        bound, std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start));
  });
  report::Evaluated evaluated = uncounted(call, result.placement);
  evaluated.evaluation = verify(*call.cluster, job, result.placement, result.cost);
  const auto [bound, time] = timed_bound.get();
  evaluated.time = estimate.get();
  const std::optional<ForBytes> for_bytes = timed != nullptr ? timed->for_bytes : reply.for_bytes;
  return {
      .evaluated = std::move(evaluated),
      .options = call.options.search,
      .report = result.report,
      .best_fit_cost = result.best_fit_cost,
      .lower_bound = bound,
      .bound_ms = time.count(),
      .objective = for_bytes && for_bytes->is_compared ? call.options.objective : Objective::kBytes,
      .for_bytes = for_bytes,
      .in_turn_cost = reply.in_turn_cost};
}

report::JointlyPlaced jointly_placed_of(const Call& call, const Reply& reply) {
  const auto& result = std::get<JointResult>(reply);
  report::JointlyPlaced placed{.options = call.options.search, .result = result};
  for (std::size_t job = 0; job < call.jobs.size(); ++job) {
    const Placement& placement = result.placements[job];
    placed.jobs.push_back(described(
        call, placement,
        verify(*call.cluster, call.jobs[job].settled->job, placement, result.costs[job]), job));
  }
  return placed;
}

report::Repaired repaired_of(const Call& call, const Reply& reply) {
  return {evaluated_of(call, reply), call.options.search, std::get<RepairResult>(reply)};
}

report::Solved solved_of(const Call& call, const Reply& reply) {
  const auto& result = std::get<SolveResult>(reply);
  check_reported_cost(result.cost,
                      [&] { return assignment_cost(*call.problem, result.assignment); });
  return {*call.problem, call.options.search, result};
}

std::string json_with_warnings(const Call& call, const Reply& reply,
                               std::vector<std::string> warnings) {
  std::string json = plain_json(call, reply);
  warnings.insert(warnings.end(), call.warnings.begin(), call.warnings.end());
  if (call.kind == CallKind::kEvaluate && call.cluster->is_optical()) {
    warnings.emplace_back(
        "the ports are timed as one packet switch's; the command 'podfit evaluate' times slots");
  }
  if (warnings.empty()) return json;
  for (std::string& warning : warnings)
    warning = formats::json_literal(printable(in_keys(warning)));
  return json.insert(1, fmt::format("\n  \"warnings\": [{}],", fmt::join(warnings, ", ")));
}

}  // namespace podfit::detail::requests

namespace podfit {

std::string to_json(const Call& call, const Reply& reply) {
  return detail::requests::json_with_warnings(call, reply, {});
}

}  // namespace podfit
