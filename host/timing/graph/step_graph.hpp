#pragma once

#include <span>
#include <vector>

#include "kernels/simulation.hpp"

namespace podfit::detail::timing {

/// Steps, each of which starts when some earlier ones have ended.
class StepGraph {
 public:
  /// Returns the step's number.
  int add(const GraphStep& step, std::span<const int> after) {
    steps_.push_back(step);
    for (const int earlier : after) before_.push_back(earlier);
    before_ends_.push_back(static_cast<int>(before_.size()));
    return size() - 1;
  }
  void reserve(std::size_t steps);
  /// After the last `add`, and before `followers`.
  void finish();

  [[nodiscard]] int size() const { return static_cast<int>(steps_.size()); }
  [[nodiscard]] const GraphStep& operator[](int step) const { return steps_[step]; }
  [[nodiscard]] std::span<const int> before(int step) const {
    return {before_.begin() + before_ends_[step], before_.begin() + before_ends_[step + 1]};
  }
  [[nodiscard]] std::span<const int> followers(int step) const {
    return {followers_.begin() + follower_ends_[step],
            followers_.begin() + follower_ends_[step + 1]};
  }
  [[nodiscard]] GraphView view() const {
    return {size(), steps_.data(), before_ends_.data(), follower_ends_.data(), followers_.data()};
  }

 private:
  std::vector<GraphStep> steps_;
  std::vector<int> before_;
  std::vector<int> before_ends_ = {0};
  std::vector<int> followers_;
  std::vector<int> follower_ends_;
};

}  // namespace podfit::detail::timing
