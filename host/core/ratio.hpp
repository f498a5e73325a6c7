#pragma once

#include <algorithm>
#include <cstdint>

#include "core/saturating.hpp"

namespace podfit {

/// `value * numerator / denominator` for numbers that are not negative: rounded down, and
/// saturating.
[[nodiscard]] constexpr std::int64_t times_ratio(std::int64_t value, std::int64_t numerator,
                                                 std::int64_t denominator) {
  return static_cast<std::int64_t>(
      std::min<__int128>(static_cast<__int128>(value) * numerator / denominator, kSaturated));
}

}  // namespace podfit
