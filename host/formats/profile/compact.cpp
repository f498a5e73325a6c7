#include "formats/profile/compact.hpp"

#include <algorithm>
#include <cstdlib>
#include <tuple>

namespace podfit::detail::formats::profile {
namespace {

std::optional<Pattern> pattern_of(const Channel& channel, const Flows& flows) {
  const std::int64_t size = std::ssize(channel.members);
  const auto are = [&](std::int64_t pairs, const auto& is_pair) {
    return std::ssize(flows) == pairs && std::ranges::all_of(flows, [&](const Flow& flow) {
             return flow.bytes == flows.front().bytes && is_pair(flow.to - flow.from);
           });
  };
  // In a group of two, all patterns are one.
  if (channel.route == Route::kAllToAll && are(size * (size - 1), [](int) { return true; }))
    return Pattern::kAllToAll;
  if (channel.route == Route::kSend &&
      are(2 * (size - 1), [](int ahead) { return std::abs(ahead) == 1; }))
    return Pattern::kChain;
  if (are(size, [&](int ahead) { return ahead == 1 || ahead == 1 - size; })) return Pattern::kRing;
  return std::nullopt;
}

/// The groups all differ, so enough of them on one axis are the whole axis.
std::optional<MeshGroups> as_mesh(const ListedGroups& listed, int ranks) {
  const std::vector<int>& first = listed.groups.front();
  const std::optional<int> stride = axis_stride(first, ranks);
  const auto is_alike = [&](const std::vector<int>& group) {
    return group.size() == first.size() && axis_stride(group, ranks) == stride;
  };
  if (!stride || std::ssize(listed.groups) * std::ssize(first) != ranks ||
      !std::ranges::all_of(listed.groups, is_alike))
    return std::nullopt;
  return MeshGroups{listed.pattern, static_cast<int>(first.size()), *stride, listed.bytes};
}

}  // namespace

std::optional<int> axis_stride(std::span<const int> members, int ranks) {
  const int stride = members[1] - members[0];
  const std::int64_t span = std::ssize(members) * stride;
  const auto is_other_gap = [&](int left, int right) { return right - left != stride; };
  if (stride < 1 || ranks % span != 0 || members[0] % span >= stride ||
      std::ranges::adjacent_find(members, is_other_gap) != members.end())
    return std::nullopt;
  return stride;
}

std::vector<Traffic> compact_traffic(const std::map<Channel, Flows>& channels, int ranks) {
  std::map<std::tuple<std::string, Route, Pattern, Bytes>, ListedGroups> regular;
  std::map<std::string, Flows> edges;
  for (const auto& [channel, flows] : channels) {
    if (flows.empty()) continue;
    if (const auto pattern = pattern_of(channel, flows)) {
      const Bytes bytes = flows.front().bytes;
      ListedGroups& listed = regular[{channel.kind, channel.route, *pattern, bytes}];
      listed.pattern = *pattern;
      listed.bytes = bytes;
      listed.groups.push_back(channel.members);
      continue;
    }
    Flows& of_kind = edges[channel.kind];
    for (const auto& [from, to, bytes] : flows)
      of_kind.push_back({channel.members[from], channel.members[to], bytes});
  }

  std::vector<Traffic> traffic;
  for (auto& [key, listed] : regular) {
    const auto& kind = std::get<std::string>(key);
    const auto mesh = as_mesh(listed, ranks);
    traffic.push_back(mesh ? Traffic{kind, *mesh} : Traffic{kind, std::move(listed)});
  }
  for (auto& [kind, flows] : edges) {
    std::ranges::sort(flows, {},
                      [](const Flow& flow) { return std::tuple(flow.from, flow.to, flow.bytes); });
    traffic.push_back({kind, std::move(flows)});
  }
  return traffic;
}

}  // namespace podfit::detail::formats::profile
