#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "core/text.hpp"
#include "formats/json.hpp"
#include "formats/text_file.hpp"
#include "podfit/limits.hpp"

namespace podfit {
namespace {

using nlohmann::json;

/// The way from `from` down to `target`, such as ".pods[3].nodes", if there is one.
std::optional<std::string> path_to(const json& target, const json& from) {
  if (&from == &target) return "";
  if (!from.is_structured()) return std::nullopt;
  for (auto child = from.begin(); child != from.end(); ++child) {
    if (const auto rest = path_to(target, *child)) {
      return from.is_object() ? fmt::format(".{:.80}{}", printable(child.key()), *rest)
                              : fmt::format("[{}]{}", child - from.begin(), *rest);
    }
  }
  return std::nullopt;
}

/// "line 3, column 7" for the end of `text`.
std::string position_after(std::string_view text) {
  const std::size_t line_start = text.rfind('\n') + 1;
  return fmt::format("line {}, column {}", std::ranges::count(text, '\n') + 1,
                     text.size() - line_start + 1);
}

/// The library's message without its error number and position.
std::string cause_of(const json::exception& error) {
  std::string_view message = error.what();
  for (const std::string_view preamble_end : {"] ", " - "}) {
    if (const auto found = message.find(preamble_end); found != std::string_view::npos) {
      message.remove_prefix(found + preamble_end.size());
    }
  }
  constexpr std::size_t kLongest = 200;  // it quotes the bad token, which may be the whole file
  return printable(message.substr(0, kLongest));
}

/// Plainer words than the library's for the usual slips, given the text on each side of the error.
std::optional<std::string> usual_slip(std::string_view before, std::string_view rest) {
  if (rest.starts_with("//") || rest.starts_with("/*") || rest.starts_with('#')) {
    return "comments are not allowed";
  }
  if (trimmed(before).ends_with(',') && (rest.starts_with('}') || rest.starts_with(']'))) {
    return "remove the comma after the last item";
  }
  return std::nullopt;
}

}  // namespace

/// Builds the tree from the parser's events. The library's own builder would keep the last of two
/// equal keys, round 9007199254740993.0, and nest without limit.
class JsonDocument::Builder final : public json::json_sax_t {
 public:
  Builder(JsonDocument& document, std::string_view text)
      : document_(document), text_(text), next_(document.root_.get()) {}

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool string(std::string& value) override { return add(std::move(value)); }
  bool binary(json::binary_t& /*value*/) override { return false; }
  bool number_integer(std::int64_t value) override { return add(value); }

  bool number_unsigned(std::uint64_t value) override {
    return std::in_range<std::int64_t>(value) ? add(static_cast<std::int64_t>(value)) : add(value);
  }

  bool number_float(double value, const std::string& literal) override {
    const auto whole = parse_whole_number(literal);
    return whole ? add(*whole) : add(value);
  }

  bool start_object(std::size_t /*size*/) override { return open(json::object()); }
  bool start_array(std::size_t /*size*/) override { return open(json::array()); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(std::string& key) override {
    json& object = *open_.back();
    if (object.contains(key)) document_.fail(object, "the key " + quote(key) + " appears twice");
    next_ = &object[key];
    return true;
  }

  bool parse_error(std::size_t bytes_read, const std::string& /*token*/,
                   const json::exception& error) override {
    const std::string_view before = text_.substr(0, bytes_read - 1);
    const auto slip = usual_slip(before, text_.substr(before.size()));
    throw InputError(fmt::format("{}: {}: not valid JSON: {}", document_.source_,
                                 position_after(before), slip.value_or(cause_of(error))));
  }

 private:
  bool add(json value) {
    if (!open_.empty() && open_.back()->is_array()) next_ = &open_.back()->emplace_back();
    *next_ = std::move(value);
    return true;
  }

  bool open(json container) {
    if (std::ssize(open_) == limits::kNesting) {
      document_.fail(*open_[1], fmt::format("is nested deeper than {} levels", limits::kNesting));
    }
    add(std::move(container));
    open_.push_back(next_);
    return true;
  }

  bool close() {
    open_.pop_back();
    return true;
  }

  JsonDocument& document_;
  std::string_view text_;
  json* next_;  ///< where the next value goes, unless it goes into a list
  std::vector<json*> open_;
};

JsonDocument::JsonDocument(const std::filesystem::path& path)
    : JsonDocument(read_text(path), path.string()) {}

JsonDocument::JsonDocument(std::string_view text, std::string_view source)
    : source_(printable(source)), root_(std::make_unique<json>()) {
  if (text.find_first_not_of(" \t\r\n") == std::string_view::npos) fail(*root_, "is empty");
  // The library takes a zero byte for the end, and would ignore whatever follows it.
  if (const auto zero = text.find('\0'); zero != std::string_view::npos) {
    fail(*root_, position_after(text.substr(0, zero)) + ": not valid JSON: a zero byte");
  }
  Builder builder(*this, text);
  json::sax_parse(text, &builder);
}

JsonDocument::~JsonDocument() = default;

void JsonDocument::fail(const json& value, std::string_view cause) const {
  std::string place = path_to(value, *root_).value_or("");
  if (place.starts_with('.')) place.erase(0, 1);
  throw InputError(fmt::format("{}: {}{}{}", source_, place, place.empty() ? "" : ": ", cause));
}

}  // namespace podfit
