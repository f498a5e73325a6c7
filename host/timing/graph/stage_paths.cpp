#include "timing/graph/stage_paths.hpp"

#include <algorithm>
#include <limits>
#include <vector>

namespace podfit::detail::timing {
namespace {

class StagePaths {
 public:
  StagePaths(const Pipeline& pipeline, std::span<const double> alone)
      : pipeline_(pipeline),
        alone_(alone),
        pairs_passes_(pipeline.schedule >= PipelineSchedule::kDualPipe),
        before_(pipeline.slots.size()),
        after_(pipeline.slots.size()) {
    for (int slot = 0; slot < std::ssize(pipeline.slots); ++slot) {
      if (pipeline.slots[slot].backward.onward < 0) follow_lane(slot);
    }
  }

  [[nodiscard]] double longest() const {
    const int passes = pipeline_.micro_batches / pipeline_.lanes;
    // The other schedules keep busy with weight gradients while the pipeline drains.
    const bool drains = pipeline_.schedule == PipelineSchedule::kOneFOneB;
    double longest = 0;
    for (int first = 0; first < std::ssize(pipeline_.slots); first += pipeline_.held) {
      double start = std::numeric_limits<double>::infinity();
      double busy = 0;
      for (int slot = first; slot < first + pipeline_.held; ++slot) {
        start = std::min(start, before_[slot]);
        busy += forward(pipeline_.slots[slot]) + backward(pipeline_.slots[slot]);
      }
      longest = std::max(longest, start + (passes * busy) + (drains ? after_[first] : 0));
    }
    return std::max(pipeline_.runs * longest, alone_.empty() ? 0 : std::ranges::max(alone_));
  }

 private:
  [[nodiscard]] double seconds(const Send& send) const {
    return alone_.empty() ? 0 : send.share * alone_[send.entry];
  }
  [[nodiscard]] double with_latency(const Send& send) const {
    return alone_.empty() ? 0 : seconds(send) + send.latency;
  }

  /// Of the sends in turn, as far as nothing hides them.
  [[nodiscard]] double exposed(const std::vector<Send>& sends) const {
    double sum = 0;
    for (const Send& send : sends) {
      const double hidden =
          pairs_passes_ ? std::max(send.hidden, send.hidden_in_pair) : send.hidden;
      sum += with_latency(send) * (1 - hidden);
    }
    return sum;
  }

  [[nodiscard]] double pass(const Slot::Direction& direction, double compute,
                            double attention) const {
    const double in_turn = compute + exposed(direction.sends);
    if (pairs_passes_) return in_turn;  // Its partner may hide the rest.
    double longest = in_turn;
    for (const Send& send : direction.sends) {
      const double rest = send.needs_attention ? in_turn - attention : 0;
      longest = std::max(longest, (seconds(send) * send.hidden) + rest);
    }
    return longest;
  }

  [[nodiscard]] double forward(const Slot& slot) const {
    return pass(slot.forward, slot.times.forward, slot.times.forward_attention);
  }
  [[nodiscard]] double backward(const Slot& slot) const {
    return pass(slot.backward, slot.times.backward, slot.times.backward_attention);
  }

  void follow_lane(int first) {
    double before = 0;
    double after = 0;
    for (int number = first; number >= 0; number = pipeline_.slots[number].forward.onward) {
      const Slot& slot = pipeline_.slots[number];
      before_[number] = std::max(before, exposed(slot.gathers));
      after_[number] = std::max(after, exposed(slot.reductions));
      before = before_[number] + forward(slot);
      // Reductions start with the last pass, and take turns.
      double reducing = 0;
      for (const Send& send : slot.reductions) reducing += with_latency(send);
      after = std::max(after_[number] + backward(slot), reducing);
    }
  }

  const Pipeline& pipeline_;
  std::span<const double> alone_;
  bool pairs_passes_;
  std::vector<double> before_;  ///< each slot's first pass
  std::vector<double> after_;   ///< each slot's last pass
};

}  // namespace

double longest_stage_path(const Pipeline& pipeline, std::span<const double> alone) {
  return StagePaths(pipeline, alone).longest();
}

}  // namespace podfit::detail::timing
