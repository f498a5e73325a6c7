#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "podfit/limits.hpp"
#include "podfit/model.hpp"

namespace podfit::detail::formats {

/// A key of a model job. The file reader, the flags, `--help` and the list of assumptions all
/// follow from `for_each_job_key`.
struct JobKey {
  std::string_view name;
  std::string_view help;
  bool required = false;
  bool in_parallel = false;  ///< a file has it inside "parallel"
  int least = 1;             ///< of a whole number
  int most = limits::kRanks;
  bool is_detail = false;  ///< few jobs set it, so its default is not listed as an assumption
};

inline constexpr JobKey kModelKey{.name = "model",
                                  .help = "A preset, a Hugging Face config.json or its folder",
                                  .required = true};
inline constexpr JobKey kRanksKey{
    .name = "ranks", .help = "Ranks in the job, one for each device", .required = true};
inline constexpr JobKey kRanksPerNodeKey{
    .name = "ranks_per_node",
    .help = "Consecutive ranks that stay on one node (default: a whole node)",
    .most = limits::kDevicesPerNode};

/// Calls `visit(key, member)` for each key, with the member of `job` that holds its value.
template <typename Visit>
void for_each_job_key(ModelJob& job, const Visit& visit) {
  const auto parallel = [&](std::string_view name, std::string_view help, auto& member) {
    visit(JobKey{.name = name, .help = help, .in_parallel = true}, member);
  };
  visit(kModelKey, job.model);
  visit(kRanksKey, job.ranks);
  visit(kRanksPerNodeKey, job.ranks_per_node);
  visit(JobKey{.name = "global_batch",
               .help = "Sequences in an iteration",
               .required = true,
               .most = 1 << 30},
        job.global_batch);
  visit(
      JobKey{.name = "seq_len", .help = "Tokens in a sequence", .required = true, .most = 1 << 30},
      job.seq_len);
  parallel("tp", "Tensor-parallel size (default: 1)", job.parallel.tp);
  parallel("cp", "Context-parallel size (default: 1)", job.parallel.cp);
  parallel("pp", "Pipeline stages (default: 1)", job.parallel.pp);
  parallel("vpp", "Virtual stages on each pipeline stage (default: 1)", job.parallel.vpp);
  parallel("ep", "Expert-parallel size (default: 1)", job.parallel.ep);
  parallel("etp", "Tensor-parallel size of the experts (default: tp)", job.parallel.etp);
  parallel("order", "Axes, the innermost first (default: tp-cp-ep-dp-pp)", job.parallel.order);
  visit(JobKey{"micro_batch", "Sequences in a micro-batch (default: 1)"}, job.micro_batch);
  visit(JobKey{"layers_per_chunk", "Layers in each chunk, such as 7,8,8,7 (default: even)"},
        job.layers_per_chunk);
  visit(JobKey{"dispatcher", "alltoall (default), allgather, deepep or hybridep"}, job.dispatcher);
  visit(JobKey{"dispatch_bytes", "Bytes in an element sent to an expert (default: 2)"},
        job.dispatch_bytes);
  visit(JobKey{"grad_bytes", "Bytes in an element of a gradient (default: 4)"}, job.grad_bytes);
  visit(JobKey{.name = "zero", .help = "ZeRO stage, 0 to 3 (default: 1)", .least = 0, .most = 3},
        job.zero);
  visit(JobKey{"recompute", "none (default), selective, moe or full"}, job.recompute);
  visit(JobKey{"sequence_parallel", "On by default; --sequence-parallel=false turns it off"},
        job.sequence_parallel);
  visit(JobKey{"mtp", "Train multi-token-prediction layers too"}, job.mtp);
  visit(JobKey{"schedule", "1f1b (default), zero-bubble, dualpipe or dualpipev"}, job.schedule);
  visit(JobKey{"precision", "Of the matrix products: bf16 (default) or fp8"}, job.precision);
  visit(JobKey{"overlap_grad_reduce", "Reduce gradients beside the last pass (default: true)"},
        job.overlap_grad_reduce);
  visit(JobKey{"overlap_param_gather", "Gather weights beside the first passes (default: true)"},
        job.overlap_param_gather);
  visit(JobKey{"overlap_experts", "Send ep traffic beside another micro-batch's compute"},
        job.overlap_experts);
  const auto detail = [&](std::string_view name, std::string_view help, auto& member,
                          int least = 1) {
    visit(JobKey{.name = name, .help = help, .least = least, .is_detail = true}, member);
  };
  detail("framework", "Whose collectives: megatron (default) or torchtitan", job.framework);
  detail("replicas", "Copies of the sharded state, as in HSDP (default: 1)", job.replicas);
  detail("reshard", "After a forward pass at zero 3: default, always or never", job.reshard);
  detail("pipeline_runs", "torchtitan's accumulation steps with a pipeline (default: 1)",
         job.pipeline_runs);
  detail("element_bytes", "Bytes in an element of an activation (default: 2)", job.element_bytes);
  detail("weight_bytes", "Bytes in an element of a gathered weight (default: 2)", job.weight_bytes);
  detail("router_bytes", "Bytes in the router's type (default: 2)", job.router_bytes);
  detail("capacity_factor", "Pad each expert's input to this capacity (default: 0, no padding)",
         job.capacity_factor);
  detail("recompute_every", "Full recomputation takes every Nth layer (default: 1)",
         job.recompute_every);
  detail("recompute_layers", "Full recomputation takes a chunk's first N layers (default: 0, all)",
         job.recompute_layers, 0);
  detail("recompute_modules", "What selective recomputation repeats, such as core_attn,moe",
         job.recompute_modules);
}

[[nodiscard]] inline std::vector<JobKey> job_keys() {
  std::vector<JobKey> keys;
  ModelJob unused;
  for_each_job_key(unused, [&](const JobKey& key, const auto&) { keys.push_back(key); });
  return keys;
}

/// "global_batch" as "global-batch".
[[nodiscard]] inline std::string flag_name(std::string_view key) {
  std::string flag(key);
  std::ranges::replace(flag, '_', '-');
  return flag;
}

/// Sizes that people expect to give, and why they cannot.
inline constexpr std::string_view kDerivedSizes[] = {"dp", "edp"};
inline constexpr std::string_view kDerivedSizesRule =
    "the data-parallel sizes follow from the ranks: dp is ranks / (tp * cp * pp), and edp is "
    "ranks / (etp * ep * pp)";

}  // namespace podfit::detail::formats
