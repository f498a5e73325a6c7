#include "replay/scheduler.hpp"

#include <algorithm>
#include <chrono>
#include <limits>
#include <utility>

namespace podfit {
namespace {

/// A patient job takes a placement that costs at most its ideal and one part in this many.
constexpr Cost kPatienceTolerance = 4;
/// The failures' draws are apart from all others of the seed.
constexpr std::uint64_t kFailureStream = 0xfa11;

}  // namespace

Floor::Floor(Solver& solver, const Cluster& cluster, const ReplayOptions& options, Journal& answers,
             ReplayResult& result)
    : journal(answers),
      outcomes(result.jobs),
      vacancies(cluster),
      uplinks(cluster, options.hardware),
      placer(solver, options, result.workloads, vacancies, uplinks, journal),
      runs(options, vacancies, uplinks, placer, outcomes),
      outages(options.failures, child_seed(options.search.seed, kFailureStream), vacancies) {}

void Scheduler::put_first(const Ticket& ticket) {
  queue_.push_front(ticket);
  wait_.reset();
  reservation_.reset();
}

void Scheduler::note_change(std::optional<int> job) {
  if (!job || borrowers_.erase(*job) == 0) reservation_.reset();
}

void Scheduler::run(Milliseconds now) {
  while (!queue_.empty() && try_head(now)) {
    queue_.pop_front();
    wait_.reset();
    reservation_.reset();
  }
  if (options_.queueing == Queueing::kBackfill && queue_.size() > 1) backfill(now);
}

bool Scheduler::try_head(Milliseconds now) {
  const Ticket& head = queue_.front();
  if (head.devices > floor_.vacancies.largest_job()) return false;
  const std::int64_t gains = floor_.vacancies.gains_for(head.devices);
  const Milliseconds until = wait_ ? wait_->until : now + options_.patience;
  if (now < until && wait_ && wait_->gains == gains) return false;

  std::optional<Decision> decision = decide(head);
  if (!decision) return false;
  if (now < until && is_worth_waiting(head, decision->seating.footprint)) {
    if (!wait_) reservation_.reset();
    wait_ = {until, gains};
    return false;
  }
  start(now, head, *std::move(decision));
  return true;
}

bool Scheduler::is_worth_waiting(const Ticket& ticket, const JobFootprint& offered) {
  // On an idle cluster nothing better can come, and a job that failed has waited once already.
  if (offered.cost == 0 || floor_.runs.empty() || floor_.outcomes[ticket.job].requeues > 0)
    return false;
  const Cost ideal = floor_.placer.ideal(ticket.workload).cost;
  return offered.cost - ideal > ideal / kPatienceTolerance;
}

void Scheduler::backfill(Milliseconds now) {
  if (reservation_ && reservation_->time() < now) reservation_.reset();  // A job has overrun.
  std::int64_t room = floor_.vacancies.largest_job();
  too_large_to_spare_ = std::numeric_limits<int>::max();
  auto candidate = queue_.begin() + 1;
  for (int left = options_.backfill_depth; left > 0 && candidate != queue_.end() && room > 0;) {
    if (candidate->devices <= room && try_to_backfill(now, *candidate)) {
      candidate = queue_.erase(candidate);
      room = floor_.vacancies.largest_job();
    } else {
      ++candidate;
      --left;
    }
  }
}

bool Scheduler::try_to_backfill(Milliseconds now, const Ticket& ticket) {
  if (!reservation_) {
    reservation_.emplace(queue_.front(), wait_ ? std::max(now, wait_->until) : now,
                         floor_.vacancies, floor_.runs, floor_.outages, floor_.placer);
    borrowers_.clear();
  }
  const bool ends_in_time = now + ticket.estimate <= reservation_->time();
  if (!ends_in_time &&
      (ticket.devices >= too_large_to_spare_ || !reservation_->might_spare(ticket.devices))) {
    return false;
  }
  std::optional<Decision> decision = decide(ticket);
  if (!decision) return false;
  const std::vector<Claim> claims =
      claims_of(decision->seating.nodes, ticket.devices, floor_.vacancies.task_size());
  if (ends_in_time) {
    reservation_->lend(claims);
    borrowers_.insert(ticket.job);
  } else if (!reservation_->try_to_spare(claims)) {
    too_large_to_spare_ = ticket.devices;
    return false;
  }
  start(now, ticket, *std::move(decision));
  return true;
}

std::optional<Scheduler::Decision> Scheduler::decide(const Ticket& ticket) {
  const auto begun = std::chrono::steady_clock::now();
  const Nanoseconds recalled = floor_.journal.time_recalled();
  std::optional<Seating> seating = floor_.placer.place(ticket.workload);
  if (!seating) return {};
  const std::chrono::nanoseconds taken = std::chrono::steady_clock::now() - begun;
  return Decision{*std::move(seating), taken.count() + floor_.journal.time_recalled() - recalled};
}

void Scheduler::start(Milliseconds now, const Ticket& ticket, Decision decision) {
  floor_.runs.start(now, ticket, std::move(decision.seating));
  JobOutcome& outcome = floor_.outcomes[ticket.job];
  if (outcome.requeues > 0) return;
  ++jobs_started_;
  const auto& [nodes, footprint] = floor_.runs[ticket.job].seating;
  outcome.start = now;
  outcome.nodes = nodes;
  outcome.pods = footprint.pods;
  outcome.cost = footprint.cost;
  outcome.cross_pod_bytes = footprint.cross_pod_bytes;
  outcome.uplink_load = floor_.uplinks.peak_load(footprint);
  outcome.decision = decision.latency;
}

}  // namespace podfit
