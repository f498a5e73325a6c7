#include "formats/frameworks/shell_words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <map>
#include <optional>
#include <utility>

#include "core/text.hpp"
#include "formats/frameworks/arithmetic.hpp"
#include "formats/frameworks/shell_conditions.hpp"
#include "podfit/error.hpp"

namespace podfit::detail::formats {
namespace {

using Words = std::vector<ShellWord>;

constexpr std::size_t kMostExpandedBytes = 1 << 22;

bool is_name_letter(char letter) {
  return scan::is_alphanumeric(letter) || letter == '_';
}

/// With one kind of line end, and without the blanks that an editor hides after a backslash.
std::string with_plain_lines(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const std::string_view line = scan::take_line(text);
    plain += line.substr(0, line.find_last_not_of(scan::kBlanks) + 1);
    plain += '\n';
  }
  for (const std::string_view space : kNoBreakSpaces) {
    for (auto at = plain.find(space); at != std::string::npos; at = plain.find(space, at)) {
      plain.replace(at, space.size(), space.size(), ' ');
    }
  }
  return plain;
}

/// Builds words from the pieces of text that make them up.
struct WordBuilder {
  Words words;
  bool is_open = false;

  void append(std::string_view text, int line) {
    if (!std::exchange(is_open, true)) words.push_back({.line = line});
    words.back().text += text;
  }

  /// The first joins the open word, and the last stays open.
  void append_each(const Words& more) {
    for (const ShellWord& word : more) {
      if (&word != &more.front()) is_open = false;
      append(word.text, word.line);
    }
  }
};

class ShellReader {
 public:
  explicit ShellReader(std::string_view text) : text_(with_plain_lines(text)), rest_(text_) {}

  ShellScript read() && {
    while (!rest_.empty()) read_statement();
    for (auto& [name, variable] : variables_) {
      if (!variable.is_used && !variable.words.empty())
        script_.unused.push_back(fields(variable.words));
    }
    std::erase_if(script_.unused, [](const Words& words) { return words.empty(); });
    std::ranges::stable_sort(script_.unused, {}, [](const Words& words) { return words[0].line; });
    return std::move(script_);
  }

 private:
  struct Variable {
    Words words;  ///< one, unless it is an array
    bool is_used = false;
  };
  enum class Place : std::uint8_t { kCommand, kArray, kValue };

  /// An `if`, a `case` or a loop, or what follows a test and its `&&` or `||`.
  struct Block {
    enum class End : std::uint8_t { kKeyword, kStatement, kBrace };

    End end = End::kKeyword;
    Truth is_open = Truth::kYes;  ///< whether it is reached, and no earlier branch has run
    Truth runs = Truth::kYes;     ///< its present branch
  };

  [[nodiscard]] Truth runs() const { return blocks_.empty() ? Truth::kYes : blocks_.back().runs; }
  [[nodiscard]] bool is_in(Block::End end) const {
    return !blocks_.empty() && blocks_.back().end == end;
  }

  void open_block(Block::End end, Truth condition) {
    blocks_.push_back({.end = end, .is_open = runs()});
    open_branch(condition);
  }

  void open_branch(Truth condition) {
    Block& block = blocks_.back();
    block.runs = std::min(block.is_open, condition);
    block.is_open = std::min(block.is_open, opposite(condition));
  }

  static Words fields(const Words& words) {
    Words all;
    for (const ShellWord& word : words)
      std::ranges::move(split_at_blanks(word), std::back_inserter(all));
    return all;
  }

  [[noreturn]] static void fail_open(std::string_view what, int line) {
    throw InputError(fmt::format("line {}: the {} is never closed", line, what));
  }

  char next() {
    const char letter = rest_.front();
    rest_.remove_prefix(1);
    if (letter == '\n') ++line_;
    return letter;
  }

  /// Up to the `close` that matches an `open` already taken.
  std::string enclosed(char open, char close) {
    const int first_line = line_;
    std::string inside;
    for (int depth = 1; !rest_.empty();) {
      const char letter = next();
      if (letter == close && --depth == 0) return inside;
      if (letter == open && open != close) ++depth;
      inside += letter;
    }
    fail_open(std::string(1, open), first_line);
  }

