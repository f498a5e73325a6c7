#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/text.hpp"
#include "formats/frameworks/command_line.hpp"
#include "formats/frameworks/readers.hpp"
#include "model/ranges.hpp"
#include "podfit/limits.hpp"

// The defaults are those of Megatron-Core 0.20.
namespace podfit::detail::formats {
namespace {

/// torchrun's sizes are needed only where no flag gives the ranks.
void read_launcher(Settings& launcher, const JobFlags& flags, ModelJob& job) {
  if (flags.contains("ranks") || !launcher.has("--nproc-per-node")) return;
  for (const char* name : {"--nproc-per-node", "--nnodes"}) launcher.offer(name, "pass --ranks");
  job.ranks_per_node = launcher.required_count("--nproc-per-node", limits::kDevicesPerNode);
  job.ranks = job.ranks_per_node * launcher.count("--nnodes", 1, limits::kRanks).value_or(1);
}

Parallel read_parallel_sizes(Settings& arguments) {
  const auto size = [&](std::string_view name) { return arguments.count(name, 1, limits::kRanks); };
  Parallel sizes{.tp = size("--tensor-model-parallel-size").value_or(1),
                 .cp = size("--context-parallel-size").value_or(1),
                 .pp = size("--pipeline-model-parallel-size").value_or(1),
                 .ep = size("--expert-model-parallel-size").value_or(1),
                 .etp = size("--expert-tensor-parallel-size")};
  if (arguments.is_on("--use-tp-pp-dp-mapping")) sizes.order = "tp-cp-ep-pp-dp";
  return sizes;
}

void read_batches(Settings& arguments, const JobFlags& flags, ModelJob& job) {
  if (!flags.contains("seq_len")) job.seq_len = arguments.required_count("--seq-length");
  if (!flags.contains("micro_batch"))
    job.micro_batch = arguments.required_count("--micro-batch-size", 1 << 10);
  if (!flags.contains("global_batch")) {
    const std::int64_t one_each = std::int64_t{job.micro_batch} * data_parallel_size(job);
    job.global_batch =
        arguments.count("--global-batch-size").value_or(std::min<std::int64_t>(one_each, 1 << 30));
  }
  arguments.pass("--seq-length --micro-batch-size --global-batch-size");
}

/// Arguments without the model's sizes are a part of a command, whose type is stated elsewhere.
void read_types(Settings& arguments, ModelJob& job) {
  const bool is_fp16 = arguments.is_on("--fp16");
  const bool is_bf16 = arguments.is_on("--bf16") || (!is_fp16 && !arguments.has("--num-layers"));
  const int bytes = is_bf16 || is_fp16 ? 2 : 4;
  job.element_bytes = job.weight_bytes = job.router_bytes = bytes;
  job.dispatch_bytes = bytes;

  const bool asks_fp32 = arguments.is_on("--accumulate-allreduce-grads-in-fp32");
  const bool keeps_fp32 = arguments.choice("--main-grads-dtype", {"fp32", "bf16"}) == "fp32";
  const bool asks_bf16 = arguments.is_on("--grad-reduce-in-bf16");
  const bool sums_in_fp32 = is_bf16 ? !asks_bf16 && (asks_fp32 || keeps_fp32) : asks_fp32;
  job.grad_bytes = sums_in_fp32 ? 4 : bytes;

  if (arguments.text("--fp8-format")) job.precision = Precision::kFp8;
  const bool gathers_wide = arguments.is_on("--reuse-grad-buf-for-mxfp8-param-ag");
  if (arguments.is_on("--fp8-param-gather") && !gathers_wide) job.weight_bytes = 1;
  if (arguments.has("--moe-router-dtype")) {
    job.router_bytes = arguments.choice("--moe-router-dtype", {"fp32", "fp64"}) == "fp32" ? 4 : 8;
  }
}

void read_megatron_fsdp(Settings& arguments, ModelJob& job) {
  const std::string strategy =
      arguments.choice("--data-parallel-sharding-strategy",
                       {"optim_grads_params", "optim_grads", "optim", "no_shard"});
  const std::vector<std::string> by_stage = {"no_shard", "optim", "optim_grads",
                                             "optim_grads_params"};
  job.zero = static_cast<int>(std::ranges::find(by_stage, strategy) - by_stage.begin());
  arguments.choice("--expert-data-parallel-sharding-strategy", {strategy});
  arguments.choice("--outer-dp-sharding-strategy", {"no_shard"});
  arguments.choice("--megatron-fsdp-version", {"1"});
  // Its gradients keep the model's type, whatever the flags of the other optimizers say.
  job.grad_bytes = job.element_bytes;
  for (const char* name : {"--megatron-fsdp-main-grads-dtype", "--megatron-fsdp-grad-comm-dtype"}) {
    const std::string type = arguments.choice(name, {"auto", "fp32", "bf16", "fp16"});
    if (type != "auto") job.grad_bytes = type == "fp32" ? 4 : 2;
  }
  // It has one optimizer, so experts never cause the second gather that comes without overlap.
  if (job.zero == 3 || job.model.is_moe()) job.overlap_param_gather = true;
  if (job.zero >= 2) job.overlap_grad_reduce = true;
}

void read_optimizer(Settings& arguments, ModelJob& job) {
  arguments.choice("--optimizer", {"adam", "sgd"});
  job.zero = arguments.is_on("--use-distributed-optimizer") ? 1 : 0;
  job.replicas = arguments.count("--num-distributed-optimizer-instances").value_or(1);
  job.overlap_grad_reduce = arguments.is_on("--overlap-grad-reduce");
  job.overlap_param_gather = arguments.is_on("--overlap-param-gather");
  if (arguments.is_on("--use-megatron-fsdp")) {
    read_megatron_fsdp(arguments, job);
  } else if (arguments.is_on("--use-torch-fsdp2")) {
    job.zero = 3;
    job.grad_bytes = job.element_bytes;
    job.reshard = arguments.is_on("--torch-fsdp2-no-reshard-after-forward") ? Reshard::kNever
                                                                            : Reshard::kAlways;
    job.overlap_grad_reduce = job.overlap_param_gather = true;
  }
  arguments.pass(
      "--data-parallel-sharding-strategy --expert-data-parallel-sharding-strategy "
      "--outer-dp-sharding-strategy --megatron-fsdp-version --megatron-fsdp-main-grads-dtype "
      "--megatron-fsdp-grad-comm-dtype --megatron-fsdp-main-params-dtype "
      "--megatron-fsdp-enable-* --megatron-fsdp-max-pool-* --megatron-fsdp-use-* "
      "--torch-fsdp2-no-reshard-after-forward");  // Idle without their FSDP.
}

void read_dispatcher(Settings& arguments, ModelJob& job) {
  const std::string type =
      arguments.choice("--moe-token-dispatcher-type", {"allgather", "alltoall", "flex"});
  if (type == "flex") {
    const std::string backend =
        arguments.choice("--moe-flex-dispatcher-backend", {"deepep", "hybridep"});
    const bool is_deep_ep = arguments.is_on("--moe-enable-deepep") || backend == "deepep";
    job.dispatcher = is_deep_ep ? Dispatcher::kDeepEp : Dispatcher::kHybridEp;
  } else {
    job.dispatcher = type == "alltoall" ? Dispatcher::kAllToAll : Dispatcher::kAllGather;
  }
  job.overlap_experts = arguments.is_on("--overlap-moe-expert-parallel-comm");

  // Balanced routing drops no token at a factor of 1 or more, so then only padding counts.
  constexpr std::string_view kCapacity = "--moe-expert-capacity-factor";
  const bool pads = arguments.is_on("--moe-pad-expert-input-to-capacity");
  if (const auto factor = arguments.number(kCapacity); factor && (pads || *factor < 1)) {
    if (type == "flex") arguments.fail(kCapacity, fmt::format("{} under 'flex'", kNotModelled));
    job.capacity_factor = *factor;
  }
  if (job.parallel.tp > 1 && job.model.experts()->shared_width > 0) {
    arguments.refuse_unread("--moe-shared-expert-overlap",
                            fmt::format("{} with tp above 1; remove it here, and the shared "
                                        "experts' tp traffic is counted as without overlap",
                                        kNotModelled));
  }
}

void read_recomputation(Settings& arguments, ModelJob& job) {
  std::string granularity =
      arguments.choice("--recompute-granularity", {"none", "selective", "full"});
  if (arguments.is_on("--recompute-activations")) granularity = "selective";
  std::vector<std::string> modules = {"core_attn"};
  if (const auto* listed = arguments.values("--recompute-modules")) modules = *listed;
  if (arguments.is_on("--moe-layer-recompute")) {
    granularity = "selective";
    modules.emplace_back("moe");
  }
  if (granularity == "full") {
    job.recompute = Recompute::kFull;
    if (arguments.choice("--recompute-method", {"uniform", "block"}) == "block") {
      job.recompute_layers = arguments.required_count("--recompute-num-layers");
    }
  } else if (granularity == "selective" && !modules.empty()) {
    job.recompute =
        std::ranges::count(modules, "moe") > 0 ? Recompute::kMoe : Recompute::kSelective;
    job.recompute_modules = fmt::format("{}", fmt::join(modules, ","));
  }
  arguments.pass("--recompute-method --recompute-num-layers");
}

void check_context_ring(Settings& arguments) {
  constexpr std::string_view kName = "--cp-comm-type";
  const auto* types = arguments.values(kName);
  if (types != nullptr && std::ranges::count(*types, "p2p") != std::ssize(*types)) {
    arguments.fail(kName, fmt::format("{}; it models only p2p", kNotModelled));
  }
}

}  // namespace

ModelJob read_megatron_job(std::string_view text, const JobOverrides& overrides) {
  auto [launcher, arguments] = read_command_line(text);
  const JobFlags& flags = overrides.flags;
  // A flag also stands in for a value that the file leaves to a variable.
  for (const auto& [key, name] : {std::pair("tp", "--tensor-model-parallel-size"),
                                  {"cp", "--context-parallel-size"},
                                  {"pp", "--pipeline-model-parallel-size"},
                                  {"ep", "--expert-model-parallel-size"},
                                  {"etp", "--expert-tensor-parallel-size"}}) {
    if (flags.contains(key)) arguments.add({.name = name, .values = {"1"}});
  }
  ModelJob job{.parallel = read_parallel_sizes(arguments)};
  read_launcher(launcher, flags, job);
  overrides.apply(job);
  static_cast<void>(data_parallel_size(job));

  job.model = overrides.model ? *overrides.model : read_megatron_model(arguments, job.parallel.tp);
  if (overrides.model) check_megatron_sizes(arguments, job.model);
  if (const auto layers = arguments.count("--mtp-num-layers", 0, model::kMostMtpLayers);
      layers > 0) {
    job.model.mtp_layers = *layers;
    job.mtp = true;
  }
  job.sequence_parallel = arguments.is_on("--sequence-parallel") || job.parallel.tp == 1;
  read_batches(arguments, flags, job);
  if (flags.contains("layers_per_chunk") || flags.contains("vpp") ||
      job.schedule == PipelineSchedule::kDualPipeV) {
    arguments.pass(
        "--num-*virtual* --*pipeline-num-layers --account-for-* --*-layout --hybrid-*-pattern");
  } else {
    read_megatron_pipeline(arguments, job);
  }
  read_types(arguments, job);
  read_optimizer(arguments, job);
  if (job.model.is_moe()) {
    read_dispatcher(arguments, job);
  } else {
    arguments.pass(
        "--moe-token-dispatcher-type --moe-expert-capacity-factor "
        "--moe-pad-expert-input-to-capacity --overlap-moe-expert-parallel-comm");
  }
  read_recomputation(arguments, job);
  if (job.parallel.cp > 1) check_context_ring(arguments);
  refuse_other_megatron_arguments(arguments, overrides.model.has_value());
  return job;
}

}  // namespace podfit::detail::formats
