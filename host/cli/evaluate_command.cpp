#include "cli/command.hpp"
#include "cli/inputs.hpp"
#include "cli/job_text.hpp"
#include "cli/output.hpp"
#include "core/blame.hpp"
#include "core/text.hpp"
#include "podfit/evaluate.hpp"
#include "podfit/files.hpp"

namespace podfit {
namespace {

void run_evaluate(const Arguments& arguments, const Console& console) {
  const Output<Evaluated> output(arguments);
  const std::string file = arguments.required("placement");
  const Cluster cluster = load_cluster(arguments);
  JobSpec spec = load_job(arguments);
  console.err << layout_warnings(spec);
  const int stated = spec.ranks_per_node();
  const Placement placement =
      read_placement(file, cluster, stated != 0 ? stated : cluster.usual_node_size());
  spec.assume_ranks_per_node(placement.ranks_per_node);
  const Job job = spec.to_job();

  const auto recount = [&] { return evaluate(cluster, job, placement); };
  output.deliver({cluster, spec, placement, blame(printable(file), recount)}, console.out);
}

}  // namespace

Command evaluate_command() {
  const OptionGroup placement{
      "Placement", {{"placement", "FILE", "A node for each task, as 'place --out' writes it"}}};
  return {
      .name = "evaluate",
      .summary = "Check a placement and count its traffic",
      .usage = "--cluster FILE (--job FILE | --model NAME ...) --placement FILE [OPTION...]",
      .examples =
          R"(  podfit place --cluster data/clusters/mixed.json --job data/jobs/stated.json --out placement.json
  podfit evaluate --cluster data/clusters/mixed.json --job data/jobs/stated.json \
      --placement placement.json
)",
      .groups = {cluster_options(), job_options(), placement, output_options()},
      .run = run_evaluate};
}

}  // namespace podfit
