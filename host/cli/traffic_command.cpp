#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>
#include <type_traits>
#include <variant>
#include <vector>

#include "cli/call_flags.hpp"
#include "cli/command.hpp"
#include "cli/inputs.hpp"
#include "cli/output.hpp"
#include "cli/table.hpp"
#include "core/groups.hpp"
#include "core/kinds.hpp"
#include "core/text.hpp"
#include "core/with_context.hpp"
#include "formats/job_writer.hpp"
#include "podfit/limits.hpp"
#include "podfit/model.hpp"
#include "requests/time_model.hpp"

namespace podfit::detail::cli {
namespace {

/// With no cluster to ask. Only DeepEP and HybridEP depend on it.
constexpr int kUsualNodeSize = 8;

std::vector<KindBytes> bytes_per_rank(const Job& job, int /*ranks_per_node*/) {
  std::vector<KindBytes> kinds;
  for (const Kind& kind : kinds_of(job)) {
    Bytes total = 0;
    for (const Traffic* entry : kind.entries) total += total_bytes(*entry, job.ranks);
    kinds.push_back({.name = std::string(kind.name), .mean = (total + job.ranks / 2) / job.ranks});
  }
  return kinds;
}

std::vector<RankGroups> rank_groups(const Job& job) {
  std::vector<RankGroups> all;
  for (const Kind& kind : kinds_of(job)) {
    auto& groups = all.emplace_back(RankGroups{.name = std::string(kind.name)}).groups;
    const auto collect = [&]<typename Shape>(const Shape& shape) {
      if constexpr (!std::is_same_v<Shape, Flows>) {
        for_each_group(shape, job.ranks, [&](std::span<const int> members) {
          groups.emplace_back(members.begin(), members.end());
        });
      }
    };
    for (const Traffic* entry : kind.entries) std::visit(collect, entry->shape);
  }
  return all;
}

std::string model_line(const Model& model) {
  const ParameterCount parameters = count_parameters(model);
  std::vector<std::string> items = {counted(parameters.total(), "parameter")};
  if (model.is_moe()) items.push_back(with_commas(parameters.active) + " active");
  items.push_back(counted(model.depth(), "layer"));
  return labelled("Model", items);
}

std::string kinds_table(const std::vector<KindBytes>& kinds, bool has_stages) {
  std::vector<Row> rows = {{"Traffic", "Per rank and iteration"}};
  if (has_stages) rows[0].emplace_back("On the busiest stage");
  Bytes total = 0;
  for (const KindBytes& kind : kinds) {
    rows.push_back({kind.name, format_bytes(kind.mean)});
    if (has_stages) rows.back().push_back(format_bytes(std::ranges::max(kind.by_stage)));
    total += kind.mean;
  }
  rows.push_back({"total", format_bytes(total)});
  return format_table(std::move(rows));
}

/// Groups of one rank say nothing, and are left out.
std::string group_lines(const std::vector<RankGroups>& kinds) {
  std::string text;
  for (const RankGroups& kind : kinds) {
    std::vector<std::string> items;
    for (const std::vector<int>& group : kind.groups) {
      if (group.size() > 1) items.push_back(fmt::format("[{}]", fmt::join(group, " ")));
    }
    text += labelled(kind.name, items);
  }
  return text;
}

std::string summary_table(const report::TrafficSummary& summary) {
  const auto* job = std::get_if<ModelJob>(&summary.job.job);
  std::string text = job_line(summary.job);
  if (job) text += model_line(job->model);
  text += '\n' + kinds_table(summary.kinds, /*has_stages=*/job != nullptr && job->parallel.pp > 1);
  if (summary.groups) text += '\n' + group_lines(*summary.groups);
  if (!summary.job.assumed.empty()) text += '\n' + assumed_lines(summary.job);
  return text;
}

JobSpec sized_job(const Arguments& arguments, const Console& console) {
  JobSpec spec = load_job(arguments.text("job"), arguments, console);
  spec.assume_ranks_per_node(
      arguments.count("devices-per-node", 1, limits::kDevicesPerNode).value_or(kUsualNodeSize));
  return spec;
}

void run_graph(const Arguments& arguments, const Console& console) {
  if (arguments.is_on("groups") || arguments.text("format").value_or("json") != "json") {
    throw InputError("--graph writes a job file, so it takes no --groups and no other --format");
  }
  const auto file = output_file(arguments);
  const CallOptions options = read_call_flags(arguments);
  const JobSpec spec = sized_job(arguments, console);
  const auto settled = std::make_shared<SettledJob>(SettledJob{spec, spec.to_job()});
  requests::check_overlap({.options = options, .jobs = {{settled}}});
  const TimeModel model = requests::time_model(options, *settled);
  if (!model.schedule.model && !options.overlap.empty()) {
    throw InputError("--overlap shapes a model's graph, and this job states its traffic");
  }
  const std::string text = formats::job_file_text(
      model.schedule.model ? derive_graph(model, spec.ranks_per_node()) : settled->job);
  if (file) {
    write_file(*file, text);
  } else {
    console.out << text;
  }
}

void run_summary(const Arguments& arguments, const Console& console) {
  using TrafficOutput = Output<report::TrafficSummary>;
  constexpr Choice<TrafficOutput::Writer> kTrafficFormats[] = {{"table", summary_table},
                                                               {"json", TrafficOutput::as_json}};
  const TrafficOutput output(arguments, kTrafficFormats);
  const JobSpec spec = sized_job(arguments, console);

  report::TrafficSummary summary{.job = spec};
  const auto summarise = [&](const auto& job) {
    summary.kinds = bytes_per_rank(job, job.ranks_per_node);
    if (arguments.is_on("groups")) summary.groups = rank_groups(job);
  };
  if (spec.roles) {
    summarise(spec.to_job());
  } else {
    with_context(spec.source, [&] { std::visit(summarise, spec.job); });
  }
  output.deliver(summary, console.out);
}

void run_traffic(const Arguments& arguments, const Console& console) {
  (arguments.is_on("graph") ? run_graph : run_summary)(arguments, console);
}

}  // namespace

Command traffic_command() {
  const OptionGroup traffic{
      "Traffic",
      {{"groups", "", "List the ranks of every group"},
       {"graph", "", "Write the job as stated traffic, with an iteration's steps"},
       {"devices-per-node", "N", "The size of a whole node (default: 8)"}}};
  return {.name = "traffic",
          .summary = "Show what a job's ranks send in one iteration",
          .usage = "(--job FILE | --model NAME ...) [OPTION...]",
          .examples = R"(  podfit traffic --job data/jobs/deepseek-v3.json --dispatcher deepep
  podfit traffic --model Mixtral-8x7B --ranks 16 --pp 2 --ep 4 --global-batch 64 --seq-len 4096 \
      --groups
)",
          .groups = {job_options(), traffic, time_options(), output_options()},
          .run = run_traffic};
}

}  // namespace podfit::detail::cli
