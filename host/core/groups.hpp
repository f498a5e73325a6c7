#pragma once

#include <span>
#include <vector>

#include "podfit/job.hpp"

namespace podfit {

/// Calls `visit` with the ranks of each group, as a span that is valid during the call.
template <typename Visit>
void for_each_group(const MeshGroups& mesh, int ranks, const Visit& visit) {
  std::vector<int> members(mesh.size);
  for (int outer = 0; outer < ranks; outer += mesh.size * mesh.stride) {
    for (int first = outer; first < outer + mesh.stride; ++first) {
      for (int place = 0; place < mesh.size; ++place) members[place] = first + place * mesh.stride;
      visit(std::span<const int>(members));
    }
  }
}

template <typename Visit>
void for_each_group(const ListedGroups& listed, int /*ranks*/, const Visit& visit) {
  for (const std::vector<int>& members : listed.groups) visit(std::span<const int>(members));
}

}  // namespace podfit
