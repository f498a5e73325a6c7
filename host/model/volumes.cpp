#include "model/volumes.hpp"

#include <algorithm>
#include <cmath>

#include "model/parameters.hpp"
#include "model/stages.hpp"
#include "model/tensor_parallel.hpp"
#include "podfit/model.hpp"

namespace podfit::detail::model {
namespace {

/// The chance that a token picks at least one of `hosted` consecutive experts.
double hit_chance(const Experts& experts, int hosted) {
  double miss = 1;
  for (int pick = 0; pick < experts.per_token; ++pick) {
    miss = miss * std::max(experts.count - hosted - pick, 0) / (experts.count - pick);
  }
  const bool in_one_routing_group = experts.count / experts.groups % hosted == 0;
  const double most =
      in_one_routing_group ? static_cast<double>(experts.groups_per_token) / experts.groups : 1;
  return std::min(1 - miss, most);
}

bool has_keys(const PipelineStage::Run& run) {
  return run.load.keys_and_values > 0;
}

}  // namespace

Volumes::Volumes(const ModelJob& job)
    : job_(&job),
      repeated_(repeated_parts(job)),
      grid_(dense_grid(job)),
      group_tokens_(static_cast<double>(job.global_batch) * job.seq_len /
                    (grid_.dp.size * grid_.cp.size)),
      rank_tokens_(job.sequence_parallel ? group_tokens_ / grid_.tp.size : group_tokens_) {}

Moments Volumes::passes(const PipelineStage& stage, bool are_all_repeated, const auto& term) {
  const double once = stage.sum_runs(term);
  const double again = stage.sum_runs([&](const PipelineStage::Run& run) {
    return are_all_repeated || run.is_recomputed ? static_cast<double>(term(run)) : 0;
  });
  return {.forward = once, .backward = once + again};
}

Moments Volumes::tensor_ring(const PipelineStage& stage) const {
  const int ring = grid_.tp.size;
  const Moments activations = tensor_collectives(*job_, repeated_, stage).elements *
                              (group_tokens_ * job_->element_bytes * (ring - 1) / ring);
  if (is_megatron()) return activations;

  // FSDP2 all-reduces the gradients of a mixer's unsplit matrices ahead of each of its reductions.
  const double copied = stage.sum([&](const Layer& layer, const MixerLoad&) {
    return mixer_weights(layer.mixer, job_->model.hidden).copied;
  });
  const Moments widths = grid_.pp.size == 1
                             ? Moments{.backward = micro_batches() * job_->element_bytes}
                             : Moments{.after = 1.0 * job_->pipeline_runs * job_->grad_bytes};
  return activations + (widths * (2 * copied * (ring - 1) / ring));
}

/// The elements of K and V that a rank holds, over the passes of every layer that has them.
Moments Volumes::context_laps(const PipelineStage& stage) const {
  const auto width = [](const PipelineStage::Run& run) { return run.load.keys_and_values; };
  return passes(stage, repeated_.attention, width) * group_tokens_;
}

Moments Volumes::context_forward(const PipelineStage& stage) const {
  Moments laps = context_laps(stage);
  laps.backward -= laps.forward;  // which leaves those that are repeated
  return laps * (static_cast<double>(job_->element_bytes) * (grid_.cp.size - 1));
}

/// K and V, and their gradients. PyTorch keeps those in fp32, and sends them a whole lap.
Moments Volumes::context_backward(const PipelineStage& stage) const {
  const double keys = static_cast<double>(job_->element_bytes) * (grid_.cp.size - 1);
  const double gradients = is_megatron() ? keys : 4.0 * grid_.cp.size;
  return {.backward = context_laps(stage).forward * (keys + gradients)};
}

Moments Volumes::context_all_to_all(const PipelineStage& stage) const {
  const auto width = [](const PipelineStage::Run& run) { return run.load.transposed; };
  return passes(stage, false, width) * (group_tokens_ * job_->element_bytes / grid_.cp.size);
}

Moments Volumes::moe_passes(const PipelineStage& stage) const {
  return passes(stage, repeated_.experts,
                [](const PipelineStage::Run& run) { return run.layer.is_moe(); });
}

/// The activations that one rank routes, counted for every pass through the stage's MoE layers.
/// Each pass moves them twice: to the experts and back. Where torchtitan splits experts over tp,
/// every rank routes all its group's tokens.
Moments Volumes::moe_elements(const PipelineStage& stage) const {
  const bool routes_all = !is_megatron() && job_->parallel.expert_tp() > 1;
  const int width = routed_width(*job_->model.experts(), job_->model.hidden);
  return moe_passes(stage) * ((routes_all ? group_tokens_ : rank_tokens_) * width);
}

/// The rows that are sent for each token. Padding fills a whole number of them for each expert.
double Volumes::copies_of_token() const {
  const Experts& experts = *job_->model.experts();
  if (job_->capacity_factor == 0) return experts.per_token;
  const double tokens = rank_tokens_ / micro_batches();
  const double capacity =
      std::ceil(tokens * experts.per_token / experts.count * job_->capacity_factor);
  return capacity * experts.count / tokens;
}

Moments Volumes::expert_all_to_all(const PipelineStage& stage) const {
  return moe_elements(stage) *
         (copies_of_token() * (job_->dispatch_bytes + job_->element_bytes) / job_->parallel.ep);
}

Moments Volumes::expert_tensor_ring(const PipelineStage& stage) const {
  const int ring = job_->parallel.expert_tp();
  const Moments rows = moe_elements(stage) * copies_of_token();
  if (is_megatron()) return rows * ((job_->element_bytes + job_->router_bytes) * (ring - 1));
  // Only the input's gradient is all-reduced: the outputs are summed with the block's.
  return {.backward = 2 * rows.forward * job_->element_bytes * (ring - 1) / ring};
}

/// A token's weight for every expert goes with it, and so in a forward pass does a byte of its map.
Moments Volumes::expert_all_gather_ring(const PipelineStage& stage) const {
  const int ring = job_->parallel.expert_tp() * job_->parallel.ep;
  const Moments scores = moe_passes(stage) * (rank_tokens_ * job_->model.experts()->count);
  const Moments maps{.forward = scores.forward, .backward = scores.backward - scores.forward};
  const Moments tokens = moe_elements(stage) * (job_->element_bytes + job_->router_bytes);
  return (tokens + (scores * job_->router_bytes) + maps) * (ring - 1);
}

Moments Volumes::expert_once(const PipelineStage& stage, int hosted) const {
  return moe_elements(stage) * ((job_->dispatch_bytes + job_->element_bytes) *
                                hit_chance(*job_->model.experts(), hosted));
}

double Volumes::pipeline_hop() const {
  return rank_tokens_ * job_->model.hidden * job_->model.residual_streams * job_->element_bytes;
}

double Volumes::embedding_sync() const {
  return static_cast<double>(embedding_parameters(job_->model)) * job_->grad_bytes / grid_.tp.size;
}

double Volumes::micro_batches() const {
  return static_cast<double>(job_->global_batch) / (grid_.dp.size * job_->micro_batch);
}

double Volumes::tensor_calls(const PipelineStage& stage) const {
  return micro_batches() * tensor_collectives(*job_, repeated_, stage).calls;
}

double Volumes::context_forward_calls(const PipelineStage& stage) const {
  return micro_batches() * passes(stage, repeated_.attention, has_keys).backward;
}

double Volumes::context_backward_calls(const PipelineStage& stage) const {
  return micro_batches() * stage.sum_runs(has_keys);
}

double Volumes::context_all_to_all_calls(const PipelineStage& stage) const {
  const auto transposes = [](const PipelineStage::Run& run) { return run.load.transposed > 0; };
  return 2 * micro_batches() * passes(stage, false, transposes).sum();
}

double Volumes::expert_calls(const PipelineStage& stage) const {
  return 2 * micro_batches() * moe_passes(stage).sum();
}

double Volumes::expert_tensor_calls(const PipelineStage& stage) const {
  return is_megatron() ? expert_calls(stage) : 2 * micro_batches() * moe_passes(stage).forward;
}

}  // namespace podfit::detail::model
