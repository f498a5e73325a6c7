#include "plan/megatron.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <span>
#include <variant>

#include "core/sequences.hpp"
#include "core/text.hpp"
#include "model/dispatchers.hpp"
#include "model/stages.hpp"
#include "plan/pipeline.hpp"
#include "podfit/error.hpp"
#include "podfit/layouts.hpp"
#include "timing/graph/pipeline_order.hpp"

namespace podfit {
namespace {

using namespace detail;
using namespace detail::plan;

struct FlagList {
  std::vector<std::string> words;

  void add(const auto&... more) { (words.push_back(fmt::format("{}", more)), ...); }
};

/// Such as "Et|(tt|)*30L": the embedding, a `t` for each layer, and the loss.
std::string layout_string(const std::vector<int>& chunks, int mtp_layers) {
  const auto letters = [](int layers) {
    return layers <= 4 ? std::string(layers, 't') : fmt::format("t*{}", layers);
  };
  std::string text = "E" + letters(chunks.front());
  if (chunks.size() > 1) {
    text += '|';
    for_each_run(std::span(chunks).subspan(1, chunks.size() - 2), [&](int layers, int count) {
      const std::string chunk = letters(layers) + '|';
      text += count == 1 ? chunk : fmt::format("({})*{}", chunk, count);
    });
    text += letters(chunks.back());
  }
  return text + std::string(mtp_layers, 'm') + 'L';
}

/// Megatron's symbols for a layer's blocks.
std::string block_symbols(const Layer& layer) {
  std::string symbols;
  if (std::holds_alternative<Mamba2>(layer.mixer)) {
    symbols = "M";
  } else if (const auto* delta = std::get_if<DeltaAttention>(&layer.mixer)) {
    symbols = delta->channel_decay ? "K" : "G";
  } else if (layer.has_mixer()) {
    symbols = std::holds_alternative<LatentAttention>(layer.mixer) ? "+" : "*";
  }
  if (layer.is_moe()) symbols += 'E';
  if (std::holds_alternative<Mlp>(layer.feed_forward)) symbols += '-';
  return symbols;
}

/// Such as "ME*E|MEME/*E": the blocks of each chunk, and of each MTP layer.
std::string hybrid_pattern(const ModelJob& job, const std::vector<int>& chunks) {
  std::string text;
  auto layer = job.model.layers.begin();
  for (const int layers : chunks) {
    for (const auto end = layer + layers; layer != end; ++layer) text += block_symbols(*layer);
    text += '|';
  }
  text.pop_back();
  for (int i = 0; i < model::trained_mtp_layers(job); ++i)
    text += '/' + block_symbols(model::mtp_layer(job.model));
  return text;
}

template <typename Kind>
bool has_mixer_of(const Model& model) {
  return std::ranges::any_of(
      model.layers, [](const Layer& layer) { return std::holds_alternative<Kind>(layer.mixer); });
}

bool uses_fsdp(const ModelJob& job) {
  return job.zero >= 2;
}

/// Whether Megatron builds it from a pattern of single blocks, and not as a stack of transformer
/// layers.
bool is_hybrid(const Model& model) {
  return has_mixer_of<Mamba2>(model) ||
         std::ranges::any_of(model.layers, [](const Layer& layer) { return layer.blocks() == 1; });
}

void check_overlap_keys(const ModelJob& job) {
  if (const auto need = job.overlap_experts ? need_of_expert_overlap(job) : std::nullopt) {
    throw InputError(fmt::format("Megatron needs {} for overlap_experts", *need));
  }
  if (uses_fsdp(job) && !job.overlap_grad_reduce) {
    throw InputError(fmt::format("Megatron turns overlap_grad_reduce on with zero {}", job.zero));
  }
  if (job.zero == 3 && !job.overlap_param_gather) {
    throw InputError("Megatron turns overlap_param_gather on with zero 3");
  }
  if (job.zero >= 1 && job.overlap_param_gather && !job.overlap_grad_reduce) {
    throw InputError("Megatron needs overlap_grad_reduce for overlap_param_gather");
  }
}

void add_pipeline_flags(FlagList& flags, const ModelJob& job) {
  const Parallel& sizes = job.parallel;
  flags.add("--pipeline-model-parallel-size", sizes.pp);
  const std::vector<int> chunks = chunk_layers(job);
  // A pattern or a layout string implies the virtual stages, and Megatron refuses any two at once.
  if (is_hybrid(job.model)) {
    flags.add("--hybrid-layer-pattern", hybrid_pattern(job, chunks));
  } else if (std::ranges::adjacent_find(chunks, std::not_equal_to{}) != chunks.end()) {
    flags.add("--pipeline-model-parallel-layout",
              layout_string(chunks, model::trained_mtp_layers(job)));
  } else if (sizes.vpp > 1) {
    flags.add("--num-virtual-stages-per-pipeline-rank", sizes.vpp);
  }
  if (const int group = timing::PassOrder(job).period(); sizes.vpp > 1 && group != sizes.pp) {
    flags.add("--microbatch-group-size-per-virtual-pipeline-stage", group);
  }
}

void add_expert_flags(FlagList& flags, const ModelJob& job) {
  flags.add("--expert-model-parallel-size", job.parallel.ep);
  flags.add("--expert-tensor-parallel-size", job.parallel.expert_tp());
  if (model::is_flex(job.dispatcher)) {
    flags.add("--moe-token-dispatcher-type", "flex", "--moe-flex-dispatcher-backend",
              name_of(job.dispatcher));
  } else {
    flags.add("--moe-token-dispatcher-type", name_of(job.dispatcher));
  }
  flags.add("--moe-grouped-gemm");
  if (job.overlap_experts) flags.add("--overlap-moe-expert-parallel-comm");
}

/// Under `selective` or `moe`. Flash attention saves so little that `core_attn` is not among them.
std::vector<std::string_view> modules_to_recompute(const ModelJob& job) {
  std::vector<std::string_view> modules = {"layernorm"};
  if (has_mixer_of<LatentAttention>(job.model)) modules.emplace_back("mla_up_proj");
  if (job.model.is_moe())
    modules.emplace_back(job.recompute == Recompute::kMoe ? "moe" : "moe_act");
  return modules;
}

void add_fp8_flags(FlagList& flags, const ModelJob& job) {
  // The default recipe, `delayed`, refuses to recompute norms and the experts' activation.
  flags.add("--fp8-format", "hybrid", "--fp8-recipe", "tensorwise");
  if (job.weight_bytes == 1) flags.add("--fp8-param-gather");
}

void add_recompute_flags(FlagList& flags, const ModelJob& job) {
  if (job.recompute == Recompute::kNone) return;
  if (job.recompute == Recompute::kFull) {
    flags.add("--recompute-granularity", "full", "--recompute-method", "uniform",
              "--recompute-num-layers", 1);
    return;
  }
  flags.add("--recompute-granularity", "selective", "--recompute-modules");
  for (const std::string_view name : modules_to_recompute(job)) flags.add(name);
}

void add_gradient_flags(FlagList& flags, const ModelJob& job) {
  if (job.grad_bytes == 2) flags.add("--grad-reduce-in-bf16");
  if (job.overlap_grad_reduce) flags.add("--overlap-grad-reduce");
  if (job.zero >= 1) flags.add("--use-distributed-optimizer");
  if (job.zero >= 1 && job.overlap_param_gather) flags.add("--overlap-param-gather");
  if (uses_fsdp(job)) {
    flags.add("--use-megatron-fsdp", "--ckpt-format", "fsdp_dtensor",
              "--data-parallel-sharding-strategy",
              job.zero == 2 ? "optim_grads" : "optim_grads_params");
  }
}

}  // namespace

void plan::require_megatron_order(std::string_view order) {
  if (order == kPipelineLastOrder || order == kReplicasLastOrder) return;
  throw InputError(fmt::format("Megatron's flags give the order {} or {}, not {}",
                               kPipelineLastOrder, kReplicasLastOrder, quote(order)));
}

std::optional<std::string_view> plan::need_of_expert_overlap(const ModelJob& job) {
  const int mtp_layers = model::trained_mtp_layers(job);
  if (!job.model.is_moe() || job.parallel.ep == 1) return "ep above 1";
  if (is_hybrid(job.model)) return "a model that is no hybrid";
  if (job.dispatcher == Dispatcher::kAllGather) return "another dispatcher than allgather";
  if (job.recompute > Recompute::kSelective) return "at most selective recomputation";
  if (uses_fsdp(job)) return "zero below 2";
  if (job.parallel.pp == 1) {
    if (mtp_layers > 0) return "a pipeline, or no MTP,";
    return std::nullopt;
  }
  if (job.parallel.vpp == 1) return "virtual stages, or no pipeline,";
  if (mtp_layers > 1) return "at most one MTP layer";
  if (job.model.residual_streams > 1) return "no hyper-connections, or no pipeline,";
  return std::nullopt;
}

void plan::set_recompute(ModelJob& job, Recompute recompute) {
  job.recompute = recompute;
  const bool is_partial = recompute == Recompute::kSelective || recompute == Recompute::kMoe;
  job.recompute_modules =
      is_partial ? fmt::format("{}", fmt::join(modules_to_recompute(job), ",")) : "";
}

void plan::require_megatron_flags(const ModelJob& job) {
  require_megatron_order(job.parallel.order);
  if (has_megatron_schedule(job)) check_overlap_keys(job);
  if (has_mixer_of<Mamba1>(job.model)) throw InputError("Megatron has no Mamba-1 layers");
  if (job.parallel.pp == 1) return;
  if (uses_fsdp(job)) {
    throw InputError(fmt::format("Megatron runs zero {} as FSDP, which needs pp 1, not {}",
                                 job.zero, job.parallel.pp));
  }
  if (job.mtp && job.model.residual_streams > 1) {
    throw InputError("Megatron needs pp 1 to train MTP layers with hyper-connections");
  }
}

std::map<std::string, std::string> megatron_environment(const ModelJob& job,
                                                        const Accelerator& accelerator) {
  constexpr const char* kConnections = "CUDA_DEVICE_MAX_CONNECTIONS";
  if (!has_megatron_schedule(job)) return {};
  // Many scripts set 1. FSDP refuses that, and it would queue the experts' traffic behind compute.
  if (uses_fsdp(job) || job.overlap_experts) return {{kConnections, "32"}};
  const bool splits_layers = job.parallel.tp > 1 || job.parallel.cp > 1;
  if (splits_layers && accelerator.predates_blackwell) return {{kConnections, "1"}};
  return {};
}

std::vector<std::string> megatron_flags(const ModelJob& job) {
  require_pipeline(job);
  const Parallel& sizes = job.parallel;
  require_megatron_flags(job);
  if (!has_megatron_schedule(job)) return {};

  FlagList flags;
  flags.add("--tensor-model-parallel-size", sizes.tp);
  if (sizes.tp > 1 && job.sequence_parallel) flags.add("--sequence-parallel");
  flags.add("--context-parallel-size", sizes.cp);
  add_pipeline_flags(flags, job);
  if (job.model.is_moe()) add_expert_flags(flags, job);
  if (sizes.order == kReplicasLastOrder) flags.add("--use-tp-pp-dp-mapping");
  flags.add("--seq-length", job.seq_len, "--micro-batch-size", job.micro_batch,
            "--global-batch-size", job.global_batch);
  if (job.mtp) flags.add("--mtp-num-layers", model::trained_mtp_layers(job));
  if (job.precision == Precision::kFp8) add_fp8_flags(flags, job);
  add_recompute_flags(flags, job);
  add_gradient_flags(flags, job);
  return std::move(flags.words);
}

}  // namespace podfit
