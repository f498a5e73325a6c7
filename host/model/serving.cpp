#include <fmt/format.h>

#include <cmath>
#include <map>

#include "core/text.hpp"
#include "model/layout.hpp"
#include "model/parameters.hpp"
#include "model/ranges.hpp"
#include "podfit/limits.hpp"
#include "podfit/roles.hpp"

namespace podfit {
namespace {

using namespace detail;
using namespace detail::model;

constexpr int kServedElementBytes = 2;

bool divides_experts(const ServingJob& job) {
  return job.model.is_moe() && job.parallel.ep > 1;
}

/// Engines lay out their ranks as a trainer of the same sizes does.
ModelJob as_layout(const ServingJob& job) {
  ModelJob layout{.ranks = job.ranks, .parallel = job.parallel};
  layout.parallel.etp = 1;
  return layout;
}

/// The layers of each stage that `count` takes, with any extra layers in the earlier stages.
std::vector<int> count_by_stage(const ServingJob& job, const auto& count) {
  const int stages = job.parallel.pp;
  std::vector<int> counts(stages);
  auto layer = job.model.layers.begin();
  for (int stage = 0; stage < stages; ++stage) {
    const int layers = (job.model.depth() + stages - 1 - stage) / stages;
    for (int taken = 0; taken < layers; ++taken) counts[stage] += count(*layer++);
  }
  return counts;
}

Bytes served_bytes(double bytes) {
  if (bytes >= static_cast<double>(kMaxCost)) {
    throw InputError("the job sends 2^62 bytes or more, so its cost would overflow");
  }
  return std::llround(bytes);
}

}  // namespace

void validate(const ServingJob& job) {
  const Parallel& sizes = job.parallel;
  validate(job.model);
  require_range("ranks", job.ranks, 1, limits::kRanks);
  require_range("tp", sizes.tp, 1, limits::kRanks);
  require_range("pp", sizes.pp, 1, job.model.depth());
  require_range("ep", sizes.ep, 1, limits::kRanks);
  if (sizes.cp != 1 || sizes.vpp != 1) throw InputError("a serving job has no cp and no vpp");
  if (const int etp = sizes.ep > 1 ? 1 : sizes.tp; sizes.etp.value_or(etp) != etp) {
    throw InputError("a serving job's etp is 1 where ep is above 1, and otherwise tp");
  }
  if (job.tokens < 0) throw InputError("tokens cannot be negative");
  const bool in_range = job.dispatch_bytes > 0 && job.dispatch_bytes <= kMostElementBytes;
  if (!in_range) {
    throw InputError(fmt::format("dispatch_bytes must be above 0 and at most {}, not {}",
                                 kMostElementBytes, job.dispatch_bytes));
  }
  static_cast<void>(dense_grid(as_layout(job)));
  if (!divides_experts(job)) return;
  static_cast<void>(expert_grid(as_layout(job)));
  if (const int experts = job.model.experts()->count; experts % sizes.ep != 0) {
    throw InputError(fmt::format("ep is {}, which does not divide {} experts", sizes.ep, experts));
  }
}

Job derive_job(const ServingJob& job) {
  validate(job);
  const RankGrid grid = dense_grid(as_layout(job));
  const double tokens = static_cast<double>(job.tokens) / grid.dp.size;
  const double rank_tokens = tokens / grid.tp.size;
  Job derived{.ranks = job.ranks};
  const auto add_kind = [&](const char* kind, Pattern pattern, Dimension axis, double each,
                            const std::vector<int>& counts) {
    if (axis.size == 1) return;
    std::map<Bytes, std::vector<std::vector<int>>> by_bytes;
    for (std::vector<int>& group : Partition(job.ranks, {axis}).groups()) {
      const Bytes bytes = served_bytes(each * counts[grid.pp.position(group.front())]);
      if (bytes > 0) by_bytes[bytes].push_back(std::move(group));
    }
    for (auto& [bytes, groups] : by_bytes) {
      derived.traffic.push_back({kind, ListedGroups{pattern, std::move(groups), bytes}});
    }
  };

  const auto is_routed = [&](const Layer& layer) {
    return layer.is_moe() && job.parallel.ep > 1 ? 1 : 0;
  };
  const double activations = rank_tokens * job.model.hidden * kServedElementBytes;
  add_kind("tp", Pattern::kRing, grid.tp, 2 * (grid.tp.size - 1) * activations,
           count_by_stage(job, [&](const Layer& one) { return one.blocks() - is_routed(one); }));
  if (divides_experts(job)) {
    const Experts& experts = *job.model.experts();
    const double routed = rank_tokens * experts.per_token * routed_width(experts, job.model.hidden);
    add_kind("ep", Pattern::kAllToAll, expert_grid(as_layout(job)).ep,
             routed * (job.dispatch_bytes + kServedElementBytes) / job.parallel.ep,
             count_by_stage(job, is_routed));
  }
  Flows hops;
  for (int rank = 0; rank < job.ranks; ++rank) {
    if (grid.pp.position(rank) + 1 == grid.pp.size) continue;
    hops.push_back({rank, rank + grid.pp.stride, served_bytes(activations)});
  }
  if (!hops.empty()) derived.traffic.push_back({"pp", std::move(hops)});
  return derived;
}

Bytes kv_bytes_per_token(const Model& model) {
  Bytes elements = 0;
  for (const Layer& layer : model.layers) {
    if (const auto* grouped = std::get_if<GroupedAttention>(&layer.mixer)) {
      elements += Bytes{grouped->kv_heads} * (grouped->head_dim + grouped->value_dim);
    } else if (const auto* latent = std::get_if<LatentAttention>(&layer.mixer)) {
      elements += latent->kv_rank + latent->rope_dim;
    } else if (std::holds_alternative<LowRankAttention>(layer.mixer)) {
      throw InputError(
          fmt::format("podfit has no model of the compressed cache of {}; give 'bytes'",
                      printable(model.name)));
    }
  }
  return elements * kServedElementBytes;
}

}  // namespace podfit
