#include "timing/circuits/wiring.hpp"

#include <algorithm>
#include <utility>

namespace podfit::detail::timing {
namespace {

std::pair<int, int> ends_of(const Circuits& bundle) {
  return {bundle.first_pod, bundle.second_pod};
}

}  // namespace

int Wiring::count(int pod, int other) const {
  const std::pair<int, int> ends = std::minmax(pod, other);
  const auto found = std::ranges::lower_bound(bundles_, ends, {}, ends_of);
  return found != bundles_.end() && ends_of(*found) == ends ? found->count : 0;
}

std::vector<int> Wiring::ports_used(int pods) const {
  std::vector<int> used(pods);
  for (const auto& [first, second, count] : bundles_) {
    used[first] += count;
    used[second] += count;
  }
  return used;
}

void Wiring::add(int pod, int other, int count) {
  const std::pair<int, int> ends = std::minmax(pod, other);
  auto found = std::ranges::lower_bound(bundles_, ends, {}, ends_of);
  if (found == bundles_.end() || ends_of(*found) != ends) {
    found = bundles_.insert(found, {ends.first, ends.second, 0});
  }
  found->count += count;
  if (found->count == 0) bundles_.erase(found);
}

Wiring Wiring::shared_with(const Wiring& other) const {
  Wiring both;
  both.bundles_.reserve(bundles_.size());
  for (const auto& [first, second, own] : bundles_) {
    const int shared = std::min(own, other.count(first, second));
    if (shared > 0) both.bundles_.push_back({first, second, shared});
  }
  return both;
}

}  // namespace podfit::detail::timing
