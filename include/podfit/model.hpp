#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "podfit/job.hpp"
#include "podfit/layers.hpp"
#include "podfit/types.hpp"

namespace podfit {
#pragma GCC visibility push(default)

/// The dimensions of a decoder-only language model.
struct Model {
  std::string name;
  int hidden = 0;
  int vocabulary = 0;
  std::vector<Layer> layers;  ///< those with experts all have the same
  bool tied_embeddings = false;
  int mtp_layers = 0;        ///< for multi-token prediction; not among `layers`
  int residual_streams = 1;  ///< more with hyper-connections

  [[nodiscard]] int depth() const { return static_cast<int>(layers.size()); }
  /// Those of each MoE layer; null in a dense model.
  [[nodiscard]] const Experts* experts() const;
  [[nodiscard]] bool is_moe() const { return experts() != nullptr; }
  bool operator==(const Model&) const = default;
};

/// Throws InputError for a dimension that is out of range or contradicts another.
void validate(const Model& model);

/// Without biases and multi-token-prediction layers, as makers usually count.
struct ParameterCount {
  std::int64_t dense = 0;
  std::int64_t expert = 0;  ///< in routed experts
  std::int64_t active = 0;  ///< of both kinds, those that one token meets

  [[nodiscard]] std::int64_t total() const { return dense + expert; }
};

[[nodiscard]] ParameterCount count_parameters(const Model& model);

/// A built-in model, by its name in any letter case.
[[nodiscard]] std::optional<Model> find_preset(std::string_view name);
[[nodiscard]] std::vector<std::string_view> preset_names();

/// How tokens reach their experts.
enum class Dispatcher : std::uint8_t { kAllToAll, kAllGather, kDeepEp, kHybridEp };

/// What the backward pass computes again, and so sends again.
enum class Recompute : std::uint8_t { kNone, kSelective, kMoe, kFull };

/// The order of a pipeline's passes. `kOneFOneB` is interleaved where `vpp` is above 1.
enum class PipelineSchedule : std::uint8_t { kOneFOneB, kZeroBubble, kDualPipe, kDualPipeV };

/// Of the matrix products. It changes their time, and not the traffic.
enum class Precision : std::uint8_t { kBf16, kFp8 };

/// Whose collectives carry the job.
enum class Framework : std::uint8_t { kMegatron, kTorchtitan };

/// Whether `zero` 3 frees gathered weights after a forward pass, and so gathers them again.
enum class Reshard : std::uint8_t { kDefault, kAlways, kNever };

/// The names in job files, in the order of the enumerators.
inline constexpr std::array<std::string_view, 4> kDispatcherNames = {"alltoall", "allgather",
                                                                     "deepep", "hybridep"};
inline constexpr std::array<std::string_view, 4> kRecomputeNames = {"none", "selective", "moe",
                                                                    "full"};
inline constexpr std::array<std::string_view, 4> kScheduleNames = {"1f1b", "zero-bubble",
                                                                   "dualpipe", "dualpipev"};
inline constexpr std::array<std::string_view, 2> kPrecisionNames = {"bf16", "fp8"};
inline constexpr std::array<std::string_view, 2> kFrameworkNames = {"megatron", "torchtitan"};
inline constexpr std::array<std::string_view, 3> kReshardNames = {"default", "always", "never"};

/// The names of an enumeration above, by any of its values.
[[nodiscard]] std::span<const std::string_view> names_of(Dispatcher any);
[[nodiscard]] std::span<const std::string_view> names_of(Recompute any);
[[nodiscard]] std::span<const std::string_view> names_of(PipelineSchedule any);
[[nodiscard]] std::span<const std::string_view> names_of(Precision any);
[[nodiscard]] std::span<const std::string_view> names_of(Framework any);
[[nodiscard]] std::span<const std::string_view> names_of(Reshard any);

template <typename Enum>
  requires requires(Enum value) { names_of(value); }
[[nodiscard, gnu::visibility("hidden")]] std::string_view name_of(Enum value) {
  return names_of(value)[static_cast<std::size_t>(value)];
}

[[nodiscard]] std::optional<Dispatcher> find_dispatcher(std::string_view name);
[[nodiscard]] std::optional<Recompute> find_recompute(std::string_view name);

/// Megatron's parallel sizes. The data-parallel sizes follow from the number of ranks.
struct Parallel {
  int tp = 1;
  int cp = 1;
  int pp = 1;
  int vpp = 1;
  int ep = 1;
  std::optional<int> etp;  ///< unset means `tp`
  /// The axes, the one with stride 1 first. An axis of size 1 may be left out.
  std::string order = "tp-cp-ep-dp-pp";

