#include "model/tensor_parallel.hpp"

#include <cstdint>
#include <variant>

namespace podfit::detail::model {
namespace {

/// Adds up the collectives of `times` equal parts of a model.
struct Tally {
  TensorCollectives& total;
  int times;

  void add(std::int64_t width, int forward, int backward) const {
    if (width == 0) return;
    const double elements = static_cast<double>(width) * times;
    total.elements.forward += elements * forward;
    total.elements.backward += elements * backward;
    total.calls += times * (forward + backward);
  }

  /// Those whose backward pass has as many as their forward pass.
  void add_both_ways(std::int64_t width, int count, bool is_repeated) const {
    add(width, count, is_repeated ? 2 * count : count);
  }
};

/// A block gathers its input and scatters its output. With sequence parallelism the backward pass
/// gathers the input again.
void add_megatron_block(const Tally& tally, const ModelJob& job, bool is_repeated) {
  tally.add_both_ways(job.model.hidden, 2, is_repeated);
  if (job.sequence_parallel) tally.add(job.model.hidden, 0, 1);
}

void add_megatron_layer(const Tally& tally, const ModelJob& job, const RepeatedParts& repeated,
                        const PipelineStage::Run& run) {
  const MixerLoad& load = run.load;
  if (load.latents > 0 && job.sequence_parallel) {
    tally.add_both_ways(job.model.hidden, 1, run.is_recomputed);
    tally.add_both_ways(load.latents + load.rotary_key, 1, run.is_recomputed);
    tally.add(load.latents, 0, 1);
  } else if (run.layer.has_mixer()) {
    add_megatron_block(tally, job, run.is_recomputed);
    tally.add_both_ways(load.reduced, 2, run.is_recomputed);
    tally.add_both_ways(load.regathered, 1, run.is_recomputed);
  }

  const auto* experts = std::get_if<Experts>(&run.layer.feed_forward);
  if (std::holds_alternative<Mlp>(run.layer.feed_forward)) {
    add_megatron_block(tally, job, run.is_recomputed || repeated.mlp);
  } else if (experts != nullptr && experts->shared_width > 0) {  // Routed experts use etp instead.
    add_megatron_block(tally, job, run.is_recomputed || repeated.shared_experts);
  }
}

/// Every block, one of routed experts too, gathers its input, keeps it, and scatters its output.
void add_torchtitan_layer(const Tally& tally, const ModelJob& job, const RepeatedParts& repeated,
                          const PipelineStage::Run& run) {
  const int hidden = job.model.hidden;
  const auto* experts = std::get_if<Experts>(&run.layer.feed_forward);
  const int blocks = run.layer.blocks();
  const int repeats = run.is_recomputed ? 2 : static_cast<int>(repeated.gathers);
  // The gradient of an MoE block's input is cut, and not summed.
  tally.add(hidden, 2 * blocks, ((2 + repeats) * blocks) - (experts != nullptr ? 1 : 0));
  // Each matrix that reads a shared expert's input all-reduces its gradient.
  if (experts != nullptr && experts->shared_width > 0) tally.add(hidden, 0, experts->gated ? 4 : 2);
}

/// The projection from twice the hidden size, whose output is gathered whole.
void add_mtp_projection(const Tally& tally, const ModelJob& job, bool is_repeated) {
  const std::int64_t hidden = job.model.hidden;
  const int again = is_repeated ? 1 : 0;
  if (job.sequence_parallel) {
    tally.add(2 * hidden, 1, 2 + again);
    tally.add(hidden, 1, 1 + again);
  } else {
    tally.add(2 * hidden, 0, 2);
    tally.add(hidden, 1, again);
  }
}

}  // namespace

TensorCollectives tensor_collectives(const ModelJob& job, const RepeatedParts& repeated,
                                     const PipelineStage& stage) {
  const bool is_megatron = job.framework == Framework::kMegatron;
  TensorCollectives total;
  for (const PipelineStage::Run& run : stage.runs) {
    (is_megatron ? add_megatron_layer : add_torchtitan_layer)({total, run.count}, job, repeated,
                                                              run);
  }
  const int hidden = job.model.hidden;
  Tally{total, stage.embeddings}.add(hidden, 1, 1);
  Tally{total, stage.heads}.add(hidden, 1, is_megatron && job.sequence_parallel ? 2 : 1);
  add_mtp_projection({total, stage.recomputed_mtp_layers}, job, true);
  add_mtp_projection({total, stage.mtp_layers - stage.recomputed_mtp_layers}, job, false);
  return total;
}

}  // namespace podfit::detail::model
