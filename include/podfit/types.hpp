#pragma once

#include <cstdint>

namespace podfit {

/// Bytes sent in one training iteration.
using Bytes = std::int64_t;

/// Bytes times distance. Always exact: an input whose cost could pass `kMaxCost` is refused.
using Cost = std::int64_t;

inline constexpr Cost kMaxCost = (Cost{1} << 62) - 1;

}  // namespace podfit
