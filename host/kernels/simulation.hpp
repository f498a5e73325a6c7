#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/sharing.hpp"

// The time of an iteration's steps on shared links. It takes only sums, products and quotients of
// doubles, and is compiled without fused multiply-add, so every back end gives the same bits.
namespace podfit::detail::inline kernels {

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

  [[nodiscard]] PODFIT_HD bool is_transfer() const { return activity == Activity::kTransfer; }
  [[nodiscard]] PODFIT_HD double seconds() const { return compute + latency; }
};

struct GraphView {
  int size = 0;
  const GraphStep* steps = nullptr;
  const int* first_before = nullptr;  ///< of which only the differences, the counts, are read
  const int* first_follower = nullptr;
  const int* followers = nullptr;
};

/// A span of time in which the links stay the same.
struct Epoch {
  double seconds = kNever;
  LinkView links;
};

/// One simulation. After its last epoch comes its second again.
struct TimedRun {
  int first_epoch = 0;
  int epochs = 1;
  double stretch = 1;      ///< of all compute
  double cutoff = kNever;  ///< a run that would take longer takes `kNever`
};

/// Runs of one graph.
struct RunBatch {
  GraphView graph;
  const Epoch* epochs = nullptr;
  int epoch_count = 0;
  const TimedRun* runs = nullptr;
  int run_count = 0;
  int most_links = 0;  ///< in any epoch
};

struct StepEnding {
  double time = 0;
  int cause = -1;  ///< the step whose end let it start, if it awaited any
  int link = -1;   ///< that held a transfer up last, unless it sent nothing
};

class Simulation {
 public:
  PODFIT_HD static constexpr std::size_t bytes_for(const RunBatch& batch, int entries) {
    const int steps = batch.graph.size;
    return Sharing::bytes_for(entries, batch.most_links) + Carver::bytes_for<int>(steps) +
           Carver::bytes_for<Timer>(steps) + Carver::bytes_for<Transfer>(steps);
  }

  /// It fills in `endings`, unless that is null.
  PODFIT_HD Simulation(const RunBatch& batch, int number, std::byte* scratch,
                       StepEnding* endings = nullptr)
      : graph_(batch.graph),
        run_(batch.runs[number]),
        epochs_(batch.epochs + run_.first_epoch),
        endings_(endings),
        memory_(scratch),
        sharing_(memory_, epochs_->links.entries, batch.most_links),
        unmet_(memory_.take<int>(graph_.size)),
        timers_(memory_.take<Timer>(graph_.size)),
        transfers_(memory_.take<Transfer>(graph_.size)),
        alone_(epochs_->links.alone),
        change_(epochs_->seconds) {}

  /// Returns the seconds. Call it once.
  PODFIT_HD double run() {
    sharing_.take_links(epochs_->links);
    for (int step = 0; step < graph_.size; ++step) {
      unmet_[step] = graph_.first_before[step + 1] - graph_.first_before[step];
      if (unmet_[step] == 0) start(step);
    }
    while (timer_count_ > 0 || transfer_count_ > 0) {
      if (sharing_.settle()) change_speeds();
      now_ = timer_count_ > 0 ? lesser(change_, timers_->due) : change_;
      for (int at = 0; at < transfer_count_; ++at) now_ = lesser(now_, transfers_[at].due);
      if (now_ >= run_.cutoff) return kNever;
      const double horizon = now_ * (1 + kSameMoment);
      end_transfers(horizon);
      while (timer_count_ > 0 && timers_->due <= horizon) end(pop_timer());
      if (now_ >= change_) change_links();
    }
    return now_;
  }

  /// The step that ended the run, unless there is none.
  [[nodiscard]] PODFIT_HD int last() const { return last_; }

 private:
  /// Steps that end within this share of the time end together, which saves settling between them.
  static constexpr double kSameMoment = 1e-13;

  struct Timer {
    double due;
    int step;

    [[nodiscard]] PODFIT_HD bool is_before(const Timer& other) const {
      return due < other.due || (due == other.due && step < other.step);
    }
  };