  [[nodiscard]] int expert_tp() const { return etp.value_or(tp); }
};

/// A model and the way it is trained. The members are the keys of a job file.
struct ModelJob {
  Model model;
  int ranks = 0;
  int ranks_per_node = 0;  ///< as in `Job`
  Parallel parallel;
  int global_batch = 0;  ///< sequences
  int seq_len = 0;
  int micro_batch = 1;
  /// One count for each of the `pp * vpp` chunks, or of DualPipeV's `2 * pp`.
  /// Empty means as even as possible, with the extra layers in the earlier chunks.
  std::vector<int> layers_per_chunk;
  Dispatcher dispatcher = Dispatcher::kAllToAll;
  double dispatch_bytes = 2;  ///< for one element; 1.03125 is fp8 with its scales
  int grad_bytes = 4;
  int zero = 1;  ///< the ZeRO stage; 0 is a plain all-reduce
  Recompute recompute = Recompute::kNone;
  bool sequence_parallel = true;
  bool mtp = false;  ///< train multi-token-prediction layers too: the model's, or else one
  PipelineSchedule schedule = PipelineSchedule::kOneFOneB;
  Precision precision = Precision::kBf16;
  bool overlap_grad_reduce = true;   ///< gradients are reduced beside a chunk's last pass
  bool overlap_param_gather = true;  ///< a chunk's weights are gathered while earlier chunks run
  bool overlap_experts = false;      ///< `ep` traffic runs beside another micro-batch's compute
  Framework framework = Framework::kMegatron;
  int replicas = 1;  ///< copies of the sharded state, as in HSDP; they divide dp * cp
  Reshard reshard = Reshard::kDefault;
  int pipeline_runs = 1;       ///< in an iteration; torchtitan gathers and reduces in each
  int element_bytes = 2;       ///< of an activation
  int weight_bytes = 2;        ///< as gathered; 1 is fp8, which leaves the embedding and the head
  int router_bytes = 2;        ///< Megatron sums the experts' outputs in the router's type
  double capacity_factor = 0;  ///< that each expert's input is padded to; 0 for no padding
  /// `kFull` repeats only every so many of a stage's layers, and only the first so many of each
  /// chunk, or all of them for 0.
  int recompute_every = 1;
  int recompute_layers = 0;
  /// What `kSelective` and `kMoe` repeat, by Megatron's names with commas between them.
  /// Empty means `core_attn` for the first and `moe` for the second.
  std::string recompute_modules = {};
};

/// Throws InputError, with the rule and the numbers, for a job that Megatron would refuse or that
/// is out of range. The functions below check their job in this way.
void validate(const ModelJob& job);

/// `job.layers_per_chunk`, or the default that stands for it.
[[nodiscard]] std::vector<int> chunk_layers(const ModelJob& job);

/// One of Megatron's partitions of the ranks. Ranks ascend in a group, and groups by first rank.
struct RankGroups {
  std::string name;
  std::vector<std::vector<int>> groups;
};

/// In the order tp, cp, dp, dp_cp, pp, etp, ep, edp. The last three are absent where a dense
/// model's layout has no valid expert grid.
[[nodiscard]] std::vector<RankGroups> rank_groups(const ModelJob& job);

/// What one rank sends in an iteration, for one kind of traffic.
struct KindBytes {
  std::string name;
  Bytes mean = 0;               ///< over all ranks, to the nearest byte
  std::vector<Bytes> by_stage;  ///< the mean over each pipeline stage
};

/// All eight kinds, idle ones too, in the order tp, cp, etp, ep, pp, dp, edp, embedding.
/// `ranks_per_node` is as for `derive_job`.
[[nodiscard]] std::vector<KindBytes> bytes_per_rank(const ModelJob& job, int ranks_per_node);

/// The job's traffic, in entries that are named by kind. Idle kinds have no entry.
/// `ranks_per_node` shapes DeepEP's traffic and becomes the result's: pass `job.ranks_per_node`,
/// or the cluster's usual node size where that is 0. Throws InputError above `kMaxCost` bytes, and
/// for a layout that the dispatcher cannot run.
[[nodiscard]] Job derive_job(const ModelJob& job, int ranks_per_node);

#pragma GCC visibility pop
}  // namespace podfit
