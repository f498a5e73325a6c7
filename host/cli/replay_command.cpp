#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include "cli/call_flags.hpp"
#include "cli/inputs.hpp"
#include "cli/interrupt.hpp"
#include "cli/progress.hpp"
#include "cli/replay_output.hpp"
#include "core/text.hpp"
#include "report/words.hpp"
#include "requests/replay.hpp"
#include "solver/backends.hpp"

namespace podfit::detail::cli {
namespace {

/// One for each policy, in the order given. Where several are compared, the objective is the
/// search's alone.
std::vector<ReplayOptions> compared_options(const Arguments& arguments,
                                            const ReplayInputs& inputs) {
  std::vector<Policy> policies;
  for (const requests::Field& name : arguments.items("policy")) {
    const auto policy = static_cast<Policy>(name.one_of(report::kPolicyWords));
    if (std::ranges::count(policies, policy) == 0) policies.push_back(policy);
  }
  if (policies.empty()) policies.push_back(Policy::kSearch);
  const bool has_search = std::ranges::count(policies, Policy::kSearch) > 0;

  const CallOptions common = read_call_flags(arguments.with({{"policy", ""}}));
  std::vector<ReplayOptions> all;
  for (const Policy policy : policies) {
    CallOptions call = common;
    call.search.policy = policy;
    if (has_search && policy != Policy::kSearch) call.objective = Objective::kBytes;
    all.push_back(requests::checked_replay_options(inputs, call));
  }
  return all;
}

ReplayResult watched_replay(Solver& solver, const Cluster& cluster, const Trace& trace,
                            ReplayOptions options, const Console& console) {
  ProgressLine line(console.err);
  const auto start = std::chrono::steady_clock::now();
  if (console.err_is_terminal) {
    options.on_progress = [&](const ReplayProgress& progress) {
      const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
      line.show(report::option_word(options.search.policy), progress, elapsed.count());
    };
  }
  options.search.cancel = &InterruptGuard::flag();
  return podfit::replay(solver, cluster, trace, options);
}

std::string how_to_resume(const ReplayOptions& options) {
  if (!options.checkpoint) return "with --checkpoint FOLDER, a replay can be resumed";
  return "run the same command again to resume from " + quote(options.checkpoint->string());
}

void run_replay(const Arguments& arguments, const Console& console) {
  const std::string trace_file = arguments.required("trace");
  for (const char* other : {"cluster", "state"}) {
    if (trace_file == "-" && arguments.text(other) == "-") {
      throw InputError(fmt::format("--trace and --{} cannot both be standard input", other));
    }
  }
  const ReplayOutput output(arguments);
  ReplayInputs inputs{trace_file};
  read_flags(arguments, requests::trace_rows(inputs));
  read_flags(arguments, requests::scheduling_rows(inputs.options));
  const std::vector<ReplayOptions> settings = compared_options(arguments, inputs);
  Solver solver(read_threads(arguments));
  const Cluster cluster = load_cluster(arguments, console, {.is_all_free = true}).cluster;
  const Trace trace = requests::read_checked_trace(inputs, cluster);

  const InterruptGuard guard;
  std::vector<ReplayResult> results(settings.size());
  std::vector<report::Replayed> replays;
  for (const ReplayOptions& options : settings) {
    ReplayResult& result = results[replays.size()];
    result = watched_replay(solver, cluster, trace, options, console);
    if (result.is_interrupted)
      throw InterruptedError("interrupted, with no result; " + how_to_resume(options));
    if (!result.gpu_failure.empty())
      warn(console, std::array{solver::fallback_warning(result.gpu_failure)});
    if (result.resumed_searches > 0) {
      console.err << fmt::format("podfit: resumed {}: the checkpoint held {} of {} searches\n",
                                 report::option_word(options.search.policy),
                                 with_commas(result.resumed_searches),
                                 with_commas(result.searches));
    }
    replays.push_back({trace, options, result});
  }
  output.deliver(cluster, replays, console.out);
}

}  // namespace

Command replay_command() {
  ReplayInputs unused;
  OptionGroup trace = flags_of("Trace", requests::trace_rows(unused));
  trace.options.insert(
      trace.options.begin(),
      {"trace", "FILE",
       "Slurm's sacct output, the Standard Workload Format, a Philly, Helios or ALCF table, or any "
       "CSV; - is standard input"});
  const OptionGroup search =
      search_options()
          .without({"time-limit", "rounds", "starts", "in-order"})
          .reworded("policy", "Any that 'podfit place' takes; a list of them is set side by side")
          .reworded("seed", "Seed of the searches, the jobs' models and the failures (default: 0)");
  return {
      .name = "replay",
      .summary = "Play a job log against a cluster, and compare policies",
      .usage = "--trace FILE --cluster FILE [OPTION...]",
      .examples =
          "  podfit replay --trace jobs.txt --cluster topology.conf --devices-per-node 8\n"
          "  podfit replay --trace jobs.txt --cluster cluster.json --effort fast --load 2 \\\n"
          "      --policy slurm-tree,search --jobs-out jobs.csv --report replay.html\n",
      .groups = {trace, cluster_options(),
                 flags_of("Scheduling", requests::scheduling_rows(unused.options)), search,
                 time_options().without({"overlap", "device", "peak-tflops", "compute-efficiency"}),
                 replay_output_options()},
      .run = run_replay,
      .operand = "trace"};
}

}  // namespace podfit::detail::cli
