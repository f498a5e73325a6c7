#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/exchanges.hpp"
#include "model/layout.hpp"
#include "model/partition.hpp"
#include "podfit/job.hpp"
#include "podfit/model.hpp"
#include "podfit/types.hpp"

namespace podfit {
namespace {

using namespace detail::model;

/// The exchange as a mesh, if that can state it: one axis, one volume, and the members in order.
std::optional<MeshGroups> as_mesh(const Exchange& exchange) {
  const std::optional<Dimension> axis = exchange.groups.as_one_dimension();
  const bool uniform =
      std::ranges::adjacent_find(exchange.bytes, std::not_equal_to{}) == exchange.bytes.end();
  const bool rearranged = exchange.route == Route::kReverseRing ||
                          exchange.route == Route::kPipelineEnds ||
                          exchange.route == Route::kMirror;
  // A pair is its own reverse, and its own two ends.
  if (!axis || !uniform || (rearranged && axis->size > 2)) {
    return std::nullopt;
  }
  return MeshGroups{.pattern = exchange.pattern(),
                    .size = axis->size,
                    .stride = axis->stride,
                    .bytes = exchange.bytes.front()};
}

/// The exchange's groups by their volume, so that stages which send alike share an entry.
std::map<Bytes, std::vector<std::vector<int>>> groups_by_bytes(const Exchange& exchange,
                                                               const Dimension& pp) {
  std::map<Bytes, std::vector<std::vector<int>>> by_bytes;
  for (std::vector<int>& group : exchange.groups.groups()) {
    if (exchange.route == Route::kMirror) {
      for (int stage = 0; stage < pp.size / 2; ++stage) {
        by_bytes[exchange.bytes[stage]].push_back({group[stage], group[pp.size - 1 - stage]});
      }
      continue;
    }
    const Bytes bytes = exchange.bytes[pp.position(group.front())];
    if (exchange.route == Route::kReverseRing) {
      std::ranges::reverse(group);
    } else if (exchange.route == Route::kPipelineEnds) {
      group = std::vector{group.front(), group.back()};
    }
    by_bytes[bytes].push_back(std::move(group));
  }
  by_bytes.erase(0);
  return by_bytes;
}

}  // namespace

std::vector<KindBytes> bytes_per_rank(const ModelJob& job, int ranks_per_node) {
  const std::vector<Exchange> exchanges = list_exchanges(job, ranks_per_node);
  const int stages = job.parallel.pp;
  std::vector<KindBytes> kinds;
  for (const std::string_view kind : kKinds) {
    std::vector<Bytes> by_stage(stages);
    for (const Exchange& exchange : exchanges) {
      for (int stage = 0; exchange.kind == kind && stage < stages; ++stage) {
        by_stage[stage] += exchange.bytes[stage] * exchange.peers(stage);
      }
    }
    const Bytes sum = std::reduce(by_stage.begin(), by_stage.end());
    kinds.push_back({.name = std::string(kind),
                     .mean = (sum + (stages / 2)) / stages,
                     .by_stage = std::move(by_stage)});
  }
  return kinds;
}

Job derive_job(const ModelJob& job, int ranks_per_node) {
  const std::vector<Exchange> exchanges = list_exchanges(job, ranks_per_node);
  const Dimension pp = dense_grid(job).pp;
  Job derived{.ranks = job.ranks, .ranks_per_node = ranks_per_node};
  for (const Exchange& exchange : exchanges) {
    const std::string name(exchange.kind);
    const Reduction reduction = reduction_of(job, name, exchange.pattern());
    if (const std::optional<MeshGroups> mesh = as_mesh(exchange)) {
      derived.traffic.push_back({.name = name, .shape = *mesh, .reduction = reduction});
      continue;
    }
    for (auto& [bytes, groups] : groups_by_bytes(exchange, pp)) {
      derived.traffic.push_back({.name = name,
                                 .shape = ListedGroups{.pattern = exchange.pattern(),
                                                       .groups = std::move(groups),
                                                       .bytes = bytes},
                                 .reduction = reduction});
    }
  }
  for (Traffic& entry : derived.traffic) entry.stays_in_pod = stays_in_pod(job, entry.name);
  return derived;
}

}  // namespace podfit
