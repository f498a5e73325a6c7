#include "controller/objects.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <limits>

#include "core/text.hpp"
#include "formats/clusters/inventories/fields.hpp"
#include "formats/clusters/inventories/kubernetes.hpp"

namespace podfit::detail::controller {
namespace {

using formats::field;
using formats::JsonValue;
using formats::list_field;
using formats::text_field;
using Part = std::optional<JsonValue>;

constexpr std::string_view kRequired = "requiredDuringSchedulingIgnoredDuringExecution";

std::string text_at(const Part& object, std::string_view key) {
  return std::string(text_field(object, key));
}

int number_at(const Part& object, std::string_view key) {
  const Part value = field(object, key);
  return value ? value->count(std::numeric_limits<int>::min()) : 0;
}

bool is_set(const Part& object, std::string_view key) {
  const Part value = field(object, key);
  return value && value->boolean();
}

auto members_of(const Part& object) {
  return object ? object->members() : decltype(object->members())();
}

Labels labels_of(const Part& object) {
  Labels labels;
  for (const auto& [key, value] : members_of(object)) labels.emplace(key, value.string());
  return labels;
}

bool has_condition(const JsonValue& object, std::initializer_list<std::string_view> types) {
  return std::ranges::any_of(list_field(field(object, "status"), "conditions"),
                             [&](const JsonValue& condition) {
                               return scan::spells_any(text_field(condition, "type"), types) &&
                                      text_field(condition, "status") == "True";
                             });
}

Metadata metadata_of(const JsonValue& object) {
  const JsonValue meta = object.at("metadata");
  std::tm created{};
  ::strptime(text_at(meta, "creationTimestamp").c_str(), "%Y-%m-%dT%H:%M:%S", &created);
  return {.space = text_at(meta, "namespace"),
          .name = text_at(meta, "name"),
          .uid = text_at(meta, "uid"),
          .version = text_at(meta, "resourceVersion"),
          .created = Seconds(::timegm(&created)),
          .is_leaving = meta.find("deletionTimestamp").has_value()};
}

/// Kubernetes takes quantities that no double holds, and one such must not stop the controller.
double thousandths(const auto& read) {
  constexpr double kSlack = 1e-6;  // for a decimal fraction that was rounded up
  try {
    return std::ceil(read() * kWholeUnit - kSlack);
  } catch (const InputError&) {
    return std::numeric_limits<float>::max();
  }
}

Amounts amounts_of(const Part& resources) {
  Amounts amounts;
  for (const auto& member : members_of(resources)) {
    amounts.emplace(member.first, thousandths([&] {
                      return formats::amount_of(resources, member.first).value_or(0);
                    }));
  }
  return amounts;
}

Amounts requests_of(const JsonValue& spec) {
  Amounts requests;
  Amounts ports;
  for (const std::string_view kind : {"initContainers", "containers"}) {
    for (const JsonValue& container : list_field(spec, kind)) {
      for (const std::string_view bound : {"requests", "limits"})
        requests.merge(amounts_of(field(field(container, "resources"), bound)));
      for (const JsonValue& port : list_field(container, "ports")) {
        if (const int number = number_at(port, "hostPort"); number > 0)
          ports[fmt::format("{}{}/{}", kHostPortPrefix, number, text_at(port, "protocol"))] =
              kWholeUnit;
      }
    }
  }
  for (auto& request : requests)
    request.second = thousandths([&] { return formats::containers_request(spec, request.first); });
  for (const auto& [name, amount] : amounts_of(field(field(spec, "resources"), "requests")))
    requests[name] = amount;
  for (const auto& [name, amount] : amounts_of(field(spec, "overhead"))) requests[name] += amount;
  requests.merge(ports);
  requests["pods"] = kWholeUnit;
  std::erase_if(requests, [](const auto& request) { return request.second <= 0; });
  return requests;
}

Taint taint_of(const JsonValue& taint) {
  return {text_at(taint, "key"), text_at(taint, "value"), text_at(taint, "effect")};
}

std::vector<Requirement> requirements_of(const JsonValue& term, std::string_view key) {
  std::vector<Requirement> all;
  for (const JsonValue& each : list_field(term, key)) {
    all.push_back({text_at(each, "key"), text_at(each, "operator")});
    for (const JsonValue& value : list_field(each, "values"))
      all.back().values.push_back(value.string());
  }
  return all;
}

Constraints constraints_of(const JsonValue& spec) {
  Constraints constraints{.selector = labels_of(field(spec, "nodeSelector"))};
  const Part required = field(field(field(spec, "affinity"), "nodeAffinity"), kRequired);
  for (const JsonValue& term : list_field(required, "nodeSelectorTerms")) {
    constraints.terms.push_back(
        {requirements_of(term, "matchExpressions"), requirements_of(term, "matchFields")});
  }
  for (const JsonValue& each : list_field(spec, "tolerations"))
    constraints.tolerations.push_back({taint_of(each), text_field(each, "operator") == "Exists"});
  return constraints;
}

std::string unsupported_in(const JsonValue& spec) {
  for (const std::string_view kind : {"podAffinity", "podAntiAffinity"}) {
    if (!list_field(field(field(spec, "affinity"), kind), kRequired).empty())
      return fmt::format("required inter-pod affinity ({})", kind);
  }
  for (const JsonValue& spread : list_field(spec, "topologySpreadConstraints")) {
    if (text_field(spread, "whenUnsatisfiable") != "ScheduleAnyway")
      return "required spread constraints (topologySpreadConstraints)";
  }
  return "";
}

PodSpec pod_spec_of(const JsonValue& spec) {
  PodSpec pod{.requests = requests_of(spec),
              .constraints = constraints_of(spec),
              .unsupported = unsupported_in(spec)};
  for (const JsonValue& gate : list_field(spec, "schedulingGates"))
    pod.gates.push_back(text_at(gate, "name"));
  const bool requests_devices =
      std::ranges::any_of(formats::kDeviceResources,
                          [&](std::string_view name) { return pod.requests.contains(name); });
  try {
    pod.hides_devices = !formats::hidden_use(spec, requests_devices).empty();
  } catch (const InputError&) {
    pod.hides_devices = true;  // a share of GPUs that is beyond counting
  }
  return pod;
}

std::string listing_of(const JsonValue& node, const NodeObject& read) {
  using nlohmann::json;
  json meta = {{"name", read.meta.name}, {"labels", read.labels}};
  for (const auto& [key, value] : members_of(field(node.at("metadata"), "annotations"))) {
    if (key.ends_with(formats::kSharedGpusAnnotation)) meta["annotations"][std::string(key)] = "";
  }
  const Part status = field(node, "status");
  const json ready = {{"type", "Ready"}, {"status", has_condition(node, {"Ready"})}};
  const bool is_closed = read.meta.is_leaving || is_set(field(node, "spec"), "unschedulable");
  return json{{"kind", "Node"},
              {"metadata", std::move(meta)},
              {"spec", {{"unschedulable", is_closed}}},
              {"status",
               {{"allocatable", labels_of(field(status, "allocatable"))},
                {"capacity", labels_of(field(status, "capacity"))},
                {"conditions", json::array({ready})}}}}
      .dump();
}

/// The controller's own requirement is the last.
std::string_view pinned_node(const AffinityTerm& term) {
  if (term.fields.empty()) return {};
  const auto& [key, relation, values] = term.fields.back();
  if (key != kNodeNameField || relation != "In" || values.size() != 1) return {};
  return values.front();
}

}  // namespace

bool PodSpec::is_gated() const {
  return std::ranges::count(gates, kGate) > 0;
}

std::string_view PodObject::destination() const {
  if (!node.empty()) return node;
  if (spec.is_gated()) return {};
  std::optional<std::string_view> pin;
  for (const AffinityTerm& term : spec.constraints.terms) {
    if (term.is_empty()) continue;
    if (pin && pin != pinned_node(term)) return {};
    pin = pinned_node(term);
  }
  return pin.value_or("");
}

NodeObject read_node_object(const JsonValue& node) {
  NodeObject read{.meta = metadata_of(node),
                  .labels = labels_of(field(node.at("metadata"), "labels")),
                  .allocatable = amounts_of(field(field(node, "status"), "allocatable"))};
  for (const JsonValue& taint : list_field(field(node, "spec"), "taints"))
    read.taints.push_back(taint_of(taint));
  read.listing = listing_of(node, read);
  return read;
}

PodObject read_pod_object(const JsonValue& pod) {
  const JsonValue meta = pod.at("metadata");
  const JsonValue spec = pod.at("spec");
  const std::string_view phase = text_field(field(pod, "status"), "phase");
  PodObject read{.meta = metadata_of(pod),
                 .spec = pod_spec_of(spec),
                 .priority = number_at(spec, "priority"),
                 .node = text_at(spec, "nodeName"),
                 .nominated_node = text_at(field(pod, "status"), "nominatedNodeName"),
                 .has_ended = phase == "Succeeded" || phase == "Failed",
                 .has_succeeded = phase == "Succeeded"};
  for (const JsonValue& owner : list_field(meta, "ownerReferences")) {
    if (!is_set(owner, "controller")) continue;
    const std::string_view kind = text_field(owner, "kind");
    if (kind == "Job") read.job_uid = text_field(owner, "uid");
    read.is_permanent = kind == "DaemonSet" || kind == "Node";
  }
  const Labels annotations = labels_of(field(meta, "annotations"));
  if (const auto index = annotations.find("batch.kubernetes.io/job-completion-index");
      index != annotations.end()) {
    read.index = static_cast<int>(std::clamp<std::int64_t>(
        parse_whole_number(index->second).value_or(-1), -1, std::numeric_limits<int>::max()));
  }
  return read;
}

JobObject read_job_object(const JsonValue& job) {
  const JsonValue spec = job.at("spec");
  const Part status = field(job, "status");
  JobObject read{.meta = metadata_of(job),
                 .generation = number_at(job.at("metadata"), "generation"),
                 .pod_template = pod_spec_of(spec.at("template").at("spec")),
                 .other_annotation_bytes = kPlacementAnnotation.size(),
                 .is_indexed = text_field(spec, "completionMode") == "Indexed",
                 .completions = number_at(spec, "completions"),
                 .parallelism = number_at(spec, "parallelism"),
                 .finished_indexes =
                     text_at(status, "completedIndexes") + "," + text_at(status, "failedIndexes"),
                 .is_suspended = is_set(spec, "suspend"),
                 .has_ended = has_condition(
                     job, {"Complete", "Failed", "FailureTarget", "SuccessCriteriaMet"})};
  for (const auto& [key, value] : members_of(field(job.at("metadata"), "annotations"))) {
    if (key.starts_with("podfit.io/") && std::ranges::count(kAnnotations, key) == 0)
      read.unknown_annotation = key;
    if (key == kJobAnnotation) read.job = value.string();
    if (key == kOptionsAnnotation) read.options = value.string();
    if (key == kPlacementAnnotation) {
      read.placement = value.string();
    } else {
      read.other_annotation_bytes += key.size() + value.string().size();
    }
  }
  return read;
}

}  // namespace podfit::detail::controller
