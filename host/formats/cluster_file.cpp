#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "core/text.hpp"
#include "formats/hostlist.hpp"
#include "formats/json.hpp"
#include "formats/native.hpp"
#include "podfit/files.hpp"
#include "podfit/limits.hpp"

namespace podfit {
namespace {

/// A hostlist, and the value that an error in it is blamed on.
struct Hosts {
  std::string_view text;
  JsonValue place;

  [[nodiscard]] std::int64_t count() const {
    return place.blame([&] { return count_hosts(text); });
  }
  [[nodiscard]] std::vector<std::string> names() const {
    return place.blame([&] { return expand_hostlist(text); });
  }
};

/// A Pod's `nodes`, `busy` or `free_devices`: a hostlist, a list of them, or keys that are.
std::vector<Hosts> hosts_under(const JsonValue& pod, std::string_view key) {
  std::vector<Hosts> all;
  const std::optional<JsonValue> value = key == "nodes" ? pod.at(key) : pod.find(key);
  if (!value) return all;
  if (key == "free_devices") {
    for (const auto& [text, free] : value->members()) all.push_back({text, free});
  } else {
    for (const JsonValue& item : value->is_array() ? value->elements() : std::vector{*value}) {
      all.push_back({item.string(), item});
    }
  }
  return all;
}

/// Many Pods can pass the limit together, so all are counted before any is expanded.
void check_sizes(const std::vector<JsonValue>& pods) {
  for (const std::string_view key : {"nodes", "busy", "free_devices"}) {
    std::int64_t total = 0;
    for (const JsonValue& pod : pods) {
      for (const Hosts& hosts : hosts_under(pod, key)) {
        total += hosts.count();
        if (total > limits::kNodes) {
          hosts.place.fail("takes the cluster past the limit of " +
                           counted(limits::kNodes, "node"));
        }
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
    tiers.push_back({.name = read_name(tier.at("name")),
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
  if (!value.is_array()) {
    node.free = value.count(0, node.devices);
    return;
  }
  std::vector<int>& ids = node.free_ids;
  for (const JsonValue& id : value.elements()) ids.push_back(id.count(0, node.devices - 1));
  std::ranges::sort(ids);
  if (const auto twice = std::ranges::adjacent_find(ids); twice != ids.end()) {
    value.fail(fmt::format("lists device {} twice", *twice));
  }
  node.free = static_cast<int>(ids.size());
}

/// `busy` is read last: where the two disagree, it is safer to leave the node alone.
void read_occupancy(const JsonValue& object, Pod& pod) {
  std::unordered_map<std::string_view, Node*> by_name(pod.nodes.size());
  for (Node& node : pod.nodes) by_name.emplace(node.name, &node);
  const auto node_named = [&](const std::string& name, const JsonValue& place) -> Node& {
    const auto found = by_name.find(name);
    if (found == by_name.end()) {
      place.fail(fmt::format("{} is not a node of Pod {}", quote(name), quote(pod.name)));
    }
    return *found->second;
  };

  std::unordered_set<const Node*> partly_free;
  for (const Hosts& hosts : hosts_under(object, "free_devices")) {
    for (const std::string& name : hosts.names()) {
      Node& node = node_named(name, hosts.place);
      if (!partly_free.insert(&node).second) hosts.place.fail(quote(name) + " is listed twice");
      read_free_devices(hosts.place, node);
    }
  }
  for (const Hosts& hosts : hosts_under(object, "busy")) {
    for (const std::string& name : hosts.names()) {
      Node& node = node_named(name, hosts.place);
      node.free = 0;
      node.free_ids.clear();
    }
  }
}

Pod read_pod(const JsonValue& object, std::size_t tiers, std::optional<int> usual_node_size) {
  Pod pod{.name = read_name(object.at("name"))};
  if (const auto fabric = object.find("fabric")) pod.fabric = trimmed(fabric->string());
  const auto parents = object.find("parents");
  if (parents) {
    for (const JsonValue& parent : parents->elements()) pod.parents.push_back(read_name(parent));
  }
  if (pod.parents.size() + 1 != tiers) {
    parents.value_or(object).fail(
        fmt::format("has {}, but needs {}: one for each of 'tiers' above the first",
                    counted(std::ssize(pod.parents), "parent"), tiers - 1));
  }

  const std::optional<int> devices = read_node_size(object, usual_node_size);
  if (!devices) {
    object.fail("the node size is unknown; add 'devices_per_node' or pass --devices-per-node");
  }
  for (const Hosts& hosts : hosts_under(object, "nodes")) {
    for (std::string& name : hosts.names()) {
      pod.nodes.push_back({.name = std::move(name), .devices = *devices, .free = *devices});
    }
  }
  read_occupancy(object, pod);
  return pod;
}

/// "RoCE" beside "roce" is most likely one name, and taking it for two would split the network.
void check_spellings(const std::vector<Pod>& pods, const std::vector<JsonValue>& objects) {
  std::vector<std::unordered_map<std::string, std::string_view>> spellings(limits::kTiers);
  for (std::size_t pod = 0; pod < pods.size(); ++pod) {
    const std::vector<std::string>& parents = pods[pod].parents;
    for (std::size_t level = 0; level <= parents.size(); ++level) {
      const std::string& name = level < parents.size() ? parents[level] : pods[pod].fabric;
      std::string lower = name;
      for (char& letter : lower) letter = std::tolower(static_cast<unsigned char>(letter));
      const std::string_view first = spellings[level].try_emplace(lower, name).first->second;
      if (first != name) {
        objects[pod].fail(
            fmt::format("{} differs from {} only in case; spell them alike, or rename one",
                        quote(name), quote(first)));
      }
    }
  }
}

}  // namespace

Cluster read_cluster(const std::filesystem::path& path, const ClusterOptions& options) {
  const JsonDocument document(path);
  const JsonValue root = document.root();
  check_version(root);
  root.allow_keys({"version", "devices_per_node", "tiers", "pods"});
  std::vector<Tier> tiers = read_tiers(root);
  const std::optional<int> node_size = read_node_size(root, options.devices_per_node);

  const std::vector<JsonValue> objects = root.at("pods").elements();
  if (objects.size() > limits::kPods) {
    root.at("pods").fail("has more than the limit of " + counted(limits::kPods, "Pod"));
  }
  for (const JsonValue& object : objects) {
    object.allow_keys(
        {"name", "parents", "fabric", "devices_per_node", "nodes", "busy", "free_devices"});
  }
  check_sizes(objects);

  std::vector<Pod> pods;
  pods.reserve(objects.size());
  for (const JsonValue& object : objects) pods.push_back(read_pod(object, tiers.size(), node_size));
  check_spellings(pods, objects);
  return root.blame([&] { return Cluster(std::move(tiers), std::move(pods)); });
}

}  // namespace podfit
