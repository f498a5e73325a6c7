#include "model/gradients.hpp"

#include <algorithm>

#include "model/layout.hpp"

namespace podfit::detail::model {

GradientSync::GradientSync(const ModelJob& job, bool of_experts)
    : job_(&job), of_experts_(of_experts) {
  const RankGrid grid = of_experts ? expert_grid(job) : dense_grid(job);
  const Dimension inner{.size = grid.dp.size / job.replicas, .stride = grid.dp.stride};
  shard_axes_ = {grid.cp, inner};
  replica_axis_ = {.size = job.replicas, .stride = inner.span()};
  shards_ = grid.cp.size * inner.size;
  passes_ = static_cast<double>(job.global_batch) / (dense_grid(job).dp.size * job.micro_batch);
  if (job.schedule == PipelineSchedule::kDualPipe) passes_ /= 2;
}

/// PyTorch's pipeline keeps a stage's weights gathered, and reduces after its last pass.
bool GradientSync::syncs_once_a_run() const {
  return job_->framework == Framework::kTorchtitan && job_->zero == 3 && job_->parallel.pp > 1;
}

Moments GradientSync::gathers(Part part) const {
  const ModelJob& job = *job_;
  const bool is_megatron = job.framework == Framework::kMegatron;
  if (job.zero == 0) return {};
  if (job.zero < 3) {
    // Experts on a grid of their own have a second optimizer, and each gathers all weights.
    const Parallel& sizes = job.parallel;
    const bool has_two_optimizers =
        job.model.is_moe() && (sizes.ep > 1 || sizes.expert_tp() != sizes.tp);
    const bool gathers_twice =
        is_megatron && job.zero == 1 && !job.overlap_param_gather && has_two_optimizers;
    return {.before = gathers_twice ? 2. : 1.};
  }
  if (syncs_once_a_run()) return {.before = static_cast<double>(job.pipeline_runs)};

  const bool by_default = job.reshard == Reshard::kDefault;
  // Megatron-FSDP frees only layers. torchtitan keeps the head, whose backward pass comes at once.
  if (by_default && is_megatron && part != Part::kLayers) return {.before = 1};
  const bool reshards = by_default ? part != Part::kHead : job.reshard == Reshard::kAlways;
  return {.forward = passes_, .backward = reshards ? passes_ : 0};
}

Moments GradientSync::reductions() const {
  if (job_->zero == 0) return {.after = 2};
  if (job_->zero == 1) return {.after = 1};
  if (syncs_once_a_run()) return {.after = static_cast<double>(job_->pipeline_runs)};
  return {.backward = passes_};
}

/// Megatron's replicas wait for the iteration's whole gradient. FSDP2's follow every reduction.
Moments GradientSync::replica_reductions() const {
  const bool is_fsdp2 = job_->framework == Framework::kTorchtitan && job_->zero == 3;
  return is_fsdp2 ? reductions() : Moments{.after = 1};
}

double GradientSync::held(const Parameters& parameters) const {
  const Parallel& sizes = job_->parallel;
  if (of_experts_) return static_cast<double>(parameters.expert) / (sizes.expert_tp() * sizes.ep);
  return (static_cast<double>(parameters.split) / sizes.tp) +
         static_cast<double>(parameters.copied);
}

double GradientSync::shard_gradients(const PipelineStage& stage) const {
  return held(stage.parameters) * job_->grad_bytes / (job_->zero == 0 ? 1 : shards_);
}

Moments GradientSync::among_shards(const PipelineStage& stage) const {
  const double all = held(stage.parameters);
  const double embedding = held(stage.embedding_weights);
  const double head = held(stage.head_weights);
  const int end_bytes = std::max(job_->weight_bytes, 2);  // fp8 is for the layers alone
  const Moments buffers =
      (reductions() * (all * job_->grad_bytes)) +
      (gathers(Part::kLayers) * ((all - embedding - head) * job_->weight_bytes)) +
      (gathers(Part::kEmbedding) * (embedding * end_bytes)) +
      (gathers(Part::kHead) * (head * end_bytes));
  return buffers * (static_cast<double>(shards_ - 1) / shards_);
}

Moments GradientSync::among_replicas(const PipelineStage& stage) const {
  const int ring = job_->replicas;
  return replica_reductions() * (2 * shard_gradients(stage) * (ring - 1) / ring);
}

Moments GradientSync::to_mirror(const PipelineStage& stage) const {
  return {.after = shard_gradients(stage)};
}

double GradientSync::shard_calls() const {
  return (reductions() + gathers(Part::kLayers)).sum();
}

double GradientSync::replica_calls() const {
  return 2 * replica_reductions().sum();
}

}  // namespace podfit::detail::model
