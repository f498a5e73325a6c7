#pragma once

#include <cstdint>
#include <span>

#include "formats/frameworks/shell_words.hpp"

namespace podfit::detail::formats {

/// In this order, so that "and" is the lesser of two and "or" the greater.
enum class Truth : std::uint8_t { kNo, kMaybe, kYes };

[[nodiscard]] Truth opposite(Truth truth);

/// Of the words from `[` to `]`, or from `[[` to `]]`. Only a comparison of known values is sure.
[[nodiscard]] Truth evaluate_test(std::span<const ShellWord> words);

}  // namespace podfit::detail::formats
