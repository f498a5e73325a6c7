#pragma once

#include <filesystem>
#include <string>

namespace podfit {

/// The text of a file or a pipe as UTF-8, with no byte-order mark; UTF-16 is converted.
/// Throws InputError, naming the file, if it cannot be read or passes `limits::kFileBytes`.
[[nodiscard]] std::string read_text(const std::filesystem::path& path);

}  // namespace podfit
