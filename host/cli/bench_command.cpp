#include "cli/bench_command.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <exception>
#include <filesystem>
#include <ostream>

#include "cli/bench/circuits.hpp"
#include "cli/bench/findings.hpp"
#include "cli/call_flags.hpp"
#include "cli/interrupt.hpp"
#include "cli/progress.hpp"
#include "core/text.hpp"
#include "core/with_context.hpp"
#include "formats/folder.hpp"
#include "podfit/error.hpp"
#include "podfit/files.hpp"
#include "podfit/place_for_time.hpp"
#include "report/words.hpp"
#include "requests/run.hpp"
#include "requests/time_model.hpp"

namespace podfit::detail::cli {
namespace {

constexpr int kMostRuns = 100'000;

using Writer = std::string (*)(const Findings&);
constexpr Choice<Writer> kFormats[] = {
    {"table", findings_table}, {"csv", findings_csv}, {"json", findings_json}};
constexpr Choice<Writer> kFiles[] = {{"results.csv", findings_csv},
                                     {"results.json", findings_json},
                                     {"cost-time.svg", cost_against_time_svg},
                                     {"time-size.svg", time_against_size_svg}};

std::optional<std::filesystem::path> prepare_folder(const Arguments& arguments) {
  std::optional<std::filesystem::path> folder = arguments.text("out");
  if (!folder) return std::nullopt;
  with_context("--out", [&] { formats::make_folder(*folder); });
  for (const Choice<Writer>& file : kFiles) check_writable(*folder / file.name);
  return folder;
}

std::vector<BenchCase> read_cases(const Arguments& arguments) {
  const auto folder = arguments.text("cases");
  const auto family = arguments.text("family");
  if (folder.has_value() == family.has_value()) {
    throw InputError("give either --cases FOLDER or --family NAME");
  }
  const auto seed = arguments.integer("family-seed", 0, kMaxCost).value_or(0);
  return matching(folder ? folder_cases(*folder) : family_cases(*family, seed),
                  listed_words(arguments, "only", "*"));
}

/// `chosen` names a policy, an effort, an objective and a back end as `podfit place` would take
/// them.
Method method_for(const Arguments::Values& chosen, const Arguments& arguments) {
  const CallOptions call = read_call_flags(arguments.with(chosen));
  SearchOptions options = call.search;
  options.cancel = &InterruptGuard::flag();
  const bool has_effort = options.effort && options.policy == Policy::kSearch;
  const Objective objective =
      options.policy == Policy::kSearch ? call.objective : Objective::kBytes;
  return {.policy = std::string(report::option_word(options.policy)),
          .effort = std::string(has_effort ? report::option_word(*options.effort) : ""),
          .backend = std::string(report::option_word(options.backend)),
          .objective = objective,
          .is_repeatable = !options.time_limit,
          .is_baseline = options.policy != Policy::kSearch,
          .place = [options, objective](Solver& solver, const BenchInputs& inputs) {
            const Answer answer = requests::place_alone(
                solver,
                requests::placement_request(
                    {{&inputs.cluster, &inputs.job, options}, inputs.time_model, objective}));
            const auto* timed = std::get_if<TimedResult>(&answer);
            return MethodAnswer{timed != nullptr ? timed->placed : answer.get<PlaceResult>()};
          }};
}

/// An empty one stands for a search that only its limit ends.
std::vector<std::string> read_efforts(const Arguments& arguments) {
  const bool is_limited = arguments.text("time-limit") || arguments.text("rounds");
  if (is_limited && !arguments.text("effort")) return {""};
  return listed_words(arguments, "effort", "fast,normal");
}

std::vector<Method> read_methods(const Arguments& arguments) {
  const std::vector<std::string> efforts = read_efforts(arguments);
  std::vector<Method> methods;
  const auto add = [&](Method method) {
    if (std::ranges::count(methods, method.label(), &Method::label) == 0) {
      methods.push_back(std::move(method));
    }
  };
  for (const std::string& policy : listed_words(arguments, "policy", "search")) {
    for (const std::string& effort : efforts) {
      for (const std::string& backend : listed_words(arguments, "backend", "cpu")) {
        for (const std::string& objective : listed_words(arguments, "objective", "bytes")) {
          add(method_for({{"policy", policy},
                          {"effort", effort},
                          {"backend", backend},
                          {"objective", objective}},
                         arguments));
        }
      }
    }
  }
  return methods;
}

/// Shows each start on a terminal's `line`. A log gets one every few seconds.
auto start_reporter(ProgressLine& line, const Console& console, std::size_t total) {
  using Clock = std::chrono::steady_clock;
  return [&line, &console, total, started = 0, last_logged = Clock::now()](
             const BenchCase& next, const Method& method) mutable {
    const std::string text =
        fmt::format("[{}/{}] {}: {}", ++started, total, printable(next.name), method.label());
    if (console.err_is_terminal) {
      line.draw(text);
    } else if (Clock::now() - last_logged > std::chrono::seconds(5)) {
      last_logged = Clock::now();
      console.err << text << '\n';
    }
  };
}

bool used_an_emulator(const CaseResult& result) {
  return std::ranges::any_of(result.measurements, [](const Measurement& measured) {
    return measured.verdict == Verdict::kPlaced && !measured.timing;
  });
}

void bench_circuits(const Arguments& arguments, const Console& console) {
  using CircuitWriter = std::string (*)(const CircuitFindings&);
  static constexpr Choice<CircuitWriter> kWriters[] = {
      {"table", circuit_rows_table}, {"csv", circuit_rows_csv}, {"json", circuit_rows_json}};
  const auto format =
      arguments.choice<CircuitWriter>("format", kWriters).value_or(circuit_rows_table);
  for (const std::string_view option : {"policy", "objective"}) {
    if (!arguments.text(option)) continue;
    throw InputError(fmt::format(
        "circuits are compared with their own baselines, so they take no --{}", option));
  }
  std::vector<CallOptions> methods;
  for (const std::string& effort : read_efforts(arguments)) {
    for (const std::string& backend : listed_words(arguments, "backend", "cpu")) {
      methods.push_back(
          read_call_flags(arguments.with({{"effort", effort}, {"backend", backend}})));
      methods.back().search.cancel = &InterruptGuard::flag();
    }
  }
  const std::vector<BenchCase> cases = read_cases(arguments);
  const std::optional<std::filesystem::path> folder = prepare_folder(arguments);
  Solver solver(read_threads(arguments));

  const InterruptGuard guard;
  CircuitFindings found;
  std::exception_ptr failure;
  try {
    for (const BenchCase& one : cases) {
      if (InterruptGuard::flag()) break;
      const BenchInputs inputs = one.load();
      for (const CallOptions& method : methods) {
        report::Json row = with_context(printable(one.name),
                                        [&] { return measure_circuits(solver, inputs, method); });
        if (InterruptGuard::flag()) break;
        found.rows.push_back(std::move(row));
      }
    }
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  found.is_complete = !failure && !InterruptGuard::flag();
  if (InterruptGuard::flag()) console.err << "podfit: interrupted; these are the rows so far\n";
  if (!found.rows.empty()) {
    console.out << format(found);
    if (folder) write_file(*folder / "results.csv", circuit_rows_csv(found));
    if (folder) write_file(*folder / "results.json", circuit_rows_json(found));
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace

std::vector<std::string> listed_words(const Arguments& arguments, std::string_view option,
                                      std::string_view otherwise) {
  const std::optional<std::string> given = arguments.text(option);
  std::vector<std::string> words;
  for (std::string_view rest = given ? *given : otherwise; !rest.empty();) {
    const std::string_view word = trimmed(scan::take_item(rest, ','));
    if (!word.empty() && std::ranges::count(words, word) == 0) words.emplace_back(word);
  }
  if (given && words.empty()) throw InputError(fmt::format("--{} needs a value", option));
  return words;
}

void run_bench(const Arguments& arguments, const Console& console, std::vector<Method> peers) {
  const Writer format = arguments.choice<Writer>("format", kFormats).value_or(findings_table);
  std::vector<Method> methods = read_methods(arguments);
  std::ranges::move(peers, std::back_inserter(methods));
  const std::vector<BenchCase> cases = read_cases(arguments);
  const CallOptions timing = read_call_flags(
      arguments.with({{"policy", ""}, {"effort", ""}, {"backend", ""}, {"objective", ""}}));
  const auto assume = [&](BenchInputs& inputs) {
    inputs.time_model = requests::time_model(timing, inputs.time_model.schedule.model);
  };
  Schedule schedule{
      .threads = read_threads(arguments),
      .warmups = arguments.count("warmup", 0, kMostRuns).value_or(Schedule().warmups),
      .repeats = arguments.count("repeats", 1, kMostRuns).value_or(Schedule().repeats),
      .cancel = &InterruptGuard::flag(),
      .on_load = assume};
  const std::optional<std::filesystem::path> folder = prepare_folder(arguments);

  const InterruptGuard guard;
  Findings found;
  std::exception_ptr failure;
  try {
    ProgressLine line(console.err);
    schedule.on_start = start_reporter(line, console, cases.size() * methods.size());
    measure(cases, methods, schedule, found.results);
  } catch (const std::exception&) {
    if (!InterruptGuard::flag()) failure = std::current_exception();
  }
  found.is_complete = !failure && !InterruptGuard::flag();
  std::erase_if(found.results, [](const CaseResult& one) { return one.measurements.empty(); });

  if (InterruptGuard::flag()) console.err << "podfit: interrupted; these are the rows so far\n";
  if (std::ranges::any_of(found.results, used_an_emulator)) {
    console.err << "podfit: the GPU is emulated, so its placements are checked but not timed\n";
  }
  if (!found.results.empty()) {
    console.out << format(found);
    for (const Choice<Writer>& file : kFiles) {
      if (folder) write_file(*folder / file.name, file.value(found));
    }
  }
  if (failure) std::rethrow_exception(failure);
}

Command bench_command() {
  return {
      .name = "bench",
      .summary = "Measure policies, efforts and back ends on many cases",
      .usage = "(--cases FOLDER | --family NAME) [OPTION...]",
      .examples = R"(  podfit bench --family moe --policy search,two-stage,kueue --out results
  podfit bench --family mixed --family-seed 7 --policy search,kueue,arnold --repeats 1
  podfit bench --cases my-cases --only 'l*,x*' --effort max --backend cpu,cuda --repeats 1
)",
      .groups =
          {{"Cases",
            {{"cases", "FOLDER",
              "Folders with cluster.json and job.json, and any reference.csv (case,best_known)"},
             {"family", "NAME",
              fmt::format("Generated cases: {}", fmt::join(family_names(), ", "))},
             {"family-seed", "N", "Draws other cases of the same kinds (default: 0)"},
             {"only", "PATTERN,...", "The cases whose names match, such as 'l*,m2*'"}}},
           {"Methods",
            {{"policy", "NAME,...", "Any that 'podfit place' takes (default: search)"},
             {"effort", "NAME,...", "Of the policy search (default: fast,normal)"},
             {"objective", "NAME,...", "Of the policy search: bytes (default), balanced or time"},
             {"backend", "NAME,...", "Their placements must agree (default: cpu)"},
             {"circuits", "",
              "Run 'circuits' once beside its baselines, as the family optical does"},
             {"warmup", "N", "Runs before those that are timed (default: 1)"},
             {"repeats", "N", "Timed runs (default: 3); with --time-limit there is one in all"}}},
           search_options().without({"objective", "policy", "effort", "backend"}),
           time_options(),
           {"Output",
            {{"format", "NAME", "table (default), csv or json"},
             {"out", "FOLDER", "Also write results.csv, results.json and two plots there"}}}},
      .run = [](const Arguments& arguments, const Console& console) {
        if (arguments.is_on("circuits") || arguments.text("family") == "optical") {
          bench_circuits(arguments, console);
        } else {
          run_bench(arguments, console, {});
        }
      }};
}

}  // namespace podfit::detail::cli
