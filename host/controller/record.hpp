#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "controller/objects.hpp"

// The annotation `podfit.io/placement`. Anyone who may edit the Job may have written it.
namespace podfit::detail::controller {

struct Record {
  std::vector<std::string> nodes;  ///< one for each index, or none if the annotation is unusable
  bool is_current = false;         ///< the controller wrote it, for this very Job as it is now
  bool is_stale = false;           ///< the controller wrote it, but it or the Job has changed
  bool is_repair = false;
  std::string pods;  ///< a digest of those for which it was written
};

[[nodiscard]] Record read_record(const JobObject& job);

/// A placement's JSON with the controller's stamp. Its analysis is left out if the Job's
/// annotations have no room for it, and the result is unset if they have none for the nodes.
[[nodiscard]] std::optional<std::string> write_record(const JobObject& job,
                                                      std::string_view placement,
                                                      std::string_view pods, bool is_repair);

[[nodiscard]] std::vector<std::string> nodes_in(std::string_view placement);

/// For an event: ", in 2 Pods, at a cost of 96", or as much of that as the placement says.
[[nodiscard]] std::string figures_in(std::string_view placement);
/// For an event: a clause for each pin that a repair has dropped.
[[nodiscard]] std::string dropped_pins_in(std::string_view placement);

}  // namespace podfit::detail::controller