  void skip_blanks_and_comment() {
    for (scan::skip(rest_); scan::take(rest_, "\\\n"); scan::skip(rest_)) ++line_;
    if (rest_.starts_with('#')) scan::take_until(rest_, "\n");
  }

  [[nodiscard]] bool is_at_end_of_list() const {
    return rest_.empty() || rest_.starts_with('\n') || rest_.starts_with(';');
  }

  void read_statement() {
    ShellCommand command{.starts_line = starts_line_};
    for (skip_blanks_and_comment(); !rest_.empty(); skip_blanks_and_comment()) {
      const bool redirects = rest_.starts_with("1>") || rest_.starts_with("2>");
      if (redirects || std::string_view("\n;|&<>").find(rest_.front()) != std::string_view::npos)
        break;
      if (command.words.empty() && (read_keyword() || read_guard() || read_assignment())) continue;
      std::ranges::move(read_word(Place::kCommand), std::back_inserter(command.words));
    }
    if (runs() != Truth::kNo) forget_what_let_sets(command.words);
    if (runs() == Truth::kMaybe) command.words = conditional(command.words);
    if (runs() != Truth::kNo && !command.words.empty())
      script_.commands.push_back(std::move(command));

    while (is_in(Block::End::kStatement) && is_at_end_of_list()) blocks_.pop_back();
    if (is_in(Block::End::kStatement) && rest_.starts_with("||")) open_branch(Truth::kYes);
    if (!rest_.empty()) starts_line_ = next() == '\n';
  }

  /// `let` is not evaluated, so its variables are an error where they matter.
  void forget_what_let_sets(const Words& command) {
    if (command.empty() || command.front().text != "let") return;
    for (auto word = command.begin() + 1; word != command.end(); ++word) {
      std::string_view text = word->text;
      scan::skip(text);
      if (!scan::take(text, "++")) scan::take(text, "--");
      const std::string name(scan::take_while(text, is_name_letter));
      variables_[name] = {.words = unset(name + "(let)")};
    }
  }

  static bool starts_test(std::string_view text) {
    return text.starts_with("[ ") || text.starts_with("[[ ");
  }

  Truth read_test() {
    Words words;
    while (!is_at_end_of_list() && (words.empty() || !scan::is_among(words.back().text, "] ]]"))) {
      const bool is_quoted = rest_.starts_with('"');
      Words more = read_word(Place::kCommand);
      if (is_quoted && more.empty()) more.emplace_back();
      std::ranges::move(more, std::back_inserter(words));
      skip_blanks_and_comment();
    }
    return evaluate_test(words);
  }

  /// Tests that `&&` and `||` join.
  Truth read_tests() {
    for (Truth truth = read_test();;) {
      std::string_view after = rest_;
      const bool needs_both = scan::take(after, "&&");
      if (!needs_both && !scan::take(after, "||")) return truth;
      scan::skip(after);
      if (!starts_test(after)) return truth;
      rest_ = after;
      const Truth other = read_test();
      truth = needs_both ? std::min(truth, other) : std::max(truth, other);
    }
  }

  /// After an `if` or an `elif`.
  Truth read_condition() {
    scan::skip(rest_);
    if (!starts_test(rest_)) return Truth::kMaybe;
    const Truth truth = read_tests();
    return is_at_end_of_list() ? truth : Truth::kMaybe;
  }

  bool read_guard() {
    if (!starts_test(rest_)) return false;
    const Truth truth = read_tests();
    const bool must_hold = scan::take(rest_, "&&");
    if (!must_hold && !scan::take(rest_, "||")) return true;
    open_block(Block::End::kStatement, must_hold ? truth : opposite(truth));
    for (skip_blanks_and_comment(); rest_.starts_with('\n'); skip_blanks_and_comment()) next();
    return true;
  }

