#pragma once

#include "model/stages.hpp"
#include "podfit/model.hpp"
#include "podfit/timing.hpp"

namespace podfit::detail::timing {

/// The seconds that one rank computes for a micro-batch in a chunk.
struct ChunkTimes {
  double forward = 0;
  double backward = 0;           ///< with what it recomputes
  double weight_gradients = 0;   ///< of `backward`
  double forward_attention = 0;  ///< of `forward`: while K and V go round the cp ring
  double backward_attention = 0;
};

/// `job` is valid, and `chunk` is one of its own.
[[nodiscard]] ChunkTimes chunk_times(const ModelJob& job, const model::PipelineStage& chunk,
                                     const Accelerator& accelerator);

/// The output head's forward time over that of a usual layer.
[[nodiscard]] double head_in_layers(const ModelJob& job);

}  // namespace podfit::detail::timing
