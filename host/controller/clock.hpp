#pragma once

#include <fmt/chrono.h>

#include <chrono>
#include <string>

#include "controller/objects.hpp"

namespace podfit::detail::controller {

[[nodiscard]] inline Seconds steady_now() {
  return std::chrono::steady_clock::now().time_since_epoch();
}

[[nodiscard]] inline Seconds wall_now() {
  return std::chrono::system_clock::now().time_since_epoch();
}

/// The present, as Kubernetes' MicroTime and Time both take it.
[[nodiscard]] inline std::string timestamp() {
  const auto micros = std::chrono::duration_cast<std::chrono::microseconds>(wall_now()).count();
  return fmt::format("{:%FT%T}.{:06}Z", fmt::gmtime(micros / 1'000'000), micros % 1'000'000);
}

}  // namespace podfit::detail::controller
