#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace podfit {

/// A user's text made safe for a terminal: control characters and bytes that are not UTF-8 become
/// escapes such as `\x1b`.
[[nodiscard]] std::string printable(std::string_view text);

/// A user's text for a message: printable, in single quotes, and cut short if it is long.
[[nodiscard]] std::string quote(std::string_view text);

/// Whether `word` could be a slip of the hand for `wanted`.
[[nodiscard]] bool resembles(std::string_view word, std::string_view wanted);

/// The end of a message about an unknown word: "did you mean 'x'?", or else the choices.
[[nodiscard]] std::string suggest(std::string_view word, std::span<const std::string_view> choices);

/// The same, but with the choices in any case.
[[nodiscard]] std::string suggest_and_list(std::string_view word,
                                           std::span<const std::string_view> choices);

/// Without blanks at either end.
[[nodiscard]] std::string_view trimmed(std::string_view text);

/// 1234567 as "1,234,567".
[[nodiscard]] std::string with_commas(std::int64_t number);

/// "1 node", "2,048 nodes".
[[nodiscard]] std::string counted(std::int64_t number, std::string_view noun);

/// The exact value of a decimal such as "8", "8.0" or "1.5e9", if it is whole and fits.
[[nodiscard]] std::optional<std::int64_t> parse_whole_number(std::string_view text);

/// The value of a decimal such as "0.5", if it is finite.
[[nodiscard]] std::optional<double> parse_number(std::string_view text);

}  // namespace podfit
