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
  note_new_head();
}

void Scheduler::note_new_head() {
  patience_ends_.reset();
  reservation_.reset();
}

void Scheduler::note_change(std::optional<int> job) {
  if (!job || borrowers_.erase(*job) == 0) reservation_.reset();
}

void Scheduler::run(Milliseconds now) {
  while (!queue_.empty() && try_head(now)) {
    queue_.pop_front();
    note_new_head();
  }
  if (options_.queueing == Queueing::kBackfill && queue_.size() > 1) backfill(now);
}

bool Scheduler::try_head(Milliseconds now) {
  const Ticket& head = queue_.front();
  if (head.devices > floor_.vacancies.largest_job()) return false;
  const Milliseconds until = patience_ends_.value_or(now + options_.patience);
  const bool is_choosy = now < until && may_be_choosy(head);
  std::optional<Decision> decision = decide(head, is_choosy);
  if (decision) {
    start(now, head, *std::move(decision));
  } else if (is_choosy && !patience_ends_ && has_only_poor_places(head)) {
    patience_ends_ = until;
    reservation_.reset();
  }
  return decision.has_value();
}

bool Scheduler::may_be_choosy(const Ticket& ticket) const {
  // On an idle cluster nothing better can come, and a job that failed has waited once already.
  return options_.patience > 0 && !floor_.runs.empty() && floor_.outcomes[ticket.job].requeues == 0;
}

bool Scheduler::has_only_poor_places(const Ticket& ticket) const {
  const auto found = poor_at_.find(ticket.workload);
  return found != poor_at_.end() && found->second == floor_.vacancies.gains_for(ticket.devices);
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
    reservation_.emplace(queue_.front(), std::max(now, patience_ends_.value_or(now)),
                         floor_.vacancies, floor_.runs, floor_.outages, floor_.placer);
    borrowers_.clear();
  }
  const bool ends_in_time = now + ticket.estimate <= reservation_->time();
  if (!ends_in_time &&
      (ticket.devices >= too_large_to_spare_ || !reservation_->might_spare(ticket.devices))) {
    return false;
  }
  std::optional<Decision> decision = decide(ticket, may_be_choosy(ticket));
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

std::optional<Scheduler::Decision> Scheduler::decide(const Ticket& ticket, bool is_choosy) {
  if (is_choosy && has_only_poor_places(ticket)) return {};
  const auto begun = std::chrono::steady_clock::now();
  const Nanoseconds recalled = floor_.journal.time_recalled();
  std::optional<Seating> seating = floor_.placer.place(ticket.workload);
  if (!seating) return {};
  if (const Cost cost = seating->footprint.cost; is_choosy && cost > 0) {
    const Cost ideal = floor_.placer.ideal(ticket.workload).cost;
    if (cost - ideal > ideal / kPatienceTolerance) {
      poor_at_[ticket.workload] = floor_.vacancies.gains_for(ticket.devices);
      return {};
    }
  }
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
