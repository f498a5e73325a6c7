#include "search/policies.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "baselines/baselines.hpp"
#include "search/best_fit.hpp"
#include "search/nodes.hpp"
#include "search/task_graph.hpp"

namespace podfit {
namespace {

/// Blocks larger than a Pod are split, but are still worth keeping close.
constexpr int kMostPodsInBlock = 4;

// In a small job, the place of one split block is a good part of the cost.
constexpr int kVariantWork = 2048;
constexpr int kMostVariants = 4;

int largest_pod(std::span<const Site> sites) {
  int largest = 0;
  for (const Site& site : sites) largest = std::max(largest, std::ranges::max(site.capacity));
  return largest;
}

/// The ways to see one job on one cluster.
class Placer {
 public:
  Placer(const Cluster& cluster, const Job& job, Demand demand, std::vector<Site> sites)
      : cluster_(cluster),
        demand_(demand),
        sites_(std::move(sites)),
        graph_(build_task_graph(job, demand.ranks_per_task)),
        rules_(find_block_rules(graph_, kMostPodsInBlock * largest_pod(sites_))),
        heaviest_(rules_.empty() ? nullptr : std::make_shared<Blocks>(graph_, rules_.front())),
        first_plan_(graph_, sites_.front(), fits_a_pod(heaviest_) ? heaviest_ : nullptr),
        packed_(first_plan_.best_fit_blocks()),
        best_fit_{&sites_.front(), first_plan_.expand(packed_)} {}

  [[nodiscard]] const Outcome& best_fit() const { return best_fit_; }

  [[nodiscard]] Outcome first_fit(const Site& site) const {
    std::vector<int> pods(site.topology->pods());
    std::iota(pods.begin(), pods.end(), 0);
    std::ranges::stable_sort(pods, name_less, [&](int pod) -> std::string_view {
      return cluster_.pods()[site.topology->cluster_pod(pod)].name;
    });
    std::vector<int> capacity = site.capacity;
    if (site.last_task_pod) --capacity[*site.last_task_pod];
    Solution solution{deal(podfit::first_fit(pods, capacity, graph_.size()))};
    if (site.last_task_pod) solution.pod_of.push_back(*site.last_task_pod);
    solution.cost = graph_.pricing(site.topology->distances()).total(solution.pod_of.data());
    return {&site, std::move(solution)};
  }

  [[nodiscard]] Outcome baseline(Policy policy) const {
    return best_of_baseline(policy, cluster_, demand_, sites_, graph_);
  }

  /// Each swap counts as a round.
  [[nodiscard]] Outcome two_stage(const SearchOptions& options, const Means& means) const {
    means.kernels.reserve(workload_of({&first_plan_, 1}, options));
    const Pricing pricing = first_plan_.of_blocks().pricing();
    Solution blocks = packed_;
    const std::int64_t swaps =
        means.kernels.descend(pricing, blocks.pod_of, means.budget.rounds_left(),
                              [&] { return means.budget.is_interrupted(); });
    means.budget.count(swaps, swaps);
    blocks.cost = pricing.total(blocks.pod_of.data());
    const Outcome descended{&sites_.front(), first_plan_.expand(blocks)};
    return descended.solution.cost < best_fit_.solution.cost ? descended : best_fit_;
  }

  [[nodiscard]] Outcome search(const SearchOptions& options, const Means& means) const {
    std::vector<Plan> plans;
    const auto add_plans = [&](const std::shared_ptr<const Blocks>& blocks) {
      for (const Site& site : sites_) {
        const Plan& plan = plans.emplace_back(graph_, site, blocks);
        const int variants = plan.splits_blocks() ? kVariantWork / plan.of_tasks().work() : 1;
        for (int variant = 1; variant < std::min(variants, kMostVariants); ++variant) {
          plans.emplace_back(graph_, site, blocks, variant);
        }
      }
    };
    for (const BlockRule& rule : std::views::reverse(rules_)) {
      add_plans(&rule == &rules_.front() ? heaviest_ : std::make_shared<Blocks>(graph_, rule));
    }
    add_plans(nullptr);
    means.kernels.reserve(workload_of(plans, options));
    Outcome outcome = podfit::search(plans, best_fit_, options, means);
    tighten(cluster_, *outcome.site, outcome.solution.pod_of);
    return outcome;
  }

  [[nodiscard]] PlaceResult result_of(const Outcome& outcome) const {
    return {pick_nodes(cluster_, *outcome.site, demand_, outcome.solution.pod_of),
            outcome.solution.cost, best_fit_.solution.cost};
  }

 private:
  [[nodiscard]] bool fits_a_pod(const std::shared_ptr<const Blocks>& blocks) const {
    return blocks && blocks->size() <= std::ranges::max(sites_.front().capacity);
  }

  const Cluster& cluster_;
  Demand demand_;
  std::vector<Site> sites_;
  Graph graph_;
  std::vector<BlockRule> rules_;
  std::shared_ptr<const Blocks> heaviest_;
  Plan first_plan_;
  Solution packed_;  // its blocks, after stage 1
  Outcome best_fit_;
};

}  // namespace

PlaceResult apply_policy(const Cluster& cluster, const Job& job, const SearchOptions& options,
                         const Means& means) {
  const Demand demand{job.ranks, job.ranks_per_node > 0 ? job.ranks_per_node
                                                        : std::max(1, cluster.usual_node_size())};
  const std::optional<Site> one_pod = one_pod_site(cluster, demand);
  if (one_pod && options.policy != Policy::kFirstFit) {
    return {pick_nodes(cluster, *one_pod, demand, std::vector<int>(demand.tasks()))};
  }

  const Placer placer(cluster, job, demand,
                      one_pod ? std::vector{*one_pod} : find_sites(cluster, demand));
  switch (options.policy) {
    case Policy::kSearch:
      return placer.result_of(placer.search(options, means));
    case Policy::kTwoStage:
      return placer.result_of(placer.two_stage(options, means));
    case Policy::kFirstFit:
      return placer.result_of(placer.first_fit(first_site(cluster, demand)));
    case Policy::kKueue:
    case Policy::kSlurmTree:
    case Policy::kSlurmBlock:
    case Policy::kArnold:
      return placer.result_of(placer.baseline(options.policy));
    case Policy::kBestFit:
      break;
  }
  return placer.result_of(placer.best_fit());
}

}  // namespace podfit
