#include <filesystem>
#include <optional>
#include <ostream>

#include "cli/call_flags.hpp"
#include "cli/inputs.hpp"
#include "cli/output.hpp"
#include "cli/plan_folder.hpp"
#include "cli/plan_options.hpp"
#include "cli/plan_output.hpp"
#include "core/with_context.hpp"
#include "formats/folder.hpp"
#include "podfit/layouts.hpp"
#include "requests/time_model.hpp"

namespace podfit::detail::cli {
namespace {

OptionGroup plan_output_options() {
  return output_options().with(
      {{"top", "N", with_default("How many layouts to show", LayoutOptions().top)},
       {"save", "FOLDER", "Write their job and placement files there, for 'evaluate'"}});
}

void run_plan(const Arguments& arguments, const Console& console) {
  const Output<PlannedLayouts> output(arguments);
  const CallOptions call = read_call_flags(arguments);
  const LayoutOptions options = read_layout_options(arguments, call);
  Solver solver(read_threads(arguments));
  const Cluster cluster =
      as_allocated(load_cluster(arguments, console).cluster, options.search.rules);
  requests::check_assumed_hardware(call, cluster);
  const OpenJob job = read_open_job(arguments, console, cluster.usual_node_size());
  const std::optional<std::filesystem::path> folder = arguments.text("save");
  if (folder) with_context("--save", [&] { formats::make_folder(*folder); });  // before the work

  const LayoutRanking ranking = rank_layouts(solver, cluster, job.space, options);
  const PlannedLayouts planned{cluster, job, options, ranking};
  if (folder) save_plan(layout_files(planned), *folder);
  output.deliver(planned, console.out);
}

}  // namespace

Command plan_command() {
  return {
      .name = "plan",
      .summary = "Rank a model's parallel layouts on the free nodes",
      .usage = "--cluster FILE --model NAME --ranks N [OPTION...]",
      .examples =
          R"(  podfit plan --cluster data/clusters/half-occupied.json --model Mixtral-8x7B --ranks 64
  podfit plan --cluster data/clusters/nvl72.json --device gb200 \
      --model DeepSeek-V3 --ranks 256 --pp 4 --keep ep --top 3 --save layouts
)",
      .groups = {cluster_options(), open_job_options(), accelerator_options(),
                 layout_search_options(), rule_options(), time_options(), plan_output_options()},
      .run = run_plan};
}

}  // namespace podfit::detail::cli