  bool read_keyword() {
    using enum Block::End;
    std::string_view after = rest_;
    const std::string_view word = scan::take_until(after, " \t\n;");
    const bool is_case_label =
        !blocks_.empty() && word.ends_with(')') && word.find('=') == std::string_view::npos;
    constexpr std::string_view kKeywords =
        "if then elif else fi case esac for while until do done { } export local readonly declare";
    if (!is_case_label && !scan::is_among(word, kKeywords)) return false;
    rest_ = after;
    if (scan::is_among(word, "if case for while until")) {
      open_block(kKeyword, word == "if" ? read_condition() : Truth::kMaybe);
    } else if (scan::is_among(word, "elif else") && is_in(kKeyword)) {
      open_branch(word == "elif" ? read_condition() : Truth::kYes);
    } else if (scan::is_among(word, "fi esac done") && is_in(kKeyword)) {
      blocks_.pop_back();
    } else if (word == "{" && is_in(kStatement)) {
      blocks_.back().end = kBrace;
    } else if (word == "}" && is_in(kBrace)) {
      blocks_.back().end = kStatement;
    } else if (word == "declare") {
      scan::skip(rest_);
      if (rest_.starts_with('-')) scan::take_until(rest_, " \t\n");
    }
    return true;
  }

  static Words conditional(const Words& words) {
    Words marked = fields(words);
    for (ShellWord& word : marked) {
      if (!word.text.ends_with(kConditionalMark)) word.text += kConditionalMark;
    }
    return marked;
  }

  /// What both start with is sure, as after `ARGS="$ARGS --more"`.
  static Words either(const Words& one, const Words& other) {
    const auto [in_one, in_other] =
        std::ranges::mismatch(one, other, {}, &ShellWord::text, &ShellWord::text);
    Words words(one.begin(), in_one);
    std::ranges::move(conditional({in_one, one.end()}), std::back_inserter(words));
    std::ranges::move(conditional({in_other, other.end()}), std::back_inserter(words));
    return words;
  }

  bool read_assignment() {
    std::string_view after = rest_;
    const std::string name(scan::take_while(after, is_name_letter));
    const bool appends = scan::take(after, '+');
    if (name.empty() || !scan::take(after, '=')) return false;
    rest_ = after;
    const bool is_array = scan::take(rest_, '(');
    const Words value = is_array ? read_array() : read_word(Place::kValue);
    if (runs() == Truth::kNo) return true;
    const bool is_sure = runs() == Truth::kYes;
    Variable& variable = variables_[name];
    WordBuilder whole;
    if (appends) {
      whole.append_each(variable.words);
      whole.is_open = whole.is_open && !is_array && is_sure;
      whole.append_each(is_sure ? value : conditional(value));
    } else {
      whole.append_each(is_sure ? value : either(fields(variable.words), fields(value)));
    }
    variable = {.words = std::move(whole.words)};
    count_expansion(variable.words);
    return true;
  }

  Words read_array() {
    const int first_line = line_;
    Words items;
    for (skip_blanks_and_comment(); !scan::take(rest_, ')'); skip_blanks_and_comment()) {
      if (rest_.empty()) fail_open("array", first_line);
      if (rest_.starts_with('\n') || rest_.starts_with(';')) {
        next();
      } else {
        std::ranges::move(read_word(Place::kArray), std::back_inserter(items));
      }
    }
    return items;
  }

  /// Brackets and bars inside a word are plain letters, since a list of arguments need not quote
  /// a layout.
  Words read_word(Place place) {
    WordBuilder built;
    for (int depth = 0; !rest_.empty();) {
      const char letter = rest_.front();
      const bool ends_array = place == Place::kArray && letter == ')' && depth == 0;
      if (ends_array || std::string_view(" \t\n;").find(letter) != std::string_view::npos) break;
      const int line = line_;
      next();
      if (letter == '\'') {
        built.append(enclosed(letter, letter), line);
      } else if (letter == '"') {
        read_quoted(built);
      } else if (letter == '$' || letter == '`') {
        const Words value = expand(letter);
        built.append_each(place == Place::kValue ? value : fields(value));
      } else if (letter == '\\' && !rest_.empty()) {
        if (const char escaped = next(); escaped != '\n') built.append({&escaped, 1}, line);
      } else {
        depth += static_cast<int>(letter == '(') - static_cast<int>(letter == ')');
        built.append({&letter, 1}, line);
      }
    }
    return std::move(built.words);
  }

