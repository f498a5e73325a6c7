#include "serve/call_reader.hpp"

#include "formats/in_memory.hpp"
#include "podfit/limits.hpp"
#include "requests/field.hpp"
#include "requests/json_options.hpp"
#include "requests/recall.hpp"

namespace podfit::detail::serve {
namespace {

void allow_cluster_and(const formats::JsonValue& request, std::vector<std::string_view> keys) {
  keys.insert(keys.begin(), {"cluster", "state", "cluster_options", "options"});
  request.allow_keys(keys);
}

}  // namespace

PendingCall CallReader::read(CallKind kind, const formats::JsonValue& request) {
  if (kind == CallKind::kSolve) return read_solve(request);
  if (kind == CallKind::kJoint) return read_joint(request);
  if (kind == CallKind::kPlace) allow_cluster_and(request, {"job", "start"});
  if (kind == CallKind::kEvaluate) allow_cluster_and(request, {"job", "placement"});
  if (kind == CallKind::kRepair) {
    allow_cluster_and(request, {"job", "placement", "failed", "max_moves"});
  }
  return read_one_job(kind, request);
}

PendingCall CallReader::read_for_lease(const formats::JsonValue& request) {
  allow_cluster_and(request, {"job", "start", "ttl", "key"});
  return read_one_job(CallKind::kPlace, request);
}

CallOptions CallReader::read_options(const formats::JsonValue& request) {
  const auto object = request.find("options");
  if (!object) return {};
  sizes_.admit_hostlists(*object);
  CallOptions options = requests::read_call_options(*object);
  sizes_.admit(options.search);
  return options;
}

PendingCall CallReader::read_one_job(CallKind kind, const formats::JsonValue& request) {
  CallOptions options = read_options(request);
  const std::int64_t ranks = sizes_.admit_ranks(request.at("job"));
  const SharedJob job(formats::read_job_spec(request.at("job")));
  StoredPlacement stored;
  if (const auto placement = request.find("placement")) {
    if (const auto object = placement->find("remembered")) sizes_.admit_hostlists(*object);
    stored.remembered = requests::read_remembered(*placement);
  }
  const auto survey = read_survey(request, stored.remembered);
  const SharedCluster cluster(survey, &survey->cluster);
  sizes_.admit_search(*cluster);
  sizes_.admit_roles(job.spec(), *cluster);
  sizes_.admit(options.search.rules, ranks);
  // The call keeps the cluster as the job sees it, where that differs.
  if (kind == CallKind::kRepair || !options.search.rules.nodes.empty()) sizes_.admit(*cluster);
  if (kind != CallKind::kPlace) {
    stored.placement =
        formats::read_placement(request.at("placement"), *cluster, job.task_size(*cluster));
  }

  Call call;
  if (kind == CallKind::kPlace) {
    call = place_call(cluster, job, std::move(options));
  } else if (kind == CallKind::kEvaluate) {
    call = evaluate_call(cluster, job, std::move(stored), std::move(options));
  } else {
    const auto failed = request.find("failed");
    const auto most = request.find("max_moves");
    if (failed) sizes_.admit_hostlists(*failed);
    sizes_.admit(stored.remembered.rules, ranks);
    call = repair_call(*cluster, job, std::move(stored),
                       failed ? requests::Field(*failed).node_names() : std::vector<std::string>(),
                       most ? most->count(0, limits::kRanks) : 0, std::move(options));
  }
  const Job& settled = call.jobs.front().settled->job;
  sizes_.admit(settled, call.options);
  sizes_.admit_iteration(*call.jobs.front().settled);
  if (kind == CallKind::kPlace) sizes_.admit_descent(*cluster, *call.jobs.front().settled);
  if (const auto start = request.find("start")) {
    call.options.search.start = formats::read_placement(*start, *cluster, settled.ranks_per_node);
  }
  return {.survey = survey, .call = std::move(call), .is_settled = kind == CallKind::kEvaluate};
}

PendingCall CallReader::read_joint(const formats::JsonValue& request) {
  allow_cluster_and(request, {"tenants"});
  const auto survey = read_survey(request);
  CallOptions options = read_options(request);
  const std::vector<formats::JsonValue> entries = request.at("tenants").elements();
  if (entries.empty()) request.at("tenants").fail("names no job");
  sizes_.admit_count(std::ssize(entries), "tenants");
  std::vector<JointJob> jobs;
  for (const formats::JsonValue& entry : entries) {
    entry.allow_keys({"job", "rules"});
    const std::int64_t ranks = sizes_.admit_ranks(entry.at("job"));
    const SharedJob job(formats::read_job_spec(entry.at("job")));
    sizes_.admit_roles(job.spec(), survey->cluster);
    const auto settled = job.settle(survey->cluster.usual_node_size(), options.hardware);
    sizes_.admit(settled->job, options);
    sizes_.admit_iteration(*settled);
    sizes_.admit_descent(survey->cluster, *settled);
    sizes_.admit_search(survey->cluster);
    const auto rules = entry.find("rules");
    if (rules) sizes_.admit_hostlists(*rules);
    jobs.push_back({job, rules ? requests::read_rules(*rules) : Rules()});
    sizes_.admit(jobs.back().rules, ranks);
    sizes_.admit(options.search.rules, ranks);
  }
  return {survey, joint_call({survey, &survey->cluster}, jobs, std::move(options))};
}

PendingCall CallReader::read_solve(const formats::JsonValue& request) {
  request.allow_keys({"problem", "options", "start"});
  CallOptions options = read_options(request);
  const formats::JsonValue given = request.at("problem");
  auto problem = std::make_shared<AssignmentProblem>(
      given.is_string() ? formats::parse_assignment_problem(given.string(), "problem")
                        : formats::read_assignment_problem(given));
  sizes_.admit(*problem, options.search);
  if (const auto start = request.find("start")) {
    for (const formats::JsonValue& place : start->elements()) {
      options.search.start_assignment.push_back(place.count(0, problem->places() - 1));
    }
  }
  return {.call = solve_call(std::move(problem), std::move(options))};
}

std::shared_ptr<const Survey> CallReader::read_survey(const formats::JsonValue& request,
                                                      const Remembered& remembered) {
  const auto state = request.find("state");
  const auto changes = request.find("cluster_options");
  if (shared_ && !request.find("cluster")) {
    if (!state && !changes) return shared_;
    (state ? state : changes)
        ->fail(
            "cannot change the batch's shared cluster; move it beside that 'cluster', "
            "or give this request its own");
  }

  const formats::JsonValue cluster = request.at("cluster");
  const ClusterOptions options = requests::recalled(
      changes ? requests::read_cluster_options(*changes) : ClusterOptions(), remembered);
  sizes_.admit_hostlist(options.busy);
  sizes_.admit_hostlist(options.exclude);
  if (state) sizes_.admit_file(state->string(), "state");
  const auto survey_of = [&](std::string_view text) {
    return survey_text(
        text, state ? std::optional<std::string_view>(state->string()) : std::nullopt, options);
  };

  std::shared_ptr<Survey> survey;
  if (cluster.is_string()) {
    sizes_.admit_file(cluster.string(), "cluster");
    survey = std::make_shared<Survey>(survey_of(cluster.string()));
  } else {
    sizes_.admit_hostlists(cluster);
    survey = std::make_shared<Survey>(
        Survey{formats::read_native_cluster(cluster, options.devices_per_node)});
    if (state || changes || !options.partition.empty() || !options.gpu_models.empty())
      *survey = survey_of(to_native_file(survey->cluster));
  }
  sizes_.admit(survey->cluster);
  return survey;
}

}  // namespace podfit::detail::serve
