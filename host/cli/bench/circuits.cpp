#include "cli/bench/circuits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "cli/bench/findings.hpp"
#include "cli/table.hpp"
#include "formats/csv.hpp"
#include "podfit/circuits.hpp"
#include "report/words.hpp"
#include "requests/time_model.hpp"

namespace podfit::detail::cli {
namespace {

std::string baseline_key(std::string_view name) {
  return fmt::format("{}_seconds", name);
}

}  // namespace

report::Json measure_circuits(Solver& solver, const BenchInputs& inputs,
                              const CallOptions& options) {
  const SearchOptions& search = options.search;
  const TimeModel model = requests::time_model(options, inputs.time_model.schedule.model);
  const CircuitResult result =
      solver.design_circuits({&inputs.cluster, &inputs.job, search, model});
  const CircuitTimes times =
      time_on_circuits(inputs.cluster, inputs.job, result.placement, result.slots, model);
  const auto is_quicker = [&](const auto& time) { return time && *time < times.iteration; };
  if (times.iteration != result.times.iteration ||
      std::ranges::any_of(result.baselines, is_quicker))
    throw Error(inputs.name + ": the schedule is mistimed, or slower than a baseline");

  report::Json row = {{"case", inputs.name},
                      {"effort", search.effort ? report::option_word(*search.effort) : "limited"},
                      {"backend", report::option_word(search.backend)},
                      {"slots", result.slots.size()},
                      {"iteration_seconds", to_seconds(times.iteration)},
                      {"late_seconds", to_seconds(times.late)},
                      {"lower_bound_seconds", to_seconds(times.least)}};
  for (std::size_t rule = 0; const auto& time : result.baselines) {
    row[baseline_key(kCircuitBaselineNames[rule++])] =
        time ? report::Json(to_seconds(*time)) : report::Json();
  }
  row["solve_ms"] = result.report.solve_ms;
  return row;
}

std::string circuit_rows_table(const CircuitFindings& found) {
  const auto ratio_text = [](std::optional<double> ratio) {
    return ratio ? fmt::format("{:.2f}", *ratio) : "-";
  };
  std::vector<Row> lines = {{"Case", "Method", "Slots", "Iteration", "Bound"}};
  for (const std::string_view name : kCircuitBaselineNames) lines.front().emplace_back(name);
  std::map<std::string, std::array<GeometricMean, kCircuitBaselineNames.size()>> means;
  for (const report::Json& row : found.rows) {
    const Method method{.effort = row["effort"].get<std::string>(),
                        .backend = row["backend"].get<std::string>()};
    const double seconds = row["iteration_seconds"].get<double>();
    Row& line =
        lines.emplace_back(Row{row["case"].get<std::string>(), method.label(), row["slots"].dump(),
                               fmt::format("{:.3f} s", seconds),
                               fmt::format("{:.3f} s", row["lower_bound_seconds"].get<double>())});
    for (std::size_t rule = 0; rule < kCircuitBaselineNames.size(); ++rule) {
      const report::Json& baseline = row[baseline_key(kCircuitBaselineNames[rule])];
      std::optional<double> gain;
      if (!baseline.is_null() && seconds > 0) gain = baseline.get<double>() / seconds;
      means[method.label()][rule].add(gain);
      line.push_back(ratio_text(gain));
    }
  }
  for (const auto& [label, gains] : means) {
    Row& line = lines.emplace_back(Row{"Geometric mean", label, "", "", ""});
    for (const GeometricMean& gain : gains) line.push_back(ratio_text(gain.value()));
  }
  return format_table(std::move(lines)) +
         "\nTimes are simulated. Under each baseline is the speed-up over it.\n";
}

std::string circuit_rows_csv(const CircuitFindings& found) {
  Row header;
  for (const auto& [key, value] : found.rows.front().items()) header.push_back(key);
  std::string text = formats::csv_line(header);
  for (const report::Json& row : found.rows) {
    Row cells(row.size());
    for (std::size_t column = 0; const report::Json& value : row) {
      if (value.is_string()) cells[column] = value.get<std::string>();
      if (value.is_number()) cells[column] = value.dump();
      ++column;
    }
    text += formats::csv_line(cells);
  }
  return text;
}

std::string circuit_rows_json(const CircuitFindings& found) {
  return report::to_text({{"complete", found.is_complete}, {"rows", found.rows}});
}

}  // namespace podfit::detail::cli