  void read_quoted(WordBuilder& built) {
    const int first_line = line_;
    while (!scan::take(rest_, '"')) {
      if (rest_.empty()) fail_open("\"", first_line);
      char letter = next();
      if (letter == '$' || letter == '`') {
        built.append_each(expand(letter));
        continue;
      }
      // A line that is continued stays a line, so that its words keep their numbers.
      if (letter == '\\' && !rest_.empty()) letter = next();
      built.append({&letter, 1}, first_line);
    }
  }

  /// After a `$` or a backquote.
  Words expand(char start) {
    if (start == '`') return unset("(" + enclosed(start, start) + ")");
    if (scan::take(rest_, '(')) {
      const std::string inside = enclosed('(', ')');
      const auto value =
          inside.starts_with('(')
              ? evaluate_arithmetic(inside, std::bind_front(&ShellReader::number, this))
              : std::nullopt;
      return value ? Words{{std::to_string(*value), line_}} : unset("(" + inside + ")");
    }
    if (scan::take(rest_, '{')) return expand_braces(enclosed('{', '}'));
    if (scan::take(rest_, '@') || scan::take(rest_, '*'))
      return {};  // The script has no arguments.
    return expand_braces(std::string(scan::take_while(rest_, is_name_letter)));
  }

  Words expand_braces(const std::string& inside) {
    std::string_view form = inside;
    const std::string name(scan::take_while(form, is_name_letter));
    if (inside == "@" || inside == "*") return {};
    const auto found = variables_.find(name);
    const bool is_known = found != variables_.end();
    scan::take(form, ':');
    const bool has_default = form.starts_with('-') || form.starts_with('=');
    if (has_default && (!is_known || found->second.words.empty())) {
      std::string fallback(form.substr(1));
      std::erase_if(fallback, [](char letter) { return letter == '"' || letter == '\''; });
      std::ranges::replace(fallback, '$', kUnsetMark);
      const Words value = {{fallback, line_}};
      if (form.starts_with('=') && runs() != Truth::kNo) variables_[name].words = value;
      return value;
    }
    if (!is_known || !(has_default || form.empty() || form == "[@]" || form == "[*]"))
      return unset(inside);
    found->second.is_used = true;
    count_expansion(found->second.words);
    return found->second.words;
  }

  [[nodiscard]] Words unset(std::string what) const {
    std::erase_if(what,
                  [](char letter) { return letter == ' ' || letter == '\t' || letter == '\n'; });
    return {{kUnsetMark + what, line_}};
  }

  [[nodiscard]] std::optional<std::int64_t> number(std::string_view name) const {
    const auto found = variables_.find(name);
    if (found == variables_.end() || found->second.words.size() != 1) return std::nullopt;
    return parse_whole_number(found->second.words.front().text);
  }

  /// Variables that repeat each other could double in size with every line.
  void count_expansion(const Words& words) {
    for (const ShellWord& word : words) expanded_ += word.text.size() + 1;
    if (expanded_ <= kMostExpandedBytes) return;
    throw InputError(fmt::format("line {}: the variables expand to more than {} bytes", line_,
                                 with_commas(kMostExpandedBytes)));
  }

  std::string text_;
  std::string_view rest_;
  int line_ = 1;
  bool starts_line_ = true;
  std::vector<Block> blocks_;  ///< that are open
  std::size_t expanded_ = 0;
  std::map<std::string, Variable, std::less<>> variables_;
  ShellScript script_;
};

}  // namespace

std::vector<ShellWord> split_at_blanks(const ShellWord& word) {
  WordBuilder built;
  int line = word.line;
  for (const char letter : word.text) {
    if (letter == '\n') ++line;
    if (letter == ' ' || letter == '\t' || letter == '\n') {
      built.is_open = false;
    } else {
      built.append({&letter, 1}, line);
    }
  }
  return std::move(built.words);
}

ShellScript read_shell_script(std::string_view text) {
  return ShellReader(text).read();
}

}  // namespace podfit::detail::formats
