#include "core/display.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/text.hpp"

namespace podfit {

std::string readable_bytes(double bytes) {
  if (bytes < 999.5) return fmt::format("{:.0f} B", bytes);
  std::string_view prefixes = "kMGTPEZY";
  double amount = bytes / 1000;
  while (amount >= 999.5 && prefixes.size() > 1) {
    amount /= 1000;
    prefixes.remove_prefix(1);
  }
  const int decimals = (amount < 9.995 ? 1 : 0) + (amount < 99.95 ? 1 : 0);
  return fmt::format("{:.{}f} {}B", amount, decimals, prefixes.front());
}

double round_step(double at_least) {
  const double unit = std::pow(10, std::floor(std::log10(at_least)));
  for (const int digit : {1, 2, 5}) {
    if (digit * unit >= at_least) return digit * unit;
  }
  return 10 * unit;
}

std::string with_references(std::string_view text, std::string_view marks) {
  std::string safe;
  for (const char letter : printable(text)) {
    if (marks.find(letter) == std::string_view::npos) {
      safe += letter;
    } else {
      safe += fmt::format("&#{};", int{letter});
    }
  }
  return safe;
}

}  // namespace podfit
