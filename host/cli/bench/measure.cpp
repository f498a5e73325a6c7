#include "cli/bench/measure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <limits>
#include <map>
#include <tuple>
#include <utility>

#include "cli/bench/machine.hpp"
#include "core/text.hpp"
#include "core/with_context.hpp"
#include "podfit/bound.hpp"
#include "podfit/evaluate.hpp"

namespace podfit::detail::cli {
namespace {

std::optional<double> quotient(Cost cost, Cost base) {
  if (cost == base) return 1;
  if (cost == 0) return std::nullopt;
  if (base == 0) return std::numeric_limits<double>::infinity();
  return static_cast<double>(cost) / static_cast<double>(base);
}

Timing timing_of(std::vector<double> times, double startup_ms = 0) {
  std::ranges::sort(times);
  const std::size_t runs = times.size();
  return {(times[(runs - 1) / 2] + times[runs / 2]) / 2, times.front(), static_cast<int>(runs),
          startup_ms};
}

bool is_emulated(const SearchReport& report) {
  return report.device.starts_with("ptxsim");
}

bool is_cancelled(const Schedule& schedule) {
  return schedule.cancel != nullptr && *schedule.cancel;
}

/// Measures methods on one case, and holds them to one another's answers.
class CaseRunner {
 public:
  CaseRunner(const BenchInputs& inputs, const Schedule& schedule, CaseResult& result)
      : inputs_(inputs), schedule_(schedule), result_(result) {}

  /// A job that does not fit has no bound.
  void add_bound() {
    using Clock = std::chrono::steady_clock;
    std::vector<double> times;
    try {
      while (std::ssize(times) < schedule_.repeats) {
        const Clock::time_point start = Clock::now();
        result_.lower_bound = lower_bound(inputs_.cluster, inputs_.job);
        times.push_back(std::chrono::duration<double, std::milli>(Clock::now() - start).count());
      }
      result_.bound_ms = timing_of(std::move(times)).median_ms;
    } catch (const NoFitError&) {
      return;
    }
    if (result_.best_known && result_.best_known < result_.lower_bound) {
      throw InputError(
          fmt::format("its best_known, {}, is impossible: no placement costs less than {}",
                      *result_.best_known, *result_.lower_bound));
    }
  }

  void add(const Method& method) {
    try {
      if (const auto measured = run(method)) result_.measurements.push_back(*measured);
    } catch (const WouldWaitError&) {
      result_.measurements.push_back({&method, Verdict::kWouldWait});
    } catch (const NoFitError&) {
      result_.measurements.push_back({&method, Verdict::kNoFit});
    }
  }

 private:
  struct FirstAnswer {
    const Method* method;
    Placement placement;
  };

  /// The solver is new, so that the buffers of other measurements do not count towards the peak.
  std::optional<Measurement> run(const Method& method) {
    const int warmups = method.is_repeatable ? schedule_.warmups : 0;
    const int repeats = method.is_repeatable ? schedule_.repeats : 1;
    const PeakMemory peak;
    Solver solver(schedule_.threads);
    Measurement measured{&method};
    std::vector<double> times;
    double startup_ms = 0;
    for (int turn = 0; turn < warmups + repeats; ++turn) {
      const MethodAnswer answer = method.place(solver, inputs_);
      if (is_cancelled(schedule_)) return std::nullopt;
      if (turn == 0) {
        if (method.is_in_process) measured.peak_bytes = peak.bytes();
        check(method, answer.result);
        measured.cost = answer.result.cost;
        add_estimate(answer.result.placement, measured);
        measured.is_proven = answer.is_proven || measured.cost == result_.lower_bound;
      }
      if (method.is_repeatable) check_agreement(method, answer.result.placement);
      measured.report = answer.result.report;
      if (is_emulated(measured.report)) return measured;
      startup_ms += measured.report.startup_ms;
      if (turn >= warmups) times.push_back(measured.report.solve_ms);
    }
    measured.timing = timing_of(std::move(times), startup_ms);
    return measured;
  }

