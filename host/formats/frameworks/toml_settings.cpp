#include "formats/frameworks/toml_settings.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <string>
#include <utility>

#include "core/text.hpp"
#include "podfit/error.hpp"

namespace podfit::detail::formats {
namespace {

std::string toml_text(const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* whole = node.as_integer()) return std::to_string(whole->get());
  if (const auto* number = node.as_floating_point()) return fmt::format("{}", number->get());
  if (const auto* truth = node.as_boolean()) return truth->get() ? "true" : "false";
  const auto* items = node.as_array();
  if (items == nullptr) return node.is_table() ? "a table" : "a date";
  std::string joined;
  for (const toml::node& item : *items) joined += toml_text(item) + ' ';
  return joined;
}

void add_toml_table(Settings& settings, const toml::table& table, const std::string& prefix) {
  for (const auto& [key, node] : table) {
    const std::string name = prefix + std::string(key.str());
    if (const auto* inner = node.as_table()) {
      add_toml_table(settings, *inner, name + '.');
      continue;
    }
    Setting setting{.name = name, .line = static_cast<int>(node.source().begin.line)};
    if (const auto* items = node.as_array()) {
      for (const toml::node& item : *items) setting.values.push_back(toml_text(item));
    } else {
      setting.values.push_back(toml_text(node));
    }
    settings.add(std::move(setting));
  }
}

/// toml++ bounds the nesting of values, but follows a dotted key to any depth.
void refuse_deep_keys(std::string_view text) {
  constexpr int kMostDots = 1024;
  for (int line = 1; !text.empty(); ++line) {
    if (std::ranges::count(scan::take_line(text), '.') > kMostDots) {
      throw InputError(fmt::format("line {}: has too many dots for a key or a value", line));
    }
  }
}

}  // namespace

Settings read_toml_settings(std::string_view text) {
  refuse_deep_keys(text);
  Settings settings;
  try {
    const toml::table root = toml::parse(text);
    if (root.empty()) throw InputError("has no keys");
    add_toml_table(settings, root, "");
  } catch (const toml::parse_error& error) {
    throw InputError(
        fmt::format("line {}: {}", error.source().begin.line, printable(error.description())));
  }
  return settings;
}

}  // namespace podfit::detail::formats
