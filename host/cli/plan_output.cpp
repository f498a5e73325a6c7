#include "cli/plan_output.hpp"

#include <fmt/format.h>

#include <type_traits>

#include "cli/result_tables.hpp"
#include "cli/table.hpp"
#include "core/sequences.hpp"
#include "core/text.hpp"
#include "formats/hostlist.hpp"
#include "formats/job_keys.hpp"
#include "plan/candidates.hpp"
#include "plan/megatron.hpp"
#include "report/json_output.hpp"
#include "requests/findings.hpp"
#include "timing/figures.hpp"

namespace podfit::detail::cli {
namespace {

Evaluation recount_layout(const PlannedLayouts& planned, const RankedLayout& layout) {
  Job job = derive_job(layout.job, layout.job.ranks_per_node);
  if (planned.options.network().aggregation) job = aggregated(std::move(job));
  return requests::verify(planned.cluster, job, layout.placement, layout.cost);
}

report::Json keys_of(const PlannedLayouts& planned, ModelJob job) {
  report::Json file = report::Json::object();
  formats::for_each_job_key(
      job, [&]<typename Member>(const formats::JobKey& key, const Member& member) {
        report::Json& value = (key.in_parallel ? file["parallel"] : file)[std::string(key.name)];
        if constexpr (std::is_same_v<Member, Model>) {
          value = planned.job.model;
        } else if constexpr (std::is_enum_v<Member>) {
          value = name_of(member);
        } else if constexpr (std::is_same_v<Member, std::optional<int>>) {
          value = member.value_or(1);  // A dense model has no expert-TP.
        } else {
          value = member;
        }
      });
  return file;
}

/// Without the details that have their defaults.
report::Json job_file_of(const PlannedLayouts& planned, const ModelJob& job) {
  report::Json file = keys_of(planned, job);
  const report::Json defaults = keys_of(planned, {});
  for (const formats::JobKey& key : formats::job_keys()) {
    const std::string name(key.name);
    if (key.is_detail && file.at(name) == defaults.at(name)) file.erase(name);
  }
  return file;
}

report::Json placement_file_of(const PlannedLayouts& planned, const RankedLayout& layout) {
  const JobSpec spec{.job = layout.job};
  const report::Evaluated evaluated{
      planned.cluster,
      spec,
      layout.placement,
      recount_layout(planned, layout),
      report::Estimated{{planned.options.network(), layout.schedule}, layout.time},
      {planned.options.search.rules}};
  return report::describe(report::Scheduled{evaluated, layout.slots, layout.on_circuits});
}

report::Json layout_entry(const PlannedLayouts& planned, const RankedLayout& layout) {
  const MemoryEstimate& memory = layout.memory;
  return {
      {"iteration_seconds", to_seconds(layout.iteration())},
      {"communication_seconds", to_seconds(report::exposed_in(layout.iteration(), layout.time))},
      {"memory",
       {{"bytes", memory.total()},
        {"stage", memory.stage},
        {"weights", memory.weights},
        {"gradients", memory.gradients},
        {"optimizer", memory.optimizer},
        {"activations", memory.activations}}},
      {"megatron_flags", megatron_flags(layout.job)},
      {"megatron_environment", megatron_environment(layout.job, planned.options.accelerator)},
      {"job", job_file_of(planned, layout.job)},
      {"placement", placement_file_of(planned, layout)}};
}

/// As a shell takes them, with each flag on the same line as its values.
std::string shell_lines(const std::vector<std::string>& words) {
  std::vector<std::string> flags;
  for (const std::string& word : words) {
    if (word.starts_with("--")) {
      flags.push_back(word);
    } else {
      flags.back() +=
          word.find_first_of("|*") == std::string::npos ? ' ' + word : " '" + word + '\'';
    }
  }
  std::string text;
  std::string line = "Megatron ";
  const std::size_t indent = line.size();
  for (const std::string& flag : flags) {
    if (line.size() + flag.size() + 3 > kLineWidth) {
      text += line + " \\\n";
      line.assign(indent, ' ');
    }
    line += ' ' + flag;
  }
  return text + line + '\n';
}

/// In rank order, if they fit on a few lines.
std::string nodes_line(const Cluster& cluster, const Placement& placement) {
  constexpr std::size_t kLongestList = 3 * kLineWidth;
  const auto nodes = transformed(
      placement.nodes, [&](NodeId id) -> std::string_view { return cluster.node(id).name; });
  const std::string list = formats::compress_hostlist(nodes);
  if (list.size() <= kLongestList) return labelled("Nodes", {list});
  return labelled("Nodes", {fmt::format("from {} to {}", nodes.front(), nodes.back()),
                            "too many to list: see --save or --format json"});
}

std::string layout_details(const PlannedLayouts& planned, const RankedLayout& layout) {
  std::string text;
  for (const auto& [name, value] : megatron_environment(layout.job, planned.options.accelerator)) {
    text += labelled("Shell", {fmt::format("export {}={}", name, value)});
  }
  text += plan::has_megatron_schedule(layout.job)
              ? shell_lines(megatron_flags(layout.job))
              : labelled("Megatron", {fmt::format("no flags, as it has no {} schedule",
                                                  name_of(layout.job.schedule))});
  if (!layout.slots.empty()) {
    text +=
        labelled("Circuits",
                 {counted(std::ssize(layout.slots), "slot"),
                  fmt::format("a simulated {:.3f} s", to_seconds(layout.iteration())),
                  fmt::format("{:.3f} s on a packet switch", to_seconds(layout.time.iteration))});
  }
  return text + nodes_line(planned.cluster, layout.placement);
}

Row layout_row(const PlannedLayouts& planned, const RankedLayout& layout, int number) {
  const Parallel& sizes = layout.job.parallel;
  Row row;
  for (const int value :
       {number, sizes.tp, sizes.cp, sizes.pp, sizes.vpp, sizes.ep, sizes.etp.value_or(1)}) {
    row.push_back(std::to_string(value));
  }
  row.insert(
      row.end(),
      {sizes.order == plan::kPipelineLastOrder ? "dp-pp" : "pp-dp",
       std::string(name_of(layout.job.recompute)), timing::format_gib(layout.memory.total()),
       with_commas(recount_layout(planned, layout).domains_used.front()),
       fmt::format("{:.3f} s", to_seconds(report::exposed_in(layout.iteration(), layout.time))),
       fmt::format("{:.3f} s", to_seconds(layout.iteration()))});
  return row;
}

}  // namespace

std::string to_table(const PlannedLayouts& planned) {
  const auto& [cluster, open, options, ranking] = planned;
  const Accelerator& device = options.accelerator;
  std::vector<Row> rows = {{"#", "tp", "cp", "pp", "vpp", "ep", "etp", "Order", "Recompute",
                            "Memory", "Pods", "Exposed", "Iteration"}};
  std::string details;
  for (const RankedLayout& layout : ranking.best) {
    const int number = static_cast<int>(rows.size());
    rows.push_back(layout_row(planned, layout, number));
    details +=
        '\n' +
        labelled(fmt::format("Layout {}", number), {plan::layout_name(layout.job.parallel)}) +
        layout_details(planned, layout);
  }
  return labelled("Job", {open.space.job.model.name, counted(open.space.job.ranks, "rank")}) +
         assumed_lines({.assumed = open.assumed}) +
         labelled("Device", {device.name, timing::format_gib(device.usable_memory()) + " to use",
                             fmt::format("{} of {} TFLOP/s", device.efficiency, device.peak_tflops),
                             "network " + options.network().name}) +
         labelled("Layouts", {with_commas(ranking.valid) + " valid",
                              with_commas(ranking.fitting) + " fit in memory",
                              with_commas(ranking.placed) + " placed"}) +
         '\n' + format_table(std::move(rows)) + details;
}

std::string to_json(const PlannedLayouts& planned) {
  const auto& [cluster, open, options, ranking] = planned;
  report::Json assumed = report::Json::object();
  for (const Assumption& assumption : open.assumed) {
    std::visit([&](const auto& value) { report::append(assumed, assumption.key, value); },
               assumption.value);
  }
  report::Json layouts = report::Json::array();
  for (const RankedLayout& layout : ranking.best) layouts.push_back(layout_entry(planned, layout));
  const Accelerator& device = options.accelerator;
  return report::to_text({{"valid", ranking.valid},
                          {"fitting", ranking.fitting},
                          {"placed", ranking.placed},
                          {"assumed", std::move(assumed)},
                          {"device",
                           {{"name", device.name},
                            {"memory_gib", device.memory_gib},
                            {"reserved_gib", device.reserved_gib},
                            {"peak_tflops", device.peak_tflops},
                            {"efficiency", device.efficiency},
                            {"optimizer_bytes", options.widths.optimizer},
                            {"activation_bytes", options.widths.activation}}},
                          {"layouts", std::move(layouts)}});
}

std::vector<LayoutFiles> layout_files(const PlannedLayouts& planned) {
  return transformed(planned.ranking.best, [&](const RankedLayout& layout) {
    return LayoutFiles{.job = report::to_text(job_file_of(planned, layout.job)),
                       .placement = report::to_text(placement_file_of(planned, layout))};
  });
}

}  // namespace podfit::detail::cli
