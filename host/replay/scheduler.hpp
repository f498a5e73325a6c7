#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <unordered_set>

#include "podfit/replay.hpp"
#include "replay/reservation.hpp"

namespace podfit {

/// What the parts of a replay share.
struct Floor {
  /// All must outlive this.
  Floor(Solver& solver, const Cluster& cluster, const ReplayOptions& options, Journal& answers,
        ReplayResult& result);

  Journal& journal;
  std::span<JobOutcome> outcomes;
  Vacancies vacancies;
  Uplinks uplinks;
  Placer placer;
  Runs runs;
  Outages outages;
};

/// The queue, and the choice of which of its jobs start.
class Scheduler {
 public:
  /// Both must outlive this.
  Scheduler(const ReplayOptions& options, Floor& floor) : options_(options), floor_(floor) {}

  void enqueue(const Ticket& ticket) { queue_.push_back(ticket); }
  /// For a job that a failure stopped.
  void put_first(const Ticket& ticket);

  /// Call it when a job has stopped, or with no job when a node has failed or come back.
  void note_change(std::optional<int> job = {});

  /// Starts every job that may start now.
  void run(Milliseconds now);

  [[nodiscard]] std::int64_t jobs_queued() const { return std::ssize(queue_); }
  [[nodiscard]] std::int64_t jobs_started() const { return jobs_started_; }
  /// When the head's patience ends, if that is after `now`.
  [[nodiscard]] Milliseconds next_alarm(Milliseconds now) const {
    return wait_ && wait_->until > now ? wait_->until : kNever;
  }

 private:
  /// The head fits, but hopes for a cheaper placement.
  struct Wait {
    Milliseconds until = 0;
    std::int64_t gains = 0;  ///< `Vacancies::gains_for` at its last try
  };
  struct Decision {
    Seating seating;
    Nanoseconds latency = 0;
  };

  [[nodiscard]] bool try_head(Milliseconds now);
  [[nodiscard]] bool is_worth_waiting(const Ticket& ticket, const JobFootprint& offered);
  void backfill(Milliseconds now);
  [[nodiscard]] bool try_to_backfill(Milliseconds now, const Ticket& ticket);
  [[nodiscard]] std::optional<Decision> decide(const Ticket& ticket);
  void start(Milliseconds now, const Ticket& ticket, Decision decision);

  const ReplayOptions& options_;
  Floor& floor_;
  std::deque<Ticket> queue_;
  std::optional<Wait> wait_;
  /// It is kept while nothing but `borrowers_` ends, since they cannot change it.
  std::optional<Reservation> reservation_;
  std::unordered_set<int> borrowers_;  // backfilled under it, and due before its time
  int too_large_to_spare_ = 0;         // devices, as this pass of backfill has found
  std::int64_t jobs_started_ = 0;
};

}  // namespace podfit
