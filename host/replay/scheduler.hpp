#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <unordered_map>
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
    return patience_ends_ && *patience_ends_ > now ? *patience_ends_ : kNever;
  }

 private:
  struct Decision {
    Seating seating;
    Nanoseconds latency = 0;
  };

  [[nodiscard]] bool try_head(Milliseconds now);
  void note_new_head();
  void backfill(Milliseconds now);
  [[nodiscard]] bool try_to_backfill(Milliseconds now, const Ticket& ticket);
  [[nodiscard]] bool may_be_choosy(const Ticket& ticket) const;
  [[nodiscard]] bool has_only_poor_places(const Ticket& ticket) const;
  /// Unset if the policy refuses the job, or if it is choosy and its placement would be poor.
  [[nodiscard]] std::optional<Decision> decide(const Ticket& ticket, bool is_choosy);
  void start(Milliseconds now, const Ticket& ticket, Decision decision);

  const ReplayOptions& options_;
  Floor& floor_;
  std::deque<Ticket> queue_;
  std::optional<Milliseconds> patience_ends_;  // once the head has declined a placement
  /// For a workload, `Vacancies::gains_for` when its placement was last found poor.
  std::unordered_map<int, std::int64_t> poor_at_;
  /// It is kept while nothing but `borrowers_` ends, since they cannot change it.
  std::optional<Reservation> reservation_;
  std::unordered_set<int> borrowers_;  // backfilled under it, and due before its time
  int too_large_to_spare_ = 0;         // devices, as this pass of backfill has found
  std::int64_t jobs_started_ = 0;
};

}  // namespace podfit
