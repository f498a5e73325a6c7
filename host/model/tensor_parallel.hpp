#pragma once

#include "model/exchanges.hpp"
#include "model/recomputation.hpp"
#include "model/stages.hpp"
#include "podfit/model.hpp"

namespace podfit::detail::model {

/// A stage's gathers and scatters over tp for one token. An all-reduce counts as one of each.
struct TensorCollectives {
  Moments elements;  ///< of their whole buffers
  double calls = 0;
};

[[nodiscard]] TensorCollectives tensor_collectives(const ModelJob& job,
                                                   const RepeatedParts& repeated,
                                                   const PipelineStage& stage);

}  // namespace podfit::detail::model
