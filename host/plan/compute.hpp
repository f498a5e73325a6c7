#pragma once

#include <vector>

#include "podfit/model.hpp"

namespace podfit::detail::plan {

/// Layers for each chunk that even out the stages' computation, counting the output head and any
/// multi-token-prediction layers. The job is one that `require_pipeline` accepts.
[[nodiscard]] std::vector<int> balanced_chunks(const ModelJob& job);

}  // namespace podfit::detail::plan
