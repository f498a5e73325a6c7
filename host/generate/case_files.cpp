#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <system_error>

#include "core/text.hpp"
#include "formats/hostlist.hpp"
#include "formats/native.hpp"
#include "formats/text_file.hpp"
#include "podfit/error.hpp"
#include "podfit/files.hpp"
#include "podfit/generate.hpp"
#include "podfit/limits.hpp"

// Written as text, a Pod or a flow to a line: a JSON tree of a million flows takes ten times the
// memory of its file.
namespace podfit {
namespace {

/// In the order of Pattern's enumerators.
constexpr std::array<std::string_view, 3> kPatternNames = {"all-to-all", "ring", "chain"};

std::string json_string(std::string_view text) {
  std::string json = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\' || static_cast<unsigned char>(letter) < ' ') {
      json += fmt::format("\\u{:04x}", static_cast<int>(letter));
    } else {
      json += letter;
    }
  }
  return json + '"';
}

std::string joined(const auto& items, std::string_view separator, const auto& to_text) {
  std::string text;
  for (const auto& item : items) {
    if (!text.empty()) text += separator;
    text += to_text(item);
  }
  return text;
}

std::string vacancy_text(const Node& node) {
  return json_string(node.name) + (node.free_ids.empty()
                                       ? fmt::format(": {}", node.free)
                                       : fmt::format(": [{}]", fmt::join(node.free_ids, ", ")));
}

std::string pod_text(const Pod& pod, int usual_node_size) {
  const int node_size = pod.nodes.empty() ? usual_node_size : pod.nodes.front().devices;
  std::vector<std::string_view> all;
  std::vector<std::string_view> busy;
  std::vector<std::string> partly_free;
  for (const Node& node : pod.nodes) {
    if (node.devices != node_size) {
      throw InputError(
          fmt::format("a file cannot hold Pod {}, whose nodes differ in size", quote(pod.name)));
    }
    all.push_back(node.name);
    if (node.free == 0) {
      busy.push_back(node.name);
    } else if (node.free < node.devices) {
      partly_free.push_back(vacancy_text(node));
    }
  }
  std::string text = R"({"name": )" + json_string(pod.name);
  if (!pod.parents.empty()) {
    text += R"(, "parents": [)" + joined(pod.parents, ", ", json_string) + "]";
  }
  if (!pod.fabric.empty()) text += R"(, "fabric": )" + json_string(pod.fabric);
  if (node_size != usual_node_size) text += fmt::format(R"(, "devices_per_node": {})", node_size);
  text += R"(, "nodes": )" + json_string(compress_hostlist(all));
  if (!busy.empty()) text += R"(, "busy": )" + json_string(compress_hostlist(busy));
  if (!partly_free.empty()) {
    text += fmt::format(R"(, "free_devices": {{{}}})", fmt::join(partly_free, ", "));
  }
  return text + "}";
}

std::string cluster_text(const Cluster& cluster) {
  const auto tier_text = [](const Tier& tier) {
    return fmt::format(R"({{"name": {}, "cost": {}}})", json_string(tier.name), tier.cost);
  };
  const int node_size = cluster.usual_node_size();
  return fmt::format(
      R"({{
  "version": {},
  "devices_per_node": {},
  "tiers": [{}],
  "pods": [
    {}
  ]
}}
)",
      kFileVersion, node_size, joined(cluster.tiers(), ", ", tier_text),
      joined(cluster.pods(), ",\n    ", [&](const Pod& pod) { return pod_text(pod, node_size); }));
}

std::string shape_text(const MeshGroups& mesh) {
  return fmt::format(R"("pattern": "{}", "size": {}, "stride": {}, "bytes": {})",
                     kPatternNames[static_cast<int>(mesh.pattern)], mesh.size, mesh.stride,
                     mesh.bytes);
}

std::string shape_text(const ListedGroups& listed) {
  const auto group_text = [](const std::vector<int>& ranks) {
    return fmt::format("\n[{}]", fmt::join(ranks, ","));
  };
  return fmt::format(R"("pattern": "{}", "bytes": {}, "groups": [{}])",
                     kPatternNames[static_cast<int>(listed.pattern)], listed.bytes,
                     joined(listed.groups, ",", group_text));
}

std::string shape_text(const Flows& flows) {
  const auto flow_text = [](const Flow& flow) {
    return fmt::format("\n[{},{},{}]", flow.from, flow.to, flow.bytes);
  };
  return R"("edges": [)" + joined(flows, ",", flow_text) + "]";
}

std::string traffic_text(const Traffic& traffic) {
  return fmt::format(
      R"({{"name": {}, {}}})", json_string(traffic.name),
      std::visit([](const auto& shape) { return shape_text(shape); }, traffic.shape));
}

std::string job_text(const Job& job) {
  return fmt::format(
      R"({{
  "version": {},
  "ranks": {},
  "ranks_per_node": {},
  "traffic": [
    {}
  ]
}}
)",
      kFileVersion, job.ranks, job.ranks_per_node, joined(job.traffic, ",\n    ", traffic_text));
}

}  // namespace

void write_case(const GeneratedCase& generated, const std::filesystem::path& folder) {
  const std::string cluster = cluster_text(generated.cluster);
  const std::string job = job_text(generated.job);
  const auto refuse = [&](std::string_view cause) {
    throw InputError(fmt::format("{}: cannot be written: {}", printable(folder.string()), cause));
  };
  if (std::max(std::ssize(cluster), std::ssize(job)) > limits::kFileBytes) {
    refuse(fmt::format("a file would pass the limit of {}", counted(limits::kFileBytes, "byte")));
  }
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) refuse(error.message());
  for (const auto& [name, text] : {std::pair("cluster.json", &cluster), {"job.json", &job}}) {
    if (std::filesystem::exists(folder / name, error) && read_text(folder / name) != *text) {
      refuse(fmt::format("it has another {}; remove that, or choose another folder", name));
    }
  }
  check_writable(folder / "job.json");  // so that a refusal leaves no half of a case
  write_file(folder / "cluster.json", cluster);
  write_file(folder / "job.json", job);
}

}  // namespace podfit
