#pragma once

#include <cstdint>
#include <vector>

#include "model/exchanges.hpp"
#include "model/partition.hpp"
#include "model/stages.hpp"
#include "podfit/model.hpp"

namespace podfit::detail::model {

/// What a rank sends to keep its dense or its expert weights in step with their other copies.
class GradientSync {
 public:
  /// `job` is valid, and outlives this.
  GradientSync(const ModelJob& job, bool of_experts);

  [[nodiscard]] const std::vector<Dimension>& shard_axes() const { return shard_axes_; }
  [[nodiscard]] Dimension replica_axis() const { return replica_axis_; }

  // Bytes, by the moment at which they go.

  /// Weights gathered and gradients reduced, round the ring of shards.
  [[nodiscard]] Moments among_shards(const PipelineStage& stage) const;
  /// Each shard's gradients all-reduced, round the ring of replicas.
  [[nodiscard]] Moments among_replicas(const PipelineStage& stage) const;
  /// Each shard's gradients, to DualPipe's other copy.
  [[nodiscard]] Moments to_mirror(const PipelineStage& stage) const;

  [[nodiscard]] double shard_calls() const;
  [[nodiscard]] double replica_calls() const;

 private:
  enum class Part : std::uint8_t { kLayers, kEmbedding, kHead };

  // How often each happens.
  [[nodiscard]] Moments gathers(Part part) const;
  [[nodiscard]] Moments reductions() const;
  [[nodiscard]] Moments replica_reductions() const;

  [[nodiscard]] bool syncs_once_a_run() const;
  [[nodiscard]] double held(const Parameters& parameters) const;
  [[nodiscard]] double shard_gradients(const PipelineStage& stage) const;

  const ModelJob* job_;
  bool of_experts_;
  std::vector<Dimension> shard_axes_;
  Dimension replica_axis_;
  int shards_ = 1;
  double passes_ = 0;  ///< the micro-batches that one copy of a chunk meets
};

}  // namespace podfit::detail::model
