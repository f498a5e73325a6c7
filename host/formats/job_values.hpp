#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "formats/json.hpp"
#include "podfit/model.hpp"

namespace podfit {

/// A flag's text as the JSON that a file would hold, so that both meet the same checks. Messages
/// name the flag. The items of a list are separated by commas, and its brackets are optional.
[[nodiscard]] JsonDocument flag_as_json(std::string_view key, std::string_view text, bool is_list);

/// A config.json or its folder, relative to `base`; or else a preset.
[[nodiscard]] Model find_model(const std::string& name, const std::filesystem::path& base);

}  // namespace podfit
