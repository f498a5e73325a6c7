#pragma once

#include <vector>

#include "kernels/sharing.hpp"
#include "podfit/placement.hpp"
#include "podfit/timing.hpp"
#include "timing/graph/iteration.hpp"
#include "timing/links/network.hpp"

namespace podfit::detail::timing {

/// One direction of a link, and what each entry asks of it.
struct LoadedLink {
  struct Load {
    int entry = 0;
    double seconds = 0;  ///< that all the entry's bytes on it take
  };

  LinkType type = LinkType::kScaleUp;
  /// A rank, or the network's number for a node or an uplink. Others may be loaded just the same.
  int owner = 0;
  bool is_inward = false;
  std::vector<Load> loads;  ///< by rising entry
  double seconds = 0;       ///< of them all
};

/// The links that can hold up a placed iteration: none that has at most another's load from every
/// entry is needed.
struct LinkLoads {
  LinkLoads() = default;
  /// Drops the links that are not needed.
  LinkLoads(std::vector<LoadedLink> all, int entries);

  std::vector<LoadedLink> links;  ///< the busiest first
  std::vector<EntryPace> alone;   ///< for each entry
};

struct RoutedIteration {
  LinkLoads loads;
  std::vector<UplinkLoad> uplinks;  ///< those that carry any bytes, the busiest first
  double busiest_at_full_rate = 0;  ///< the seconds of any link, with no loss of efficiency
};

/// `placement` is feasible.
[[nodiscard]] RoutedIteration route(const Iteration& iteration, const Network& network,
                                    const Placement& placement);

}  // namespace podfit::detail::timing
