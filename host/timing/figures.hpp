#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>

#include "podfit/error.hpp"
#include "podfit/types.hpp"

// Figures that need not be whole: their checks, their rounding and their text.
namespace podfit::detail::timing {

inline constexpr double kBytesInGib = 1 << 30;

inline void require_figure(std::string_view what, double value, double least, double most) {
  if (value >= least && value <= most) return;  // NaN fails both.
  throw InputError(fmt::format("{} must be from {} to {}, not {}", what, least, most, value));
}

/// Bytes or nanoseconds, held low enough that a few of them can be added.
[[nodiscard]] inline std::int64_t rounded_figure(double value) {
  return std::llround(std::min(value, 1e18));
}

[[nodiscard]] inline std::string format_gib(Bytes bytes) {
  return fmt::format("{:.1f} GiB", static_cast<double>(bytes) / kBytesInGib);
}

}  // namespace podfit::detail::timing
