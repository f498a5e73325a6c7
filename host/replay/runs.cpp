#include "replay/runs.hpp"

#include <algorithm>

#include "core/ratio.hpp"
#include "core/saturating.hpp"

namespace podfit {

Runs::Runs(const ReplayOptions& options, Vacancies& vacancies, Uplinks& uplinks, Placer& placer,
           std::span<JobOutcome> outcomes)
    : options_(options),
      vacancies_(vacancies),
      uplinks_(uplinks),
      placer_(placer),
      outcomes_(outcomes),
      jobs_on_(options.failures ? vacancies.free().size() : 0) {}

void Runs::start(Milliseconds now, const Ticket& ticket, Seating seating) {
  std::vector<Claim> claims = claims_of(seating.nodes, ticket.devices, vacancies_.task_size());
  RunningJob& run = running_[ticket.job] = {.ticket = ticket,
                                            .seating = std::move(seating),
                                            .claims = std::move(claims),
                                            .due = now + ticket.estimate,
                                            .settled = now};
  const JobFootprint& footprint = run.seating.footprint;
  if (footprint.pods > 1)
    run.logged_iteration = run.iteration = placer_.ideal(ticket.workload).alone;
  vacancies_.take(run.claims);
  uplinks_.join(ticket.job, footprint);
  dues_.emplace(run.due, ticket.job);
  record_claims(now, run, 1);
  set_pace(now, run);
  set_paces_beside(now, footprint);
}

Ticket Runs::stop(Milliseconds now, int job) {
  RunningJob run = std::move(running_.extract(job).mapped());
  settle(now, run);
  vacancies_.give_back(run.claims);
  uplinks_.leave(job, run.seating.footprint);
  dues_.erase({run.due, job});
  ends_.erase({run.end, job});
  record_claims(now, run, -1);
  set_paces_beside(now, run.seating.footprint);
  run.ticket.estimate = std::max(run.due - now, run.ticket.work / kLoggedPerMillisecond);
  return run.ticket;
}

void Runs::settle(Milliseconds now, RunningJob& run) {
  const Milliseconds elapsed = now - std::exchange(run.settled, now);
  const LoggedTime at_pace = times_ratio(saturating_multiply(elapsed, kLoggedPerMillisecond),
                                         run.logged_iteration, run.iteration);
  const LoggedTime done = now >= run.end ? run.ticket.work : std::min(at_pace, run.ticket.work);
  run.ticket.work -= done;

  JobOutcome& outcome = outcomes_[run.ticket.job];
  outcome.held += elapsed;
  outcome.end = now;
  const double iterations =
      1e3 * static_cast<double>(done) / static_cast<double>(run.logged_iteration);
  outcome.lifetime_bytes += iterations * static_cast<double>(run.seating.footprint.cross_pod_bytes);
}

/// The run must be settled.
void Runs::set_pace(Milliseconds now, RunningJob& run) {
  if (options_.slowdown) {
    run.iteration = std::max(run.logged_iteration, uplinks_.iteration(run.seating.footprint, true));
  }
  const LoggedTime left = times_ratio(run.ticket.work, run.iteration, run.logged_iteration);
  ends_.erase({run.end, run.ticket.job});
  run.end = now + (left + kLoggedPerMillisecond - 1) / kLoggedPerMillisecond;
  ends_.emplace(run.end, run.ticket.job);
}

void Runs::set_paces_beside(Milliseconds now, const JobFootprint& footprint) {
  if (!options_.slowdown) return;
  for (const int job : uplinks_.jobs_beside(footprint)) {
    RunningJob& run = running_.at(job);
    settle(now, run);
    set_pace(now, run);
  }
}

void Runs::record_claims(Milliseconds now, const RunningJob& run, int sign) {
  const int job = run.ticket.job;
  devices_held_ += std::int64_t{sign} * run.ticket.devices;
  for (const auto& [node, devices] : run.claims) {
    if (options_.on_change) options_.on_change({now, job, node, sign * devices});
    if (!options_.failures) continue;
    std::vector<int>& jobs = jobs_on_[vacancies_.number(node)];
    if (sign > 0) {
      jobs.push_back(job);
    } else {
      std::erase(jobs, job);
    }
  }
}

}  // namespace podfit
