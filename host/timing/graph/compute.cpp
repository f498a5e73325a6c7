#include "timing/graph/compute.hpp"

#include "core/sequences.hpp"
#include "model/mixers.hpp"
#include "model/parameters.hpp"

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
    return chunk.sum([&](const Layer& layer, const model::MixerLoad& load) {
      return job_.recompute == Recompute::kFull ? forward(layer, load) : recomputed_in_part(layer);
    });
  }

 private:
  [[nodiscard]] double feed_forward(const Layer& layer) const {
    const model::Parameters all = model::feed_forward_parameters(layer.feed_forward, model_.hidden);
    return (per_weight_ * static_cast<double>(model::active_parameters(model_, all))) +
           routing(layer);
  }

  /// Each rank of an expert-TP group handles all the group's tokens.
  [[nodiscard]] double routing(const Layer& layer) const {
    const auto* experts = std::get_if<Experts>(&layer.feed_forward);
    if (experts == nullptr) return 0;
    return kRoutingOperations * experts->per_token * model::routed_width(*experts, model_.hidden) *
           job_.parallel.expert_tp();
  }

  [[nodiscard]] double forward(const Layer& layer, const model::MixerLoad& load) const {
    const model::MixerWeights mixer = model::mixer_weights(layer.mixer, model_.hidden);
    return (per_weight_ * static_cast<double>(mixer.split + mixer.copied)) + load.mixing +
           feed_forward(layer);
  }

  [[nodiscard]] double recomputed_in_part(const Layer& layer) const {
    if (job_.recompute == Recompute::kNone) return 0;
    const auto expansion =
        static_cast<double>(model::mixer_weights(layer.mixer, model_.hidden).expansion);
    const bool has_experts = job_.recompute == Recompute::kMoe && layer.is_moe();
    return (per_weight_ * expansion) + (has_experts ? feed_forward(layer) : 0);
  }

  const ModelJob& job_;
  const Model& model_;
  double per_weight_;  ///< in a layer
};

/// The forward operations beside which K and V go round the cp ring.
double ring_attention(const model::PipelineStage& stage) {
  return stage.sum([](const Layer&, const model::MixerLoad& load) {
    return load.keys_and_values > 0 ? load.mixing : 0;
  });
}

}  // namespace

ChunkTimes chunk_times(const ModelJob& job, const model::PipelineStage& chunk,
                       const Accelerator& accelerator) {
  const TokenFlops flops(job, accelerator.has_fp8);
  const double tokens =
      static_cast<double>(job.micro_batch) * job.seq_len / (job.parallel.tp * job.parallel.cp);
  const double rate = 1e12 * accelerator.peak_tflops * accelerator.efficiency;
  const double forward = flops.forward(chunk) * tokens / rate;
  const double attention = ring_attention(chunk) * tokens / rate;
  return {.forward = forward,
          .backward = (2 * forward) + (flops.recomputed(chunk) * tokens / rate),
          .weight_gradients = forward,
          .forward_attention = attention,
          .backward_attention = (job.recompute == Recompute::kFull ? 3 : 2) * attention};
}

double head_in_layers(const ModelJob& job) {
  const TokenFlops flops(job, /*has_fp8=*/true);
  return flops.head() / flops.usual_layer();
}

}  // namespace podfit::detail::timing
