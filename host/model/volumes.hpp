#pragma once

#include "model/exchanges.hpp"
#include "model/layout.hpp"
#include "model/recomputation.hpp"
#include "model/stages.hpp"
#include "podfit/model.hpp"

namespace podfit::detail::model {

/// The bytes that a rank sends to one peer in an iteration, under balanced routing, by the
/// moment at which they go. They are doubles, which cannot overflow and are exact for whole numbers
/// of any real size.
class Volumes {
 public:
  /// `job` is valid, and outlives this.
  explicit Volumes(const ModelJob& job);

  [[nodiscard]] Moments tensor_ring(const PipelineStage& stage) const;
  [[nodiscard]] Moments context_forward(const PipelineStage& stage) const;
  [[nodiscard]] Moments context_backward(const PipelineStage& stage) const;
  [[nodiscard]] Moments context_all_to_all(const PipelineStage& stage) const;

  [[nodiscard]] Moments expert_all_to_all(const PipelineStage& stage) const;
  [[nodiscard]] Moments expert_tensor_ring(const PipelineStage& stage) const;
  [[nodiscard]] Moments expert_all_gather_ring(const PipelineStage& stage) const;
  /// To a peer that gets a token once if it needs any of the `hosted` experts behind that peer.
  [[nodiscard]] Moments expert_once(const PipelineStage& stage, int hosted) const;

  /// Each way across one boundary between chunks.
  [[nodiscard]] double pipeline_hop() const;
  [[nodiscard]] double embedding_sync() const;

  // The collectives that carry those bytes. An all-reduce counts as two, and a lap as one.
  [[nodiscard]] double micro_batches() const;
  [[nodiscard]] double tensor_calls(const PipelineStage& stage) const;
  [[nodiscard]] double context_forward_calls(const PipelineStage& stage) const;
  [[nodiscard]] double context_backward_calls(const PipelineStage& stage) const;
  [[nodiscard]] double context_all_to_all_calls(const PipelineStage& stage) const;
  [[nodiscard]] double expert_calls(const PipelineStage& stage) const;
  [[nodiscard]] double expert_tensor_calls(const PipelineStage& stage) const;

 private:
  [[nodiscard]] bool is_megatron() const { return job_->framework == Framework::kMegatron; }
  /// The passes through the stage's layers, each weighed by `term(run)`.
  [[nodiscard]] static Moments passes(const PipelineStage& stage, bool are_all_repeated,
                                      const auto& term);
  [[nodiscard]] Moments context_laps(const PipelineStage& stage) const;
  [[nodiscard]] Moments moe_passes(const PipelineStage& stage) const;
  [[nodiscard]] Moments moe_elements(const PipelineStage& stage) const;
  [[nodiscard]] double copies_of_token() const;

  const ModelJob* job_;
  RepeatedParts repeated_;
  RankGrid grid_;        ///< the dense one
  double group_tokens_;  ///< that pass through one tp group
  double rank_tokens_;   ///< that one rank holds between blocks
};

}  // namespace podfit::detail::model
