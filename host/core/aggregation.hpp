#pragma once

#include <cstdint>

#include "core/saturating.hpp"

namespace podfit::detail::inline core {

/// An all-reduce of S bytes sends 2S(x - 1) / x on each edge of a ring of x, and through a switch
/// S.
[[nodiscard]] constexpr Bytes aggregated_bytes(Bytes bytes, std::int64_t members) {
  return members > 1 ? times_ratio(bytes, members, 2 * (members - 1)) : bytes;
}

}  // namespace podfit::detail::inline core
