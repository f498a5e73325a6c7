#include <nlohmann/json.hpp>

#include <cmath>

#include "cli/bench/findings.hpp"
#include "formats/csv.hpp"
#include "formats/hardware_json.hpp"
#include "formats/native.hpp"
#include "report/words.hpp"

namespace podfit::detail::cli {
namespace {

using Json = nlohmann::ordered_json;

template <typename Value>
Json only_if(bool is_known, const Value& value) {
  return is_known ? Json(value) : Json();
}

Json whole(std::optional<std::int64_t> number) {
  return only_if(number.has_value(), number.value_or(0));
}

Json rounded(std::optional<double> number) {
  return only_if(number.has_value(), std::round(number.value_or(0) * 1e6) / 1e6);
}

Json names_of(const Method& method) {
  return {{"method", method.label()},
          {"policy", method.policy},
          {"effort", only_if(!method.effort.empty(), method.effort)},
          {"backend", only_if(!method.backend.empty(), method.backend)}};
}

Json seconds_by_kind(const TimeEstimate& estimate) {
  Json seconds = Json::object();
  for (const KindTime& kind : estimate.kinds) seconds[kind.name] = to_seconds(kind.time);
  return seconds;
}

Json record_of(const CaseResult& result, const Measurement& measured) {
  const bool is_placed = measured.verdict == Verdict::kPlaced;
  const bool is_timed = measured.timing.has_value();
  const Timing timing = measured.timing.value_or(Timing());
  Json record;
  record["case"] = result.name;
  record["ranks"] = result.ranks;
  record.update(names_of(*measured.method));
  record["status"] = verdict_words(measured.verdict);
  record["cost"] = only_if(is_placed, measured.cost);
  record["best_known"] = whole(result.best_known);
  record["ratio"] = rounded(result.ratio(measured));
  record["lower_bound"] = whole(result.lower_bound);
  record["proven"] = only_if(is_placed, measured.is_proven);
  record["median_ms"] = only_if(is_timed, rounded(timing.median_ms));
  record["least_ms"] = only_if(is_timed, rounded(timing.least_ms));
  record["startup_ms"] = only_if(is_timed, rounded(timing.startup_ms));
  record["bound_ms"] = rounded(result.bound_ms);
  record["repeats"] = only_if(is_timed, timing.runs);
  record["peak_bytes"] = whole(measured.peak_bytes);
  record["rounds"] = only_if(is_placed, measured.report.rounds);
  record["iterations"] = only_if(is_placed, measured.report.iterations);
  record["threads"] = only_if(is_placed, measured.report.threads);
  record["device"] = only_if(is_placed, measured.report.device);
  record["objective"] = report::option_word(measured.method->objective);
  record["hardware"] = result.hardware.name;
  record["estimated_seconds"] = only_if(is_placed, to_seconds(measured.estimate.communication));
  record["estimate_ratio"] = rounded(result.time_ratio(measured));
  record["estimated_seconds_by_kind"] = only_if(is_placed, seconds_by_kind(measured.estimate));
  const std::vector<UplinkLoad>& uplinks = measured.estimate.uplinks;
  record["busiest_uplink"] = only_if(!uplinks.empty(), measured.busiest_uplink);
  record["busiest_uplink_seconds"] = uplinks.empty() ? Json() : Json(to_seconds(uplinks[0].time));
  return record;
}

Json record_of(const MethodSummary& summary) {
  Json record = names_of(*summary.method);
  record["placed"] = summary.placed;
  record["would_wait"] = summary.would_wait;
  record["does_not_fit"] = summary.no_fit;
  record["ratio"] = rounded(summary.ratio.value());
  record["worst_ratio"] = rounded(summary.worst_ratio);
  record["over_bound"] = rounded(summary.over_bound.value());
  record["median_ms"] = rounded(summary.median_ms.value());
  record["objective"] = report::option_word(summary.method->objective);
  record["estimate_ratio"] = rounded(summary.time_ratio.value());
  record["worst_case"] = only_if(summary.worst_ratio.has_value(), summary.worst_case);
  record["above_a_baseline"] = whole(summary.losses);
  return record;
}

Json record_of(const Machine& machine) {
  return {{"podfit", machine.podfit_version},
          {"compiler", machine.compiler},
          {"system", machine.system},
          {"cpu", machine.cpu},
          {"cores", machine.cores},
          {"memory_bytes", machine.memory_bytes},
          {"date", machine.date}};
}

Json records_of(std::span<const CaseResult> results) {
  Json records = Json::array();
  for (const CaseResult& result : results) {
    for (const Measurement& measured : result.measurements) {
      records.push_back(record_of(result, measured));
    }
  }
  return records;
}

std::string cell_of(const Json& value) {
  if (value.is_null()) return "";
  return value.is_string() ? value.get<std::string>()
                           : value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

std::string_view verdict_words(Verdict verdict) {
  if (verdict == Verdict::kPlaced) return "placed";
  return verdict == Verdict::kWouldWait ? "would wait" : "does not fit";
}

std::string findings_csv(const Findings& found) {
  std::string text;
  for (Json& record : records_of(found.results)) {
    record.update(record_of(found.machine));
    std::vector<std::string> keys;
    std::vector<std::string> cells;
    for (const auto& [key, value] : record.items()) {
      keys.push_back(key);
      cells.push_back(cell_of(value));
    }
    if (text.empty()) text = formats::csv_line(keys);
    text += formats::csv_line(cells);
  }
  return text;
}

std::string findings_json(const Findings& found) {
  const auto& [machine, results, is_complete] = found;
  Json document;
  document["version"] = formats::kFileVersion;
  document["machine"] = record_of(machine);
  document["hardware"] = formats::hardware_json(results.front().hardware);
  document["complete"] = is_complete;
  document["summary"] = Json::array();
  for (const MethodSummary& summary : summarise(results)) {
    document["summary"].push_back(record_of(summary));
  }
  document["rows"] = records_of(results);
  return document.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace podfit::detail::cli
