#include "timing/graph/step_graph.hpp"

#include <numeric>

namespace podfit::detail::timing {

void StepGraph::reserve(std::size_t steps) {
  steps_.reserve(steps);
  before_ends_.reserve(steps + 1);
  before_.reserve(2 * steps);
}

void StepGraph::finish() {
  follower_ends_.assign(steps_.size() + 2, 0);
  for (const int earlier : before_) ++follower_ends_[earlier + 2];
  std::partial_sum(follower_ends_.begin(), follower_ends_.end(), follower_ends_.begin());
  followers_.resize(before_.size());
  for (int step = 0; step < size(); ++step) {
    for (const int earlier : before(step)) followers_[follower_ends_[earlier + 1]++] = step;
  }
}

}  // namespace podfit::detail::timing
