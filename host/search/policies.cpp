#include "search/policies.hpp"

#include <algorithm>

#include "core/sequences.hpp"
#include "podfit/error.hpp"
#include "search/baselines/baselines.hpp"
#include "search/cliques/task_runner.hpp"
#include "search/nodes.hpp"

namespace podfit::detail::search {
namespace {

PodAssignment in_name_order(const Cluster& cluster, const graph::CandidatePods& candidate,
                            const graph::TaskGraph& graph) {
  std::vector<int> pods = indices(candidate.topology->pods());
  std::ranges::stable_sort(pods, name_less, [&](int pod) -> std::string_view {
    return cluster.pods()[candidate.topology->cluster_pod(pod)].name;
  });
  std::vector<int> pod_of;
  for (const int pod : pods) {
    const int room = candidate.capacity[pod] - (pod == candidate.last_task_pod ? 1 : 0);
    pod_of.insert(pod_of.end(), std::min<int>(room, graph.size() - std::ssize(pod_of)), pod);
  }
  if (candidate.last_task_pod) pod_of.push_back(*candidate.last_task_pod);
  const Cost cost = graph.cost(candidate.topology->distances(), pod_of);
  return {&candidate, {std::move(pod_of), cost}};
}

/// What all policies need to place one job on some candidates.
class PolicySetup {
 public:
  PolicySetup(const Cluster& cluster, const graph::TaskSizes& task_sizes,
              std::span<const graph::CandidatePods> candidates, const graph::TaskGraph& graph,
              ThreadPool& pool)
      : graph_(graph),
        runner_(graph, candidates),
        job_{cluster, task_sizes, candidates, graph.pairs(), graph.cliques(), &pool} {}

  [[nodiscard]] PlaceResult apply(const SearchOptions& options, const SearchContext& context,
                                  KnownFloor* known = nullptr) const {
    switch (options.policy) {
      case Policy::kFirstFit:
        return result_of(in_name_order(
            job_.cluster, graph::first_candidate(job_.cluster, job_.task_sizes), graph_));
      case Policy::kKueue:
      case Policy::kSlurmTree:
      case Policy::kSlurmBlock:
      case Policy::kArnold:
        return result_of(best_of_baseline(options.policy, job_));
      case Policy::kTwoStage:
      case Policy::kBestFit:
        return result_of(runner_.run(options, context));
      case Policy::kSearch:
        break;
    }
    PodAssignment outcome = searched(options, context, known);
    tighten(job_.cluster, *outcome.candidate, outcome.solution.pod_of);
    return result_of(outcome);
  }

 private:
  [[nodiscard]] PlaceResult result_of(const PodAssignment& outcome) const {
    return {pick_nodes(job_.cluster, *outcome.candidate, job_.task_sizes, outcome.solution.pod_of,
                       job_.pool),
            outcome.solution.cost, runner_.best_fit_cost()};
  }

  [[nodiscard]] PodAssignment searched(const SearchOptions& options, const SearchContext& context,
                                       KnownFloor* known) const {
    // The floor's descent is serial and needs nothing from the search, so it runs beside the
    // shapes.
    PodAssignment two_stage;
    std::optional<ThreadPool::Errand> descent;
    if (!(known && known->solution) && context.budget.rounds_left() > 0) {
      descent.emplace(context.pool, [&](const std::atomic<bool>& is_dropped) {
        two_stage = runner_.run({.policy = Policy::kTwoStage}, context.for_floor(&is_dropped));
      });
    }
    const auto find_floor = [&](const PodAssignment& best, const SearchContext& for_floor) {
      if (known && known->solution)
        return PodAssignment{&job_.candidates[known->candidate], *known->solution};
      descent.value().finish();
      PodAssignment floor =
          best_of_schedulers(job_, two_stage.solution.cost < best.solution.cost ? two_stage : best,
                             for_floor.interrupt());
      if (known && !for_floor.budget.is_interrupted())
        *known = {floor.candidate - job_.candidates.data(), floor.solution};
      return floor;
    };
    return runner_.run(options, context, find_floor);
  }

  const graph::TaskGraph& graph_;
  TaskRunner runner_;
  BaselineJob job_;
};

}  // namespace

PlaceResult apply_policy(const Cluster& cluster, const Job& job, const SearchOptions& options,
                         const SearchContext& context, const graph::TaskGraph* tasks,
                         KnownFloor* known) {
  const graph::TaskSizes task_sizes = graph::task_sizes_of(job, cluster);
  std::vector<graph::FabricOffer> offers = graph::fabric_offers(cluster, task_sizes, &context.pool);
  const std::optional<graph::CandidatePods> one_pod =
      graph::one_pod_candidate(cluster, task_sizes, offers);
  if (one_pod && options.policy != Policy::kFirstFit) {
    return {pick_nodes(cluster, *one_pod, task_sizes, std::vector<int>(task_sizes.tasks()))};
  }

  const std::vector<graph::CandidatePods> candidates =
      one_pod ? std::vector{*one_pod}
              : graph::find_candidates(cluster, task_sizes, std::move(offers));
  graph::TaskGraph built;
  const graph::TaskGraph& graph =
      tasks ? *tasks : (built = graph::build_task_graph(job, task_sizes.ranks_per_task));
  return PolicySetup(cluster, task_sizes, candidates, graph, context.pool)
      .apply(options, context, known);
}

std::vector<std::optional<PlaceResult>> apply_baselines(const Cluster& cluster, const Job& job,
                                                        std::span<const Policy> policies,
                                                        const SearchContext& context) {
  const graph::TaskSizes task_sizes = graph::task_sizes_of(job, cluster);
  std::vector<graph::FabricOffer> offers = graph::fabric_offers(cluster, task_sizes, &context.pool);
  if (graph::one_pod_candidate(cluster, task_sizes, offers)) {
    return transformed(policies, [&](Policy policy) {
      return std::optional(apply_policy(cluster, job, {.policy = policy}, context));
    });
  }

  const std::vector<graph::CandidatePods> candidates =
      graph::find_candidates(cluster, task_sizes, std::move(offers));
  const graph::TaskGraph graph = graph::build_task_graph(job, task_sizes.ranks_per_task);
  const PolicySetup setup(cluster, task_sizes, candidates, graph, context.pool);
  std::vector<std::optional<PlaceResult>> results(policies.size());
  context.pool.for_each(static_cast<int>(policies.size()), [&](int number, int /*worker*/) {
    try {
      results[number] = setup.apply({.policy = policies[number]}, context.for_floor());
    } catch (const WouldWaitError&) {
      return;
    }
  });
  return results;
}

}  // namespace podfit::detail::search
