#include "formats/stated_traffic.hpp"

#include <fmt/format.h>

#include <limits>
#include <string_view>

#include "formats/native.hpp"
#include "podfit/limits.hpp"

namespace podfit::detail::formats {
namespace {

Pattern read_pattern(const JsonValue& entry) {
  return static_cast<Pattern>(entry.at("pattern").one_of(kPatternNames));
}

Bytes read_bytes(const JsonValue& value) {
  return value.integer(0, kMaxCost);
}

void refuse_beside(const JsonValue& entry, std::string_view key,
                   std::initializer_list<std::string_view> others) {
  for (const std::string_view other : others) {
    if (entry.find(other)) entry.fail(fmt::format("cannot have both '{}' and '{}'", key, other));
  }
}

Flows read_edges(const JsonValue& entry, int ranks) {
  refuse_beside(entry, "edges", {"groups", "size", "stride", "pattern", "bytes"});
  Flows flows;
  for (const JsonValue& edge : entry.at("edges").elements()) {
    const std::vector<JsonValue> parts = edge.elements();
    if (parts.size() != 3) edge.fail("must be three numbers: [from, to, bytes]");
    flows.push_back({.from = parts[0].count(0, ranks - 1),
                     .to = parts[1].count(0, ranks - 1),
                     .bytes = read_bytes(parts[2])});
  }
  return flows;
}

ListedGroups read_groups(const JsonValue& entry, int ranks) {
  refuse_beside(entry, "groups", {"size", "stride"});
  ListedGroups listed{.pattern = read_pattern(entry), .bytes = read_bytes(entry.at("bytes"))};
  for (const JsonValue& group : entry.at("groups").elements()) {
    std::vector<int>& members = listed.groups.emplace_back();
    for (const JsonValue& rank : group.elements()) members.push_back(rank.count(0, ranks - 1));
  }
  return listed;
}

MeshGroups read_mesh(const JsonValue& entry) {
  if (!entry.find("size")) entry.fail("needs 'size' and 'stride', or 'groups', or 'edges'");
  return {.pattern = read_pattern(entry),
          .size = entry.at("size").count(1, limits::kRanks),
          .stride = entry.at("stride").count(1, limits::kRanks),
          .bytes = read_bytes(entry.at("bytes"))};
}

}  // namespace

std::vector<Traffic> read_stated_traffic(const JsonValue& list, int ranks) {
  std::vector<Traffic> all;
  for (const JsonValue& entry : list.elements()) {
    entry.allow_keys({"name", "pattern", "size", "stride", "bytes", "groups", "edges", "reduce"});
    Traffic& traffic = all.emplace_back();
    const auto name = entry.find("name");
    traffic.name = name ? read_name(*name) : "traffic";
    if (entry.find("edges")) {
      traffic.shape = read_edges(entry, ranks);
    } else if (entry.find("groups")) {
      traffic.shape = read_groups(entry, ranks);
    } else {
      traffic.shape = read_mesh(entry);
    }
    if (const auto reduce = entry.find("reduce"); reduce && reduce->boolean()) {
      if (entry.find("edges") || read_pattern(entry) != Pattern::kRing) {
        reduce->fail("is only for a ring");
      }
      traffic.reduction = Reduction::kAllReduce;
    }
  }
  return all;
}

std::vector<Step> read_steps(const JsonValue& list) {
  constexpr int kAny = std::numeric_limits<int>::max();
  std::vector<Step> steps;
  for (const JsonValue& value : list.elements()) {
    value.allow_keys({"seconds", "send", "parts", "after"});
    Step& step = steps.emplace_back();
    if (const auto send = value.find("send")) {
      refuse_beside(value, "send", {"seconds"});
      step.send = send->count(0, kAny);
      if (const auto parts = value.find("parts")) step.parts = parts->integer(1, kMaxCost);
    } else if (const auto seconds = value.find("seconds")) {
      refuse_beside(value, "seconds", {"parts"});
      step.seconds = seconds->number();
    } else {
      value.fail("needs 'seconds' or 'send'");
    }
    if (const auto after = value.find("after")) {
      for (const JsonValue& earlier : after->elements())
        step.after.push_back(earlier.count(0, kAny));
    }
  }
  return steps;
}

}  // namespace podfit::detail::formats
