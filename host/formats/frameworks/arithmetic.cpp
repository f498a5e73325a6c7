#include "formats/frameworks/arithmetic.hpp"

#include <cstdlib>
#include <string>
#include <utility>
#include <variant>

#include "core/text.hpp"

namespace podfit::detail::formats {
namespace {

using NumberList = std::vector<int>;
/// The first stands for an error.
using Operand = std::variant<std::monostate, std::int64_t, NumberList>;

constexpr std::int64_t kLargestOperand = std::int64_t{1} << 31;
constexpr std::int64_t kLongestList = 1 << 12;
constexpr int kDeepestBrackets = 32;

Operand combine(std::int64_t left, char sign, std::int64_t right) {
  if (std::abs(left) > kLargestOperand || std::abs(right) > kLargestOperand) return {};
  if (sign == '/') return right == 0 ? Operand() : left / right;
  return sign == '*' ? left * right : left + (sign == '+' ? right : -right);
}

Operand combine(NumberList left, char sign, const NumberList& right) {
  if (sign != '+' || std::ssize(left) > kLongestList) return {};
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

Operand combine(const NumberList& list, char sign, std::int64_t times) {
  if (sign != '*' || times < 0 || times > kLongestList || times * std::ssize(list) > kLongestList)
    return {};
  NumberList repeated;
  while (times-- > 0) repeated.insert(repeated.end(), list.begin(), list.end());
  return repeated;
}

Operand combine(std::int64_t times, char sign, const NumberList& list) {
  return combine(list, sign, times);
}

class Expression {
 public:
  Expression(std::string_view text, NumberByName variable)
      : text_(text), variable_(std::move(variable)) {
    // `${N}` and `$N` mean what `N` does.
    std::erase_if(text_, [](char letter) {
      return std::string_view(" \t${}'\"\\").find(letter) != std::string_view::npos;
    });
    rest_ = text_;
  }

  template <typename Result>
  std::optional<Result> evaluate() {
    const Operand value = chain("+-", 0);
    const auto* result = std::get_if<Result>(&value);
    return result != nullptr && rest_.empty() ? std::optional(*result) : std::nullopt;
  }

 private:
  /// Operands with any of `signs` between them.
  Operand chain(std::string_view signs, int depth) {
    const auto operand = [&] { return signs == "+-" ? chain("*/", depth) : atom(depth); };
    Operand value = operand();
    while (!rest_.empty() && signs.find(rest_.front()) != std::string_view::npos) {
      const char sign = rest_.front();
      rest_.remove_prefix(1);
      const auto apply = [sign](const auto& left, const auto& right) -> Operand {
        if constexpr (requires { combine(left, sign, right); }) return combine(left, sign, right);
        return {};
      };
      value = std::visit(apply, value, operand());
    }
    return value;
  }

  Operand atom(int depth) {
    if (depth > kDeepestBrackets) return {};
    if (scan::take(rest_, '(')) {
      const Operand inside = chain("+-", depth + 1);
      return scan::take(rest_, ')') ? inside : Operand();
    }
    if (scan::take(rest_, '[')) return list();
    const std::string_view word = scan::take_until(rest_, "+-*/()[],");
    const auto value = scan::are_digits(word) ? parse_whole_number(word) : variable_(word);
    return value ? Operand(*value) : Operand();
  }

  Operand list() {
    NumberList items;
    while (!scan::take(rest_, ']')) {
      const auto item = parse_whole_number(scan::take_while(rest_, scan::is_digit));
      if (!item || *item >= kLargestOperand) return {};
      items.push_back(static_cast<int>(*item));
      scan::take(rest_, ',');
    }
    return items;
  }

  std::string text_;
  std::string_view rest_;
  NumberByName variable_;
};

}  // namespace

std::optional<std::int64_t> evaluate_arithmetic(std::string_view text,
                                                const NumberByName& variable) {
  return Expression(text, variable).evaluate<std::int64_t>();
}

std::optional<std::vector<int>> evaluate_list(std::string_view text) {
  return Expression(text, [](std::string_view) { return std::nullopt; }).evaluate<NumberList>();
}

}  // namespace podfit::detail::formats
