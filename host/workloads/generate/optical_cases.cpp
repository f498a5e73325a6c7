#include "workloads/generate/optical_cases.hpp"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "core/sequences.hpp"
#include "podfit/model.hpp"
#include "podfit/timing.hpp"
#include "workloads/generate/clusters.hpp"
#include "workloads/generate/lookup.hpp"
#include "workloads/generate/model_jobs.hpp"

namespace podfit::detail::workloads {
namespace {

struct OpticalMember {
  std::string_view shape;
  int ranks = 0;
  int nodes_per_pod = 0;
  int ports = 0;
  int reconfigure_ms = 0;
};

/// From a fast switch to a patch panel, which no iteration can wait for.
constexpr auto kOpticalMembers = std::to_array<OpticalMember>({{"mixtral-8x7b", 128, 4, 4, 1},
                                                               {"mixtral-8x7b", 256, 4, 6, 60'000},
                                                               {"mixtral-8x22b", 512, 8, 6, 25},
                                                               {"qwen3-235b", 512, 8, 16, 10},
                                                               {"llama-405b", 1024, 16, 8, 25}});
constexpr double kOpticalPortRate = 50;

/// With two micro-batches for each stage, which keeps the graph small.
Job optical_job(const OpticalMember& member, int ranks_per_node) {
  const ModelShape& shape = *find_named(model_shapes(), member.shape);
  const int replicas = member.ranks / (shape.tp * shape.cp * shape.pp);
  const ModelJob job{
      .model = find_preset(shape.model).value(),
      .ranks = member.ranks,
      .ranks_per_node = ranks_per_node,
      .parallel = {.tp = shape.tp, .cp = shape.cp, .pp = shape.pp, .ep = shape.ep, .etp = 1},
      .global_batch = 2 * shape.pp * replicas,
      .seq_len = shape.seq_len};
  return derive_graph({.schedule = derive_schedule(job)}, ranks_per_node);
}

}  // namespace

std::vector<std::string> optical_case_names() {
  return transformed(kOpticalMembers, [](const OpticalMember& member) {
    return fmt::format("{}-{}-{}ports-{}ms", member.shape, member.ranks, member.ports,
                       member.reconfigure_ms);
  });
}

GeneratedCase optical_case(int index, std::uint64_t seed) {
  const OpticalMember& member = kOpticalMembers.at(index);
  const ClusterRecipe recipe{.nodes_per_pod = member.nodes_per_pod, .slack = 10, .occupancy = 20};
  Job job = optical_job(member, recipe.devices_per_node);
  const Cluster tree = generate_cluster(recipe, job, seed);
  std::vector<Pod> pods(tree.pods().begin(), tree.pods().end());
  for (Pod& pod : pods)
    pod.optics = Optics{member.ports, kOpticalPortRate, static_cast<double>(member.reconfigure_ms)};
  return {.cluster = Cluster({tree.tiers().front()}, std::move(pods)), .job = std::move(job)};
}

}  // namespace podfit::detail::workloads
