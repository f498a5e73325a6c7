#include "submit/shepherd.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace podfit::detail::submit {
namespace {

/// Slurm usually acts on a change within this time, so the first look comes sooner than a poll.
constexpr double kFirstPause = 0.125;
/// A pin is worth this long even at the end of the wait: Slurm may put off scheduling for 3 s.
constexpr double kGraceOfPin = 4;
/// A deferral must outlast the update that follows it.
constexpr double kShortestDeferral = 10;
/// A node refuses a job that starts again within the second in which it was stopped.
constexpr double kRestAfterRequeue = 2;
constexpr double kLongestOutage = 300;
constexpr int kTriesAfterSignal = 4;

class Shepherd {
 public:
  Shepherd(QueuedJob& job, Attendant& user, const Patience& patience)
      : job_(job), user_(user), patience_(patience), deadline_(user.now() + patience.max_wait) {}

  Parting run() {
    while (true) {
      const Signal signal = user_.signal();
      try {
        if (const std::optional<Parting> parting = step(signal)) return *parting;
        last_failure_.clear();
      } catch (const SlurmError& error) {
        bear(error, signal);
      }
      if (user_.signal() == signal) user_.sleep(next_pause(signal));
    }
  }

 private:
  /// Each step starts from what Slurm says, so one that fails half-way can simply be taken again.
  std::optional<Parting> step(Signal signal) {
    const JobStatus status = job_.status();
    if (status.restarts != restarts_) start_afresh(status.restarts);
    if (status.phase == Phase::kPending) return while_pending(status, signal);
    if (status.phase == Phase::kEnding) return while_ending(signal);
    if (!is_start_reported_ && !status.nodes.empty()) {
      if (is_pinned_ && !patience_.follows) warn_of_requeue();
      user_.report_start(status.nodes);
      is_start_reported_ = true;
    }
    if (status.phase == Phase::kRunning) return while_running(signal);
    if (status.phase == Phase::kCompleted) return Parting::kDone;
    if (is_cancelling_ && signal == Signal::kInterrupt) return Parting::kCancelled;
    if (is_cancelling_) {
      throw NoFitError(fmt::format("job {} is cancelled, as it did not start under its rules{}{}",
                                   job_.id(), refusal_.empty() ? "" : ": ", refusal_));
    }
    throw JobError(
        fmt::format("job {0} ended as {1}; `scontrol show job {0}` has its exit code and its log",
                    job_.id(), status.state));
  }

  void start_afresh(int restarts) {
    restarts_ = restarts;
    rest_until_ = user_.now() + kRestAfterRequeue;
    deadline_ = rest_until_ + patience_.max_wait;
    pin_.clear();
    is_start_reported_ = is_handed_over_ = is_deferred_ = has_looked_ = false;
  }

  std::optional<Parting> while_pending(const JobStatus& status, Signal signal) {
    if (signal == Signal::kInterrupt || is_cancelling_) return cancel();
    if (is_handed_over_)
      return signal == Signal::kNone ? std::nullopt : std::optional(Parting::kDone);
    const bool is_late = has_looked_ && user_.now() >= std::max(deadline_, grace_until_);
    if (signal == Signal::kLeave || is_late) return stop_waiting(signal);

    has_looked_ = true;
    if (!pin_.empty() && job_.has_room_on(pin_))
      return status.is_impossible ? stop_choosing(signal) : std::nullopt;
    if ((is_pinned_ || !is_deferred_) && !defer_and_unpin()) return std::nullopt;
    if (user_.now() >= rest_until_) return place(signal);
    has_looked_ = false;
    return std::nullopt;
  }

  std::optional<Parting> place(Signal signal) {
    std::optional<NodeSet> nodes;
    try {
      nodes = job_.choose();
    } catch (const NoFitError& error) {
      refusal_ = error.what();
      return std::nullopt;
    }
    if (!nodes) return stop_choosing(signal);
    // The search may have outlasted the deferral.
    if (user_.signal() != signal || !defer()) return std::nullopt;
    is_pinned_ = true;
    job_.pin(*nodes, !patience_.follows);
    pin_ = *std::move(nodes);
    if (user_.now() < deadline_ || grace_until_ < deadline_)
      grace_until_ = user_.now() + kGraceOfPin;
    hurry();
    return std::nullopt;
  }

