#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <system_error>

#include "core/text.hpp"
#include "formats/text_file.hpp"
#include "generate/clusters.hpp"
#include "model/ranges.hpp"
#include "podfit/limits.hpp"
#include "podfit/survey.hpp"
#include "podfit/workloads.hpp"

namespace podfit {
namespace {

constexpr int kPodsUnderASpine = 32;

std::string trace_table(const Trace& trace) {
  std::string text =
      fmt::format("# {}\nid,tenant,submit,run_time,time_limit,devices\n", trace.assumed.at(0));
  for (const TraceJob& job : trace.jobs) {
    fmt::format_to(std::back_inserter(text), "{},{},{}.{:03},{}.{:03},{},{}\n", job.id,
                   trace.tenants.at(job.tenant), job.submit / 1000, job.submit % 1000,
                   job.run_time / 1000, job.run_time % 1000, job.estimate / 1000, job.devices);
  }
  return text;
}

}  // namespace

Cluster generate_empty_cluster(ClusterRecipe recipe, int devices) {
  validate(recipe);
  if (recipe.pods == 0) {
    require_range("the cluster's devices", devices, 1, limits::kRanks);
    const int nodes = 1 + ((devices - 1) / recipe.devices_per_node);
    recipe.pods = 1 + ((nodes - 1) / recipe.nodes_per_pod);
  }
  if (recipe.fan_outs.empty() && recipe.pods > kPodsUnderASpine) {
    recipe.fan_outs = {kPodsUnderASpine};
  }
  recipe.occupancy = 0;
  return generate_cluster(recipe, {.ranks = 1, .ranks_per_node = 1}, 0);
}

void write_generated_trace(const Trace& trace, const Cluster& cluster,
                           const std::filesystem::path& folder) {
  if (!trace.is_synthetic || trace.assumed.empty()) {
    throw InputError("only a generated trace can be written");
  }
  const std::pair<const char*, std::string> files[] = {{"cluster.json", to_native_file(cluster)},
                                                       {"trace.csv", trace_table(trace)}};
  const auto refuse = [&](std::string_view cause) {
    throw InputError(fmt::format("{}: cannot be written: {}", printable(folder.string()), cause));
  };
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) refuse(error.message());
  // Both are checked first, so that a refusal leaves no half of the pair.
  for (const auto& [name, text] : files) {
    if (std::ssize(text) > limits::kFileBytes) {
      refuse(
          fmt::format("{} would pass the limit of {}", name, counted(limits::kFileBytes, "byte")));
    }
    if (std::filesystem::exists(folder / name, error) && read_text(folder / name) != text) {
      refuse(fmt::format("it has another {}; remove that, or choose another folder", name));
    }
    check_writable(folder / name);
  }
  for (const auto& [name, text] : files) write_file(folder / name, text);
}

}  // namespace podfit
