#include "timing/graph/compute.hpp"

#include "core/sequences.hpp"
#include "model/mixers.hpp"
#include "model/parameters.hpp"
#include "model/recomputation.hpp"

namespace podfit::detail::timing {
namespace {

/// As on the data sheets of Hopper and Blackwell.
constexpr double kFp8Speed = 2;

/// What it takes to sort, copy, scale and sum one element of a token for one expert, as operations.
/// This work is bound by memory, so fp8 does not shorten it, and it weighs most on narrow experts.
/// It is fitted to the MoE runs in tests/plan/published_test.cpp together.
constexpr double kRoutingOperations = 12'000;

/// The work for one token, in bf16 operations. A forward pass has two for each weight that it
/// meets.
class TokenFlops {
 public:
  TokenFlops(const ModelJob& job, bool has_fp8)
      : job_(job),
        model_(job.model),
        repeated_(model::repeated_parts(job)),
        per_weight_(has_fp8 && job.precision == Precision::kFp8 ? 2 / kFp8Speed : 2) {}

  /// Like attention, it stays in bf16.
  [[nodiscard]] double head() const { return 2.0 * model_.hidden * model_.vocabulary; }

  /// The mean forward pass of the MoE layers, or of all in a dense model.
  [[nodiscard]] double usual_layer() const {
    const bool is_moe = model_.is_moe();
    double sum = 0;
    int layers = 0;
    for_each_run(model_.layers, [&](const Layer& layer, int count) {
      if (layer.is_moe() != is_moe) return;
      sum += count * forward(layer, model::mixer_load(layer.mixer, job_));
      layers += count;
    });
    return sum / layers;
  }

  [[nodiscard]] double forward(const model::PipelineStage& chunk) const {
    return (chunk.heads * head()) +
           chunk.sum([&](const Layer& layer, const model::MixerLoad& load) {
             return forward(layer, load);
           });
  }

  [[nodiscard]] double recomputed(const model::PipelineStage& chunk) const {
    return chunk.sum_runs([&](const Run& run) {
      return run.is_recomputed ? forward(run.layer, run.load) : recomputed_in_part(run);
    });
  }

  /// The part beside which K and V go round the cp ring: of a forward pass, or of what is
  /// recomputed.
  [[nodiscard]] double ring_attention(const model::PipelineStage& chunk, bool if_recomputed) const {
    return chunk.sum_runs([&](const Run& run) {
      const bool runs = !if_recomputed || run.is_recomputed || repeated_.attention;
      return runs && run.load.keys_and_values > 0 ? run.load.mixing : 0;
    });
  }

 private:
  using Run = model::PipelineStage::Run;

  /// An MLP, or the router and the shared experts.
  [[nodiscard]] double unrouted(const Layer& layer) const {
    const model::Parameters all = model::feed_forward_parameters(layer.feed_forward, model_.hidden);
    return per_weight_ * static_cast<double>(all.split + all.copied);
  }

  /// Padding is computed like tokens, and each rank of an expert-TP group routes all the group's.
  [[nodiscard]] double routed(const Layer& layer) const {
    const auto* experts = std::get_if<Experts>(&layer.feed_forward);
    if (experts == nullptr) return 0;
    const model::Parameters all = model::feed_forward_parameters(layer.feed_forward, model_.hidden);
    const double products = per_weight_ * static_cast<double>(all.expert) / experts->count;
    const double routing = kRoutingOperations * model::routed_width(*experts, model_.hidden) *
                           job_.parallel.expert_tp();
    return (products + routing) * experts->per_token *
           (job_.capacity_factor > 0 ? job_.capacity_factor : 1);
  }

  [[nodiscard]] double forward(const Layer& layer, const model::MixerLoad& load) const {
    const model::MixerWeights mixer = model::mixer_weights(layer.mixer, model_.hidden);
    return (per_weight_ * static_cast<double>(mixer.split + mixer.copied)) + load.mixing +
           unrouted(layer) + routed(layer);
  }

  [[nodiscard]] double recomputed_in_part(const Run& run) const {
    const Layer& layer = run.layer;
    const auto expansion =
        static_cast<double>(model::mixer_weights(layer.mixer, model_.hidden).expansion);
    double sum = 0;
    if (repeated_.attention && run.load.keys_and_values > 0) sum += run.load.mixing;
    if (repeated_.latent_expansion) sum += per_weight_ * expansion;
    if (layer.is_moe() ? repeated_.shared_experts : repeated_.mlp) sum += unrouted(layer);
    if (repeated_.experts) sum += routed(layer);
    return sum;
  }

  const ModelJob& job_;
  const Model& model_;
  model::RepeatedParts repeated_;
  double per_weight_;  ///< in a layer
};

}  // namespace

ChunkTimes chunk_times(const ModelJob& job, const model::PipelineStage& chunk,
                       const Accelerator& accelerator) {
  const TokenFlops flops(job, accelerator.has_fp8);
  const double tokens =
      static_cast<double>(job.micro_batch) * job.seq_len / (job.parallel.tp * job.parallel.cp);
  const double rate = 1e12 * accelerator.peak_tflops * accelerator.efficiency;
  const double forward = flops.forward(chunk) * tokens / rate;
  const double attention = flops.ring_attention(chunk, /*if_recomputed=*/false) * tokens / rate;
  const double again = flops.ring_attention(chunk, /*if_recomputed=*/true) * tokens / rate;
  return {.forward = forward,
          .backward = (2 * forward) + (flops.recomputed(chunk) * tokens / rate),
          .weight_gradients = forward,
          .forward_attention = attention,
          .backward_attention = (2 * attention) + again};
}

double head_in_layers(const ModelJob& job) {
  const TokenFlops flops(job, /*has_fp8=*/true);
  return flops.head() / flops.usual_layer();
}

}  // namespace podfit::detail::timing
