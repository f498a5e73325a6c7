#pragma once

#include <string>
#include <string_view>

// What tables, plots and pages share.
namespace podfit {

/// Three digits and a decimal unit, past what 64 bits hold: "1.25 GB", "12.5 ZB".
[[nodiscard]] std::string readable_bytes(double bytes);

/// The least of 1, 2 or 5 times a power of ten that reaches `at_least`, for the ticks of an axis.
[[nodiscard]] double round_step(double at_least);

/// A user's text for HTML or SVG: printable, with each of `marks` as a character reference.
[[nodiscard]] std::string with_references(std::string_view text, std::string_view marks);

}  // namespace podfit
