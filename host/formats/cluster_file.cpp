#include "formats/in_memory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "core/nodes_by_name.hpp"
#include "core/sequences.hpp"
#include "core/text.hpp"
#include "formats/hostlist.hpp"
#include "formats/native.hpp"
#include "podfit/limits.hpp"

namespace podfit::detail::formats {
namespace {

/// A hostlist, and the value that an error in it is blamed on.
struct Hosts {
  std::string_view text;
  JsonValue place;

  [[nodiscard]] std::int64_t count() const {
    return place.with_context([&] { return count_hosts(text); });
  }
};

/// Plain text is tidied and checked for slips; `{"name": TEXT}` is taken as it stands.
std::string read_domain_name(const JsonValue& value) {
  if (!value.is_object()) return read_name(value);
  value.allow_keys({"name"});
  return value.at("name").string();
}

/// A Pod's `nodes`, `free_devices` or closed nodes: a hostlist, a list of them, or keys that are.
std::vector<Hosts> hosts_under(const JsonValue& pod, std::string_view key) {
  std::vector<Hosts> all;
  const std::optional<JsonValue> value = key == "nodes" ? pod.at(key) : pod.find(key);
  if (!value) return all;
  if (key == "free_devices") {
    for (const auto& [text, free] : value->members()) all.push_back({text, free});
  } else {
    for (const JsonValue& item : one_or_many(*value)) {
      if (key != "nodes" || !item.is_object()) all.push_back({item.string(), item});
    }
  }
  return all;
}

std::int64_t bytes_of_device_list(const JsonValue& list) {
  return static_cast<std::int64_t>(sizeof(std::vector<int>) + sizeof(int) * list.elements().size());
}

/// Many Pods can pass the limits together, so all are counted before any is expanded.
void check_sizes(const std::vector<JsonValue>& pods) {
  HostlistTally stored;
  for (const std::string_view key : {"nodes", "busy", "down", "ruled_out", "free_devices"}) {
    std::int64_t total = 0;
    for (const JsonValue& pod : pods) {
      for (const Hosts& hosts : hosts_under(pod, key)) {
        const std::int64_t count = hosts.count();
        total += count;
        if (total > limits::kNodes) {
          hosts.place.fail("takes the cluster past the limit of " +
                           counted(limits::kNodes, "node"));
        }
        hosts.place.with_context([&] {
          if (key == "nodes") stored.add(hosts.text);
          if (hosts.place.is_array()) stored.add_bytes(count * bytes_of_device_list(hosts.place));
        });
      }
    }
  }
}

std::vector<Tier> read_tiers(const JsonValue& root) {
  const auto list = root.find("tiers");
  if (!list) return {{.name = "pod", .cost = 1}};
  std::vector<Tier> tiers;
  for (const JsonValue& tier : list->elements()) {
    tier.allow_keys({"name", "cost"});
    tiers.push_back({.name = read_domain_name(tier.at("name")),
                     .cost = tier.at("cost").integer(0, limits::kTierCost)});
  }
  if (tiers.empty() || tiers.size() > limits::kTiers) {
    list->fail(fmt::format("must list from 1 to {} tiers, not {}", limits::kTiers, tiers.size()));
  }
  return tiers;
}

std::optional<int> read_node_size(const JsonValue& object, std::optional<int> inherited) {
  const auto size = object.find("devices_per_node");
  return size ? size->count(1, limits::kDevicesPerNode) : inherited;
}

/// A count, or a list of device numbers.
void read_free_devices(const JsonValue& value, Node& node) {
  node.free_ids.clear();
  if (!value.is_array()) {
    node.free = value.count(0, node.devices);
    return;
  }
  std::vector<int>& ids = node.free_ids;
  ids = transformed(value.elements(),
                    [&](const JsonValue& id) { return id.count(0, node.devices - 1); });
  std::ranges::sort(ids);
  if (const auto twice = std::ranges::adjacent_find(ids); twice != ids.end()) {
    value.fail(fmt::format("lists device {} twice", *twice));
  }
  node.free = static_cast<int>(ids.size());
}

/// Those of a Pod or a node. A key that it lacks is `inherited`.
std::shared_ptr<const NodeTraits> read_traits(const JsonValue& object,
                                              std::shared_ptr<const NodeTraits> inherited,
                                              HostlistTally& copies) {
  const auto model = object.find("gpu_model");
  const auto partitions = object.find("partitions");
  const auto taints = object.find("taints");
  if (!model && !partitions && !taints) return inherited;
  NodeTraits traits = inherited ? *inherited : NodeTraits();
  const auto names_in = [](const JsonValue& list) {
    constexpr int kMostNames = 256;
    std::vector<std::string> names = transformed(one_or_many(list), read_name);
    if (names.size() > kMostNames) list.fail("has more than " + counted(kMostNames, "name"));
    return names;
  };
  if (model) traits.gpu_model = trimmed(model->string()).empty() ? "" : read_name(*model);
  if (taints) traits.taints = names_in(*taints);
  if (partitions) {
    std::vector<std::string>& names = traits.partitions = names_in(*partitions);
    const auto is_starred = [](const std::string& name) { return name.ends_with('*'); };
    std::ranges::stable_partition(names, is_starred);
    if (std::ranges::count_if(names, is_starred) > 1) partitions->fail("has more than one default");
    traits.is_in_default_partition = !names.empty() && is_starred(names.front());
    if (traits.is_in_default_partition) names.front().pop_back();
  }
  // A few bytes may copy all that a Pod lists.
  for (const auto* names : {&traits.partitions, &traits.taints}) {
    for (const std::string& name : *names)
      object.with_context(
          [&] { copies.add_bytes(static_cast<std::int64_t>(sizeof(std::string) + name.size())); });
  }
  return std::make_shared<const NodeTraits>(std::move(traits));
}

void close_node(Node& node, std::string_view key) {
  node.free = 0;
  node.free_ids.clear();
  if (key == "down") node.is_out_of_service = true;
  if (key == "ruled_out") node.bar = Bar::kRuledOut;
}

/// A node that no hostlist can name, or that is unlike the `usual` one of its Pod.
Node read_single_node(const JsonValue& object, const Node& usual, HostlistTally& copies) {
  object.allow_keys({"name", "devices", "free_devices", "down", "ruled_out", "gpu_model",
                     "partitions", "taints"});
  Node node{.name = object.at("name").string(),
            .devices = usual.devices,
            .traits = read_traits(object, usual.traits, copies)};
  if (node.name.size() > limits::kNameBytes) {
    object.at("name").fail("is longer than the limit of " + counted(limits::kNameBytes, "byte"));
  }
  if (const auto size = object.find("devices")) {
    node.devices = size->count(1, limits::kDevicesPerNode);
  }
  node.free = node.devices;
  if (const auto free = object.find("free_devices")) read_free_devices(*free, node);
  for (const std::string_view key : {"down", "ruled_out"}) {
    if (const auto flag = object.find(key); flag && flag->boolean()) close_node(node, key);
  }
  return node;
}

/// Closed nodes are read last: where two keys disagree, it is safer to leave the node alone.
void read_occupancy(const JsonValue& object, Pod& pod) {
  NodesByName<Node> by_name(pod.nodes.size());
  for (Node& node : pod.nodes) by_name.add(node);
  const auto node_named = [&](const std::string& name, const JsonValue& place) -> Node& {
    Node* const found = by_name.find(name);
    if (found == nullptr) {
      place.fail(fmt::format("{} is not a node of Pod {}", quote(name), quote(pod.name)));
    }
    return *found;
  };

  std::vector<bool> partly_free(pod.nodes.size());
  for (const Hosts& hosts : hosts_under(object, "free_devices")) {
    for_each_host(hosts.text, [&](const std::string& name) {
      Node& node = node_named(name, hosts.place);
      const auto at = &node - pod.nodes.data();
      if (partly_free[at]) hosts.place.fail(quote(name) + " is listed twice");
      partly_free[at] = true;
      if (!node.is_out_of_service && node.bar == Bar::kNone) read_free_devices(hosts.place, node);
    });
  }
  for (const std::string_view key : {"busy", "down", "ruled_out"}) {
    for (const Hosts& hosts : hosts_under(object, key)) {
      for_each_host(hosts.text, [&](const std::string& name) {
        close_node(node_named(name, hosts.place), key);
      });
    }
  }
}

Pod read_pod(const JsonValue& object, std::size_t tiers, std::optional<int> usual_node_size,
             HostlistTally& copies) {
  Pod pod{.name = read_domain_name(object.at("name"))};
  if (const auto fabric = object.find("fabric")) {
    pod.fabric = fabric->is_object() ? read_domain_name(*fabric) : trimmed(fabric->string());
  }
  const auto parents = object.find("parents");
  if (parents) pod.parents = transformed(parents->elements(), read_domain_name);
  if (pod.parents.size() + 1 != tiers) {
    parents.value_or(object).fail(
        fmt::format("has {}, but needs {}: one for each of 'tiers' above the first",
                    counted(std::ssize(pod.parents), "parent"), tiers - 1));
  }

  const std::optional<int> devices = read_node_size(object, usual_node_size);
  if (!devices) {
    object.fail("the node size is unknown; add 'devices_per_node' or pass --devices-per-node");
  }
  const Node usual{
      .devices = *devices, .free = *devices, .traits = read_traits(object, nullptr, copies)};
  const std::vector<Hosts> hostlists = hosts_under(object, "nodes");
  pod.nodes.reserve(sum_of(hostlists, &Hosts::count));
  for (const Hosts& hosts : hostlists) {
    for_each_host(hosts.text,
                  [&](std::string name) { pod.nodes.emplace_back(usual).name = std::move(name); });
  }
  for (const JsonValue& item : one_or_many(object.at("nodes"))) {
    if (item.is_object()) pod.nodes.push_back(read_single_node(item, usual, copies));
  }
  read_occupancy(object, pod);
  return pod;
}

std::optional<Optics> read_optics(const JsonValue& root, const JsonValue& pod) {
  const auto optical = root.find("optical");
  const auto own_ports = pod.find("ports");
  if (!optical) {
    if (own_ports) own_ports->fail("is for a cluster that has 'optical'");
    return std::nullopt;
  }
  optical->allow_keys({"ports", "port_rate", "reconfigure_ms"});
  return Optics{(own_ports ? *own_ports : optical->at("ports")).count(0, limits::kPorts),
                optical->at("port_rate").number(), optical->at("reconfigure_ms").number()};
}

/// "RoCE" beside "roce" is most likely one name, and taking it for two would split the network.
void check_spellings(const std::vector<Pod>& pods, const std::vector<JsonValue>& objects) {
  std::vector<std::unordered_map<std::string, std::string_view>> spellings(limits::kTiers);
  for (std::size_t pod = 0; pod < pods.size(); ++pod) {
    const std::vector<std::string>& parents = pods[pod].parents;
    for (std::size_t level = 0; level <= parents.size(); ++level) {
      const std::string& name = level < parents.size() ? parents[level] : pods[pod].fabric;
      const std::string_view first =
          spellings[level].try_emplace(in_lower_case(name), name).first->second;
      if (first == name) continue;
      const auto written = level < parents.size() ? objects[pod].at("parents").elements()[level]
                                                  : objects[pod].at("fabric");
      if (!written.is_object()) {
        objects[pod].fail(
            fmt::format("{} differs from {} only in case; spell them alike, or rename one",
                        quote(name), quote(first)));
      }
    }
  }
}

}  // namespace

Cluster read_native_cluster(const JsonValue& root, std::optional<int> devices_per_node) {
  check_version(root);
  root.allow_keys({"version", "devices_per_node", "tiers", "pods", "optical"});
  std::vector<Tier> tiers = read_tiers(root);
  const std::optional<int> node_size = read_node_size(root, devices_per_node);

  const std::vector<JsonValue> objects = root.at("pods").elements();
  if (objects.size() > limits::kPods) {
    root.at("pods").fail("has more than the limit of " + counted(limits::kPods, "Pod"));
  }
  for (const JsonValue& object : objects) {
    object.allow_keys({"name", "parents", "fabric", "devices_per_node", "nodes", "busy", "down",
                       "ruled_out", "free_devices", "gpu_model", "partitions", "taints", "ports"});
  }
  check_sizes(objects);

  HostlistTally copies;
  std::vector<Pod> pods = transformed(objects, [&](const JsonValue& object) {
    Pod pod = read_pod(object, tiers.size(), node_size, copies);
    pod.optics = read_optics(root, object);
    return pod;
  });
  check_spellings(pods, objects);
  return root.with_context([&] { return Cluster(std::move(tiers), std::move(pods)); });
}

}  // namespace podfit::detail::formats
