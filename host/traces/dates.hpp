#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "podfit/trace.hpp"

namespace podfit {

enum class DateOrder : std::uint8_t { kDayFirst, kMonthFirst };

/// What a date may mean, as Unix times. The two differ only for a date such as 01/02/2024.
struct DateReadings {
  std::optional<Milliseconds> day_first;
  std::optional<Milliseconds> month_first;

  [[nodiscard]] std::optional<Milliseconds> in(DateOrder order) const {
    return order == DateOrder::kDayFirst ? day_first : month_first;
  }
};

/// Takes the spellings of docs/traces.md, for the years 1970 to 2199. A time with no zone is UTC.
/// Both readings are unset if `text` is no date.
[[nodiscard]] DateReadings parse_date(std::string_view text);

}  // namespace podfit
