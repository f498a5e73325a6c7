#include "timing/simulation.hpp"

#include <algorithm>
#include <functional>
#include <limits>
#include <queue>
#include <utility>

#include "timing/links/sharing.hpp"

namespace podfit::detail::timing {
namespace {

/// Steps that end within this share of the time end together, which saves settling between them.
constexpr double kSameMoment = 1e-13;

class Simulation {
 public:
  Simulation(const StepGraph& graph, const LinkLoads& loads)
      : graph_(graph), loads_(loads), sharing_(loads), unmet_(graph.size()) {
    run_.steps.resize(graph.size());
    for (int step = 0; step < graph.size(); ++step) {
      unmet_[step] = static_cast<int>(graph.before(step).size());
      if (unmet_[step] == 0) start(step);
    }
  }

  [[nodiscard]] Simulated run() && {
    while (!timers_.empty() || !transfers_.empty()) {
      if (sharing_.settle()) change_speeds();
      now_ = timers_.empty() ? std::numeric_limits<double>::infinity() : timers_.top().first;
      for (const Transfer& transfer : transfers_) now_ = std::min(now_, transfer.due);
      const double horizon = now_ * (1 + kSameMoment);
      end_transfers(horizon);
      while (!timers_.empty() && timers_.top().first <= horizon) {
        const int step = timers_.top().second;
        timers_.pop();
        end(step);
      }
    }
    return std::move(run_);
  }

 private:
  struct Transfer {
    double due = 0;
    double speed = 1;
    int step = 0;
    int entry = 0;
  };

  void start(int number) {
    const GraphStep& step = graph_[number];
    const double sending = step.is_transfer() ? step.share * loads_.alone[step.entry].seconds : 0;
    if (sending == 0) {
      timers_.emplace(now_ + step.seconds(), number);
      return;
    }
    sharing_.start(step.entry);
    transfers_.push_back({.due = now_ + sending, .step = number, .entry = step.entry});
  }

  void end(int step) {
    run_.steps[step].time = now_;
    run_.last = step;
    for (const int follower : graph_.followers(step)) {
      if (--unmet_[follower] > 0) continue;
      run_.steps[follower].cause = step;
      start(follower);
    }
  }

  void end_transfers(double horizon) {
    for (std::size_t at = transfers_.size(); at-- > 0;) {
      const Transfer transfer = transfers_[at];
      if (transfer.due > horizon) continue;
      transfers_[at] = transfers_.back();
      transfers_.pop_back();
      run_.steps[transfer.step].link = sharing_.limit(transfer.entry);
      sharing_.end(transfer.entry);
      end(transfer.step);
    }
  }

  void change_speeds() {
    for (Transfer& transfer : transfers_) {
      const double speed = sharing_.speed(transfer.entry);
      if (speed == transfer.speed) continue;
      transfer.due = now_ + ((transfer.due - now_) * transfer.speed / speed);
      transfer.speed = speed;
    }
  }

  using Timer = std::pair<double, int>;

  const StepGraph& graph_;
  const LinkLoads& loads_;
  Sharing sharing_;
  std::vector<int> unmet_;  ///< for each step, the earlier ones that it still awaits
  std::priority_queue<Timer, std::vector<Timer>, std::greater<>> timers_;
  std::vector<Transfer> transfers_;
  double now_ = 0;
  Simulated run_;
};

}  // namespace

Simulated simulate(const StepGraph& graph, const LinkLoads& loads) {
  return Simulation(graph, loads).run();
}

}  // namespace podfit::detail::timing
