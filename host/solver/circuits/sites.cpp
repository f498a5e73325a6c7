#include "solver/circuits/sites.hpp"

#include <algorithm>
#include <functional>
#include <tuple>
#include <type_traits>
#include <variant>

#include "core/kinds.hpp"
#include "core/pools.hpp"
#include "core/sequences.hpp"
#include "podfit/error.hpp"
#include "podfit/evaluate.hpp"
#include "search/efforts.hpp"
#include "solver/calls.hpp"

namespace podfit::detail::solver {
namespace {

constexpr Policy kSitePolicies[] = {Policy::kFirstFit, Policy::kKueue, Policy::kArnold,
                                    Policy::kBestFit};
constexpr Bytes kKindWeight = 16;
/// Stated traffic may have any number of names.
constexpr std::size_t kMostKindsWeighted = 5;

bool has_no_ports(const Pod& pod) {
  return pod.optics.value().ports == 0;
}

Cluster without_portless_pods(const Cluster& cluster) {
  std::vector<Pod> pods = cluster.pods();
  for (Pod& pod : pods) {
    for (Node& node : pod.nodes) {
      if (has_no_ports(pod))
        node = {.name = node.name, .devices = node.devices, .is_out_of_service = true};
    }
  }
  return {cluster.tiers(), std::move(pods)};
}

/// The job with one kind's bytes, or all others', divided by `kKindWeight`.
Job reweighted(const Job& job, std::string_view kind, bool is_favoured) {
  Job changed{job.ranks, job.ranks_per_node, job.traffic};
  const auto lighten = []<typename Shape>(Shape& shape) {
    if constexpr (std::is_same_v<Shape, Flows>) {
      for (Flow& flow : shape) flow.bytes = divide_up(flow.bytes, kKindWeight);
    } else {
      shape.bytes = divide_up(shape.bytes, kKindWeight);
    }
  };
  for (Traffic& entry : changed.traffic) {
    if ((entry.name == kind) != is_favoured) std::visit(lighten, entry.shape);
  }
  return changed;
}

/// A search with a budget of its own, which counts no rounds here.
PlaceResult place_aside(PlaceRequest request, const search::SearchContext& context) {
  request.options = search::with_an_end(request.options);
  request.options.rounds.reset();
  request.options.starts.reset();
  request.options.on_progress = nullptr;
  request.options.time_limit = context.budget.seconds_left();
  search::Budget own(request.options);
  return answer(request, {context.kernels, context.pool, own});
}

}  // namespace

PlaceResult first_site(const CircuitRequest& request, const search::SearchContext& context) {
  const auto& [cluster, job, options] = std::tie(*request.cluster, *request.job, request.options);
  if (request.placement) {
    return {*request.placement,
            evaluate(as_allocated(cluster, options.rules), job, *request.placement).traffic.cost};
  }
  PlaceResult placed = place_aside({&cluster, &job, options}, context);
  const auto lacks_ports = [&](NodeId id) { return has_no_ports(cluster.pods()[id.pod]); };
  if (placed.cost == 0 || std::ranges::none_of(placed.placement.nodes, lacks_ports)) return placed;
  const Cluster usable = without_portless_pods(cluster);
  try {
    return place_aside({&usable, &job, options}, context);
  } catch (const NoFitError&) {
    return placed;  // It serves if its tasks in those Pods talk only to each other.
  }
}

std::vector<Placement> other_sites(const CircuitRequest& request, const Placement& first,
                                   const search::SearchContext& context) {
  const Cluster usable = without_portless_pods(
      narrowed_to(*request.cluster, pools_holding(*request.cluster, first.nodes).front()));
  std::vector<Placement> sites;
  const auto try_site = [&](const Job& job, Policy policy) {
    if (context.budget.has_ended()) return;
    PlaceRequest variant{&usable, &job, request.options};
    variant.options.policy = policy;
    variant.options.effort = Effort::kFast;
    try {
      Placement site = place_aside(variant, context).placement;
      if (context.budget.is_interrupted()) return;
      if (site != first && std::ranges::count(sites, site) == 0) sites.push_back(std::move(site));
    } catch (const NoFitError&) {  // NOLINT(bugprone-empty-catch): the first site has room
    }
    context.budget.count(1, 0);
  };
  for (const Policy policy : kSitePolicies) try_site(*request.job, policy);
  std::vector<Kind> kinds = kinds_of(*request.job);
  std::ranges::stable_sort(kinds, std::greater{}, [&](const Kind& kind) {
    return sum_of(kind.entries,
                  [&](const Traffic* entry) { return total_bytes(*entry, request.job->ranks); });
  });
  kinds.resize(kinds.size() > 1 ? std::min(kinds.size(), kMostKindsWeighted) : 0);
  for (const Kind& kind : kinds) {
    for (const bool is_favoured : {true, false}) {
      try_site(reweighted(*request.job, kind.name, is_favoured), Policy::kSearch);
    }
  }
  return sites;
}

}  // namespace podfit::detail::solver
