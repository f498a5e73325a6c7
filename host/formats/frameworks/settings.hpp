#pragma once

#include <functional>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace podfit::detail::formats {

/// An argument on a command line, or a key of a TOML file with its tables.
struct Setting {
  std::string name;
  std::vector<std::string> values = {};
  int line = 0;
  std::string doubt = {};  ///< why its value cannot be known, if it cannot
  bool is_read = false;
};

/// Whether `name` matches any of the shell's `patterns`, which blanks separate.
[[nodiscard]] bool matches_any(const std::string& name, std::string_view patterns);

/// A framework's configuration. It remembers what was read, so that the rest can be refused.
/// Its errors give the line and the name, and leave the file to the caller.
class Settings {
 public:
  /// Of two with one name, the later holds.
  void add(Setting setting);

  /// Does not count as reading it.
  [[nodiscard]] bool has(std::string_view name) const { return by_name_.contains(name); }

  /// Whether it is there with a value that the file decides.
  [[nodiscard]] bool is_known(std::string_view name) const;
  /// Adds another remedy to the error for a value that cannot be known.
  void offer(std::string_view name, std::string_view remedy);

  /// Null if it is absent.
  const std::vector<std::string>* values(std::string_view name);
  [[nodiscard]] std::optional<std::string> text(std::string_view name);
  /// Whether an argument that takes no value is there.
  [[nodiscard]] bool is_on(std::string_view name);
  [[nodiscard]] bool boolean(std::string_view name, bool otherwise);
  [[nodiscard]] std::optional<int> count(std::string_view name, int least = 1, int most = 1 << 30);
  [[nodiscard]] int required_count(std::string_view name, int most = 1 << 30);
  [[nodiscard]] std::optional<double> number(std::string_view name);
  /// One of the values that podfit models. The first is the default.
  std::string choice(std::string_view name, std::initializer_list<std::string_view> modelled);

  /// Counts those that match as read, whatever their values.
  void pass(std::string_view patterns);
  /// Throws for the first unread one that matches.
  void refuse_unread(std::string_view patterns, std::string_view cause) const;

  [[noreturn]] void fail(std::string_view name, std::string_view cause) const;

 private:
  std::map<std::string, Setting, std::less<>> by_name_;
};

inline constexpr std::string_view kNotModelled =
    "changes the traffic in a way that podfit does not model";
inline constexpr std::string_view kNotKnown =
    "is unknown to podfit, and may change the traffic; remove it if it does not";

}  // namespace podfit::detail::formats
