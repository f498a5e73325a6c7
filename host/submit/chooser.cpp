#include "submit/chooser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/text.hpp"

namespace podfit::detail::submit {
namespace {

/// The open nodes of each Pod.
std::vector<Words> by_pod(const Cluster& cluster, const NodeSet& open) {
  std::vector<Words> pods;
  for (const Pod& pod : cluster.pods()) {
    Words& names = pods.emplace_back();
    for (const Node& node : pod.nodes) {
      if (open.contains(node.name)) names.push_back(node.name);
    }
  }
  return pods;
}

/// Up to `most` of the open nodes, in whole segments, from the roomiest Pods.
NodeSet in_segments(const Cluster& cluster, const NodeSet& open, int segment, std::size_t most) {
  std::vector<Words> pods = by_pod(cluster, open);
  std::ranges::stable_sort(pods, std::greater(), &Words::size);
  NodeSet taken;
  for (const Words& names : pods) {
    const std::size_t count = std::min(names.size(), most - taken.size()) / segment * segment;
    taken.insert(names.begin(), names.begin() + count);
  }
  return taken;
}

}  // namespace

std::vector<Shape> Chooser::spreads(const Cluster& cluster) const {
  const int task = job_.task_size(cluster);
  const int ranks = job_.settle(task)->job.ranks;
  const int tasks = (ranks + task - 1) / task;
  std::vector<Shape> all;
  for (int each = std::clamp(cluster.usual_node_size() / task, 1, tasks); each >= 1; --each) {
    const Shape shape{(tasks + each - 1) / each, std::min(ranks, each * task)};
    if (!all.empty() && all.back().nodes == shape.nodes) all.pop_back();
    all.push_back(shape);
  }
  const Shape usual = all.front();
  std::erase_if(all, [&](const Shape& shape) { return !asked_.allows_nodes(shape.nodes); });
  if (all.empty()) {
    throw InputError(fmt::format("sbatch's --{} clashes with the job, which takes {}",
                                 asked_.count("nodes").value_or(usual.nodes) != usual.nodes
                                     ? "nodes=" + asked_.text("nodes")
                                     : "ntasks=" + asked_.text("ntasks"),
                                 counted(usual.nodes, "node")));
  }
  const Shape widest = all.back();
  std::erase_if(all, [&](const Shape& shape) { return asked_.devices(shape) < shape.ranks; });
  if (all.empty()) {
    throw InputError(fmt::format("sbatch's options ask each node for {}, but it must run {}",
                                 counted(asked_.devices(widest), "device"),
                                 counted(widest.ranks, "rank")));
  }
  return all;
}

std::vector<Shape> Chooser::segmented(Shape shape, std::optional<int> block_size) const {
  if (!block_size) return {shape};
  std::vector<Shape> all;
  for (int size = std::min(shape.nodes, *block_size); size >= 1; --size) {
    shape.segment = size;
    if (shape.nodes % size == 0 && asked_.count("segment").value_or(size) == size)
      all.push_back(shape);
  }
  return all;
}

Shape Chooser::shape(const Snapshot& snapshot, std::optional<int> block_size) const {
  CallOptions options = options_;
  options.search.time_limit.reset();  // which each of many searches would spend
  const std::vector<Shape> all = spreads(snapshot.cluster());
  std::optional<std::string> refusal;
  for (const Moment moment : {Moment::kNow, Moment::kEmpty}) {
    for (const Shape& spread : all) {
      std::optional<std::pair<Cost, Shape>> best;
      for (const Shape& shape : segmented(spread, block_size)) {
        try {
          const Cost cost = in_any_pool(snapshot, shape, moment, options).cost;
          if (!best || cost < best->first) best = {cost, shape};
        } catch (const NoFitError& error) {
          refusal = error.what();
        }
      }
      if (best) return best->second;
    }
  }
  if (refusal) throw NoFitError("the job would not fit even the empty cluster: " + *refusal);
  throw InputError(
      fmt::format("sbatch's --segment={} must divide the job's {} and fit a block of {}",
                  asked_.text("segment"), counted(all.front().nodes, "node"), *block_size));
}

NodeSet Chooser::nodes(const Snapshot& snapshot, const Shape& shape) const {
  for (const Moment moment : {Moment::kUnplanned, Moment::kUnclaimed}) {
    try {
      return in_any_pool(snapshot, shape, moment, options_).nodes;
    } catch (const NoFitError&) {
      continue;
    }
  }
  // Slurm decides whether the job may pass the others that want these nodes.
  return in_any_pool(snapshot, shape, Moment::kNow, options_).nodes;
}

Chooser::Found Chooser::in_any_pool(const Snapshot& snapshot, const Shape& shape, Moment moment,
                                    const CallOptions& options) const {
  std::optional<Found> best;
  std::string refusal = "no node is within its partition, constraints and exclusions";
  for (const NodeSet& pool : snapshot.pools(asked_)) {
    try {
      const NodeSet open = snapshot.with_room(pool, asked_, shape, moment);
      Found found = among(snapshot.cluster(), open, shape, options);
      if (!best || found.cost < best->cost) best = std::move(found);
    } catch (const NoFitError& error) {
      refusal = error.what();
    }
  }
  if (!best) throw NoFitError(refusal);
  return *std::move(best);
}

Chooser::Found Chooser::among(const Cluster& cluster, const NodeSet& open, const Shape& shape,
                              const CallOptions& options) const {
  const int segment = shape.segment.value_or(1);
  const NodeSet usable = in_segments(cluster, open, segment, open.size());
  if (std::ssize(usable) < shape.nodes) {
    throw NoFitError(fmt::format(
        "it takes {} with {}, {} and {} MiB each{}, and {} that its partition, constraints and "
        "exclusions allow can give that",
        counted(shape.nodes, "node"), counted(asked_.devices(shape), "device"),
        counted(asked_.cpus(shape), "CPU"), with_commas(asked_.megabytes(shape)),
        segment > 1 ? fmt::format(" in segments of {}", segment) : "", usable.size()));
  }
  Found found = placed(cluster, usable, shape, options);
  if (in_segments(cluster, found.nodes, segment, shape.nodes) == found.nodes) return found;
  return placed(cluster, in_segments(cluster, usable, segment, shape.nodes), shape, options);
}

Chooser::Found Chooser::placed(const Cluster& cluster, const NodeSet& open, const Shape& shape,
                               const CallOptions& options) const {
  const auto offered = std::make_shared<Cluster>(offering(cluster, open, shape.ranks));
  const auto place = [&](const SharedJob& job) {
    const Reply reply = run(solver_, place_call(offered, job, options));
    Found found{.cost = reply.cost()};
    for (const NodeId id : reply.placement()->nodes) found.nodes.insert(offered->node(id).name);
    return found;
  };
  Found found = place(job_);
  if (std::ssize(found.nodes) == shape.nodes) return found;
  // Small tasks have spread over more nodes than the job asks for.
  Job coarse = job_.settle(job_.task_size(cluster))->job;
  coarse.ranks_per_node = shape.ranks;
  return place(SharedJob({.job = std::move(coarse)}));
}

}  // namespace podfit::detail::submit