  std::optional<Parting> stop_choosing(Signal signal) {
    user_.warn("podfit cannot choose nodes that suit sbatch's options");
    return stop_waiting(signal);
  }

  std::optional<Parting> stop_waiting(Signal signal) {
    if (patience_.has_rules) return cancel();
    hurry();
    if (is_pinned_ && !defer_and_unpin()) return std::nullopt;
    if (!job_.begin_in(0)) return std::nullopt;
    is_handed_over_ = true;
    user_.report_hand_over();
    if (patience_.follows && signal == Signal::kNone) return std::nullopt;
    return Parting::kDone;
  }

  /// The next look says whether it started first.
  std::optional<Parting> cancel() {
    is_cancelling_ = true;
    job_.cancel_if_pending();
    hurry();
    return std::nullopt;
  }

  std::optional<Parting> while_running(Signal signal) {
    is_cancelling_ = false;
    if (patience_.follows && signal == Signal::kNone) return std::nullopt;
    if (patience_.follows && is_pinned_) {
      job_.forbid_requeue();
      if (job_.status().restarts != restarts_) return std::nullopt;
      warn_of_requeue();
    }
    return signal == Signal::kInterrupt ? Parting::kLeftRunning : Parting::kDone;
  }

  /// It may yet be requeued with its pin, so podfit stays even after a signal.
  std::optional<Parting> while_ending(Signal signal) {
    if (signal == Signal::kNone) return std::nullopt;
    if (!leave_by_) leave_by_ = user_.now() + (is_pinned_ ? kLongestOutage : 0);
    if (user_.now() < *leave_by_) return std::nullopt;
    if (is_pinned_) user_.warn(advice());
    return signal == Signal::kInterrupt ? Parting::kLeftRunning : Parting::kDone;
  }

  bool defer() {
    const double left = std::max(0.0, deadline_ - user_.now());
    is_deferred_ = job_.begin_in(std::max(patience_.deferral(left), kShortestDeferral));
    if (!is_deferred_) hurry();
    return is_deferred_;
  }

  bool defer_and_unpin() {
    pin_.clear();
    if (!defer()) return false;
    if (is_pinned_) job_.unpin();
    is_pinned_ = false;
    return true;
  }

  void bear(const SlurmError& error, Signal signal) {
    const bool is_overdue = !patience_.follows && user_.now() > deadline_ + kLongestOutage;
    if (is_overdue || (signal != Signal::kNone && ++failures_after_signal_ >= kTriesAfterSignal))
      throw SlurmError(fmt::format("{}; {}", error.what(), advice()));
    if (last_failure_ == error.what() || user_.signal() != signal) return;
    last_failure_ = error.what();
    user_.warn(fmt::format("{}; trying again for job {}", last_failure_, job_.id()));
  }

  [[nodiscard]] std::string advice() const {
    return fmt::format("job {} is left to Slurm{}", job_.id(),
                       is_pinned_ ? ", and may still be pinned (see docs/slurm.md)" : "");
  }

  void warn_of_requeue() {
    user_.warn(fmt::format(
        "job {} will not be requeued if a node fails, as it would wait for that node; under "
        "--follow, podfit stays to place it again",
        job_.id()));
  }

  void hurry() { pause_ = kFirstPause; }

  double next_pause(Signal signal) {
    double pause = std::min(pause_, signal == Signal::kNone ? patience_.poll : 1.0);
    pause_ = 2 * pause;
    const double left = std::max(deadline_, grace_until_) - user_.now();
    if (left > 0) pause = std::min(pause, left);
    return pause;
  }

  QueuedJob& job_;
  Attendant& user_;
  Patience patience_;

  double deadline_;
  double grace_until_ = -1;
  double rest_until_ = 0;
  std::optional<double> leave_by_;
  double pause_ = patience_.poll;

  int restarts_ = 0;
  NodeSet pin_;             // the nodes of a pin that is known to stand
  bool is_pinned_ = false;  // perhaps, if an update gave no answer
  bool is_deferred_ = true;
  bool has_looked_ = false;
  bool is_handed_over_ = false;
  bool is_cancelling_ = false;
  bool is_start_reported_ = false;

  std::string refusal_;
  std::string last_failure_;
  int failures_after_signal_ = 0;
};

}  // namespace

Parting shepherd(QueuedJob& job, Attendant& user, const Patience& patience) {
  return Shepherd(job, user, patience).run();
}

}  // namespace podfit::detail::submit
