#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace podfit::detail::inline core {

/// FNV-1a as sixteen hexadecimal digits. Files and annotations keep it, so it must never change.
/// It is no defence against forgery.
[[nodiscard]] inline std::string digest(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char letter : text) hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001b3;
  return fmt::format("{:016x}", hash);
}

}  // namespace podfit::detail::inline core
