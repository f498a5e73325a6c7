#include "plan/candidates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/text.hpp"
#include "model/exchanges.hpp"
#include "model/mixers.hpp"
#include "model/ranges.hpp"
#include "plan/compute.hpp"
#include "plan/megatron.hpp"
#include "plan/pipeline.hpp"
#include "podfit/error.hpp"
#include "podfit/limits.hpp"

namespace podfit::detail::plan {
namespace {

// Past these, kernels get too small for one figure of efficiency to hold. A fixed choice may.
constexpr int kUsualWidestTp = 8;
constexpr int kLeastTokensUnderCp = 2048;
constexpr int kMostVirtualStages = 8;

/// The fixed size, or else the divisors of `whole` up to `most`. There is always 1.
std::vector<int> sizes_to_try(std::optional<int> fixed, int whole, int most) {
  if (fixed) return {*fixed};
  std::vector<int> sizes = {1};
  for (int size = 2; size <= std::min(whole, most); ++size) {
    if (whole % size == 0) sizes.push_back(size);
  }
  return sizes;
}

/// More virtual stages gain nothing unless they shorten the longest chunk.
std::vector<int> virtual_stages_to_try(const LayoutSpace& space, int pp) {
  if (space.vpp) return {*space.vpp};
  if (is_two_way(space.job)) return {space.job.schedule == PipelineSchedule::kDualPipeV ? 2 : 1};
  if (const auto stated = static_cast<int>(space.job.layers_per_chunk.size()); stated > 0) {
    return {std::max(stated / pp, 1)};
  }
  const auto longest_chunk = [&](int vpp) {
    return ((space.job.model.depth() - 1) / pp / vpp) + 1;
  };
  std::vector<int> counts = {1};
  for (int vpp = 2; pp > 1 && vpp <= kMostVirtualStages; ++vpp) {
    if (longest_chunk(vpp) < longest_chunk(vpp - 1)) counts.push_back(vpp);
  }
  return counts;
}

/// tp, cp, pp and vpp.
std::vector<Parallel> dense_sizes_to_try(const LayoutSpace& space) {
  const ModelJob& job = space.job;
  std::vector<Parallel> all;
  for (const int tp : sizes_to_try(space.tp, std::gcd(job.ranks, model::divisible_heads(job.model)),
                                   std::max(job.ranks_per_node, kUsualWidestTp))) {
    for (const int cp : sizes_to_try(space.cp, job.ranks / tp, job.seq_len / kLeastTokensUnderCp)) {
      for (const int pp : sizes_to_try(space.pp, job.ranks / tp / cp, job.model.depth())) {
        if (pp == 1 && !space.pp && is_two_way(job) && job.ranks > tp * cp) continue;
        for (const int vpp : virtual_stages_to_try(space, pp)) {
          all.push_back({.tp = tp, .cp = cp, .pp = pp, .vpp = vpp});
        }
      }
    }
  }
  return all;
}

/// `dense` with each ep and etp.
std::vector<Parallel> expert_sizes_to_try(const LayoutSpace& space, Parallel dense) {
  const Model& model = space.job.model;
  if (!model.is_moe()) return {dense};
  std::vector<int> widths = {space.etp.value_or(1)};
  if (!space.etp && dense.tp > 1) widths.push_back(dense.tp);
  std::vector<Parallel> all;
  for (const int etp : widths) {
    const int room = std::max(space.job.ranks / dense.pp / etp, 1);
    for (const int ep : sizes_to_try(space.ep, std::gcd(room, model.experts()->count), room)) {
      dense.etp = etp;
      dense.ep = ep;
      all.push_back(dense);
    }
  }
  return all;
}

std::vector<std::string_view> orders_to_try(const LayoutSpace& space, const Parallel& sizes) {
  if (space.order) return {*space.order};
  const std::int64_t dense = std::int64_t{sizes.tp} * sizes.cp;
  // With one stage or one replica the orders are the same. Both grids need the same stages.
  const bool differs = sizes.pp > 1 && dense * sizes.pp < space.job.ranks;
  const bool is_allowed =
      !space.job.model.is_moe() || std::int64_t{sizes.expert_tp()} * sizes.ep == dense;
  if (differs && is_allowed) return {kPipelineLastOrder, kReplicasLastOrder};
  return {kPipelineLastOrder};
}

/// The rules that do not bear on traffic, and so are not those of `validate`.
void check_shapes(const ModelJob& job) {
  const Parallel& sizes = job.parallel;
  for (const Layer& layer : job.model.layers) {
    if (const auto* mlp = std::get_if<Mlp>(&layer.feed_forward)) {
      model::require_divides("tp", sizes.tp, "the MLP's width", mlp->width);
    }
  }
  if (job.sequence_parallel)
    model::require_divides("tp * cp", sizes.tp * sizes.cp, "seq_len", job.seq_len);
  if (const Experts* experts = job.model.experts()) {
    model::require_divides("tp", sizes.tp, "the shared experts' width", experts->shared_width);
    model::require_divides("etp", sizes.expert_tp(), "an expert's width", experts->width);
  }
}

/// Throws InputError if Megatron cannot run it.
ModelJob with_layout(const LayoutSpace& space, Parallel sizes) {
  ModelJob job = space.job;
  job.parallel = std::move(sizes);
  job.recompute = space.recompute.value_or(Recompute::kNone);
  job.overlap_experts = space.overlap_experts.value_or(false);
  // Weights that are gathered in fp8 need no copy in bf16.
  if (job.precision == Precision::kFp8 && job.zero >= 1 && !is_two_way(job)) job.weight_bytes = 1;
  require_pipeline(job);
  check_shapes(job);
  require_megatron_flags(job);
  if (job.layers_per_chunk.empty()) job.layers_per_chunk = balanced_chunks(job);
  model::require_runnable(job);
  return job;
}

void check_space(const LayoutSpace& space) {
  validate(space.job.model);
  model::require_range("ranks", space.job.ranks, 1, limits::kRanks);
  for (const auto& size : {space.tp, space.cp, space.pp, space.vpp, space.ep, space.etp}) {
    model::require_range("a parallel size", size.value_or(1), 1, limits::kRanks);
  }
  if (space.order) require_megatron_order(*space.order);
  if (!space.job.model.is_moe() && (space.ep > 1 || space.etp > 1)) {
    throw InputError(fmt::format("{} has no experts, so ep and etp have no meaning",
                                 printable(space.job.model.name)));
  }
}

}  // namespace

std::vector<ModelJob> valid_layouts(const LayoutSpace& space) {
  check_space(space);
  std::vector<ModelJob> layouts;
  std::string first_refusal;
  for (const Parallel& dense : dense_sizes_to_try(space)) {
    for (Parallel& sizes : expert_sizes_to_try(space, dense)) {
      for (const std::string_view order : orders_to_try(space, sizes)) {
        sizes.order = order;
        try {
          layouts.push_back(with_layout(space, sizes));
        } catch (const InputError& refusal) {
          if (!first_refusal.empty()) continue;
          first_refusal = fmt::format("with {}, {}", layout_name(sizes), refusal.what());
        }
      }
    }
  }
  if (layouts.empty()) throw InputError("no layout is valid: " + first_refusal);
  return layouts;
}

std::string layout_name(const Parallel& sizes) {
  std::string name = fmt::format("tp {}", sizes.tp);
  for (const auto& [axis, size] : {std::pair{"cp", sizes.cp},
                                   {"pp", sizes.pp},
                                   {"vpp", sizes.vpp},
                                   {"ep", sizes.ep},
                                   {"etp", sizes.etp.value_or(1)}}) {
    if (size > 1) name += fmt::format(", {} {}", axis, size);
  }
  return name;
}

}  // namespace podfit::detail::plan
