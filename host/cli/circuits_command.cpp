#include <fmt/format.h>

#include "cli/call_flags.hpp"
#include "cli/inputs.hpp"
#include "cli/interrupt.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "cli/report_file.hpp"
#include "core/text.hpp"
#include "requests/findings.hpp"
#include "requests/run.hpp"
#include "requests/time_model.hpp"
#include "solver/gpu_source.hpp"

namespace podfit::detail::cli {
namespace {

constexpr Choice<std::optional<CircuitBaseline>> kCircuitPolicies[] = {
    {"search", std::nullopt},
    {"uniform", CircuitBaseline::kUniform},
    {"halving", CircuitBaseline::kHalving},
    {"proportional", CircuitBaseline::kProportional}};

/// One to evaluate if `--placement` fixes the nodes, and otherwise one to place.
Call circuits_call(const Arguments& arguments, const Console& console) {
  const CallOptions options = read_call_flags(arguments.with({{"policy", ""}}));
  const auto shared = [](Cluster& cluster) {
    return std::make_shared<Cluster>(std::move(cluster));
  };
  if (arguments.text("placement")) {
    RunningJob running = load_running_job(arguments, console, std::nullopt);
    return evaluate_call(shared(running.survey.cluster), running.job, running.stored, options);
  }
  Survey survey = load_cluster(arguments, console);
  const SharedJob job(load_job(arguments.text("job"), arguments, console));
  return place_call(shared(survey.cluster), job, options);
}

void run_circuits(const Arguments& arguments, const Console& console) {
  const Output<report::Designed> output(arguments);
  const ReportFile report(arguments);
  CircuitRequest request;
  request.max_slots = arguments.count("max-slots", 1, limits::kSlots).value_or(limits::kSlots);
  request.baseline = arguments.choice<std::optional<CircuitBaseline>>("policy", kCircuitPolicies)
                         .value_or(std::nullopt);
  const int threads = read_threads(arguments);
  const Call call = circuits_call(arguments, console);
  warn(console, call.warnings);
  const SettledJob& settled = *call.jobs.front().settled;
  request.cluster = call.cluster.get();
  request.job = &settled.job;
  request.options = call.options.search;
  request.model = requests::time_model(call.options, settled);
  if (call.kind == CallKind::kEvaluate)
    request.placement = requests::count_placement(call).placement;

  const InterruptGuard guard;
  CircuitResult result;
  try {
    watch(request.options, console, [&] {
      result = Solver(threads).design_circuits(request);
      return result.report.cancelled;
    });
  } catch (const solver::GpuNamesError&) {
    throw;  // The files are not at fault.
  } catch (const InputError& error) {
    const std::string& source = settled.spec.source;
    throw InputError(fmt::format("{} on {}: {}", source.empty() ? "the job" : source,
                                 printable(arguments.required("cluster")), error.what()));
  }
  const Reply reply(CountedPlacement{result.placement, result.cost});
  const report::Designed designed{
      {requests::evaluated_of(call, reply), result.slots, result.times}, request, result};
  output.deliver(designed, console.out);
  report.write(designed.scheduled.evaluated, call, result.slots);
}

}  // namespace

Command circuits_command() {
  const OptionGroup search =
      search_options()
          .without({"objective", "starts"})
          .reworded("policy", "search (default), or a baseline: uniform, halving or proportional")
          .with({{"max-slots", "N",
                  with_default("The most slots; 1 asks for fixed circuits", limits::kSlots)}});
  return {
      .name = "circuits",
      .summary = "Choose nodes and a schedule of optical circuits",
      .usage = "--cluster FILE (--job FILE | --model NAME ...) [OPTION...]",
      .examples =
          R"(  podfit circuits --cluster data/clusters/optical.json --model Mixtral-8x7B --ranks 128 \
      --pp 4 --ep 8 --global-batch 256 --seq-len 4096 --effort fast --out circuits.json
)",
      .groups = {cluster_options(), job_options(),
                 running_job_options().reworded("placement",
                                                "Keep these nodes, and choose only the circuits"),
                 search, rule_options(), time_options(), output_options(), report_options()},
      .run = run_circuits};
}

}  // namespace podfit::detail::cli
