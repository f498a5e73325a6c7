#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "formats/json.hpp"
#include "podfit/replay.hpp"

namespace podfit {

/// The options of a replay under the names of its flags, as docs/requests.md has them. It names
/// files, so it is not for the service, and opens none.
struct ReplayRequestOptions {
  ReplayOptions replay;  ///< with no mix
  std::string columns;
  std::optional<std::filesystem::path> mix;
};

[[nodiscard]] ReplayRequestOptions read_replay_request(const JsonValue& object);

}  // namespace podfit
