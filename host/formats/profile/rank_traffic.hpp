#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "formats/profile/kineto.hpp"
#include "formats/profile/vocabulary.hpp"
#include "podfit/types.hpp"

namespace podfit::detail::formats::profile {

/// The calls of one route on one process group.
struct Channel {
  std::string kind;
  Route route = Route::kRing;
  std::vector<int> members;

  // NOLINTNEXTLINE(modernize-use-nullptr): it misreads the comparison
  auto operator<=>(const Channel&) const = default;
};

struct Sent {
  Bytes even_bytes = 0;     ///< the buffers of even collectives, on which all members must agree
  std::map<int, Bytes> to;  ///< in one iteration, by the receiver's position among the members
};

struct RankTraffic {
  int rank = 0;
  int ranks = 0;
  std::vector<std::string> steps;  ///< their names, whole or not
  std::map<Channel, Sent> channels;
  std::set<std::string> warnings;
};

/// What a trace's rank sends. Errors do not name the file.
[[nodiscard]] RankTraffic traffic_of(const KinetoTrace& trace);

}  // namespace podfit::detail::formats::profile
