#include <fmt/format.h>

#include <cmath>
#include <span>
#include <string_view>
#include <vector>

#include "cli/result_tables.hpp"
#include "cli/table.hpp"
#include "core/text.hpp"
#include "formats/hostlist.hpp"
#include "report/words.hpp"

namespace podfit::detail::cli {
namespace {

/// With one tier, its column would only repeat the one before it.
Row traffic_row(std::string name, const TrafficSplit& traffic) {
  Row row = {std::move(name), format_bytes(traffic.total()), format_bytes(traffic.between_pods())};
  if (traffic.by_tier.size() > 1) {
    for (const Bytes bytes : traffic.by_tier) row.push_back(format_bytes(bytes));
  }
  return row;
}

std::string traffic_table(const Cluster& cluster, const Evaluation& evaluation) {
  Row header = {"Traffic", "Per iteration", "Between Pods"};
  if (cluster.tiers().size() > 1) {
    for (const Tier& tier : cluster.tiers()) {
      header.push_back(fmt::format("{} (x{})", tier.name, tier.cost));
    }
  }
  header.emplace_back("Groups split");
  std::vector<Row> rows = {header};
  for (const KindEvaluation& kind : evaluation.kinds) {
    rows.push_back(traffic_row(kind.name, kind.traffic));
    rows.back().push_back(with_commas(kind.groups_split) + " of " + with_commas(kind.groups));
  }
  rows.push_back(traffic_row("total", evaluation.traffic));
  return format_table(std::move(rows));
}

std::string used_line(const report::Evaluated& evaluated) {
  const Cluster& cluster = evaluated.cluster;
  const Evaluation& evaluation = evaluated.evaluation;
  std::vector<std::string> items = {counted(evaluation.nodes_used, "node"),
                                    with_commas(evaluation.domains_used[0]) + " of " +
                                        counted(std::ssize(cluster.pods()), "Pod")};
  for (std::size_t tier = 1; tier < cluster.tiers().size(); ++tier) {
    items.push_back(counted(evaluation.domains_used[tier], cluster.tiers()[tier].name + " domain"));
  }
  const Remembered remembered = evaluated.all_remembered();
  if (!remembered.partition.empty()) items.push_back("partition " + remembered.partition);
  if (!remembered.gpu_model.empty()) items.push_back("GPU model " + remembered.gpu_model);
  return labelled("Uses", items);
}

std::string overview(const report::Evaluated& evaluated) {
  return fmt::format("{}{}\n{}\n{}{}", job_line(evaluated.job), used_line(evaluated),
                     traffic_table(evaluated.cluster, evaluated.evaluation),
                     evaluated.time ? estimate_text(evaluated.cluster, *evaluated.time) : "",
                     labelled("Cost", {with_commas(evaluated.evaluation.traffic.cost)}));
}

std::string overview(const report::Scheduled& scheduled) {
  const report::Evaluated& evaluated = scheduled.evaluated;
  if (scheduled.slots.empty()) return overview(evaluated);
  return fmt::format("{}{}\n{}\n{}{}", job_line(evaluated.job), used_line(evaluated),
                     traffic_table(evaluated.cluster, evaluated.evaluation),
                     schedule_text(scheduled),
                     labelled("Cost", {with_commas(evaluated.evaluation.traffic.cost)}));
}

std::string percent_text(double percent) {
  return percent < 0.05 ? "under 0.1%" : fmt::format("{:.1f}%", percent);
}

std::string best_fit_line(const report::Placed& placed) {
  const Cost cost = placed.evaluated.evaluation.traffic.cost;
  const Cost best_fit = placed.best_fit_cost;
  std::vector<std::string> items = {with_commas(best_fit)};
  if (cost == best_fit) {
    items.emplace_back("the same");
  } else if (best_fit > 0) {
    const double change =
        100 * static_cast<double>(cost - best_fit) / static_cast<double>(best_fit);
    const bool rounds_to_all = cost > 0 && change < -99.9;
    items.push_back(fmt::format("so this placement {} {}", change < 0 ? "saves" : "adds",
                                rounds_to_all ? "over 99.9%" : percent_text(std::abs(change))));
  }
  return labelled("Best-Fit", items);
}

/// What bytes were given up for.
std::string trade_line(const report::Placed& placed) {
  if (!placed.for_bytes || !placed.evaluated.time) return "";
  const ForBytes& before = *placed.for_bytes;
  if (!before.is_compared) {
    return labelled("Trade",
                    {"objective bytes", "as the search ended before the baselines were timed"});
  }
  const auto excess = [&](Nanoseconds time, Nanoseconds base) {
    return percent_text(100 * static_cast<double>(before.iteration - time) /
                        static_cast<double>(std::max<Nanoseconds>(base, 1)));
  };
  const Nanoseconds iteration = placed.evaluated.time->estimate.iteration;
  if (iteration >= before.iteration) {
    if (placed.objective != Objective::kTime) return "";
    return labelled("Trade", {"no shorter estimate was found that is worth its bytes"});
  }
  // A search for time can come upon fewer bytes too.
  const bool were_fewest = before.cost <= placed.evaluated.evaluation.traffic.cost;
  std::vector<std::string> items = {
      fmt::format("the iteration is {} shorter than for {}", excess(iteration, before.iteration),
                  were_fewest ? "fewest bytes" : "the bytes found first"),
      "which cost " + with_commas(before.cost)};
  if (const auto& baseline = before.lost_to) {
    items.push_back(fmt::format("and were {} slower than {}",
                                excess(baseline->iteration, baseline->iteration),
                                report::option_word(baseline->policy)));
  }
  return labelled("Trade", items);
}

/// Rounds up, so that "at most" stays true.
std::string bound_line(const report::Placed& placed) {
  const Cost cost = placed.evaluated.evaluation.traffic.cost;
  const Cost bound = placed.lower_bound;
  std::string meaning = "which says nothing about this placement";
  if (cost == bound) {
    meaning = "so this placement is optimal between Pods";
  } else if (bound > 0) {
    const double excess = static_cast<double>(cost - bound) / static_cast<double>(bound);
    meaning = excess < 1 ? fmt::format("so this placement is at most {:.1f}% above the optimum",
                                       std::ceil(1000 * excess) / 10)
                         : fmt::format("so this placement costs at most {:.1f} times the optimum",
                                       1 + std::ceil(10 * excess) / 10);
  }
  return labelled("Bound", {with_commas(bound), meaning});
}

std::string time_text(double milliseconds) {
  return milliseconds < 1000 ? fmt::format("{:.2f} ms", milliseconds)
                             : fmt::format("{:.2f} s", milliseconds / 1000);
}

std::string search_line(const SearchOptions& options, const SearchReport& report,
                        std::string_view own_policy = {}) {
  const std::string_view policy =
      own_policy.empty() ? report::option_word(options.policy) : own_policy;
  std::vector<std::string> items = {time_text(report.solve_ms), fmt::format("policy {}", policy)};
  if (options.effort && options.policy == Policy::kSearch) {
    items.push_back(fmt::format("effort {}", report::option_word(*options.effort)));
  }
  if (report.rounds > 0) items.push_back(counted(report.rounds, "round"));
  if (report.cancelled) items.emplace_back("interrupted");
  if (report.startup_ms > 0) items.push_back(time_text(report.startup_ms) + " more to start CUDA");
  return labelled("Time", items);
}

std::string backend_line(const SearchReport& report) {
  std::vector<std::string> items = {
      fmt::format("{} ({})", report::option_word(report.backend), report.device)};
  if (report.backend != Backend::kCuda) items.push_back(counted(report.threads, "thread"));
  if (!report.backend_reason.empty()) items.push_back("not the GPU: " + report.backend_reason);
  return labelled("Back end", items);
}

std::string places_line(const std::vector<int>& assignment) {
  constexpr std::size_t kMostShown = 256;
  std::vector<std::string> places;
  if (assignment.size() > kMostShown) {
    places.emplace_back("too many to show; --out FILE or --format json lists them");
  } else {
    for (const int place : assignment) places.push_back(std::to_string(place));
  }
  return labelled("Places", places);
}

/// Hostlists in rank order, such as "a[01-02] x2" for two nodes with two tasks each.
std::vector<std::string> node_runs(const Cluster& cluster, std::span<const NodeId> nodes) {
  std::vector<std::string_view> names;
  std::vector<int> tasks;  // in a row, on each of `names`
  for (std::size_t task = 0; task < nodes.size(); ++task) {
    if (task == 0 || nodes[task] != nodes[task - 1]) {
      names.emplace_back(cluster.node(nodes[task]).name);
      tasks.push_back(0);
    }
    ++tasks.back();
  }
  std::vector<std::string> runs;
  for (std::size_t first = 0, last = 0; first < names.size(); first = last) {
    while (last < names.size() && tasks[last] == tasks[first]) ++last;
    runs.push_back(formats::compress_hostlist(std::span(names).subspan(first, last - first)));
    if (tasks[first] > 1) runs.back() += fmt::format(" x{}", tasks[first]);
  }
  return runs;
}

/// Only where that takes no more than a line or two.
std::string nodes_line(const report::Evaluated& evaluated) {
  const std::span<const NodeId> nodes = evaluated.placement.nodes;
  const auto line_of = [&](std::size_t tasks) {
    return labelled("Nodes",
                    node_runs(evaluated.cluster, nodes.first(std::min(tasks, nodes.size()))));
  };
  // The start of a huge job nearly always shows that all of it is far too long.
  constexpr std::size_t kFirstTasks = 1024;
  if (line_of(kFirstTasks).size() <= 8 * kLineWidth) {
    if (std::string line = line_of(nodes.size()); line.size() <= 2 * kLineWidth) return line;
  }
  return labelled("Nodes", {"too many to show; --out FILE or --format json lists them"});
}

}  // namespace

std::string to_table(const report::Evaluated& evaluated) {
  return overview(evaluated) + assumed_lines(evaluated.job);
}

std::string to_table(const report::Placed& placed) {
  return overview(placed.evaluated) + bound_line(placed) + best_fit_line(placed) +
         (placed.in_turn_cost ? labelled("In turn", {with_commas(*placed.in_turn_cost)}) : "") +
         trade_line(placed) + search_line(placed.options, placed.report) +
         backend_line(placed.report) + nodes_line(placed.evaluated) +
         assumed_lines(placed.evaluated.job);
}

std::string to_table(const report::Scheduled& scheduled) {
  return overview(scheduled) + assumed_lines(scheduled.evaluated.job);
}

std::string to_table(const report::Designed& designed) {
  const auto& [scheduled, request, result] = designed;
  return overview(scheduled) + baselines_line(result) +
         search_line(request.options, result.report, report::policy_word(request)) +
         backend_line(result.report) + nodes_line(scheduled.evaluated) +
         assumed_lines(scheduled.evaluated.job);
}

std::string to_table(const report::JointlyPlaced& placed) {
  std::vector<Row> rows = {{"Job", "Nodes", "Pods", "Between Pods", "Cost"}};
  for (std::size_t tenant = 0; const report::Evaluated& job : placed.jobs) {
    const Evaluation& evaluation = job.evaluation;
    rows.push_back({placed.names[tenant++], with_commas(evaluation.nodes_used),
                    with_commas(evaluation.domains_used.front()),
                    format_bytes(evaluation.traffic.between_pods()),
                    with_commas(evaluation.traffic.cost)});
  }
  const JointResult& result = placed.result;
  const std::string in_turn =
      result.one_by_one_cost ? with_commas(*result.one_by_one_cost) : "no fit, or cut short";
  return format_table(std::move(rows)) + "\n" + labelled("Cost", {with_commas(result.cost)}) +
         labelled("In turn", {in_turn, "if they are placed one by one, largest first"}) +
         search_line(placed.options, result.report) + backend_line(result.report) +
         labelled("Nodes", {"--out FILE or --format json lists them"});
}

std::string to_table(const report::Solved& solved) {
  const auto& [problem, options, result] = solved;
  return labelled("Problem", {counted(problem.items, "item"), counted(problem.places(), "place"),
                              counted(std::ssize(problem.flows), "flow")}) +
         labelled("Cost", {with_commas(result.cost)}) + search_line(options, result.report) +
         backend_line(result.report) + places_line(result.assignment);
}

}  // namespace podfit::detail::cli
