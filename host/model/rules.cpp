#include <fmt/format.h>

#include <cstdint>
#include <limits>
#include <string_view>

#include "core/sequences.hpp"
#include "model/dispatchers.hpp"
#include "model/layout.hpp"
#include "model/mixers.hpp"
#include "model/ranges.hpp"
#include "model/recomputation.hpp"
#include "model/stages.hpp"
#include "podfit/error.hpp"
#include "podfit/limits.hpp"
#include "podfit/model.hpp"

namespace podfit {
namespace {

using namespace detail::model;

void check_ranges(const ModelJob& job) {
  constexpr int kAny = std::numeric_limits<int>::max();
  const Parallel& sizes = job.parallel;
  require_range("ranks", job.ranks, 1, limits::kRanks);
  require_range("ranks_per_node", job.ranks_per_node, 0, limits::kDevicesPerNode);
  require_range("tp", sizes.tp, 1, limits::kRanks);
  require_range("cp", sizes.cp, 1, limits::kRanks);
  require_range("pp", sizes.pp, 1, kMostChunks);
  require_range("vpp", sizes.vpp, 1, kMostChunks / sizes.pp);
  require_range("ep", sizes.ep, 1, limits::kRanks);
  require_range("etp", sizes.expert_tp(), 1, limits::kRanks);
  require_range("global_batch", job.global_batch, 1, kAny);
  require_range("seq_len", job.seq_len, 1, kAny);
  require_range("micro_batch", job.micro_batch, 1, kAny);
  require_range("grad_bytes", job.grad_bytes, 1, kMostElementBytes);
  require_range("zero", job.zero, 0, 3);
  require_range("replicas", job.replicas, 1, limits::kRanks);
  require_range("pipeline_runs", job.pipeline_runs, 1, kAny);
  require_range("element_bytes", job.element_bytes, 1, kMostElementBytes);
  require_range("weight_bytes", job.weight_bytes, 1, kMostElementBytes);
  require_range("router_bytes", job.router_bytes, 1, kMostElementBytes);
  require_range("recompute_every", job.recompute_every, 1, kAny);
  require_range("recompute_layers", job.recompute_layers, 0, kAny);
  static_cast<void>(repeated_parts(job));
  // NaN fails every comparison.
  const bool has_capacity = job.capacity_factor >= 0 && job.capacity_factor <= kMostExperts;
  if (!has_capacity) {
    throw InputError(fmt::format("capacity_factor must be from 0 to {}, not {}", kMostExperts,
                                 job.capacity_factor));
  }
  const bool in_range = job.dispatch_bytes > 0 && job.dispatch_bytes <= kMostElementBytes;
  if (!in_range) {
    throw InputError(fmt::format("dispatch_bytes must be above 0 and at most {}, not {}",
                                 kMostElementBytes, job.dispatch_bytes));
  }
}

void check_dense_rules(const ModelJob& job) {
  const RankGrid grid = dense_grid(job);
  detail::for_each_run(job.model.layers, [&](const Layer& layer, int /*count*/) {
    check_split(layer.mixer, job.parallel);
  });
  if (grid.cp.size > 1) {
    require_divides("2 * cp", std::int64_t{2} * grid.cp.size, "seq_len", job.seq_len);
  }
  require_divides(fmt::format("dp * micro_batch ({} * {})", grid.dp.size, job.micro_batch),
                  std::int64_t{grid.dp.size} * job.micro_batch, "global_batch", job.global_batch);
  require_divides("replicas", job.replicas, "dp", grid.dp.size);
  require_divides("pipeline_runs", job.pipeline_runs, "the micro-batches",
                  job.global_batch / (grid.dp.size * job.micro_batch));
}

void check_expert_rules(const ModelJob& job) {
  const RankGrid grid = expert_grid(job);
  require_divides("ep", grid.ep.size, "the experts", job.model.experts()->count);
  require_divides("replicas", job.replicas, "edp", grid.dp.size);
  if (job.capacity_factor > 0 && is_flex(job.dispatcher)) {
    throw InputError(fmt::format("podfit has no model of a capacity_factor under the dispatcher {}",
                                 name_of(job.dispatcher)));
  }
  if (job.parallel.tp > 1 && !job.sequence_parallel) {
    throw InputError(fmt::format(
        "Megatron needs sequence_parallel to train an MoE model with tp = {}", job.parallel.tp));
  }
}

void check_two_way_rules(const ModelJob& job) {
  const Parallel& sizes = job.parallel;
  const bool is_folded = job.schedule == PipelineSchedule::kDualPipeV;
  const int micro_batches =
      job.global_batch / (dense_grid(job).dp.size * job.micro_batch) / job.pipeline_runs;
  const auto need = [&](bool holds, std::string_view rule, std::string_view what, int value) {
    if (holds) return;
    throw InputError(fmt::format("the schedule {} needs {}, but {} is {}", name_of(job.schedule),
                                 rule, what, value));
  };
  const std::string_view count =
      job.pipeline_runs > 1 ? "their number in a run" : "global_batch / (dp * micro_batch)";
  need(sizes.pp > 1, "a pipeline", "pp", sizes.pp);
  need(sizes.vpp <= (is_folded ? 2 : 1), is_folded ? "two chunks on a stage" : "no virtual stages",
       "vpp", sizes.vpp);
  need(chunk_count(job) <= job.model.depth() + 2, "a layer for each inner chunk", "pp", sizes.pp);
  need(micro_batches >= 2 * sizes.pp, "at least 2 * pp micro-batches", count, micro_batches);
  if (is_folded) return;
  need(sizes.pp % 2 == 0, "an even number of stages", "pp", sizes.pp);
  need(micro_batches % 2 == 0, "an even number of micro-batches", count, micro_batches);
}

void check_pipeline_rules(const ModelJob& job) {
  const Parallel& sizes = job.parallel;
  if (job.schedule >= PipelineSchedule::kDualPipe) check_two_way_rules(job);
  if (sizes.vpp > 1 && sizes.pp == 1) {
    throw InputError(fmt::format(
        "Megatron needs pp above 1 for virtual stages, but vpp is {} and pp is 1", sizes.vpp));
  }
  if (job.layers_per_chunk.empty()) {
    return;
  }
  if (const int chunks = chunk_count(job); std::ssize(job.layers_per_chunk) != chunks) {
    throw InputError(fmt::format("layers_per_chunk has {} entries, but pp * vpp makes {} chunks",
                                 job.layers_per_chunk.size(), chunks));
  }
  int sum = 0;
  for (const int layers : job.layers_per_chunk) {
    require_range("each of layers_per_chunk", layers, 0, job.model.depth());
    sum += layers;
  }
  if (sum != job.model.depth()) {
    throw InputError(fmt::format("layers_per_chunk adds up to {}, but the model has {} layers", sum,
                                 job.model.depth()));
  }
}

void check_torchtitan_rules(const ModelJob& job) {
  const Parallel& sizes = job.parallel;
  if (job.model.is_moe() && sizes.expert_tp() != 1 && sizes.expert_tp() != sizes.tp) {
    throw InputError(fmt::format("torchtitan needs etp to be 1 or tp, but they are {} and {}",
                                 sizes.expert_tp(), sizes.tp));
  }
  if (job.zero < 3 || sizes.pp == 1 || job.ranks == sizes.pp * sizes.tp * job.replicas) return;
  // Either frees weights in the middle of a run, so that the gathers depend on the order of passes.
  constexpr int kChunksKeptGathered = 3;
  if (job.reshard == Reshard::kAlways) {
    throw InputError("podfit has no model of reshard 'always' in torchtitan's pipeline");
  }
  if (sizes.vpp > kChunksKeptGathered) {
    throw InputError(
        fmt::format("podfit has no model of FSDP with more than {} chunks on a stage "
                    "of torchtitan's pipeline, but vpp is {}",
                    kChunksKeptGathered, sizes.vpp));
  }
}

void check_shared_rules(const ModelJob& job) {
  validate(job.model);
  check_ranges(job);
  check_dense_rules(job);
  if (job.model.is_moe()) {
    check_expert_rules(job);
  }
  check_pipeline_rules(job);
}

}  // namespace

void validate(const ModelJob& job) {
  if (job.framework == Framework::kMegatron) {
    check_shared_rules(job);
    return;
  }
  try {
    check_shared_rules(job);
  } catch (const InputError& error) {
    // The rules that both frameworks share are worded for Megatron.
    constexpr std::string_view kMegatron = "Megatron ";
    const std::string_view cause = error.what();
    if (!cause.starts_with(kMegatron)) throw;
    throw InputError(fmt::format("the job {}", cause.substr(kMegatron.size())));
  }
  check_torchtitan_rules(job);
}

}  // namespace podfit
