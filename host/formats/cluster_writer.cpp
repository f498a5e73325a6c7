#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <unordered_map>

#include "core/pools.hpp"
#include "core/sequences.hpp"
#include "core/text.hpp"
#include "formats/hostlist.hpp"
#include "formats/json_literal.hpp"
#include "formats/native.hpp"
#include "podfit/limits.hpp"
#include "podfit/survey.hpp"

namespace podfit {
namespace {

using namespace detail;
using namespace detail::formats;

std::string exact_name_text(std::string_view name) {
  return fmt::format(R"({{"name": {}}})", json_literal(name));
}

/// Plain text, unless the reader would trim or refuse it.
std::string name_text(std::string_view name) {
  const bool is_plain = !name.empty() && trimmed(name) == name && name.size() <= limits::kNameBytes;
  return is_plain ? json_literal(name) : exact_name_text(name);
}

bool fits_hostlist(std::string_view name) {
  return name.find_first_of("[]{}, \t\r\n") == std::string_view::npos;
}

bool is_partly_described(const Node& node) {
  return node.free < node.devices || !node.free_ids.empty();
}

std::string free_devices_text(const Node& node) {
  return node.free_ids.empty() ? std::to_string(node.free)
                               : fmt::format("[{}]", fmt::join(node.free_ids, ", "));
}

std::string names_text(const std::vector<std::string>& names) {
  return fmt::format("[{}]", fmt::join(transformed(names, json_literal), ", "));
}

/// The keys in which they differ from the `inherited` ones.
std::string traits_text(NodeTraits traits, const NodeTraits& inherited) {
  std::string text;
  if (traits.gpu_model != inherited.gpu_model)
    text += R"(, "gpu_model": )" + json_literal(traits.gpu_model);
  if (traits.partitions != inherited.partitions ||
      traits.is_in_default_partition != inherited.is_in_default_partition) {
    if (traits.is_in_default_partition) traits.partitions.at(0) += '*';
    text += R"(, "partitions": )" + names_text(traits.partitions);
  }
  if (traits.taints != inherited.taints) text += R"(, "taints": )" + names_text(traits.taints);
  return text;
}

/// The key that lists a node with nothing free.
std::string_view closed_key(const Node& node) {
  if (node.is_out_of_service) return "down";
  return node.bar == Bar::kRuledOut ? "ruled_out" : "busy";
}

std::string single_node_text(const Node& node, int usual_size, const NodeTraits& usual_traits) {
  std::string text = R"({"name": )" + json_literal(node.name);
  if (node.devices != usual_size) text += fmt::format(R"(, "devices": {})", node.devices);
  if (closed_key(node) != "busy") {
    text += fmt::format(R"(, "{}": true)", closed_key(node));
  } else if (is_partly_described(node)) {
    text += R"(, "free_devices": )" + free_devices_text(node);
  }
  return text + traits_text(traits_of(node), usual_traits) + '}';
}

std::string node_keys_text(const Pod& pod, int node_size) {
  const NodeTraits traits = pod.nodes.empty() ? NodeTraits() : traits_of(pod.nodes.front());
  std::vector<std::string_view> listed;
  std::map<std::string_view, std::vector<std::string_view>> closed;
  std::vector<std::string> partly_free;
  std::vector<std::string> items;
  for (const Node& node : pod.nodes) {
    if (node.devices != node_size || traits_of(node) != traits || !fits_hostlist(node.name)) {
      items.push_back(single_node_text(node, node_size, traits));
      continue;
    }
    listed.push_back(node.name);
    if (node.free == 0) {
      closed[closed_key(node)].push_back(node.name);
    } else if (is_partly_described(node)) {
      partly_free.push_back(json_literal(node.name) + ": " + free_devices_text(node));
    }
  }
  std::string nodes = json_literal(compress_hostlist(listed));
  if (!items.empty()) {
    if (!listed.empty()) items.insert(items.begin(), nodes);
    nodes = fmt::format("[{}]", fmt::join(items, ", "));
  }
  std::string text = R"("nodes": )" + nodes + traits_text(traits, {});
  for (const auto& [key, names] : closed)
    text += fmt::format(R"(, "{}": {})", key, json_literal(compress_hostlist(names)));
  if (!partly_free.empty()) {
    text += fmt::format(R"(, "free_devices": {{{}}})", fmt::join(partly_free, ", "));
  }
  return text;
}

class PodWriter {
 public:
  PodWriter(int usual_size, int usual_ports) : usual_size_(usual_size), usual_ports_(usual_ports) {}

  std::string text_of(const Pod& pod) {
    std::string text = R"({"name": )" + name_text(pod.name);
    std::vector<std::string> parents;
    parents.reserve(pod.parents.size());
    for (const std::string& parent : pod.parents) parents.push_back(spell(parent, parents.size()));
    if (!parents.empty()) text += fmt::format(R"(, "parents": [{}])", fmt::join(parents, ", "));
    if (!pod.fabric.empty()) text += R"(, "fabric": )" + spell(pod.fabric, parents.size());
    if (pod.optics && pod.optics->ports != usual_ports_)
      text += fmt::format(R"(, "ports": {})", pod.optics->ports);

    int node_size = usual_size_;
    if (!pod.nodes.empty() && std::ranges::count(pod.nodes, node_size, &Node::devices) == 0) {
      node_size = pod.nodes.front().devices;
      text += fmt::format(R"(, "devices_per_node": {})", node_size);
    }
    return text + ", " + node_keys_text(pod, node_size) + '}';
  }

 private:
  /// The reader takes a second spelling at one level for a slip, unless it is marked as exact.
  std::string spell(std::string_view name, std::size_t level) {
    const auto first = spellings_[level].try_emplace(in_lower_case(name), name).first;
    return first->second == name ? name_text(name) : exact_name_text(name);
  }

  int usual_size_;
  int usual_ports_;
  std::array<std::unordered_map<std::string, std::string_view>, limits::kTiers> spellings_;
};

std::string optical_line(const Optics& optics) {
  return fmt::format(R"(
  "optical": {{"ports": {}, "port_rate": {}, "reconfigure_ms": {}}},)",
                     optics.ports, optics.port_rate, optics.reconfigure_ms);
}

}  // namespace

std::string to_native_file(const Cluster& cluster) {
  std::vector<std::string> tiers;
  for (const auto& [name, cost] : cluster.tiers()) {
    tiers.push_back(fmt::format(R"({{"name": {}, "cost": {}}})", name_text(name), cost));
  }
  const std::optional<Optics>& optics = cluster.pods().front().optics;
  PodWriter writer(cluster.usual_node_size(), optics ? optics->ports : 0);
  std::vector<std::string> pods;
  for (const Pod& pod : cluster.pods()) pods.push_back(writer.text_of(pod));
  return fmt::format(
      R"({{
  "version": {},
  "devices_per_node": {},
  "tiers": [{}],{}
  "pods": [
    {}
  ]
}}
)",
      kFileVersion, cluster.usual_node_size(), fmt::join(tiers, ", "),
      optics ? optical_line(*optics) : "", fmt::join(pods, ",\n    "));
}

}  // namespace podfit
