#pragma once

#include <optional>
#include <string>
#include <vector>

#include "podfit/circuits.hpp"
#include "podfit/cluster.hpp"
#include "podfit/job.hpp"
#include "podfit/model.hpp"
#include "podfit/placement.hpp"
#include "podfit/timing.hpp"
#include "podfit/types.hpp"

namespace podfit {
#pragma GCC visibility push(default)

/// What a report shows beside the placement. It leaves out whatever is unset.
struct ReportDetails {
  /// The model and layout that the job was derived from, which give the stages and replicas.
  std::optional<ModelJob> model;
  std::optional<Cost> best_fit_cost;
  std::optional<Cost> lower_bound;
  /// What an estimate of communication time assumes.
  std::optional<TimeModel> time_model;
  /// A schedule of optical circuits. It is drawn and timed in place of the estimate.
  std::vector<CircuitSlot> slots = {};
};

/// The report of docs/commands.md: one HTML file that makes no request. The same inputs give the
/// same bytes. Throws InputError as `evaluate` does.
[[nodiscard]] std::string html_report(const Cluster& cluster, const Job& job,
                                      const Placement& placement,
                                      const ReportDetails& details = {});

#pragma GCC visibility pop
}  // namespace podfit
