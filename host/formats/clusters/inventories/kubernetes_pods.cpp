#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/text.hpp"
#include "formats/clusters/inventories/fields.hpp"
#include "formats/clusters/inventories/inventories.hpp"
#include "formats/clusters/inventories/kubernetes.hpp"
#include "podfit/limits.hpp"

namespace podfit::detail::formats {
namespace {

/// What the scheduler sets aside, where `read` gives the amount in a list of resources. A limit
/// stands for a request that is left out. Init containers run one at a time, but a sidecar among
/// them goes on running beside all that start later.
template <typename Read>
double pod_request(const JsonValue& spec, std::string_view resource, const Read& read) {
  const auto request_of = [&](const JsonValue& container) -> double {
    const auto resources = field(container, "resources");
    if (const auto request = read(field(resources, "requests"), resource)) return *request;
    return read(field(resources, "limits"), resource).value_or(0);
  };
  double running = 0;
  double peak = 0;
  for (const JsonValue& container : list_field(spec, "initContainers")) {
    peak = std::max(peak, running + request_of(container));
    if (scan::spells(text_field(container, "restartPolicy"), "Always"))
      running += request_of(container);
  }
  for (const JsonValue& container : list_field(spec, "containers"))
    running += request_of(container);
  return std::max(peak, running);
}

/// Such as `volcano.sh/vgpu-number` or `aliyun.com/gpu-mem`, which take cards that the node goes on
/// advertising as whole ones.
bool is_share_of_gpus(std::string_view resource) {
  const std::string name = in_lower_case(resource.substr(resource.rfind('/') + 1));
  const auto has = [&](std::string_view word) { return name.find(word) != std::string::npos; };
  return (has("gpu") || has("cuda")) && !has("nic") && !has("rdma") &&
         std::ranges::count(kDeviceResources, resource) == 0;
}

/// A pod that has preempted others is not bound yet, but its node is kept for it.
std::string_view node_of_pod(const JsonValue& pod, const JsonValue& spec) {
  const std::string_view bound = text_field(spec, "nodeName");
  return bound.empty() ? text_field(field(pod, "status"), "nominatedNodeName") : bound;
}

void take_room(HostResources& taken, const JsonValue& spec) {
  taken = {taken.pods.value_or(0) + 1, taken.cpus.value_or(0) + pod_request(spec, "cpu", amount_of),
           taken.bytes.value_or(0) + pod_request(spec, "memory", amount_of)};
}

/// A pod that is being deleted has not finished: it holds its devices until it stops.
bool has_finished(const JsonValue& pod) {
  const std::string_view phase = text_field(field(pod, "status"), "phase");
  return scan::spells(phase, "Succeeded") || scan::spells(phase, "Failed");
}

}  // namespace

double containers_request(const JsonValue& spec, std::string_view resource) {
  return pod_request(spec, resource, amount_of);
}

std::string hidden_use(const JsonValue& spec, bool requests_devices) {
  if (!list_field(spec, "resourceClaims").empty())
    return "a pod has a resource claim, whose devices no pod list shows";
  if (requests_devices) return "";
  for (const JsonValue& container : list_field(spec, "containers")) {
    for (const std::string_view kind : {"requests", "limits"}) {
      const auto resources = field(field(container, "resources"), kind);
      if (!resources) continue;
      for (const auto& [name, amount] : resources->members()) {
        if (is_share_of_gpus(name) && amount_of(resources, name) > 0)
          return "a pod holds GPUs as " + quote(name);
      }
    }
  }
  return "";
}

std::optional<States> read_pod_list(const JsonValue& root, const ClusterOptions& options) {
  const auto objects = kubernetes_objects(root);
  if (!objects) return std::nullopt;
  if (objects->pods.empty() && !objects->nodes.empty()) {
    root.fail("is a list of nodes; --state takes the output of `kubectl get pods -A -o json`");
  }
  if (objects->is_one_page)
    root.fail("is only one page of the pods, so busy nodes would seem free");

  std::vector<std::string_view> resources{options.resource};
  if (options.resource.empty()) {
    resources.assign(std::begin(kDeviceResources), std::end(kDeviceResources));
  }
  States states{.format = "Kubernetes pod list"};
  std::map<std::string_view, Usage> usage_on;
  std::set<std::string_view> namespaces;
  for (const JsonValue& pod : objects->pods) {
    namespaces.insert(text_field(field(pod, "metadata"), "namespace"));
    const JsonValue spec = required_field(pod, "spec");
    const std::string_view node = node_of_pod(pod, spec);
    if (node.empty() || has_finished(pod)) continue;
    take_room(states.room_taken[std::string(node)], spec);
    double request = 0;
    for (const std::string_view resource : resources)
      request += pod_request(spec, resource, device_count);
    const std::string doubt = hidden_use(spec, request > 0);
    if (request == 0 && doubt.empty()) continue;
    Usage& usage = usage_on[node];
    usage.used = static_cast<int>(std::min<double>(usage.used + request, limits::kDevicesPerNode));
    usage.close(doubt, Closure::kInDoubt);
  }
  for (auto& [node, usage] : usage_on)
    states.nodes.push_back({std::string(node), std::move(usage)});
  if (namespaces.size() == 1 && !namespaces.begin()->empty()) {
    states.warnings.push_back(
        fmt::format("every pod is in the namespace {}; `kubectl get pods -A` lists the others too",
                    quote(*namespaces.begin())));
  }
  return states;
}

}  // namespace podfit::detail::formats
