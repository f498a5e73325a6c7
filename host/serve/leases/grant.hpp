#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "podfit/placement.hpp"

namespace podfit::detail::serve {

/// Some devices of one node.
struct HeldDevices {
  int count = 0;
  std::vector<int> ids;  ///< ascending; fewer than `count` where a cluster did not name them
};

/// By the node's name, which is all that the clusters of two requests have in common.
using Holdings = std::map<std::string, HeldDevices, std::less<>>;

/// A lease that the service has given.
struct Grant {
  std::string id;
  std::string key;     ///< empty for none
  std::string answer;  ///< `place`'s, kept for whoever repeats the key
  std::vector<std::string> nodes;
  Holdings holdings;
  std::int64_t expires_ms = 0;  ///< by its book's clock
  std::string record;  ///< its line of the file, if there is one, so that a change only copies it
};

using SharedGrant = std::shared_ptr<const Grant>;
using Grants = std::vector<SharedGrant>;

/// About what it takes in memory, with its part of the file while that is written.
[[nodiscard]] std::int64_t bytes_to_store(const Grant& grant);

[[nodiscard]] Holdings holdings_of(const Grants& grants);
/// The devices that the answer to this placement names, or counts.
[[nodiscard]] Holdings holdings_of(const Cluster& cluster, const Placement& placement, int ranks);

/// Every `NodeId` stays the same.
[[nodiscard]] Cluster without_held(const Cluster& cluster, const Holdings& held);
/// Whether the cluster has room for `wanted` beside `held`.
[[nodiscard]] bool has_room_for(const Cluster& cluster, const Holdings& wanted,
                                const Holdings& held);

}  // namespace podfit::detail::serve
