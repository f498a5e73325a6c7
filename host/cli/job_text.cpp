#include "cli/result_tables.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <variant>
#include <vector>

#include "cli/table.hpp"
#include "core/sequences.hpp"
#include "core/text.hpp"

namespace podfit::detail::cli {
namespace {

/// "tp 2 x pp 8 x dp 32", without the idle axes.
std::string layout_text(const ModelJob& job) {
  const Parallel& sizes = job.parallel;
  std::string text;
  for (const auto& [axis, size] : {std::pair{"tp", sizes.tp}, {"cp", sizes.cp}, {"pp", sizes.pp}}) {
    if (size > 1) text += fmt::format("{} {} x ", axis, size);
  }
  text += fmt::format("dp {}", job.ranks / (sizes.tp * sizes.cp * sizes.pp));
  return sizes.ep > 1 && job.model.is_moe() ? fmt::format("{} with ep {}", text, sizes.ep) : text;
}

template <typename Value>
std::string value_text(const Value& value) {
  return fmt::format("{}", value);
}

/// "13 of 4 then 3 of 3".
std::string value_text(const std::vector<int>& numbers) {
  std::vector<std::string> runs;
  for_each_run(numbers, [&](int number, int count) {
    runs.push_back(fmt::format("{} of {}", count, number));
  });
  return runs.size() == 1 ? value_text(numbers.front())
                          : fmt::format("({})", fmt::join(runs, " then "));
}

}  // namespace

std::string job_line(const JobSpec& spec) {
  if (const auto* job = std::get_if<ModelJob>(&spec.job)) {
    std::vector<std::string> items = {job->model.name, counted(job->ranks, "rank"),
                                      layout_text(*job)};
    if (job->parallel.vpp > 1) items.push_back(fmt::format("vpp {}", job->parallel.vpp));
    if (job->schedule != PipelineSchedule::kOneFOneB) items.emplace_back(name_of(job->schedule));
    if (job->precision != Precision::kBf16) items.emplace_back(name_of(job->precision));
    return labelled("Job", items);
  }
  const auto role_text = [](const RoleRanks& role) {
    const std::string each = counted(role.ranks / role.replicas, "rank");
    return fmt::format("{} of {}", printable(role.name),
                       role.replicas > 1 ? fmt::format("{} x {}", role.replicas, each) : each);
  };
  if (spec.roles) return labelled("Roles", transformed(std::get<Job>(spec.job).roles, role_text));
  return labelled("Job", {counted(std::get<Job>(spec.job).ranks, "rank") + " with stated traffic"});
}

std::string layout_warnings(const JobSpec& spec) {
  const auto* job = std::get_if<ModelJob>(&spec.job);
  if (job == nullptr) return "";
  std::string text;
  const std::vector<int> layers = chunk_layers(*job);
  const auto empty = std::ranges::count(layers, 0);
  if (empty > 0 && job->layers_per_chunk.empty()) {
    text += fmt::format("podfit: warning: {} has {}, which leaves {} of {} empty\n",
                        printable(job->model.name), counted(job->model.depth(), "layer"),
                        with_commas(empty),
                        counted(std::ssize(layers), job->parallel.vpp > 1 ? "chunk" : "stage"));
  }
  for (const auto& [axis, size] :
       {std::pair{"ep", job->parallel.ep}, {"etp", job->parallel.etp.value_or(1)}}) {
    if (size == 1 || job->model.is_moe()) continue;
    text += fmt::format("podfit: warning: {} has no experts, so {} {} has no effect\n",
                        printable(job->model.name), axis, size);
  }
  return text;
}

std::string assumed_lines(const JobSpec& spec) {
  const auto item = [](const Assumption& one) {
    return one.key + ' ' + std::visit([](const auto& held) { return value_text(held); }, one.value);
  };
  return labelled("Assumed", transformed(spec.assumed, item));
}

}  // namespace podfit::detail::cli
