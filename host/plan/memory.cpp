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
/// Transformer Engine keeps a weight in fp8 and its transpose, in place of bf16 if it is so
/// gathered.
constexpr double kFp8WeightBytes = 2;
constexpr double kLogitBytes = 6;  // in bf16, and in fp32 for the loss

/// The elements that one rank keeps for the backward pass, for each token of its tp group.
class SavedElements {
 public:
  SavedElements(const ModelJob& job, double element_bytes)
      : job_(job),
        tp_(job.parallel.tp),
        token_share_(job.sequence_parallel ? 1 / tp_ : 1),
        product_input_(job.precision == Precision::kFp8 && element_bytes > 1 ? 1 / element_bytes
                                                                             : 1) {}

  [[nodiscard]] double layer(const Layer& layer, Recompute recompute) const {
    const double hidden = job_.model.hidden * token_share_;
    const double residual = hidden * job_.model.residual_streams;
    if (recompute == Recompute::kFull) return residual;
    const bool keeps_all = recompute == Recompute::kNone;
    const model::MixerLoad mixer = model::mixer_load(layer.mixer, job_);
    return (layer.blocks() * (residual + (keeps_all ? product_input_ * hidden : 0))) + mixer.saved +
           (keeps_all ? mixer.saved_expanded : 0) + feed_forward(layer.feed_forward, recompute);
  }

 private:
  /// What lies between the projections of an MLP, as a multiple of its width. DeepSeek's framework
  /// keeps the activation's inputs in fp8 too.
  [[nodiscard]] double inner_widths(bool gated) const {
    return ((gated ? 2 : 1) * (is_two_way(job_) ? product_input_ : 1)) + product_input_;
  }

  [[nodiscard]] double feed_forward(const FeedForward& block, Recompute recompute) const {
    if (const auto* mlp = std::get_if<Mlp>(&block))
      return inner_widths(mlp->gated) * mlp->width / tp_;
    const auto* experts = std::get_if<Experts>(&block);
    if (experts == nullptr || recompute == Recompute::kMoe) return 0;
    const double inner = inner_widths(experts->gated);
    // Expert-TP gathers the inputs of its group, and splits what lies between the projections.
    const double input = product_input_ * model::routed_width(*experts, job_.model.hidden);
    const double routed =
        (input * job_.parallel.expert_tp()) +
        ((recompute == Recompute::kNone ? inner : inner - product_input_) * experts->width);
    return (inner * experts->shared_width / tp_) + (experts->per_token * routed * token_share_);
  }

  const ModelJob& job_;
  double tp_;
  double token_share_;    ///< that a rank holds between blocks
  double product_input_;  ///< the size of what enters a matrix product, in elements
};

/// In bytes, for each stage.
std::vector<double> peak_activations(const ModelJob& job, double element_bytes) {
  const Model& model = job.model;
  const SavedElements saved(job, element_bytes);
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
  const double logits =
      kLogitBytes * (1 + model::trained_mtp_layers(job)) * model.vocabulary / job.parallel.tp;
  const auto size_of = [&](int chunk) { return by_chunk[chunk]; };
  std::vector<double> bytes(job.parallel.pp);
  for (int stage = 0; stage < job.parallel.pp; ++stage) {
    const std::vector<int> chunks = held_chunks(job, stage);
    double held = peak_held(job, stage, by_chunk) + restored;
    if (job.overlap_experts && !is_two_way(job)) {
      // The warm-up is one pass longer. With no pipeline, one layer fills as another empties.
      held += std::ranges::max(job.parallel.pp > 1 ? transformed(chunks, size_of) : by_layer);
    }
    const bool has_head = chunks.back() == std::ssize(by_chunk) - 1;
    bytes[stage] = tokens * ((element_bytes * held) + (has_head ? logits : 0));
  }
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
  require_pipeline(job);
  const std::vector<double> activations = peak_activations(job, widths.activation);
  const std::vector<model::PipelineStage> chunks = model::pipeline_chunks(job);
  const bool keeps_casts =
      job.precision == Precision::kFp8 && job.weight_bytes > 1 && !is_two_way(job);
  const double weight_bytes = kStoredWeightBytes + (keeps_casts ? kFp8WeightBytes : 0);
  double one_layer = 0;  // the largest
  for_each_run(job.model.layers, [&](const Layer& layer, int /*count*/) {
    one_layer =
        std::max(one_layer, held_parameters(job, model::layer_parameters(job.model, layer)).whole);
  });

  MemoryEstimate fullest;
  for (int stage = 0; stage < job.parallel.pp; ++stage) {
    model::Parameters parameters;
    for (const int chunk : held_chunks(job, stage)) parameters += chunks[chunk].parameters;
    const HeldParameters held = held_parameters(job, parameters);
    // Sharded weights and gradients are whole for the running layer and for its neighbour.
    const double in_use = std::min(held.shard + (2 * one_layer), held.whole);
    const MemoryEstimate estimate{
        .stage = stage,
        .weights = rounded_figure((job.zero >= 3 ? in_use : held.whole) * weight_bytes),
        .gradients = rounded_figure((job.zero >= 2 ? in_use : held.whole) * job.grad_bytes),
        .optimizer = rounded_figure((job.zero >= 1 ? held.shard : held.whole) * widths.optimizer),
        .activations = rounded_figure(activations[stage])};
    if (estimate.total() > fullest.total()) fullest = estimate;
  }
  return fullest;
}

}  // namespace podfit
