#pragma once

#include <string_view>

#include "formats/frameworks/settings.hpp"

namespace podfit::detail::formats {

/// Each key under its dotted name, with an array's items as its values. An array in an array
/// becomes one value, with blanks between its items. Throws InputError with the line.
[[nodiscard]] Settings read_toml_settings(std::string_view text);

}  // namespace podfit::detail::formats
