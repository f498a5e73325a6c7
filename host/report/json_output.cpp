#include "report/json_output.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>
#include <string_view>
#include <variant>

#include "core/devices.hpp"
#include "core/pools.hpp"
#include "formats/hardware_json.hpp"
#include "report/json_text.hpp"
#include "report/results.hpp"
#include "report/words.hpp"

namespace podfit::detail::report {
namespace {

double to_microsecond(double milliseconds) {
  return std::round(milliseconds * 1000) / 1000;
}

int ranks_of(const JobSpec& spec) {
  return std::visit([](const auto& job) { return job.ranks; }, spec.job);
}

Json assumed(const JobSpec& spec) {
  Json object = Json::object();
  for (const Assumption& assumption : spec.assumed) {
    std::visit([&](const auto& value) { append(object, assumption.key, value); }, assumption.value);
  }
  return object;
}

template <typename Number>
Json by_tier(const Cluster& cluster, const std::vector<Number>& numbers) {
  Json object = Json::object();
  for (std::size_t tier = 0; tier < cluster.tiers().size(); ++tier) {
    append(object, cluster.tiers()[tier].name, numbers[tier]);
  }
  return object;
}

Json describe(const Cluster& cluster, const TrafficSplit& traffic) {
  return {{"cost", traffic.cost},
          {"bytes", traffic.total()},
          {"cross_pod_bytes", traffic.between_pods()},
          {"bytes_by_tier", by_tier(cluster, traffic.by_tier)}};
}

Json describe(const Cluster& cluster, const UplinkLoad& uplink) {
  return {{"tier", cluster.tiers()[uplink.tier].name},
          {"name", name_of(cluster, uplink)},
          {"sent_bytes", uplink.sent},
          {"received_bytes", uplink.received},
          {"seconds", to_seconds(uplink.time)}};
}

Json describe(const Accelerator& device) {
  return {{"name", device.name},
          {"peak_tflops", device.peak_tflops},
          {"efficiency", device.efficiency}};
}

Json describe(const Cluster& cluster, const Estimated& estimated) {
  const auto& [model, estimate] = estimated;
  Json kinds = Json::object();
  for (const KindTime& kind : estimate.kinds) {
    append(kinds, kind.name,
           {{"seconds", to_seconds(kind.time)},
            {"exposed_seconds", to_seconds(kind.exposed)},
            {"overlap", kind.overlap},
            {"limited_by", link_word(kind.limit)}});
  }
  return {{"iteration_seconds", to_seconds(estimate.iteration)},
          {"lower_bound_seconds", to_seconds(estimate.least)},
          {"communication_seconds", to_seconds(estimate.communication)},
          {"busiest_link_seconds", to_seconds(estimate.bound)},
          {"kinds", std::move(kinds)},
          {"busiest_uplink",
           estimate.uplinks.empty() ? Json() : describe(cluster, estimate.uplinks.front())},
          {"hardware", formats::hardware_json(model.hardware)},
          {"device", model.schedule.model ? describe(model.schedule.accelerator) : Json()}};
}

/// Without the members that are null or empty.
Json compacted(const Json& object) {
  Json kept = Json::object();
  for (const auto& [key, value] : object.items()) {
    const bool is_empty =
        value.is_string() ? value.get_ref<const std::string&>().empty() : value.empty();
    if (!is_empty) kept[key] = value;
  }
  return kept;
}

/// As a request states them.
Json describe(const Rules& rules) {
  Json keep = Json::array();
  for (const auto& [kind, tier] : rules.keep) {
    keep.push_back(tier.empty() && kind.find('=') == std::string::npos
                       ? kind
                       : fmt::format("{}={}", kind, tier));
  }
  Json pins = Json::object();
  for (const auto& [rank, node] : rules.pins) pins[std::to_string(rank)] = node;
  return compacted(
      {{"keep", keep},
       {"within", rules.within ? Json(rules.within->empty() ? "pod" : *rules.within) : Json()},
       {"max_pods", rules.max_pods ? Json(*rules.max_pods) : Json()},
       {"pins", pins},
       {"nodes", rules.nodes}});
}

Json describe(const Remembered& remembered) {
  return compacted({{"rules", describe(remembered.rules)},
                    {"failed", remembered.failed},
                    {"partition", remembered.partition},
                    {"gpu_model", remembered.gpu_model},
                    {"tolerate", remembered.tolerations}});
}

void add_stored(Json& object, const Evaluated& evaluated) {
  Json& devices = object["devices"] = Json::object();
  for (const auto& [id, ids] :
       stated_devices(evaluated.cluster, evaluated.placement, evaluated.ranks())) {
    append(devices, evaluated.cluster.node(id).name, ids);
  }
  object["remembered"] = describe(evaluated.all_remembered());
}

/// The most nodes in a Slurm segment that splits across no Pod of this placement.
int largest_segment(const Placement& placement) {
  std::map<int, int> nodes_in_pod;
  for (const NodeId id : std::set(placement.nodes.begin(), placement.nodes.end()))
    ++nodes_in_pod[id.pod];
  int segment = 0;
  for (const auto& [pod, nodes] : nodes_in_pod) segment = std::gcd(segment, nodes);
  return segment;
}

Json describe(const Evaluated& evaluated, const RoleRanks& role) {
  const Placement& placement = evaluated.placement;
  const int size = placement.ranks_per_node;
  Json nodes = Json::array();
  for (const NodeId id :
       std::span(placement.nodes).subspan(role.first_rank / size, role.ranks / size)) {
    nodes.push_back(evaluated.cluster.node(id).name);
  }
  return {{"name", role.name},
          {"first_rank", role.first_rank},
          {"ranks", role.ranks},
          {"replicas", role.replicas},
          {"nodes", std::move(nodes)}};
}

}  // namespace

void add_search(Json& object, const SearchOptions& options, const SearchReport& report) {
  object["policy"] = option_word(options.policy);
  object["seed"] = options.seed;
  object["backend"] = report.backend == Backend::kCuda ? "cuda" : "cpu";
  object["backend_reason"] = report.backend_reason;
  object["device"] = report.device;
  object["threads"] = report.threads;
  object["rounds"] = report.rounds;
  object["iterations"] = report.iterations;
  object["interrupted"] = report.cancelled;
  object["solve_ms"] = to_microsecond(report.solve_ms);
  object["startup_ms"] = to_microsecond(report.startup_ms);
}

std::span<const RoleRanks> Evaluated::roles() const {
  const auto* stated = std::get_if<Job>(&job.job);
  return stated != nullptr ? stated->roles : std::span<const RoleRanks>();
}

int Evaluated::ranks() const {
  return ranks_of(job);
}

Remembered Evaluated::all_remembered() const {
  Remembered all = remembered;
  const NodeTraits& traits = traits_of(cluster.node(placement.nodes.front()));
  if (!traits.partitions.empty()) all.partition = partitions_for(cluster, placement.nodes);
  if (!traits.gpu_model.empty()) all.gpu_model = traits.gpu_model;
  std::set<std::string> keys(all.tolerations.begin(), all.tolerations.end());
  for (const NodeId id : placement.nodes) {
    const std::vector<std::string>& taints = traits_of(cluster.node(id)).taints;
    keys.insert(taints.begin(), taints.end());
  }
  all.tolerations.assign(keys.begin(), keys.end());
  return all;
}

Json describe(const Evaluated& evaluated) {
  const auto& [cluster, job, placement, evaluation, time, remembered] = evaluated;
  Json kinds = Json::object();
  for (const KindEvaluation& kind : evaluation.kinds) {
    Json entry = describe(cluster, kind.traffic);
    entry["groups"] = kind.groups;
    entry["groups_split"] = kind.groups_split;
    append(kinds, kind.name, std::move(entry));
  }
  Json object = describe(cluster, evaluation.traffic);
  object["kinds"] = std::move(kinds);
  object["pods_used"] = evaluation.domains_used.front();
  object["nodes_used"] = evaluation.nodes_used;
  object["domains_used"] = by_tier(cluster, evaluation.domains_used);
  if (time) object["time_estimate"] = describe(cluster, *time);
  object["assumed"] = assumed(job);
  object["ranks"] = ranks_of(job);
  object["ranks_per_node"] = placement.ranks_per_node;
  add_stored(object, evaluated);
  for (const RoleRanks& role : evaluated.roles())
    object["roles"].push_back(describe(evaluated, role));
  Json& nodes = object["nodes"];
  for (const NodeId id : placement.nodes) nodes.push_back(cluster.node(id).name);
  return object;
}

std::string stored_json(const Evaluated& evaluated) {
  Json object;
  add_stored(object, evaluated);
  return to_text(object);
}

std::string to_json(const Evaluated& evaluated) {
  return to_text(describe(evaluated));
}

std::string to_json(const Placed& placed) {
  Json object = describe(placed.evaluated);
  Json nodes = std::move(object["nodes"]);  // The long list goes last.
  object.erase("nodes");
  object["objective"] = option_word(placed.objective);
  if (placed.for_bytes && placed.for_bytes->is_compared) {
    const auto& [cost, communication, iteration, lost_to, is_compared] = *placed.for_bytes;
    object["for_bytes"] = {{"cost", cost},
                           {"communication_seconds", to_seconds(communication)},
                           {"iteration_seconds", to_seconds(iteration)}};
    if (lost_to) {
      object["for_bytes"]["lost_to"] = {{"policy", option_word(lost_to->policy)},
                                        {"cost", lost_to->cost},
                                        {"iteration_seconds", to_seconds(lost_to->iteration)}};
    }
  }
  if (placed.options.policy == Policy::kSlurmBlock)
    object["segment"] = largest_segment(placed.evaluated.placement);
  object["best_fit_cost"] = placed.best_fit_cost;
  if (!placed.evaluated.roles().empty()) {
    object["in_turn_cost"] = placed.in_turn_cost ? Json(*placed.in_turn_cost) : Json();
  }
  object["lower_bound"] = placed.lower_bound;
  add_search(object, placed.options, placed.report);
  object["bound_ms"] = to_microsecond(placed.bound_ms);
  append(object, "nodes", std::move(nodes));
  return to_text(object);
}

std::string to_json(const JointlyPlaced& placed) {
  const JointResult& result = placed.result;
  Json object = {
      {"cost", result.cost},
      {"one_by_one_cost", result.one_by_one_cost ? Json(*result.one_by_one_cost) : Json()}};
  add_search(object, placed.options, result.report);
  for (std::size_t tenant = 0; const Evaluated& job : placed.jobs) {
    Json entry = describe(job);
    if (!placed.names.empty()) entry["job"] = placed.names[tenant++];
    object["jobs"].push_back(std::move(entry));
  }
  return to_text(object);
}

std::pair<int, int> ranks_moved(const Evaluated& evaluated, const TaskMove& move) {
  const int ranks = ranks_of(evaluated.job);
  const int size = evaluated.placement.ranks_per_node;
  return {move.task * size, std::min(ranks, (move.task + 1) * size) - 1};
}

std::string to_json(const Repaired& repaired) {
  const auto& [evaluated, options, result] = repaired;
  Json object = describe(evaluated);
  object["old_cost"] = result.old_cost;
  object["added_cost"] = result.cost - result.old_cost;
  add_search(object, options, result.report);
  Json& moves = object["moves"] = Json::array();
  for (const TaskMove& move : result.moves) {
    moves.push_back({{"task", move.task},
                     {"ranks", ranks_moved(evaluated, move)},
                     {"from", evaluated.cluster.node(move.from).name},
                     {"to", evaluated.cluster.node(move.to).name},
                     {"failed", move.has_failed}});
  }
  return to_text(object);
}

std::string to_json(const Solved& solved) {
  const auto& [problem, options, result] = solved;
  Json object = {{"cost", result.cost}, {"items", problem.items}, {"places", problem.places()}};
  add_search(object, options, result.report);
  object["assignment"] = result.assignment;
  return to_text(object);
}

std::string to_json(const TrafficSummary& summary) {
  Json means = Json::object();
  for (const KindBytes& kind : summary.kinds) append(means, kind.name, kind.mean);
  Json object = {{"ranks", ranks_of(summary.job)}, {"bytes_per_rank", std::move(means)}};
  if (const auto* job = std::get_if<ModelJob>(&summary.job.job)) {
    for (const KindBytes& kind : summary.kinds) {
      object["bytes_per_rank_by_stage"][kind.name] = kind.by_stage;
    }
    const ParameterCount parameters = count_parameters(job->model);
    object["model"] = job->model.name;
    object["parameters"] = parameters.total();
    object["active_parameters"] = parameters.active;
  }
  object["assumed"] = assumed(summary.job);
  if (summary.groups) {
    Json& groups = object["groups"] = Json::object();
    for (const RankGroups& kind : *summary.groups) append(groups, kind.name, kind.groups);
  }
  return to_text(object);
}

}  // namespace podfit::detail::report
