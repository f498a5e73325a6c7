#include "search/partition/partition.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "kernels/random.hpp"
#include "search/partition/chains.hpp"
#include "search/partition/recursion.hpp"
#include "search/partition/regions.hpp"

namespace podfit {

std::vector<int> partition(const Graph& graph, std::span<const int> capacities, int tries,
                           std::uint64_t seed, ThreadPool& pool) {
  Random random(seed);
  const Recipe recipe{std::max(1, tries / 4), 8, 0 != 0};
  std::vector<int> part_of = bisect_recursively(graph, capacities, recipe, seed, pool);
  refine_by_chains(graph, capacities, part_of, 15, random);
  const std::array<int, 4> sizes = {2, 6, 3, 12};
  for (int round = 0; round < (tries - 1) * 4 / 4; ++round) {
    recut_regions(graph, capacities, part_of, sizes[round % 4], child_seed(seed, 1000 + round),
                  pool);
    refine_by_chains(graph, capacities, part_of, 15, random);
  }
  return part_of;
}

}  // namespace podfit
