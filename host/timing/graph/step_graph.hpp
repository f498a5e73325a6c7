#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace podfit::detail::timing {

enum class Activity : std::uint8_t {
  kCompute,  ///< as a job states it
  kForward,
  kBackward,
  kWeightGradients,
  kForwardAndBackward,
  kLatency,
  kTransfer,
};

struct GraphStep {
  Activity activity = Activity::kCompute;
  int stage = 0;
  int entry = -1;      ///< that a transfer sends
  double share = 0;    ///< of that entry's bytes
  double compute = 0;  ///< seconds
  double latency = 0;  ///< seconds more, of the transfers around it

  [[nodiscard]] bool is_transfer() const { return activity == Activity::kTransfer; }
  [[nodiscard]] double seconds() const { return compute + latency; }
};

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

 private:
  std::vector<GraphStep> steps_;
  std::vector<int> before_;
  std::vector<int> before_ends_ = {0};
  std::vector<int> followers_;
  std::vector<int> follower_ends_;
};

}  // namespace podfit::detail::timing
