#include "plan/time_bound.hpp"

#include <algorithm>
#include <utility>
#include <variant>
#include <vector>

#include "core/sequences.hpp"
#include "model/partition.hpp"
#include "timing/figures.hpp"
#include "timing/graph/model_iteration.hpp"
#include "timing/graph/stage_paths.hpp"

namespace podfit::detail::plan {

TimeBound::TimeBound(const Cluster& cluster, Hardware hardware, int ranks, int ranks_per_task)
    : hardware_(std::move(hardware)), ranks_per_task_(ranks_per_task) {
  const int short_tasks = ranks % ranks_per_task == 0 ? 0 : 1;
  for (const Pod& pod : cluster.pods()) {
    std::int64_t tasks = short_tasks;
    for (const Node& node : pod.nodes) {
      tasks += node.free / ranks_per_task;
      node_tasks_ = std::max<std::int64_t>(node_tasks_, (node.free / ranks_per_task) + short_tasks);
    }
    pod_tasks_ = std::max(pod_tasks_, tasks);
  }
}

double TimeBound::least_seconds(const timing::Entry& entry, const timing::StageRanks& ranks) const {
  const auto* mesh = std::get_if<MeshGroups>(&entry.shapes.front());
  if (mesh == nullptr) return 0;
  const auto bytes = static_cast<double>(mesh->bytes);
  const bool is_ring = mesh->pattern == Pattern::kRing;
  const double peers = is_ring ? 1 : mesh->size - 1;
  const double port = 1e9 * hardware_.scale_up_rate * hardware_.scale_up_efficiency;
  const bool fills_tasks = ranks.run % ranks_per_task_ == 0;
  if (fills_tasks && ranks_per_task_ % (mesh->size * mesh->stride) == 0)
    return peers * bytes / port;

  // A task's ranks in this stage may have all their node's NICs to themselves.
  const double nics = 1e9 * hardware_.scale_out_rate * hardware_.scale_out_efficiency *
                      static_cast<double>(node_tasks_ * (fills_tasks ? 1 : ranks_per_task_));
  const std::int64_t in_task =
      model::Partition(ranks.count, {{mesh->size, mesh->stride}}).most_in_task(ranks_per_task_);
  const std::int64_t near = in_task * (hardware_.scale_up_spans_pod ? pod_tasks_ : node_tasks_);
  if (!is_ring) {
    return bytes * std::max(peers / (port + nics), static_cast<double>(mesh->size - near) / nics);
  }
  // A ring leaves a node through the NICs of its members there, and may leave a Pod through more.
  const double way_out =
      nics * static_cast<double>(hardware_.scale_up_spans_pod ? ranks_per_task_ : in_task);
  return bytes / (mesh->size > near ? way_out : std::max(port, way_out));
}

Nanoseconds TimeBound::iteration(const JobSchedule& schedule) const {
  timing::Iteration iteration;
  timing::add_entries(iteration, ranks_per_task_, {hardware_, schedule});
  const std::vector<double> alone = transformed(iteration.entries, [&](const timing::Entry& entry) {
    return least_seconds(entry, iteration.ranks);
  });
  constexpr double kBelowRounding = 1 - 1e-6;
  return timing::rounded_figure(1e9 * kBelowRounding *
                                timing::longest_stage_path(iteration.pipeline, alone));
}

}  // namespace podfit::detail::plan
