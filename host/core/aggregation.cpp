#include "core/aggregation.hpp"

#include <algorithm>
#include <utility>

#include "podfit/job.hpp"

namespace podfit {
namespace {

using namespace detail;

/// One entry has one volume, so rings of several sizes become their edges.
Flows aggregated_edges(const ListedGroups& rings) {
  Flows edges;
  for (const std::vector<int>& ring : rings.groups) {
    const Bytes bytes = aggregated_bytes(rings.bytes, std::ssize(ring));
    for (std::size_t place = 0; ring.size() > 1 && place < ring.size(); ++place) {
      edges.push_back({ring[place], ring[(place + 1) % ring.size()], bytes});
    }
  }
  return edges;
}

void aggregate(Traffic& entry) {
  const Reduction reduction = std::exchange(entry.reduction, Reduction::kNone);
  if (reduction == Reduction::kNone) return;
  const auto scale = [&](Bytes& bytes, std::int64_t members) {
    if (reduction == Reduction::kSharded) entry.timed_bytes = bytes;
    bytes = aggregated_bytes(bytes, members);
  };
  if (auto* mesh = std::get_if<MeshGroups>(&entry.shape)) scale(mesh->bytes, mesh->size);
  auto* rings = std::get_if<ListedGroups>(&entry.shape);
  if (rings == nullptr || rings->groups.empty()) return;
  const std::int64_t size = std::ssize(rings->groups.front());
  if (std::ranges::all_of(rings->groups,
                          [&](const auto& ring) { return std::ssize(ring) == size; })) {
    scale(rings->bytes, size);
  } else {
    entry.shape = aggregated_edges(*rings);
  }
}

}  // namespace

Job aggregated(Job job) {
  std::ranges::for_each(job.traffic, aggregate);
  return job;
}

}  // namespace podfit
