#include <algorithm>
#include <array>
#include <ostream>

#include "cli/call_flags.hpp"
#include "cli/inputs.hpp"
#include "cli/interrupt.hpp"
#include "cli/placement_output.hpp"
#include "cli/progress.hpp"
#include "cli/report_file.hpp"
#include "cli/result_tables.hpp"
#include "core/devices.hpp"
#include "podfit/limits.hpp"
#include "requests/findings.hpp"
#include "solver/backends.hpp"

namespace podfit::detail::cli {
namespace {

/// Where the cluster only counts, it is the placement that tells a launch the job's devices.
SharedCluster with_devices_of(const Placement& placement, Cluster cluster) {
  for (auto [id, devices] : placement.devices) {
    if (!known_free_ids(cluster.node(id)).empty()) continue;
    std::ranges::sort(devices);
    cluster.set_free(id, static_cast<int>(devices.size()), devices);
  }
  return std::make_shared<Cluster>(std::move(cluster));
}

void run_repair(const Arguments& arguments, const Console& console) {
  const PlacementOutput<report::Repaired> output(arguments);
  const ReportFile report(arguments);
  const CallOptions options = read_call_flags(arguments);
  const std::optional<requests::Field> failed = arguments.field("failed");
  const auto names = failed ? failed->node_names() : std::vector<std::string>();
  const int max_moves = arguments.count("max-moves", 0, limits::kRanks).value_or(0);
  const RunningJob running = load_running_job(arguments, console, output.needs());
  output.check_role(running.job.spec());
  Call call =
      repair_call(running.survey.cluster, running.job, running.stored, names, max_moves, options);

  const InterruptGuard guard;
  const Reply reply = run_watched(read_threads(arguments), call, console);
  if (const std::string failure = solver::gpu_failure(*reply.report()); !failure.empty())
    warn(console, std::array{solver::fallback_warning(failure)});
  call.cluster = with_devices_of(*reply.placement(), *call.cluster);
  const report::Repaired repaired = requests::repaired_of(call, reply);
  output.deliver(repaired, repaired.evaluated, running.survey, console);
  if (output.is_launch()) console.err << moves_text(repaired);
  report.write(repaired.evaluated, call);
}

}  // namespace

Command repair_command() {
  const OptionGroup failure = running_job_options().with(
      {{"failed", "HOSTLIST", "Nodes that have failed, besides those that --state shows as down"},
       {"max-moves", "N", "Let up to N more tasks move, where that pays (default: 0)"}});
  const OptionGroup search = search_options().without({"objective", "policy", "in-order"});
  return {
      .name = "repair",
      .summary = "Move the ranks of failed nodes",
      .usage = "--cluster FILE --job FILE --placement FILE --failed HOSTLIST [OPTION...]",
      .examples =
          R"(  podfit place --cluster data/clusters/half-occupied.json --job data/jobs/deepseek-v3.json \
      --out placement.json
  podfit repair --cluster data/clusters/half-occupied.json --job data/jobs/deepseek-v3.json \
      --placement placement.json --failed p14-n01,p08-n09 --max-moves 8 --out repaired.json
)",
      .groups = {cluster_options(), job_options(), failure, rule_options(), search, time_options(),
                 placement_output_options(), report_options()},
      .run = run_repair};
}

}  // namespace podfit::detail::cli
