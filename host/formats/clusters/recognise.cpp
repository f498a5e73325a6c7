#include "formats/clusters/recognise.hpp"

#include <fmt/format.h>

#include <utility>

#include "core/text.hpp"
#include "formats/clusters/inventories/domains.hpp"
#include "formats/clusters/inventories/inventories.hpp"
#include "formats/hostlist.hpp"
#include "formats/in_memory.hpp"
#include "formats/json.hpp"

namespace podfit::detail::formats {
namespace {

[[noreturn]] void refuse_source(const Source& source, std::string_view cause) {
  throw InputError(fmt::format("{}: {}", source.name, cause));
}

/// A title or a shell's prompt may start with a bracket too.
bool starts_as_json(std::string_view text) {
  scan::skip(text, " \t\r\n");
  if (!scan::take(text, "[")) return text.starts_with('{');
  scan::skip(text, " \t\r\n");
  return text.empty() || text.find_first_of("{[]\"") == 0;
}

/// Names the usual reasons why a text is in none of the plain formats.
void refuse_near_misses(const Source& source) {
  const auto has_line = [&](std::string_view start) {
    return scan::any_line(source.text, [&](auto line) { return line.starts_with(start); });
  };
  if (trimmed(source.text).empty()) refuse_source(source, "is empty");
  if (!scan::any_line(source.text, [](auto line) { return !line.empty() && line[0] != '#'; })) {
    refuse_source(source, "has nothing but comments");
  }
  if (has_line("apiVersion:")) {
    refuse_source(source, "is Kubernetes YAML; run kubectl with '-o json'");
  }
  // The parser says what stands in front of the JSON, and where.
  if (has_line("{")) static_cast<void>(JsonDocument(source.text, source.name));
}

/// With no network to go by, any larger Pod could be a false one.
Listing lone_nodes(States states, const Source& source) {
  Listing listing{.format = std::move(states.format),
                  .levels = {"node"},
                  .warnings = std::move(states.warnings)};
  listing.warnings.push_back(
      fmt::format("{}: does not show the network, so each node is a Pod; give the topology "
                  "as --cluster and this as --state",
                  source.name));
  for (NodeState& node : states.nodes) {
    Host& host = listing.hosts.emplace_back();
    host.name = node.name;
    host.path = {node.name};
    host.usage = std::move(node.usage);
  }
  return listing;
}

NodeTags tags_of(const NodeTraits& traits) {
  NodeTags tags{.taints = traits.taints, .is_tolerated = true};
  if (!traits.gpu_model.empty()) tags.gpu_models = {traits.gpu_model};
  for (const std::string& name : traits.partitions) {
    tags.partitions.push_back({name, traits.is_in_default_partition && tags.partitions.empty()});
  }
  return tags;
}

void refuse_labels(const Source& source, const ClusterOptions& options) {
  if (options.labels.empty()) return;
  refuse_source(source, "has no labels or columns for --labels to choose; see --pod-tier");
}

Listing settled_topology(Listing listing) {
  isolate_unplaced_hosts(listing);
  listing.state_advice = "give sinfo's output as --state";
  return listing;
}

ClusterFile read_json_cluster(const Source& source, const ClusterOptions& options) {
  const JsonDocument document(source.text, source.name);
  const JsonValue root = document.root();
  if (auto states = read_sinfo_json(root, source, options)) {
    refuse_labels(source, options);
    return lone_nodes(*std::move(states), source);
  }
  if (auto listing = read_json_listing(root, source, options)) return *std::move(listing);
  refuse_labels(source, options);
  return read_native_cluster(root, options.devices_per_node);
}

Usage native_usage(const Node& node) {
  Usage usage{.devices = node.devices, .used = node.devices - node.free};
  for (int id = 0; id < node.devices && !node.free_ids.empty(); ++id) {
    if (!std::ranges::binary_search(node.free_ids, id)) usage.used_ids.push_back(id);
  }
  if (node.is_out_of_service) usage.close("down", Closure::kOutOfService);
  if (node.bar == Bar::kRuledOut) usage.close("ruled out", Closure::kRuledOut);
  if (node.traits) usage.add_tags(tags_of(*node.traits));
  return usage;
}

}  // namespace

ClusterFile read_cluster_file(const Source& source, const IncludeRoot& root,
                              const ClusterOptions& options) {
  if (is_topology_yaml(source.text)) {
    refuse_labels(source, options);
    return settled_topology(read_topology_yaml(source, options));
  }
  if (!options.topology.empty()) {
    refuse_source(source, "is not a topology.yaml, so --topology has nothing to choose");
  }
  if (starts_as_json(source.text)) return read_json_cluster(source, options);
  if (is_topology_conf(source.text)) {
    refuse_labels(source, options);
    return settled_topology(read_topology_conf(source, root));
  }
  refuse_near_misses(source);
  if (is_scontrol_nodes(source.text)) {
    refuse_labels(source, options);
    return lone_nodes(read_scontrol_nodes(source, options), source);
  }
  if (options.labels.empty() && is_sinfo(source.text)) {
    return lone_nodes(read_sinfo(source, options), source);
  }
  if (auto listing = read_host_table(source, options)) return *std::move(listing);
  refuse_source(source,
                "is in no known format: podfit's JSON, a Slurm topology, sinfo's output, a "
                "Kubernetes node list, an AWS instance topology, an Ascend rank table, or a table "
                "with a header and one row for each host");
}

States read_state_file(const Source& source, const ClusterOptions& options) {
  if (starts_as_json(source.text)) {
    const JsonDocument document(source.text, source.name);
    if (auto states = read_sinfo_json(document.root(), source, options)) return *std::move(states);
    if (auto states = read_pod_list(document.root(), options)) return *std::move(states);
    refuse_source(source, "is neither the output of 'sinfo --json' nor a Kubernetes pod list");
  }
  if (is_topology_conf(source.text) || is_topology_yaml(source.text)) {
    refuse_source(source, "is a topology, not a state; give it as --cluster");
  }
  refuse_near_misses(source);
  return (is_scontrol_nodes(source.text) ? read_scontrol_nodes : read_sinfo)(source, options);
}

Listing listing_of(const Cluster& cluster) {
  Listing listing{.format = std::string(kNativeFormat)};
  for (const Tier& tier : cluster.tiers()) listing.levels.push_back(tier.name);
  HostlistTally tally;  // Each node gets a copy of its path, which a native file gives once.
  for (const Pod& pod : cluster.pods()) {
    if (pod.optics) listing.optics[{pod.fabric, pod.name}] = *pod.optics;
    std::vector<std::string> path = pod.parents;
    path.insert(path.begin(), pod.name);
    const std::int64_t bytes = kBytesPerHost + bytes_of_names(path) + std::ssize(pod.fabric);
    for (const Node& node : pod.nodes) {
      const std::int64_t ids = node.free_ids.empty() ? 0 : node.devices;
      tally.add_bytes(bytes + std::ssize(node.name) + ids * std::int64_t{sizeof(int)});
      listing.hosts.push_back({node.name, path, pod.fabric, native_usage(node)});
    }
  }
  return listing;
}

}  // namespace podfit::detail::formats
