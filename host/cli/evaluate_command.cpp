#include "cli/call_flags.hpp"
#include "cli/inputs.hpp"
#include "cli/placement_output.hpp"
#include "cli/report_file.hpp"
#include "core/with_context.hpp"
#include "requests/findings.hpp"
#include "requests/run.hpp"

namespace podfit::detail::cli {
namespace {

void run_evaluate(const Arguments& arguments, const Console& console) {
  const PlacementOutput<report::Scheduled> output(arguments);
  const ReportFile report(arguments);
  const CallOptions options = read_call_flags(arguments);
  const RunningJob running =
      load_running_job(arguments, console, output.needs(), /*reads_slots=*/true);
  const Call call = evaluate_call(cluster_of(running.survey), running.job, running.stored, options);
  const Reply reply = requests::count_placement(call);
  report::Scheduled scheduled{requests::evaluated_of(call, reply), running.slots};
  const report::Evaluated& evaluated = scheduled.evaluated;
  if (!running.slots.empty()) {
    scheduled.times = with_context(call.source, [&] {
      return time_on_circuits(*call.cluster, call.jobs.front().settled->job, evaluated.placement,
                              running.slots, evaluated.time.value().model);
    });
  }
  output.deliver(scheduled, evaluated, running.survey, console);
  report.write(evaluated, call, running.slots);
}

}  // namespace

Command evaluate_command() {
  return {
      .name = "evaluate",
      .summary = "Check a placement and count its traffic",
      .usage = "--cluster FILE (--job FILE | --model NAME ...) --placement FILE [OPTION...]",
      .examples =
          R"(  podfit place --cluster data/clusters/mixed.json --job data/jobs/stated.json --out placement.json
  podfit evaluate --cluster data/clusters/mixed.json --job data/jobs/stated.json \
      --placement placement.json
)",
      .groups = {cluster_options(), job_options(), running_job_options(), rule_options(),
                 time_options(), placement_output_options(), report_options()},
      .run = run_evaluate};
}

}  // namespace podfit::detail::cli
