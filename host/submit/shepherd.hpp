#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "submit/snapshot.hpp"

// The state machine that takes a submitted job to its start. Times are seconds.
namespace podfit::detail::submit {

/// The job failed, or someone cancelled it.
class JobError : public Error {
 public:
  using Error::Error;
};

enum class Phase : std::uint8_t { kPending, kRunning, kEnding, kCompleted, kFailed };

struct JobStatus {
  Phase phase = Phase::kPending;
  std::string state;  ///< Slurm's word
  int restarts = 0;
  NodeSet nodes;               ///< empty until it starts
  bool is_impossible = false;  ///< so Slurm holds it until it is changed
};

/// A job in Slurm's queue. Any call may throw SlurmError, whether or not it took effect.
class QueuedJob {
 public:
  virtual ~QueuedJob() = default;

  [[nodiscard]] virtual std::string id() const = 0;
  [[nodiscard]] virtual JobStatus status() = 0;
  /// Throws NoFitError if there is no room now. Nothing means that only Slurm can choose.
  [[nodiscard]] virtual std::optional<NodeSet> choose() = 0;
  [[nodiscard]] virtual bool has_room_on(const NodeSet& nodes) = 0;

  /// Lets it start after so many seconds, and no sooner. False if it is no longer pending.
  [[nodiscard]] virtual bool begin_in(double seconds) = 0;
  // These two would shrink a running job, so it must have been deferred.
  /// Also lets it start.
  virtual void pin(const NodeSet& nodes, bool forbids_requeue) = 0;
  virtual void unpin() = 0;

  virtual void forbid_requeue() = 0;
  virtual void cancel_if_pending() = 0;
};

enum class Signal : std::uint8_t { kNone, kLeave, kInterrupt };

/// The user's side: a clock, signals and a terminal.
class Attendant {
 public:
  virtual ~Attendant() = default;

  [[nodiscard]] virtual double now() = 0;
  /// A new signal cuts it short.
  virtual void sleep(double seconds) = 0;
  [[nodiscard]] virtual Signal signal() = 0;

  virtual void report_start(const NodeSet& nodes) = 0;
  virtual void report_hand_over() = 0;
  virtual void warn(const std::string& warning) = 0;
};

struct Patience {
  double max_wait = 600;
  double poll = 5;
  bool follows = false;
  bool has_rules = false;  ///< so Slurm's own choice will not do

  /// When Slurm should start a job by itself, if podfit means to wait `left` more.
  [[nodiscard]] double deferral(double left) const { return left + 2 * poll; }
};

enum class Parting : std::uint8_t { kDone, kLeftRunning, kCancelled };

/// Sees a job, which has just been submitted with `deferral(max_wait)`, to its start, its hand-over
/// or its end. The last two partings follow a Ctrl-C. Throws JobError, NoFitError if its rules
/// stayed unmet, or SlurmError if Slurm stays out of reach after podfit should have left.
[[nodiscard]] Parting shepherd(QueuedJob& job, Attendant& user, const Patience& patience);

}  // namespace podfit::detail::submit
