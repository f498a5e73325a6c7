#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <limits>
#include <ostream>
#include <sstream>

#include "cli/command.hpp"
#include "cli/table.hpp"
#include "core/text.hpp"
#include "podfit/error.hpp"
#include "podfit/generate.hpp"
#include "podfit/limits.hpp"

namespace podfit {
namespace {

OptionGroup cluster_recipe_options() {
  const ClusterRecipe usual;
  return {
      "Cluster",
      {{"preset", "NAME",
        fmt::format("{} (default: superpod)", fmt::join(cluster_preset_names(), ", "))},
       {"devices-per-node", "N", "In place of the preset's"},
       {"nodes-per-pod", "N", "In place of the preset's"},
       {"fan-outs", "N,N,...", "Pods under a spine, spines under a core, and so on"},
       {"pods", "N", "The cluster's size (default: enough for the job and the slack)"},
       {"slack", "PERCENT", fmt::format("Room beyond the job's need (default: {})", usual.slack)},
       {"occupancy", "PERCENT",
        fmt::format("Nodes that other tenants use (default: {})", usual.occupancy)},
       {"scatter", "PERCENT",
        fmt::format("0: tenants take whole Pods; 100: single nodes (default: {})", usual.scatter)},
       {"partly-free", "PERCENT", "Tenants' nodes with some devices free (default: 0)"}}};
}

OptionGroup job_recipe_options() {
  const JobRecipe usual;
  return {"Job",
          {{"shape", "NAME",
            fmt::format("{} (default: {})", fmt::join(job_shape_names(), ", "), usual.shape)},
           {"ranks", "N", fmt::format("One for each device (default: {})", usual.ranks)},
           {"ranks-per-node", "N", "The ranks in a task (default: a whole node)"},
           {"degree", "N",
            fmt::format("A task's peers, in traffic with no grid (default: {})", usual.degree)}}};
}

std::vector<int> read_fan_outs(const std::string& list) {
  std::vector<int> fan_outs;
  std::istringstream items(list);
  for (std::string item; std::getline(items, item, ',');) {
    const Arguments one(Arguments::Values{{"fan-outs", std::string(trimmed(item))}});
    fan_outs.push_back(one.count("fan-outs", 1, limits::kPods).value());
  }
  return fan_outs;
}

GeneratedCase generate_from_options(const Arguments& arguments, std::uint64_t seed) {
  const auto read = [&](std::string_view option, int& value, int least, int most) {
    value = arguments.count(option, least, most).value_or(value);
  };
  ClusterRecipe cluster = cluster_preset(arguments.text("preset").value_or("superpod"));
  read("devices-per-node", cluster.devices_per_node, 1, limits::kDevicesPerNode);
  read("nodes-per-pod", cluster.nodes_per_pod, 1, limits::kNodes);
  if (const auto list = arguments.text("fan-outs")) cluster.fan_outs = read_fan_outs(*list);
  read("pods", cluster.pods, 1, limits::kPods);
  if (cluster.pods > 0 && arguments.text("slack")) {
    throw InputError("--pods and --slack both set the cluster's size; give one of them");
  }
  read("slack", cluster.slack, 0, ClusterRecipe::kMostSlack);
  read("occupancy", cluster.occupancy, 0, 99);
  read("scatter", cluster.scatter, 0, 100);
  read("partly-free", cluster.partly_free, 0, 100);

  JobRecipe job;
  job.shape = arguments.text("shape").value_or(job.shape);
  read("ranks", job.ranks, 1, limits::kRanks);
  read("ranks-per-node", job.ranks_per_node, 1, cluster.devices_per_node);
  read("degree", job.degree, 2, JobRecipe::kMostDegree);
  return generate_case(cluster, job, seed);
}

void refuse_recipes_beside_family(const Arguments& arguments) {
  for (const OptionGroup& group : {cluster_recipe_options(), job_recipe_options()}) {
    for (const Option& option : group.options) {
      if (!arguments.text(option.name)) continue;
      throw InputError(fmt::format("--family fixes its cases, so it takes no --{}", option.name));
    }
  }
}

void run_generate(const Arguments& arguments, const Console& console) {
  const std::filesystem::path out = arguments.required("out");
  if (out == "-") throw InputError("--out needs a folder, since a case is two files");
  const auto seed = static_cast<std::uint64_t>(
      arguments.integer("seed", 0, std::numeric_limits<std::int64_t>::max()).value_or(0));
  std::vector<Row> rows = {{"Folder", "Ranks", "Pods", "Nodes", "Free devices"}};
  const auto write = [&](const GeneratedCase& generated, const std::filesystem::path& folder) {
    write_case(generated, folder);
    const Cluster& cluster = generated.cluster;
    rows.push_back({folder.string(), with_commas(generated.job.ranks),
                    with_commas(std::ssize(cluster.pods())), with_commas(cluster.node_count()),
                    with_commas(cluster.free_devices())});
  };
  if (const auto family = arguments.text("family")) {
    refuse_recipes_beside_family(arguments);
    const std::vector<std::string> names = family_case_names(*family);
    for (int index = 0; index < std::ssize(names); ++index) {
      write(family_case(*family, index, seed), out / names[index]);
    }
  } else {
    write(generate_from_options(arguments, seed), out);
  }
  console.out << format_table(std::move(rows));
}

}  // namespace

Command generate_command() {
  return {
      .name = "generate",
      .summary = "Make seeded clusters and jobs",
      .usage = "--out FOLDER [OPTION...]",
      .examples =
          R"(  podfit generate --out case --shape kimi-k2 --ranks 4096 --preset nvl72 --fan-outs 8
  podfit generate --out graph --shape power-law --ranks 1000 --occupancy 60 --scatter 90 --seed 7
  podfit generate --out cases --family moe
)",
      .groups = {{"Cases",
                  {{"out", "FOLDER", "Gets cluster.json and job.json, or a folder for each case"},
                   {"family", "NAME",
                    fmt::format("A set of cases: {}", fmt::join(family_names(), ", "))},
                   {"seed", "N", "The same seed gives the same files (default: 0)"}}},
                 cluster_recipe_options(),
                 job_recipe_options()},
      .run = run_generate};
}

}  // namespace podfit
