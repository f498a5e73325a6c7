#pragma once

#include <span>

#include "podfit/replay.hpp"
#include "replay/outages.hpp"
#include "replay/placer.hpp"
#include "replay/runs.hpp"

namespace podfit {

/// What the parts of a replay share.
struct Floor {
  /// All must outlive this.
  Floor(Solver& solver, const Cluster& cluster, const ReplayOptions& options, Journal& answers,
        ReplayResult& result)
      : journal(answers),
        outcomes(result.jobs),
        vacancies(cluster),
        uplinks(cluster, options.hardware),
        placer(solver, options, result.workloads, vacancies, uplinks, journal),
        runs(options, vacancies, uplinks, placer, outcomes),
        outages(options.failures, options.search.seed, vacancies) {}

  Journal& journal;
  std::span<JobOutcome> outcomes;
  Vacancies vacancies;
  Uplinks uplinks;
  Placer placer;
  Runs runs;
  Outages outages;
};

}  // namespace podfit
