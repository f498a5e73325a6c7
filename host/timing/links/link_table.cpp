#include "timing/links/link_table.hpp"

#include <cmath>
#include <numeric>

namespace podfit::detail::timing {

LinkTable::LinkTable(const LinkLoads& loads)
    : alone_(loads.alone), first_use_(loads.alone.size() + loads.links.size() + 1) {
  const std::size_t entries = alone_.size();
  for (std::size_t link = 0; link < loads.links.size(); ++link) {
    first_use_[entries + link + 1] = static_cast<int>(loads.links[link].loads.size());
    for (const LoadedLink::Load& load : loads.links[link].loads) ++first_use_[load.entry + 1];
  }
  std::partial_sum(first_use_.begin(), first_use_.end(), first_use_.begin());
  uses_.resize(first_use_.back());
  std::vector<int> next = first_use_;
  for (int link = 0; link < std::ssize(loads.links); ++link) {
    for (const auto& [entry, seconds] : loads.links[link].loads) {
      const auto demand =
          static_cast<Demand>(std::ceil(seconds / alone_[entry].seconds * kWholeLink));
      uses_[next[entry]++] = {link, demand};
      uses_[next[entries + link]++] = {entry, demand};
    }
  }
}

}  // namespace podfit::detail::timing
