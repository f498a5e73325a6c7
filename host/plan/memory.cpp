#include <algorithm>
#include <numeric>
#include <variant>

#include "core/sequences.hpp"
#include "model/mixers.hpp"
#include "model/parameters.hpp"
#include "model/stages.hpp"
#include "plan/pipeline.hpp"
#include "podfit/layouts.hpp"
#include "timing/figures.hpp"

namespace podfit {
namespace {

using namespace detail;
using namespace detail::plan;
using detail::timing::require_figure;
using detail::timing::rounded_figure;

constexpr double kStoredWeightBytes = 2;
constexpr double kLogitBytes = 6;  // in bf16, and in fp32 for the loss

/// The elements that one rank keeps for the backward pass, for each token of its tp group.
class SavedElements {
 public:
  explicit SavedElements(const ModelJob& job)
      : job_(job), tp_(job.parallel.tp), token_share_(job.sequence_parallel ? 1 / tp_ : 1) {}

  [[nodiscard]] double layer(const Layer& layer, Recompute recompute) const {
    const double hidden = job_.model.hidden * token_share_;
    const double residual = hidden * job_.model.residual_streams;
    if (recompute == Recompute::kFull) return residual;
    const bool keeps_all = recompute == Recompute::kNone;
    const model::MixerLoad mixer = model::mixer_load(layer.mixer, job_);
    return (layer.blocks() * (residual + (keeps_all ? hidden : 0))) + mixer.saved +
           (keeps_all ? mixer.saved_expanded : 0) + feed_forward(layer.feed_forward, recompute);
  }

 private:
  /// What lies between the projections of an MLP, as a multiple of its width.
  static double inner_widths(bool gated) { return gated ? 3 : 2; }

  [[nodiscard]] double feed_forward(const FeedForward& block, Recompute recompute) const {
    if (const auto* mlp = std::get_if<Mlp>(&block))
      return inner_widths(mlp->gated) * mlp->width / tp_;
    const auto* experts = std::get_if<Experts>(&block);
    if (experts == nullptr || recompute == Recompute::kMoe) return 0;
    const double inner = inner_widths(experts->gated);
    // Expert-TP gathers the inputs of its group, and splits what lies between the projections.
    const double input = model::routed_width(*experts, job_.model.hidden);
    const double routed = (input * job_.parallel.expert_tp()) +
                          ((recompute == Recompute::kNone ? inner : inner - 1) * experts->width);
    return (inner * experts->shared_width / tp_) + (experts->per_token * routed * token_share_);
  }

  const ModelJob& job_;
  double tp_;
  double token_share_;  ///< that a rank holds between blocks
};

/// In bytes, for each stage.
std::vector<double> peak_activations(const ModelJob& job, const PipelineOrder& order,
                                     double element_bytes) {
  const Model& model = job.model;
  const SavedElements saved(job);
  std::vector<double> by_layer;
  double restored = 0;  // The layer that is being recomputed holds everything.
  for_each_run(model.layers, [&](const Layer& layer, int count) {
    const double kept = saved.layer(layer, job.recompute);
    by_layer.insert(by_layer.end(), count, kept);
    restored = std::max(restored, saved.layer(layer, Recompute::kNone) - kept);
  });

  std::vector<double> by_chunk;
  auto next = by_layer.begin();
  for (const int layers : chunk_layers(job)) {
    by_chunk.push_back(std::accumulate(next, next + layers, 0.0));
    next += layers;
  }
  by_chunk.back() +=
      model::trained_mtp_layers(job) * saved.layer(model::mtp_layer(model), job.recompute);

  const double tokens = static_cast<double>(job.micro_batch) * job.seq_len / job.parallel.cp;
  std::vector<double> bytes(job.parallel.pp);
  for (int stage = 0; stage < job.parallel.pp; ++stage) {
    bytes[stage] = tokens * element_bytes * (order.peak_held(stage, by_chunk) + restored);
  }
  bytes.back() += tokens * kLogitBytes * (1 + model::trained_mtp_layers(job)) * model.vocabulary /
                  job.parallel.tp;
  return bytes;
}

/// The parameters that a rank computes with, and its share of them among their replicas.
struct HeldParameters {
  double whole = 0;
  double shard = 0;
};

HeldParameters held_parameters(const ModelJob& job, const model::Parameters& parameters) {
  const Parallel& sizes = job.parallel;
  const double stage_ranks = static_cast<double>(job.ranks) / sizes.pp;
  const double dense =
      (static_cast<double>(parameters.split) / sizes.tp) + static_cast<double>(parameters.copied);
  const auto expert = static_cast<double>(parameters.expert);
  return {.whole = dense + (expert / sizes.ep / sizes.expert_tp()),
          .shard = ((dense * sizes.tp) + expert) / stage_ranks};
}

}  // namespace

MemoryEstimate estimate_memory(const ModelJob& job, const StorageWidths& widths) {
  require_figure("the optimizer bytes", widths.optimizer, 0, 64);
  require_figure("the activation bytes", widths.activation, 0, 8);
  const std::vector<double> activations =
      peak_activations(job, PipelineOrder(job), widths.activation);
  const std::vector<model::PipelineStage> stages = model::pipeline_stages(job);
  double one_layer = 0;  // the largest
  for_each_run(job.model.layers, [&](const Layer& layer, int /*count*/) {
    one_layer =
        std::max(one_layer, held_parameters(job, model::layer_parameters(job.model, layer)).whole);
  });

  MemoryEstimate fullest;
  for (int stage = 0; stage < job.parallel.pp; ++stage) {
    const HeldParameters held = held_parameters(job, stages[stage].parameters);
    // Sharded weights and gradients are whole for the running layer and for its neighbour.
    const double in_use = std::min(held.shard + (2 * one_layer), held.whole);
    const MemoryEstimate estimate{
        .stage = stage,
        .weights = rounded_figure((job.zero >= 3 ? in_use : held.whole) * kStoredWeightBytes),
        .gradients = rounded_figure((job.zero >= 2 ? in_use : held.whole) * job.grad_bytes),
        .optimizer = rounded_figure((job.zero >= 1 ? held.shard : held.whole) * widths.optimizer),
        .activations = rounded_figure(activations[stage])};
    if (estimate.total() > fullest.total()) fullest = estimate;
  }
  return fullest;
}

}  // namespace podfit
