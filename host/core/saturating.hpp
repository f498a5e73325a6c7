#pragma once

#include <algorithm>

#include "podfit/types.hpp"

namespace podfit {

/// Where sums and products of non-negative numbers stick once they pass `kMaxCost`, so that a long
/// calculation needs one check, at its end.
inline constexpr Cost kSaturated = kMaxCost + 1;

[[nodiscard]] constexpr Cost saturating_add(Cost left, Cost right) {
  Cost sum = 0;
  return __builtin_add_overflow(left, right, &sum) ? kSaturated : std::min(sum, kSaturated);
}

[[nodiscard]] constexpr Cost saturating_multiply(Cost left, Cost right) {
  Cost product = 0;
  return __builtin_mul_overflow(left, right, &product) ? kSaturated : std::min(product, kSaturated);
}

}  // namespace podfit
