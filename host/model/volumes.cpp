#include "model/volumes.hpp"

#include <algorithm>
#include <cmath>
#include <variant>

#include "model/parameters.hpp"
#include "model/stages.hpp"
#include "podfit/model.hpp"

namespace podfit::detail::model {
namespace {

// bf16. Megatron keeps both at this width even when it multiplies in fp8.
constexpr double kActivationBytes = 2;
constexpr double kWeightBytes = 2;

/// What each member of a ring sends in an all-gather or a reduce-scatter of `buffer` bytes.
double ring_share(double buffer, int ring) {
  return buffer * (ring - 1) / ring;
}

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

double moe_layers(const PipelineStage& stage) {
  return stage.sum([](const Layer& layer, const MixerLoad&) { return layer.is_moe(); });
}

}  // namespace

Volumes::Volumes(const ModelJob& job)
    : job_(&job),
      grid_(dense_grid(job)),
      group_tokens_(static_cast<double>(job.global_batch) * job.seq_len /
                    (grid_.dp.size * grid_.cp.size)),
      rank_tokens_(job.sequence_parallel ? group_tokens_ / grid_.tp.size : group_tokens_) {}

bool Volumes::recomputes_attention() const {
  return job_->recompute == Recompute::kSelective || job_->recompute == Recompute::kFull;
}

bool Volumes::recomputes_all() const {
  return job_->recompute == Recompute::kFull;
}

bool Volumes::recomputes_moe() const {
  return job_->recompute == Recompute::kMoe || job_->recompute == Recompute::kFull;
}

/// Gathers and scatters around a mixer or an MLP: two for each pass, and with sequence
/// parallelism a second gather of the input in the backward pass.
int Volumes::block_collectives(bool recomputed) const {
  return (recomputed ? 6 : 4) + (job_->sequence_parallel ? 1 : 0);
}

/// The elements for one token, summed over the collectives of a mixer.
std::int64_t Volumes::mixer_collective_width(const Layer& layer, const MixerLoad& load) const {
  if (!layer.has_mixer()) return 0;
  const std::int64_t hidden = job_->model.hidden;
  const int passes = recomputes_all() ? 3 : 2;
  if (load.latents > 0 && job_->sequence_parallel) {
    return (passes * (hidden + load.latents + load.rotary_key)) + load.latents;
  }
  return (block_collectives(recomputes_all()) * hidden) + (2 * passes * load.reduced);
}

/// Of an MoE block, only the shared experts use tp.
int Volumes::feed_forward_collectives(const Layer& layer) const {
  if (std::holds_alternative<Mlp>(layer.feed_forward)) return block_collectives(recomputes_all());
  const auto* experts = std::get_if<Experts>(&layer.feed_forward);
  return experts != nullptr && experts->shared_width > 0 ? block_collectives(recomputes_moe()) : 0;
}

double Volumes::collectives_outside_mixers(const PipelineStage& stage) const {
  const double in_layers = stage.sum(
      [&](const Layer& layer, const MixerLoad&) { return feed_forward_collectives(layer); });
  return in_layers + (stage.embeddings * 2) + (stage.heads * (job_->sequence_parallel ? 3 : 2));
}

double Volumes::tensor_ring(const PipelineStage& stage) const {
  const double in_mixers = stage.sum([&](const Layer& layer, const MixerLoad& load) {
    return mixer_collective_width(layer, load);
  });
  const double width = (collectives_outside_mixers(stage) * job_->model.hidden) + in_mixers;
  return ring_share(group_tokens_ * width * kActivationBytes, grid_.tp.size);
}

/// K and V going once round the ring, in every layer that has them.
double Volumes::context_lap(const PipelineStage& stage) const {
  const double width =
      stage.sum([](const Layer&, const MixerLoad& load) { return load.keys_and_values; });
  return group_tokens_ * width * kActivationBytes * (grid_.cp.size - 1);
}

double Volumes::context_forward(const PipelineStage& stage) const {
  return (recomputes_attention() ? 2 : 1) * context_lap(stage);
}

double Volumes::context_backward(const PipelineStage& stage) const {
  return 2 * context_lap(stage);  // K and V, and their gradients
}

double Volumes::context_all_to_all(const PipelineStage& stage) const {
  const double width =
      stage.sum([](const Layer&, const MixerLoad& load) { return load.transposed; });
  return group_tokens_ * width * kActivationBytes * (recomputes_all() ? 3 : 2) / grid_.cp.size;
}

/// One rank's activations, counted for every pass through the stage's MoE layers.
/// Each pass moves them twice: to the experts and back.
double Volumes::moe_elements(const PipelineStage& stage) const {
  const int width = routed_width(*job_->model.experts(), job_->model.hidden);
  return rank_tokens_ * width * moe_layers(stage) * (recomputes_moe() ? 3 : 2);
}

double Volumes::expert_all_to_all(const PipelineStage& stage) const {
  return moe_elements(stage) * job_->model.experts()->per_token *
         (job_->dispatch_bytes + kActivationBytes) / job_->parallel.ep;
}

double Volumes::expert_tensor_ring(const PipelineStage& stage) const {
  return moe_elements(stage) * job_->model.experts()->per_token * 2 * kActivationBytes *
         (job_->parallel.expert_tp() - 1);
}

double Volumes::expert_all_gather_ring(const PipelineStage& stage) const {
  const int ring = job_->parallel.expert_tp() * job_->parallel.ep;
  return moe_elements(stage) * 2 * kActivationBytes * (ring - 1);
}

double Volumes::expert_once(const PipelineStage& stage, int hosted) const {
  return moe_elements(stage) * (job_->dispatch_bytes + kActivationBytes) *
         hit_chance(*job_->model.experts(), hosted);
}

double Volumes::pipeline_hop() const {
  return rank_tokens_ * job_->model.hidden * job_->model.residual_streams * kActivationBytes;
}

double Volumes::embedding_sync() const {
  return static_cast<double>(embedding_parameters(job_->model)) * job_->grad_bytes / grid_.tp.size;
}

/// In bytes for a parameter.
Moments Volumes::gradient_moments() const {
  const double gradients = job_->grad_bytes;
  const double batches = micro_batches();
  switch (job_->zero) {
    case 0:
      return {.after = 2 * gradients};
    case 1:
      return {.before = kWeightBytes, .after = gradients};
    case 2:
      return {.before = kWeightBytes, .backward = batches * gradients};
    default:
      return {.forward = batches * kWeightBytes, .backward = batches * (gradients + kWeightBytes)};
  }
}

double Volumes::gradient_ring(double parameters, int ring) const {
  return ring_share(parameters * gradient_moments().sum(), ring);
}

double Volumes::dense_gradient_ring(const PipelineStage& stage) const {
  const double held = (static_cast<double>(stage.parameters.split) / grid_.tp.size) +
                      static_cast<double>(stage.parameters.copied);
  return gradient_ring(held, grid_.dp.size * grid_.cp.size);
}

double Volumes::expert_gradient_ring(const PipelineStage& stage) const {
  const int shards = job_->parallel.expert_tp() * job_->parallel.ep;
  return gradient_ring(static_cast<double>(stage.parameters.expert) / shards,
                       job_->ranks / (shards * grid_.pp.size));
}

double Volumes::micro_batches() const {
  return static_cast<double>(job_->global_batch) / (grid_.dp.size * job_->micro_batch);
}

double Volumes::tensor_calls(const PipelineStage& stage) const {
  const double mixers =
      stage.sum([](const Layer& layer, const MixerLoad&) { return layer.has_mixer(); });
  return micro_batches() *
         ((mixers * block_collectives(recomputes_all())) + collectives_outside_mixers(stage));
}

double Volumes::context_forward_calls(const PipelineStage& stage) const {
  return context_moments().sum() * context_backward_calls(stage);
}

double Volumes::context_backward_calls(const PipelineStage& stage) const {
  return micro_batches() *
         stage.sum([](const Layer&, const MixerLoad& load) { return load.keys_and_values > 0; });
}

double Volumes::context_all_to_all_calls(const PipelineStage& stage) const {
  return 2 * block_moments().sum() * micro_batches() *
         stage.sum([](const Layer&, const MixerLoad& load) { return load.transposed > 0; });
}

double Volumes::expert_calls(const PipelineStage& stage) const {
  return 2 * expert_moments().sum() * micro_batches() * moe_layers(stage);
}

double Volumes::gradient_calls(const PipelineStage& /*stage*/) const {
  if (job_->zero <= 1) return 2;
  return job_->zero == 2 ? micro_batches() + 1 : 3 * micro_batches();
}

Moments Volumes::block_moments() const {
  return {.forward = 1, .backward = recomputes_all() ? 2. : 1.};
}

Moments Volumes::context_moments() const {
  return {.forward = 1, .backward = recomputes_attention() ? 1. : 0.};
}

Moments Volumes::expert_moments() const {
  return {.forward = 1, .backward = recomputes_moe() ? 2. : 1.};
}

}  // namespace podfit::detail::model
