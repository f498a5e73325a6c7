#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

// The small expressions in a launch script. Each gives nothing for what it cannot evaluate.
namespace podfit::detail::formats {

using NumberByName = std::function<std::optional<std::int64_t>(std::string_view)>;

/// The shell's `+`, `-`, `*`, `/` and brackets, over whole numbers and variables.
[[nodiscard]] std::optional<std::int64_t> evaluate_arithmetic(std::string_view text,
                                                              const NumberByName& variable);

/// Python's lists of whole numbers with `+` and `*`, such as "([0]*3+[1]*58)".
[[nodiscard]] std::optional<std::vector<int>> evaluate_list(std::string_view text);

}  // namespace podfit::detail::formats
