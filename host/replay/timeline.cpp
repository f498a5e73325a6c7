#include "replay/timeline.hpp"

#include <algorithm>
#include <utility>

namespace podfit {
namespace {

constexpr Milliseconds kMostSpans = 512;

void add_state(ClusterState& sum, const ClusterState& state, double weight) {
  for (const auto figure :
       {&ClusterState::busy_devices, &ClusterState::queued_jobs, &ClusterState::whole_pods_free,
        &ClusterState::mean_uplink_load, &ClusterState::peak_uplink_load}) {
    sum.*figure += state.*figure * weight;
  }
}

}  // namespace

void TimelineRecorder::advance(Milliseconds now, const ClusterState& state) {
  for (; (now - 1) / kMostSpans >= step_; step_ *= 2) {
    std::vector<ClusterState> merged((sums_.size() + 1) / 2);
    for (std::size_t span = 0; span < sums_.size(); ++span)
      add_state(merged[span / 2], sums_[span], 1);
    sums_ = std::move(merged);
  }
  while (now_ < now) {
    const Milliseconds span = now_ / step_;
    const Milliseconds until = std::min(now, (span + 1) * step_);
    sums_.resize(span + 1);
    add_state(sums_[span], state, static_cast<double>(until - std::exchange(now_, until)));
  }
}

void TimelineRecorder::report(ReplayResult& result) const {
  result.makespan = now_;
  result.timeline_step = step_;
  for (Milliseconds from = 0; const ClusterState& sum : sums_) {
    add_state(result.mean, sum, 1 / static_cast<double>(now_));
    add_state(result.timeline.emplace_back(), sum,
              1 / static_cast<double>(std::min(step_, now_ - from)));
    from += step_;
  }
}

}  // namespace podfit
