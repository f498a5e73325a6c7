#pragma once

#include <cstdint>

#include "model/exchanges.hpp"
#include "model/layout.hpp"
#include "model/stages.hpp"
#include "podfit/model.hpp"

namespace podfit::detail::model {

/// The bytes that a rank sends to one peer in an iteration, under balanced routing.
/// They are doubles, which cannot overflow and are exact for whole numbers of any real size.
class Volumes {
 public:
  /// `job` is valid, and outlives this.
  explicit Volumes(const ModelJob& job);

  [[nodiscard]] double tensor_ring(const PipelineStage& stage) const;
  [[nodiscard]] double context_forward(const PipelineStage& stage) const;
  [[nodiscard]] double context_backward(const PipelineStage& stage) const;
  [[nodiscard]] double context_all_to_all(const PipelineStage& stage) const;

  [[nodiscard]] double expert_all_to_all(const PipelineStage& stage) const;
  [[nodiscard]] double expert_tensor_ring(const PipelineStage& stage) const;
  [[nodiscard]] double expert_all_gather_ring(const PipelineStage& stage) const;
  /// To a peer that gets a token once if it needs any of the `hosted` experts behind that peer.
  [[nodiscard]] double expert_once(const PipelineStage& stage, int hosted) const;

  /// Each way across one boundary between chunks.
  [[nodiscard]] double pipeline_hop() const;
  [[nodiscard]] double embedding_sync() const;

  [[nodiscard]] double dense_gradient_ring(const PipelineStage& stage) const;
  [[nodiscard]] double expert_gradient_ring(const PipelineStage& stage) const;

  // The collectives that carry those bytes. An all-reduce counts as two, and a lap as one.
  [[nodiscard]] double micro_batches() const;
  [[nodiscard]] double tensor_calls(const PipelineStage& stage) const;
  [[nodiscard]] double context_forward_calls(const PipelineStage& stage) const;
  [[nodiscard]] double context_backward_calls(const PipelineStage& stage) const;
  [[nodiscard]] double context_all_to_all_calls(const PipelineStage& stage) const;
  [[nodiscard]] double expert_calls(const PipelineStage& stage) const;
  [[nodiscard]] double gradient_calls(const PipelineStage& stage) const;

  [[nodiscard]] Moments block_moments() const;
  [[nodiscard]] Moments context_moments() const;
  [[nodiscard]] Moments expert_moments() const;
  [[nodiscard]] Moments gradient_moments() const;

 private:
  [[nodiscard]] bool recomputes_attention() const;
  [[nodiscard]] bool recomputes_all() const;
  [[nodiscard]] bool recomputes_moe() const;
  [[nodiscard]] int block_collectives(bool recomputed) const;
  [[nodiscard]] int feed_forward_collectives(const Layer& layer) const;
  [[nodiscard]] double collectives_outside_mixers(const PipelineStage& stage) const;
  [[nodiscard]] std::int64_t mixer_collective_width(const Layer& layer,
                                                    const MixerLoad& load) const;
  [[nodiscard]] double context_lap(const PipelineStage& stage) const;
  [[nodiscard]] double moe_elements(const PipelineStage& stage) const;
  [[nodiscard]] double gradient_ring(double parameters, int ring) const;

  const ModelJob* job_;
  RankGrid grid_;        ///< the dense one
  double group_tokens_;  ///< that pass through one tp group
  double rank_tokens_;   ///< that one rank holds between blocks
};

}  // namespace podfit::detail::model