  void add_estimate(const Placement& placement, Measurement& measured) const {
    measured.estimate = estimate_time(inputs_.cluster, inputs_.job, placement, inputs_.time_model);
    std::vector<UplinkLoad>& uplinks = measured.estimate.uplinks;
    if (uplinks.empty()) return;
    uplinks = std::vector{uplinks.front()};
    measured.busiest_uplink = name_of(inputs_.cluster, uplinks.front());
  }

  [[noreturn]] void fail(const Method& method, std::string_view fault) const {
    throw Error(fmt::format("{}: {} {}", printable(result_.name), method.label(), fault));
  }

  void check(const Method& method, const PlaceResult& placed) const {
    Cost recount = 0;
    try {
      recount = evaluate(inputs_.cluster, inputs_.job, placed.placement).traffic.cost;
    } catch (const InputError& error) {
      fail(method, fmt::format("gave an infeasible placement: {}", error.what()));
    }
    if (recount != placed.cost) {
      fail(method, fmt::format("reports a cost of {}, but it is {}", placed.cost, recount));
    }
    if (recount < result_.lower_bound.value_or(0)) {
      fail(method, fmt::format("costs {}, below the bound of {}", recount, *result_.lower_bound));
    }
  }

  void check_agreement(const Method& method, const Placement& placement) {
    const auto [entry, is_new] =
        first_answers_.try_emplace({method.policy, method.effort, method.objective});
    FirstAnswer& first = entry->second;
    if (is_new) first = {&method, placement};
    if (first.placement == placement) return;
    fail(method, first.method == &method
                     ? "gave another placement when it ran again"
                     : fmt::format("and {} give different placements", first.method->label()));
  }

  const BenchInputs& inputs_;
  const Schedule& schedule_;
  CaseResult& result_;
  std::map<std::tuple<std::string, std::string, Objective>, FirstAnswer> first_answers_;
};

}  // namespace

std::optional<double> CaseResult::ratio(const Measurement& measurement) const {
  if (measurement.verdict != Verdict::kPlaced) return std::nullopt;
  Cost lowest = measurement.cost;
  for (const Measurement& other : measurements) {
    if (other.verdict == Verdict::kPlaced) lowest = std::min(lowest, other.cost);
  }
  return quotient(measurement.cost, best_known.value_or(lowest));
}

std::optional<double> CaseResult::over_bound(const Measurement& measurement) const {
  if (measurement.verdict != Verdict::kPlaced || !lower_bound) return std::nullopt;
  return quotient(measurement.cost, *lower_bound);
}

std::optional<bool> CaseResult::is_above_a_baseline(const Measurement& measurement) const {
  if (measurement.verdict != Verdict::kPlaced) return std::nullopt;
  std::optional<bool> is_above;
  for (const Measurement& other : measurements) {
    if (other.method->is_baseline && other.verdict == Verdict::kPlaced)
      is_above = is_above.value_or(false) || other.cost < measurement.cost;
  }
  return is_above;
}

std::optional<double> CaseResult::time_ratio(const Measurement& measurement) const {
  if (measurement.verdict != Verdict::kPlaced) return std::nullopt;
  Nanoseconds least = measurement.estimate.communication;
  for (const Measurement& other : measurements) {
    if (other.verdict == Verdict::kPlaced) least = std::min(least, other.estimate.communication);
  }
  return quotient(measurement.estimate.communication, least);
}

void measure(std::span<const BenchCase> cases, std::span<const Method> methods,
             const Schedule& schedule, std::vector<CaseResult>& results) {
  for (const BenchCase& next : cases) {
    if (is_cancelled(schedule)) return;
    BenchInputs inputs = next.load();
    if (schedule.on_load) schedule.on_load(inputs);
    if (inputs.time_model.hardware.aggregation) inputs.job = aggregated(std::move(inputs.job));
    results.push_back({next.name, inputs.job.ranks, next.best_known, next.has_reference_file});
    results.back().hardware = inputs.time_model.hardware;
    CaseRunner runner(inputs, schedule, results.back());
    with_context(printable(next.name), [&] {
      runner.add_bound();
      for (const Method& method : methods) {
        if (is_cancelled(schedule)) return;
        if (schedule.on_start) schedule.on_start(next, method);
        runner.add(method);
      }
    });
  }
}

}  // namespace podfit::detail::cli
