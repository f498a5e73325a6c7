#include <fmt/format.h>

#include "cli/call_flags.hpp"
#include "cli/inputs.hpp"
#include "cli/interrupt.hpp"
#include "cli/placement_output.hpp"
#include "cli/progress.hpp"
#include "cli/report_file.hpp"
#include "core/text.hpp"
#include "core/with_context.hpp"
#include "requests/findings.hpp"
#include "solver/gpu_source.hpp"

namespace podfit::detail::cli {
namespace {

void place_one(const Arguments& arguments, const Console& console) {
  const PlacementOutput<report::Placed> output(arguments);
  const ReportFile report(arguments);
  CallOptions options = read_call_flags(arguments);
  options.search.in_order |= output.needs_order();
  const int threads = read_threads(arguments);
  const Survey survey = load_cluster(arguments, console, {.needs = output.needs()});
  const SharedJob job(load_job(arguments.text("job"), arguments, console));
  output.check_role(job.spec());
  Call call = place_call(cluster_of(survey), job, options);
  if (const auto file = arguments.text("start")) {
    call.options.search.start =
        read_placement(*file, survey.cluster, job.task_size(survey.cluster));
  }

  const InterruptGuard guard;
  const std::string& source = job.spec().source;
  const std::string inputs = fmt::format("{} on {}", source.empty() ? "the job" : source,
                                         printable(arguments.required("cluster")));
  Reply reply;
  try {
    reply = run_watched(threads, call, console);
  } catch (const solver::GpuNamesError&) {
    throw;  // The files are not at fault.
  } catch (const InputError& error) {
    throw InputError(inputs + ": " + error.what());
  }
  const report::Placed placed =
      with_context(inputs, [&] { return requests::placed_of(call, reply); });
  output.deliver(placed, placed.evaluated, survey, console);
  report.write(placed.evaluated, call);
}

void place_several(const Arguments& arguments, const Console& console) {
  for (const std::string_view option : {"report", "start", "role", "replica"}) {
    if (arguments.text(option)) throw InputError(fmt::format("--{} is for one job alone", option));
  }
  const Output<report::JointlyPlaced> output(arguments);
  const CallOptions options = read_call_flags(arguments);
  const Survey survey = load_cluster(arguments, console);
  std::vector<JointJob> jobs;
  for (const std::string& file : arguments.texts("job")) {
    jobs.push_back({SharedJob(load_job(file, arguments, console))});
  }
  const Call call = joint_call(cluster_of(survey), jobs, options);

  const InterruptGuard guard;
  const Reply reply = run_watched(read_threads(arguments), call, console);
  report::JointlyPlaced placed = requests::jointly_placed_of(call, reply);
  placed.names = arguments.texts("job");
  output.deliver(placed, console.out);
}

void run_place(const Arguments& arguments, const Console& console) {
  (arguments.texts("job").size() > 1 ? place_several : place_one)(arguments, console);
}

}  // namespace

Command place_command() {
  OptionGroup jobs = job_options();
  jobs.options.front().help += ". Repeat it to place several jobs jointly";
  const OptionGroup search =
      search_options().with({{"start", "FILE",
                              "A placement to start from; if it still fits, the result is no "
                              "dearer, unless it is over 1% slower than a baseline"}});
  return {
      .name = "place",
      .summary = "Choose a node for each of a job's tasks",
      .usage = "--cluster FILE (--job FILE | --model NAME ...) [OPTION...]",
      .examples =
          R"(  podfit place --cluster data/clusters/half-occupied.json --job data/jobs/deepseek-v3.json
  podfit place --cluster data/clusters/nvl72.json --model Mixtral-8x22B --ranks 512 \
      --tp 2 --pp 8 --ep 8 --global-batch 512 --seq-len 4096 --effort best --out placement.json
)",
      .groups = {cluster_options(), jobs, search, rule_options(), time_options(),
                 placement_output_options(), report_options()},
      .run = run_place};
}

}  // namespace podfit::detail::cli
