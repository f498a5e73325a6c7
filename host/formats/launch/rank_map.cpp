#include "formats/launch/rank_map.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/devices.hpp"
#include "core/text.hpp"
#include "podfit/error.hpp"
#include "podfit/placement.hpp"

namespace podfit::detail::formats {

RankMap map_ranks(const Cluster& cluster, const Placement& placement, int ranks) {
  check_feasible(cluster, Job{.ranks = ranks}, placement);
  RankMap map{.ranks = ranks};
  std::map<NodeId, int> positions;
  int rank = 0;
  for (const NodeId id : placement.nodes) {
    const auto [entry, is_new] = positions.try_emplace(id, static_cast<int>(map.nodes.size()));
    if (is_new) map.nodes.push_back({.pod = &cluster.pods()[id.pod], .node = &cluster.node(id)});
    const int position = entry->second;
    UsedNode& used = map.nodes[position];
    if (map.runs.empty() || map.runs.back().node != position) {
      map.runs.push_back({.node = position, .first = rank, .first_local = used.ranks});
    }
    const int count = std::min(placement.ranks_per_node, ranks - rank);
    map.runs.back().count += count;
    used.ranks += count;
    rank += count;
  }
  for (const auto& [id, position] : positions) {
    map.nodes[position].devices = devices_on(cluster, placement, id, map.nodes[position].ranks);
  }
  return map;
}

RankMap part_of(const RankMap& map, int first, int count) {
  RankMap part{.ranks = count};
  std::map<int, int> positions;
  auto run = std::ranges::upper_bound(map.runs, first, {}, &RankRun::first) - 1;
  for (; run != map.runs.end() && run->first < first + count; ++run) {
    const UsedNode& whole = map.node_of(*run);
    const int start = std::max(run->first, first);
    const int taken = std::min(run->first + run->count, first + count) - start;
    const int local = run->first_local + start - run->first;
    const auto [entry, is_new] =
        positions.try_emplace(run->node, static_cast<int>(part.nodes.size()));
    if (is_new) {
      part.nodes.push_back({.pod = whole.pod, .node = whole.node, .shares = whole.shares});
      for (NodeShare& share : part.nodes.back().shares) share.before += local;
      part.nodes.back().shares.push_back({local, whole.ranks});
    }
    UsedNode& used = part.nodes[entry->second];
    part.runs.push_back({entry->second, start - first, taken, used.ranks});
    used.ranks += taken;
    if (whole.devices.empty()) continue;
    std::copy_n(whole.devices.begin() + local, taken, std::back_inserter(used.devices));
  }
  for (UsedNode& used : part.nodes) {
    if (used.shares.back().all == used.ranks) used.shares.pop_back();
  }
  return part;
}

std::string host_of_each_rank(const RankMap& map) {
  std::string text;
  for (const RankRun& run : map.runs) {
    for (int rank = 0; rank < run.count; ++rank) text.append(map.node_of(run).name()) += '\n';
  }
  return text;
}

const UsedNode* node_with_unknown_devices(const RankMap& map) {
  const auto found =
      std::ranges::find_if(map.nodes, [](const UsedNode& used) { return used.devices.empty(); });
  return found == map.nodes.end() ? nullptr : &*found;
}

std::optional<int> master_port(const RankMap& map) {
  constexpr int kPyTorchPort = 29500;
  constexpr int kPorts = 500;  // Kubernetes keeps those from 30000 for itself
  const std::vector<int>& devices = map.nodes.front().devices;
  if (devices.empty()) return std::nullopt;
  return kPyTorchPort + (devices.front() % kPorts);
}

void require_one_run_per_node(const RankMap& map, std::string_view launcher) {
  for (const RankRun& run : map.runs) {
    if (run.first_local == 0) continue;
    const RankRun& earlier = *std::ranges::find(map.runs, run.node, &RankRun::node);
    throw InputError(fmt::format(
        "{} cannot express this placement: node {} has ranks {} and {} but not those between; "
        "Slurm, Open MPI and Kubernetes can, or place it with --in-order, fewer rules or "
        "whole-node tasks",
        launcher, quote(map.node_of(run).name()), earlier.first + earlier.count - 1, run.first));
  }
}

bool is_plain_name(std::string_view name, std::string_view marks) {
  const auto is_allowed = [&](char letter) {
    return scan::is_alphanumeric(letter) || marks.find(letter) != std::string_view::npos;
  };
  return name.find_first_of(marks) != 0 && std::ranges::all_of(name, is_allowed);
}

void require_host_names(const RankMap& map, std::string_view holder) {
  for (const UsedNode& used : map.nodes) {
    if (is_plain_name(used.name(), "._-")) continue;
    throw InputError(
        fmt::format("{} cannot hold node {}: a name there starts with a letter or a digit, and may "
                    "go on with '.', '-' and '_'",
                    holder, quote(used.name())));
  }
}

}  // namespace podfit::detail::formats
