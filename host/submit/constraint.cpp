#include "submit/constraint.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "core/text.hpp"

namespace podfit::detail::submit {
namespace {

/// Takes the text up to the end of the present group.
bool take_group(std::string_view& text, std::span<const std::string_view> features) {
  bool holds = true;
  for (char joint = '&';;) {
    bool term = scan::take(text, '(') || scan::take(text, '[')
                    ? take_group(text, features)
                    : std::ranges::count(features, scan::take_until(text, "&,|*)]")) > 0;
    if (scan::take(text, '*')) {
      scan::take_while(text, scan::is_digit);
      term = true;
    }
    holds = joint == '|' ? holds || term : holds && term;
    if (text.empty() || scan::take(text, ')') || scan::take(text, ']')) return holds;
    joint = text.front();
    text.remove_prefix(1);
  }
}

}  // namespace

std::vector<std::string> alternatives_of(const std::string& constraint) {
  const std::size_t open = constraint.find('[');
  const std::size_t close = constraint.find(']', open);
  if (close == std::string::npos) return {constraint};
  const std::string inside = constraint.substr(open + 1, close - open - 1);
  std::vector<std::string> alternatives;
  for (const std::string_view one : scan::split(inside, '|')) {
    alternatives.push_back(
        fmt::format("{}({}){}", constraint.substr(0, open), one, constraint.substr(close + 1)));
  }
  return alternatives;
}

bool meets(std::string_view features, std::string_view constraint) {
  return constraint.empty() || take_group(constraint, scan::split(features, ','));
}

}  // namespace podfit::detail::submit
