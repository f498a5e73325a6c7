#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/text.hpp"
#include "formats/frameworks/readers.hpp"
#include "formats/frameworks/toml_settings.hpp"
#include "podfit/error.hpp"
#include "podfit/limits.hpp"

// The defaults are those of torchtitan 0.2.2. Keys that it renamed also have their names of 0.1.
namespace podfit::detail::formats {
namespace {

constexpr std::string_view kHarmlessKeys =
    "job.* profiling.* metrics.* optimizer.* lr_scheduler.* checkpoint.* compile.* comm.* "
    "memory_estimation.* validation.* debug.* quantize.*.*fqns quantize.*.recipe_name "
    "quantize.*.emulate quantize.*.precompute_* quantize.*.mxfp8_* "
    "quantize.linear.float8.enable_fsdp_float8_all_gather fault_tolerance.process_group* "
    "fault_tolerance.replica_id fault_tolerance.*_size fault_tolerance.semi_sync_method "
    "model.flavor "
    "model.*_path model.print_after_conversion training.dataset* training.dataloader.* "
    "training.max_norm training.steps training.enable_cpu_offload training.gc_* training.seed "
    "training.deterministic training.compile parallelism.enable_async_tensor_parallel "
    "parallelism.enable_compiled_autograd parallelism.context_parallel_load_balancer "
    "parallelism.context_parallel_rotate_method activation_checkpoint.selective_ac_option "
    "activation_checkpoint.per_op_sac_* activation_checkpoint.*memory_budget* "
    "activation_checkpoint.preserve_rng_state activation_checkpoint.de* "
    "float8.enable_fsdp_float8_all_gather float8.precompute_* float8.force_* float8.*_fqns* "
    "float8.recipe_name "
    "float8.emulate mx.*";

int read_degree(Settings& keys, std::string_view axis) {
  return keys.count(fmt::format("parallelism.{}_degree", axis), 1, limits::kRanks).value_or(1);
}

void check_family(const Settings& keys, std::string_view family, const Model& model) {
  if (!keys.has("model.name") || family == "qwen3" || (family == "llama3") != model.is_moe())
    return;
  keys.fail("model.name",
            fmt::format("is {}, but --model {} has {}", quote(family), printable(model.name),
                        model.is_moe() ? "experts" : "no experts"));
}

/// Most flavors start with their billions of parameters, as "8B" and "30B-A3B" do.
void check_flavor(Settings& keys, const Model& model) {
  constexpr double kRounding = 1.3;  // Qwen3's "0.6B" has 0.75 with an untied head.
  const std::string flavor = keys.text("model.flavor").value_or("");
  const auto named = parse_number(std::string_view(flavor).substr(0, flavor.find('B')));
  if (!named) return;
  const double billions = static_cast<double>(count_parameters(model).total()) / 1e9;
  if (billions > *named * kRounding || *named > billions * kRounding) {
    keys.fail("model.flavor", fmt::format("is {}, but --model {} has {:.1f}B parameters",
                                          quote(flavor), printable(model.name), billions));
  }
}

void read_mesh(Settings& keys, const JobOverrides& overrides, ModelJob& job) {
  job.parallel = {.tp = read_degree(keys, "tensor_parallel"),
                  .cp = read_degree(keys, "context_parallel"),
                  .pp = read_degree(keys, "pipeline_parallel"),
                  .ep = read_degree(keys, "expert_parallel"),
                  .etp = read_degree(keys, "expert_tensor_parallel")};
  job.replicas = read_degree(keys, "data_parallel_replicate");
  overrides.apply(job);
  Parallel& sizes = job.parallel;
  // Without ep, experts are split like any other matrix.
  if (sizes.ep == 1 && job.model.is_moe()) sizes.etp = sizes.tp;

  constexpr std::string_view kShards = "parallelism.data_parallel_shard_degree";
  const int shards = keys.count(kShards, -1, limits::kRanks).value_or(-1);
  if (const int dp = data_parallel_size(job);
      shards != -1 && std::int64_t{shards} * job.replicas != dp) {
    keys.fail(kShards, fmt::format("is {} with {}, but {} ranks leave a data-parallel size of {}",
                                   shards, counted(job.replicas, "replica"), job.ranks, dp));
  }
}

/// Each accumulation step runs a local batch, which only a pipeline cuts further.
void read_local_batches(Settings& keys, const JobOverrides& overrides, ModelJob& job) {
  constexpr std::string_view kGlobal = "training.global_batch_size";
  constexpr std::string_view kMicro = "parallelism.pipeline_parallel_microbatch_size";
  constexpr std::string_view kLocal = "training.local_batch_size";
  const int local =
      keys.count(keys.has(kLocal) ? kLocal : "training.batch_size", 1, 1 << 20).value_or(8);
  const int micro = keys.count(kMicro).value_or(1);
  const bool has_pipeline = job.parallel.pp > 1;
  if (has_pipeline && local % micro != 0) {
    keys.fail(kMicro, fmt::format("must divide the local batch of {}", local));
  }
  const std::int64_t step = std::int64_t{local} * data_parallel_size(job);
  const int global = keys.count(kGlobal, -1).value_or(-1);
  job.global_batch = global < 0 ? static_cast<int>(std::min<std::int64_t>(step, 1 << 30)) : global;
  job.micro_batch = has_pipeline ? micro : local;
  job.seq_len = keys.count("training.seq_len").value_or(2048);
  overrides.apply(job);
  if (!has_pipeline) return;
  if (job.global_batch == 0 || job.global_batch % step != 0) {
    keys.fail(kGlobal,
              fmt::format("must be a multiple of {}, the local batches of all replicas", step));
  }
  job.pipeline_runs = static_cast<int>(job.global_batch / step);
}

/// The embedding and the head each weigh as some layers, and earlier chunks take any extra.
std::vector<int> cut_by_weight(Settings& keys, const ModelJob& job, int usual_laps) {
  constexpr std::string_view kPerChunk = "parallelism.pipeline_parallel_layers_per_stage";
  const int depth = job.model.depth();
  const int first =
      keys.count("parallelism.pipeline_parallel_first_stage_less_layers", 0, depth).value_or(1);
  const int last =
      keys.count("parallelism.pipeline_parallel_last_stage_less_layers", 0, depth).value_or(1);
  const int weight = depth + first + last;
  const auto per_chunk = keys.count(kPerChunk, 1, 1 << 20);
  const int count =
      per_chunk ? (weight + *per_chunk - 1) / *per_chunk : job.parallel.pp * usual_laps;
  if (weight / count < std::max({first, last, 1})) {
    keys.fail(per_chunk ? kPerChunk : "parallelism.pipeline_parallel_degree",
              fmt::format("makes {} chunks, which is too many for {} layers", count, depth));
  }
  std::vector<int> chunks(count, weight / count);
  std::fill_n(chunks.begin(), weight % count, (weight / count) + 1);
  chunks.front() -= first;
  chunks.back() -= last;
  return chunks;
}

void read_stages(Settings& keys, ModelJob& job) {
  constexpr std::string_view kSchedule = "parallelism.pipeline_parallel_schedule";
  const std::string given = keys.text(kSchedule).value_or("1F1B");
  const std::string name = in_lower_case(given);
  const bool is_single = scan::is_among(name, "1f1b gpipe");
  const bool is_folded = scan::is_among(name, "dualpipev zbvzerobubble");
  if (is_folded) {
    job.schedule = PipelineSchedule::kDualPipeV;
  } else if (name == "interleavedzerobubble") {
    job.schedule = PipelineSchedule::kZeroBubble;
  } else if (!is_single && !scan::is_among(name, "interleaved1f1b loopedbfs")) {
    keys.fail(kSchedule, fmt::format("is {}, a schedule that podfit does not know", quote(given)));
  }
  job.overlap_experts =
      keys.boolean("parallelism.pipeline_parallel_expert_parallel_overlap", true) &&
      name == "dualpipev" && job.parallel.ep > 1;

  job.layers_per_chunk = cut_by_weight(keys, job, is_single ? 1 : 2);
  if (const auto* parts = keys.values("parallelism.module_fqns_per_model_part")) {
    job.layers_per_chunk.clear();
    for (std::string_view modules : *parts) {
      int& layers = job.layers_per_chunk.emplace_back();
      while (!modules.empty())
        layers += scan::take_item(modules, ' ').starts_with("layers.") ? 1 : 0;
    }
  }
  const int count = static_cast<int>(job.layers_per_chunk.size());
  const int laps = count / job.parallel.pp;
  if (count % job.parallel.pp != 0 || (laps == 1) != is_single || (is_folded && laps != 2)) {
    keys.fail(kSchedule, fmt::format("is {}, which cannot run {} chunks on {} stages", quote(given),
                                     count, job.parallel.pp));
  }
  job.parallel.vpp = is_folded ? 1 : laps;
}

void read_checkpointing(Settings& keys, std::string_view family, ModelJob& job) {
  constexpr std::string_view kMode = "activation_checkpoint.mode";
  constexpr std::string_view kOption = "activation_checkpoint.selective_ac_option";
  constexpr std::string_view kEarlyStop = "activation_checkpoint.early_stop";
  const std::string mode = keys.choice(kMode, {"selective", "full", "none", "memory_budget"});
  const bool layers_send = job.parallel.tp > 1 || job.parallel.cp > 1 || job.parallel.ep > 1;
  if (keys.boolean(kEarlyStop, false) && mode != "none" && layers_send)
    keys.fail(kEarlyStop, kNotModelled);
  if (mode == "memory_budget" && layers_send)
    keys.fail(kMode, fmt::format("is 'memory_budget', which {}", kNotModelled));
  if (mode == "none") return;
  if (mode == "memory_budget" || (mode == "selective" && keys.text(kOption) == "op")) {
    job.recompute = Recompute::kSelective;
    // The other families list the all-to-all among the operations whose results they keep.
    if (family == "qwen3" && job.model.is_moe()) job.recompute_modules = "moe";
    return;
  }
  job.recompute = Recompute::kFull;
  if (mode == "selective") job.recompute_every = std::max(keys.count(kOption, 0).value_or(2), 1);
}

/// PyTorch's separate pass for weight gradients recomputes a layer for each group of its weights.
void refuse_split_recomputation(const Settings& keys, const ModelJob& job) {
  if (job.schedule == PipelineSchedule::kOneFOneB || job.recompute == Recompute::kNone) return;
  const Parallel& sizes = job.parallel;
  const bool is_full = job.recompute == Recompute::kFull;
  const bool repeats_experts = is_full || !job.recompute_modules.empty();
  if (sizes.tp > 1 || (is_full && sizes.cp > 1) || (repeats_experts && sizes.ep > 1)) {
    keys.fail(
        "activation_checkpoint.mode",
        fmt::format("{} under a schedule that splits the backward pass; only 'none' is modelled",
                    kNotModelled));
  }
}

/// Mixed precision is FSDP's work. Without it, tp and pp run in the type of the weights.
void read_precision(Settings& keys, ModelJob& job) {
  const auto bytes = [](std::string_view type) { return type == "float32" ? 4 : 2; };
  const int stored = bytes(keys.choice("training.dtype", {"float32", "bfloat16"}));
  const int mixed = bytes(keys.choice("training.mixed_precision_param", {"bfloat16", "float32"}));
  const int reduced =
      bytes(keys.choice("training.mixed_precision_reduce", {"float32", "bfloat16"}));
  const bool has_fsdp = data_parallel_size(job) > job.replicas || job.parallel.cp > 1;
  job.element_bytes = job.weight_bytes = has_fsdp ? mixed : stored;
  job.dispatch_bytes = job.element_bytes;
  job.grad_bytes = has_fsdp ? reduced : stored;
}

void read_converters(Settings& keys, ModelJob& job) {
  constexpr std::string_view kConverters = "model.converters";
  const auto* converters = keys.values(kConverters);
  if (converters == nullptr) return;
  for (const std::string& name : *converters) {
    if (!matches_any(name, "quantize.*.float8 quantize.*.mx float8 mx")) {
      keys.fail(kConverters, fmt::format("has {}, which {}", quote(name), kNotKnown));
    }
    job.precision = Precision::kFp8;
    if (!scan::is_among(name, "quantize.linear.float8 float8")) continue;
    // A converter's keys are in the table of its name.
    const std::string gather = name + ".enable_fsdp_float8_all_gather";
    if (keys.text(name + ".recipe_name").value_or("tensorwise") == "tensorwise" &&
        keys.boolean(gather, false)) {
      if (job.model.is_moe()) keys.fail(gather, fmt::format("{} for experts", kNotModelled));
      job.weight_bytes = 1;
    }
  }
}

void refuse_other_keys(Settings& keys, const ModelJob& job) {
  constexpr std::string_view kWholeLogits = "parallelism.disable_loss_parallel";
  if (keys.boolean(kWholeLogits, false) && job.parallel.tp > 1)
    keys.fail(kWholeLogits, kNotModelled);
  if (keys.boolean("fault_tolerance.enable", false))
    keys.fail("fault_tolerance.enable", kNotModelled);
  for (const char* key : {"parallelism.pipeline_parallel_schedule_csv",
                          "experimental.custom_import", "experimental.custom_args_module"}) {
    if (!keys.text(key).value_or("").empty()) keys.fail(key, kNotModelled);
  }
  keys.pass(kHarmlessKeys);
  keys.refuse_unread("*", kNotKnown);
}

}  // namespace

ModelJob read_torchtitan_job(std::string_view text, const JobOverrides& overrides) {
  Settings keys = read_toml_settings(text);
  if (!overrides.model) throw InputError("names a flavor, and not the model's sizes; pass --model");
  ModelJob job{.model = *overrides.model, .zero = 3, .framework = Framework::kTorchtitan};
  const std::string family =
      keys.choice("model.name", {"llama3", "llama4", "qwen3", "deepseek_v3"});
  check_family(keys, family, job.model);
  check_flavor(keys, job.model);
  read_mesh(keys, overrides, job);
  read_local_batches(keys, overrides, job);
  if (job.parallel.pp > 1) {
    read_stages(keys, job);
  } else {
    keys.pass(
        "parallelism.pipeline_parallel_*_layers parallelism.pipeline_parallel_layers_per_stage "
        "parallelism.pipeline_parallel_schedule parallelism.pipeline_parallel_split_points "
        "parallelism.pipeline_parallel_expert_parallel_overlap "
        "parallelism.module_fqns_per_model_part");
  }
  const std::string reshard =
      keys.choice("parallelism.fsdp_reshard_after_forward", {"default", "always", "never"});
  job.reshard =
      static_cast<Reshard>(std::ranges::find(kReshardNames, reshard) - kReshardNames.begin());
  const std::string backend =
      keys.choice("parallelism.expert_parallel_comm_backend", {"standard", "deepep"});
  if (backend == "deepep" && family != "qwen3")
    job.dispatcher = Dispatcher::kDeepEp;  // which ignores the key
  read_checkpointing(keys, family, job);
  refuse_split_recomputation(keys, job);
  read_precision(keys, job);
  read_converters(keys, job);
  refuse_other_keys(keys, job);
  return job;
}

}  // namespace podfit::detail::formats
