#include "requests/run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "core/rules/feasibility.hpp"
#include "core/rules/names.hpp"
#include "core/with_context.hpp"
#include "podfit/batch.hpp"
#include "podfit/evaluate.hpp"
#include "requests/failure.hpp"
#include "requests/replay.hpp"
#include "requests/roles.hpp"
#include "requests/time_model.hpp"

namespace podfit {
namespace {

using namespace detail;
using namespace detail::requests;

const Job& job_of(const Call& call) {
  return call.jobs.front().settled->job;
}

std::int64_t most_free_in_a_fabric(const Cluster& cluster) {
  std::map<std::string_view, std::int64_t> free;
  std::int64_t most = 0;
  for (const Pod& pod : cluster.pods()) {
    std::int64_t& in_fabric = free[pod.fabric];
    for (const Node& node : pod.nodes) in_fabric += node.free;
    most = std::max(most, in_fabric);
  }
  return most;
}

std::exception_ptr with_advice(const Call& call, const std::exception_ptr& error) {
  const auto [kind, message] = classify(error);
  const bool is_rule = kind == FailureKind::kRulesImpossible || kind == FailureKind::kRulesNotMet;
  if (call.kind == CallKind::kRepair && is_rule && !call.jobs.front().remembered.rules.empty()) {
    return std::make_exception_ptr(RuleError(
        fmt::format("{}; {} remembers {}, which you can give anew, or drop with --forget or from "
                    "its key 'remembered'",
                    message, call.source, describe(call.jobs.front().remembered.rules)),
        kind == FailureKind::kRulesImpossible));
  }
  if (call.kind == CallKind::kPlace && kind == FailureKind::kNoFit &&
      most_free_in_a_fabric(*call.cluster) >= job_of(call).ranks) {
    return std::make_exception_ptr(
        NoFitError(fmt::format("{}; a smaller --ranks-per-node would fit", message)));
  }
  return error;
}

void refuse_broken(const Call& call, const Job& job, const Rules& rules,
                   const Placement& placement) {
  const std::vector<std::string> broken = broken_rules(*call.cluster, job, rules, placement);
  if (!broken.empty()) throw RuleError(call.source + " breaks " + broken.front(), false);
}

Request as_request(const Call& call) {
  const SearchOptions& options = call.options.search;
  if (call.kind == CallKind::kSolve) return SolveRequest{call.problem.get(), options};
  if (call.kind == CallKind::kRepair)
    return RepairRequest{call.cluster.get(), &job_of(call), &call.given, options};
  return placement_request({{call.cluster.get(), &job_of(call), options},
                            time_model(call.options, *call.jobs.front().settled),
                            call.options.objective});
}

Reply as_reply(const Call& call, Answer answer) {
  auto* timed = std::get_if<TimedResult>(&answer);
  if (timed == nullptr || call.options.objective == Objective::kTime)
    return std::visit([](auto& result) { return Reply(std::move(result)); }, answer);
  Reply reply(std::move(timed->placed));
  reply.for_bytes = timed->for_bytes;
  return reply;
}

Reply search_alone(Solver& solver, const Call& call) {
  const SearchOptions& options = call.options.search;
  switch (call.kind) {
    case CallKind::kPlace:
      if (!job_of(call).roles.empty())
        return place_roles(solver, *call.cluster, job_of(call), options);
      return as_reply(call, place_alone(solver, as_request(call)));
    case CallKind::kJoint: {
      std::vector<Tenant> tenants;
      tenants.reserve(call.jobs.size());
      for (const auto& [settled, remembered] : call.jobs) {
        tenants.push_back({&settled->job, remembered.rules});
      }
      return solver.place_jointly(*call.cluster, tenants, options);
    }
    case CallKind::kEvaluate:
      return count_placement(call);
    case CallKind::kRepair:
      return solver.repair(*call.cluster, job_of(call), call.given, options);
    case CallKind::kSolve:
      return solver.solve(*call.problem, options);
    case CallKind::kReplay:
      return report_replay(solver, call);
  }
  throw InputError("the call is of no known kind");
}

/// The parts that results have in common; null where one has none.
struct CommonParts {
  Cost cost = 0;
  const Placement* placement = nullptr;
  const SearchReport* report = nullptr;
};

struct CommonPartsOf {
  CommonParts operator()(const std::exception_ptr& error) const { std::rethrow_exception(error); }
  CommonParts operator()(const TimedResult& timed) const { return (*this)(timed.placed); }
  CommonParts operator()(const auto& result) const {
    CommonParts parts{result.cost};
    if constexpr (requires { result.placement; }) parts.placement = &result.placement;
    if constexpr (requires { result.report; }) parts.report = &result.report;
    return parts;
  }
};

}  // namespace

Cost Reply::cost() const {
  return std::visit(CommonPartsOf(), *this).cost;
}

const SearchReport* Reply::report() const {
  return std::visit(CommonPartsOf(), *this).report;
}

const Placement* Reply::placement() const {
  return std::visit(CommonPartsOf(), *this).placement;
}

Request requests::placement_request(TimedRequest asked) {
  const bool can_balance = asked.model.schedule.model && asked.options.policy == Policy::kSearch;
  if (asked.objective == Objective::kTime ||
      (asked.objective == Objective::kBalanced && can_balance))
    return asked;
  return PlaceRequest{asked.cluster, asked.job, std::move(asked.options)};
}

Answer requests::place_alone(Solver& solver, const Request& request) {
  if (const auto* plain = std::get_if<PlaceRequest>(&request))
    return solver.place(*plain->cluster, *plain->job, plain->options);
  return solver.run(std::span(&request, 1)).front().get<TimedResult>();
}

bool requests::joins_batches(const Call& call) {
  if (call.kind == CallKind::kPlace) {
    return call.options.objective != Objective::kTime && job_of(call).roles.empty();
  }
  return call.kind == CallKind::kRepair || call.kind == CallKind::kSolve;
}

void requests::check_given(const Call& call, const Placement& placement,
                           const std::function<void()>& count) {
  const Rules& rules = call.options.search.rules;
  if (!rules.nodes.empty()) {  // Any other node would pass for a full one.
    const Job sized{job_of(call).ranks, job_of(call).ranks_per_node};
    with_context(call.source, [&] { check_shape(*call.cluster, sized, placement); });
    refuse_broken(call, sized, {.nodes = rules.nodes}, placement);
  }
  count();
  refuse_broken(call, job_of(call), rules, placement);
}

CountedPlacement requests::count_placement(const Call& call) {
  CountedPlacement counted{call.given.placement};
  check_given(call, counted.placement, [&] {
    counted.evaluation = with_context(
        call.source, [&] { return evaluate(*call.cluster, job_of(call), counted.placement); });
    counted.cost = counted.evaluation->traffic.cost;
  });
  return counted;
}

Reply run(Solver& solver, const Call& call) {
  try {
    return search_alone(solver, call);
  } catch (const NoFitError&) {
    std::rethrow_exception(with_advice(call, std::current_exception()));
  }
}

std::vector<Reply> run_calls(Solver& solver, const std::vector<const Call*>& calls) {
  std::vector<Request> batch;
  for (const Call* call : calls) {
    if (joins_batches(*call)) batch.push_back(as_request(*call));
  }
  std::vector<Answer> answers = solver.run(batch);

  std::vector<Reply> replies(calls.size());
  auto answer = answers.begin();
  for (std::size_t at = 0; at < calls.size(); ++at) {
    Reply& reply = replies[at];
    try {
      reply = joins_batches(*calls[at]) ? as_reply(*calls[at], std::move(*answer++))
                                        : search_alone(solver, *calls[at]);
    } catch (...) {
      reply = std::current_exception();
    }
    if (auto* error = std::get_if<std::exception_ptr>(&reply)) {
      *error = with_advice(*calls[at], *error);
    }
  }
  return replies;
}

}  // namespace podfit