  struct Transfer {
    double due;  ///< `kNever` while it has no path
    double speed;
    double share;  ///< of its entry, that was left when its links last changed
    int step;
    int entry;
  };

  PODFIT_HD void push_timer(Timer timer) {
    int at = timer_count_++;
    for (; at > 0 && timer.is_before(timers_[(at - 1) / 2]); at = (at - 1) / 2) {
      timers_[at] = timers_[(at - 1) / 2];
    }
    timers_[at] = timer;
  }

  PODFIT_HD int pop_timer() {
    const int step = timers_->step;
    const Timer moved = timers_[--timer_count_];
    int at = 0;
    for (int child = 1; child < timer_count_; at = child, child = (2 * at) + 1) {
      if (child + 1 < timer_count_ && timers_[child + 1].is_before(timers_[child])) ++child;
      if (!timers_[child].is_before(moved)) break;
      timers_[at] = timers_[child];
    }
    timers_[at] = moved;
    return step;
  }

  PODFIT_HD void set_off(Transfer& transfer) {
    const double whole = alone_[transfer.entry].seconds;
    transfer.speed = 1;
    transfer.due = whole == kNever ? kNever : now_ + (transfer.share * whole);
    if (whole != kNever) sharing_.start(transfer.entry);
  }

  PODFIT_HD void start(int number) {
    const GraphStep& step = graph_.steps[number];
    if (step.is_transfer() && step.share * alone_[step.entry].seconds > 0) {
      set_off(transfers_[transfer_count_++] = {0, 1, step.share, number, step.entry});
    } else {
      push_timer({now_ + (run_.stretch * step.seconds()), number});
    }
  }

  PODFIT_HD void end(int step) {
    last_ = step;
    if (endings_ != nullptr) endings_[step].time = now_;
    for (int at = graph_.first_follower[step]; at < graph_.first_follower[step + 1]; ++at) {
      const int follower = graph_.followers[at];
      if (--unmet_[follower] > 0) continue;
      if (endings_ != nullptr) endings_[follower].cause = step;
      start(follower);
    }
  }

  PODFIT_HD void end_transfers(double horizon) {
    for (int at = transfer_count_ - 1; at >= 0; --at) {
      if (transfers_[at].due > horizon) continue;
      const Transfer transfer = transfers_[at];
      transfers_[at] = transfers_[--transfer_count_];
      if (endings_ != nullptr) endings_[transfer.step].link = sharing_.limit(transfer.entry);
      sharing_.end(transfer.entry);
      end(transfer.step);
    }
  }

  PODFIT_HD void change_speeds() {
    for (int at = 0; at < transfer_count_; ++at) {
      Transfer& transfer = transfers_[at];
      const double speed = sharing_.speed(transfer.entry);
      if (speed == transfer.speed) continue;
      transfer.due = now_ + ((transfer.due - now_) * transfer.speed / speed);
      transfer.speed = speed;
    }
  }

  PODFIT_HD void change_links() {
    const EntryPace* before = alone_;
    epoch_ = epoch_ + 1 < run_.epochs ? epoch_ + 1 : 1;
    change_ += epochs_[epoch_].seconds;
    alone_ = epochs_[epoch_].links.alone;
    sharing_.take_links(epochs_[epoch_].links);
    for (int at = 0; at < transfer_count_; ++at) {
      Transfer& transfer = transfers_[at];
      if (transfer.due != kNever) {
        transfer.share = (transfer.due - now_) * transfer.speed / before[transfer.entry].seconds;
      }
      set_off(transfer);
    }
  }

  GraphView graph_;
  TimedRun run_;
  const Epoch* epochs_;
  StepEnding* endings_;
  Carver memory_;
  Sharing sharing_;
  int* unmet_;     ///< for each step, the earlier ones that it still awaits
  Timer* timers_;  ///< a heap
  Transfer* transfers_;
  const EntryPace* alone_;  ///< in the present epoch
  double change_;           ///< when that ends
  double now_ = 0;
  int epoch_ = 0;
  int timer_count_ = 0;
  int transfer_count_ = 0;
  int last_ = -1;
};

}  // namespace podfit::detail::inline kernels
