#include "formats/frameworks/settings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>
#include <utility>

#include "core/text.hpp"
#include "podfit/error.hpp"

namespace podfit::detail::formats {

bool matches_any(const std::string& name, std::string_view patterns) {
  while (!patterns.empty()) {
    const std::string pattern(scan::take_item(patterns, ' '));
    if (::fnmatch(pattern.c_str(), name.c_str(), 0) == 0) return true;
  }
  return false;
}

void Settings::add(Setting setting) {
  const std::string name = setting.name;
  by_name_.insert_or_assign(name, std::move(setting));
}

bool Settings::is_known(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found != by_name_.end() && found->second.doubt.empty();
}

void Settings::offer(std::string_view name, std::string_view remedy) {
  if (has(name) && !is_known(name))
    by_name_.find(name)->second.doubt += fmt::format(", or {}", remedy);
}

const std::vector<std::string>* Settings::values(std::string_view name) {
  const auto found = by_name_.find(name);
  if (found == by_name_.end()) return nullptr;
  Setting& setting = found->second;
  if (!setting.doubt.empty()) fail(name, setting.doubt);
  setting.is_read = true;
  return &setting.values;
}

std::optional<std::string> Settings::text(std::string_view name) {
  const auto* given = values(name);
  if (given == nullptr) return std::nullopt;
  if (given->empty()) fail(name, "needs a value");
  if (given->size() > 1) fail(name, "takes one value, but has " + some_of(*given));
  return given->front();
}

bool Settings::is_on(std::string_view name) {
  const auto* given = values(name);
  if (given != nullptr && !given->empty()) fail(name, "takes no value, but has " + some_of(*given));
  return given != nullptr;
}

bool Settings::boolean(std::string_view name, bool otherwise) {
  const auto given = text(name);
  if (!given) return otherwise;
  if (given != "true" && given != "false")
    fail(name, "must be true or false, not " + quote(*given));
  return given == "true";
}

std::optional<int> Settings::count(std::string_view name, int least, int most) {
  const auto given = text(name);
  if (!given) return std::nullopt;
  const auto value = parse_whole_number(*given);
  if (!value || *value < least || *value > most) {
    fail(name,
         fmt::format("must be a whole number from {} to {}, not {}", least, most, quote(*given)));
  }
  return static_cast<int>(*value);
}

int Settings::required_count(std::string_view name, int most) {
  if (const auto value = count(name, 1, most)) return *value;
  fail(name, "is missing");
}

std::optional<double> Settings::number(std::string_view name) {
  const auto given = text(name);
  if (!given) return std::nullopt;
  const auto value = parse_number(*given);
  if (!value || *value <= 0) fail(name, "must be a number above 0, not " + quote(*given));
  return value;
}

std::string Settings::choice(std::string_view name,
                             std::initializer_list<std::string_view> modelled) {
  std::string given = text(name).value_or(std::string(*modelled.begin()));
  if (std::ranges::count(modelled, given) == 0) {
    fail(name,
         fmt::format("is {}, but podfit models only {}", quote(given), fmt::join(modelled, ", ")));
  }
  return given;
}

void Settings::pass(std::string_view patterns) {
  for (auto& [name, setting] : by_name_)
    setting.is_read = setting.is_read || matches_any(name, patterns);
}

void Settings::refuse_unread(std::string_view patterns, std::string_view cause) const {
  const Setting* first = nullptr;
  for (const auto& [name, setting] : by_name_) {
    const bool is_earlier = first == nullptr || setting.line < first->line;
    if (!setting.is_read && is_earlier && matches_any(name, patterns)) first = &setting;
  }
  if (first != nullptr) fail(first->name, cause);
}

void Settings::fail(std::string_view name, std::string_view cause) const {
  const auto found = by_name_.find(name);
  const std::string place =
      found == by_name_.end() ? "" : fmt::format("line {}: ", found->second.line);
  throw InputError(fmt::format("{}{} {}", place, quote(name), cause));
}

}  // namespace podfit::detail::formats
