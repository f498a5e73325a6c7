#include "workloads/rule.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <numeric>
#include <ranges>

#include "core/text.hpp"
#include "model/exchanges.hpp"
#include "model/layout.hpp"
#include "model/mixers.hpp"
#include "plan/compute.hpp"
#include "plan/pipeline.hpp"
#include "podfit/error.hpp"
#include "podfit/layouts.hpp"

namespace podfit::detail::workloads {
namespace {

/// A model, the smallest job that trains it, and its parallel sizes where the job allows them.
struct UsualLayout {
  std::string_view model;
  int least_devices = 1;
  int tp = 1;
  int pp = 1;
  int ep = 1;

  [[nodiscard]] bool is_moe() const { return ep > 1; }
};

/// In the order of the models' sizes.
constexpr std::array<UsualLayout, 10> kUsualLayouts = {{{"Llama-3.2-1B", 1, 1, 1, 1},
                                                        {"Llama-3.1-8B", 4, 2, 1, 1},
                                                        {"Qwen3-30B-A3B", 16, 1, 2, 8},
                                                        {"Mixtral-8x7B", 32, 1, 4, 8},
                                                        {"Llama-3.1-70B", 64, 8, 4, 1},
                                                        {"Mixtral-8x22B", 128, 1, 8, 8},
                                                        {"Qwen3-235B-A22B", 256, 1, 8, 32},
                                                        {"Llama-3.1-405B", 1024, 8, 16, 1},
                                                        {"DeepSeek-V3", 1024, 1, 16, 64},
                                                        {"Kimi-K2", 2048, 1, 16, 16}}};

constexpr std::size_t kModelsForASize = 3;
constexpr int kUsualSeqLen = 4096;
constexpr int kLeastMicroBatches = 16;
/// Keeps the pipeline's bubble below a fifth of an iteration.
constexpr int kMicroBatchesPerStage = 4;

Model model_of(const UsualLayout& usual) {
  std::optional<Model> small = find_small_model(usual.model);
  return small ? *std::move(small) : find_preset(usual.model).value();
}

/// Of the models that are MoE or dense as this one is, the nearest in parameters, by ratio.
const UsualLayout& usual_layout_for(const Model& model) {
  const std::int64_t parameters = count_parameters(model).total();
  const auto distance = [&](const UsualLayout& usual) {
    const std::int64_t other = count_parameters(model_of(usual)).total();
    // In 1,024ths. Dividing first keeps the largest models from overflowing.
    const std::int64_t ratio =
        std::max(parameters, other) / (1 + (std::min(parameters, other) >> 10));
    return std::pair(usual.is_moe() != model.is_moe(), ratio);
  };
  return *std::ranges::min_element(kUsualLayouts, {}, distance);
}

int largest_divisor(int whole, int most) {
  int divisor = std::clamp(most, 1, whole);
  while (whole % divisor != 0) --divisor;
  return divisor;
}

/// 1 where `part` does not divide `whole`; `validate` then says why the layout is wrong.
int quotient_or_one(int whole, std::int64_t part) {
  return whole % part == 0 ? static_cast<int>(whole / part) : 1;
}

void choose_stages(ModelJob& job, const StatedKeys& stated, int usual_pp) {
  Parallel& sizes = job.parallel;
  const int tensor_groups = quotient_or_one(job.ranks, std::int64_t{sizes.tp} * sizes.cp);
  int room = tensor_groups;
  if (job.model.is_moe()) {
    room = std::gcd(room, quotient_or_one(job.ranks, std::int64_t{sizes.expert_tp()} * sizes.ep));
  }
  const int most_pp = job.model.depth() / sizes.vpp;
  sizes.pp = largest_divisor(room, std::min(usual_pp, most_pp));
  // A stated batch may be too small for that many replicas, and more stages leave fewer.
  for (int pp = sizes.pp; stated.has("global_batch") && pp <= most_pp; ++pp) {
    const std::int64_t replicas = tensor_groups / pp;
    if (room % pp != 0 || job.global_batch % (replicas * job.micro_batch) != 0) continue;
    sizes.pp = pp;
    break;
  }
}

/// Sets tp, then ep, then pp: the heaviest traffic has the first claim on the size's factors.
void choose_parallel_sizes(ModelJob& job, const StatedKeys& stated, const UsualLayout& usual) {
  Parallel& sizes = job.parallel;
  const bool has_pp = stated.has("pp") || !job.layers_per_chunk.empty();
  if (has_pp && !stated.has("pp")) {
    sizes.pp = std::max(static_cast<int>(job.layers_per_chunk.size()) / sizes.vpp, 1);
  }
  // Virtual stages need a pipeline.
  const int least_pp = sizes.vpp > 1 ? 2 : 1;
  const int stage = quotient_or_one(job.ranks, has_pp ? sizes.pp : least_pp);
  if (!stated.has("tp")) {
    sizes.tp =
        std::gcd(std::gcd(usual.tp, job.ranks_per_node),
                 std::gcd(model::divisible_heads(job.model), quotient_or_one(stage, sizes.cp)));
  }
  if (job.model.is_moe() && !stated.has("ep")) {
    sizes.ep = std::gcd(std::gcd(usual.ep, job.model.experts()->count),
                        quotient_or_one(stage, sizes.expert_tp()));
  }
  if (!has_pp) choose_stages(job, stated, std::max(usual.pp, least_pp));
}

/// Throws InputError if Megatron cannot run the result.
ModelJob completed(ModelJob job, const StatedKeys& stated, const UsualLayout& usual) {
  choose_parallel_sizes(job, stated, usual);
  if (!stated.has("seq_len")) job.seq_len = kUsualSeqLen;
  if (!stated.has("global_batch")) {
    const std::int64_t at_once = std::int64_t{model::dense_grid(job).dp.size} * job.micro_batch;
    const int micro_batches = std::max(kLeastMicroBatches, kMicroBatchesPerStage * job.parallel.pp);
    job.global_batch = static_cast<int>(
        std::min<std::int64_t>(at_once * micro_batches, std::numeric_limits<int>::max()));
  }
  plan::require_pipeline(job);
  model::require_runnable(job);
  return job;
}

/// Balances the stages and recomputes no more than it must. Returns whether the job fits.
bool fit_in_memory(ModelJob& job, const StatedKeys& stated) {
  if (job.layers_per_chunk.empty()) job.layers_per_chunk = plan::balanced_chunks(job);
  for (const Recompute recompute : {Recompute::kNone, Recompute::kMoe, Recompute::kFull}) {
    if (recompute == Recompute::kMoe && !job.model.is_moe()) continue;
    if (!stated.has("recompute")) job.recompute = recompute;
    if (estimate_memory(job).total() <= Accelerator().usable_memory()) return true;
  }
  return false;
}

}  // namespace

std::optional<Model> find_small_model(std::string_view name) {
  constexpr std::string_view kName = "Llama-3.2-1B";
  if (!scan::spells(name, kName)) return std::nullopt;
  const Layer layer{GroupedAttention{.heads = 32, .kv_heads = 8, .head_dim = 64}, Mlp{8192}};
  return Model{.name = std::string(kName),
               .hidden = 2048,
               .vocabulary = 128256,
               .layers = std::vector<Layer>(16, layer),
               .tied_embeddings = true};
}

std::vector<ModelJob> jobs_by_rule(const StatedKeys& stated, int devices, int devices_per_node) {
  ModelJob open = stated.job();
  if (open.dispatcher == Dispatcher::kHybridEp) {
    throw InputError("hybridep keeps each expert group in one Pod, and a replay keeps no rules");
  }
  open.ranks = devices;
  open.ranks_per_node = std::min(devices, devices_per_node);
  if (stated.has("model")) return {completed(open, stated, usual_layout_for(open.model))};

  const auto is_allowed = [&](const UsualLayout& usual) {
    return usual.is_moe() || open.parallel.ep == 1;
  };
  const auto train = [&](const UsualLayout& usual) {
    open.model = model_of(usual);
    return completed(open, stated, usual);
  };
  std::vector<ModelJob> jobs;
  std::optional<ModelJob> smallest;  // that Megatron can run, whether or not it fits
  for (const UsualLayout& usual : kUsualLayouts | std::views::reverse) {
    if (jobs.size() == kModelsForASize) break;
    if (usual.least_devices > devices || !is_allowed(usual)) continue;
    try {
      smallest = train(usual);
    } catch (const InputError&) {
      continue;  // A stated key may suit one model and not another.
    }
    if (fit_in_memory(*smallest, stated)) jobs.push_back(*smallest);
  }
  if (!jobs.empty()) return jobs;
  return {smallest ? *smallest : train(*std::ranges::find_if(kUsualLayouts, is_allowed))};
}

}  // namespace podfit::detail::workloads
