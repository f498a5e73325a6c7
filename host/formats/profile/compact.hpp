#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "formats/profile/rank_traffic.hpp"
#include "podfit/job.hpp"

namespace podfit::detail::formats::profile {

/// The stride of the mesh axis that has this group, of two ranks or more, if there is such an axis.
[[nodiscard]] std::optional<int> axis_stride(std::span<const int> members, int ranks);

/// The same bytes as meshes where that is exact, else as groups, else as edges. The flows given are
/// between positions among the channel's members, and no pair has two.
[[nodiscard]] std::vector<Traffic> compact_traffic(const std::map<Channel, Flows>& channels,
                                                   int ranks);

}  // namespace podfit::detail::formats::profile
