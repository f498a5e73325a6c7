#include "timing/graph/compute.hpp"

#include "core/sequences.hpp"
#include "model/mixers.hpp"
#include "model/parameters.hpp"

namespace podfit::detail::timing {
namespace {

/// The operations for one token. A forward pass has two for each weight that it meets.
class TokenFlops {
 public:
  explicit TokenFlops(const ModelJob& job) : job_(job), model_(job.model) {}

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
    return 2 * static_cast<double>(model::active_parameters(model_, all));
  }

  [[nodiscard]] double forward(const Layer& layer, const model::MixerLoad& load) const {
    const model::MixerWeights mixer = model::mixer_weights(layer.mixer, model_.hidden);
    return (2 * static_cast<double>(mixer.split + mixer.copied)) + load.mixing +
           feed_forward(layer);
  }

  [[nodiscard]] double recomputed_in_part(const Layer& layer) const {
    if (job_.recompute == Recompute::kNone) return 0;
    const auto expansion =
        static_cast<double>(model::mixer_weights(layer.mixer, model_.hidden).expansion);
    const bool has_experts = job_.recompute == Recompute::kMoe && layer.is_moe();
    return (2 * expansion) + (has_experts ? feed_forward(layer) : 0);
  }

  const ModelJob& job_;
  const Model& model_;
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
  const TokenFlops flops(job);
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
  const TokenFlops flops(job);
  return flops.head() / flops.usual_layer();
}

}  // namespace podfit::detail::timing
