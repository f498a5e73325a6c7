#include "formats/frameworks/shell_conditions.hpp"

#include <algorithm>
#include <string>
#include <string_view>

#include "core/text.hpp"

namespace podfit::detail::formats {
namespace {

Truth sure(bool holds) {
  return holds ? Truth::kYes : Truth::kNo;
}

/// Between `[[` and `]]`, a word may be a pattern.
bool is_plain_value(const ShellWord& word) {
  return word.text.find_first_of({kUnsetMark, kConditionalMark, '*', '?', '[', '('}) ==
         std::string::npos;
}

Truth compared(std::string_view left, std::string_view relation, std::string_view right) {
  if (scan::is_among(relation, "= == !=")) return sure((left == right) == (relation != "!="));
  const auto first = parse_whole_number(left);
  const auto second = parse_whole_number(right);
  if (!first || !second || !scan::is_among(relation, "-eq -ne -lt -le -gt -ge")) {
    return Truth::kMaybe;
  }
  if (*first == *second) return sure(scan::is_among(relation, "-eq -le -ge"));
  return sure(scan::is_among(relation, *first < *second ? "-ne -lt -le" : "-ne -gt -ge"));
}

}  // namespace

Truth opposite(Truth truth) {
  return truth == Truth::kMaybe ? truth : sure(truth == Truth::kNo);
}

Truth evaluate_test(std::span<const ShellWord> words) {
  if (words.size() < 2 || !scan::is_among(words.back().text, "] ]]")) return Truth::kMaybe;
  const std::span<const ShellWord> inside = words.subspan(1, words.size() - 2);
  if (!std::ranges::all_of(inside, is_plain_value)) return Truth::kMaybe;
  if (inside.size() == 3) return compared(inside[0].text, inside[1].text, inside[2].text);
  if (inside.size() != 2 || !scan::is_among(inside[0].text, "-z -n")) return Truth::kMaybe;
  return sure(inside[1].text.empty() == (inside[0].text == "-z"));
}

}  // namespace podfit::detail::formats
