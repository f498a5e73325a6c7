#include "timing/circuits/fabric.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>
#include <ranges>
#include <utility>

#include "core/groups.hpp"
#include "core/sequences.hpp"
#include "core/text.hpp"
#include "podfit/error.hpp"

namespace podfit::detail::timing {
namespace {

/// Sums one entry's bytes for each ordered pair of Pods.
class PairBytes {
 public:
  PairBytes(int ranks, const std::vector<int>& pod_of_task, int ranks_per_task)
      : ranks_(ranks), pod_of_task_(pod_of_task), ranks_per_task_(ranks_per_task) {}

  void operator()(const MeshGroups& mesh) { add_groups(mesh); }
  void operator()(const ListedGroups* listed) { add_groups(*listed); }
  void operator()(const Flows* flows) {
    for (const Flow& flow : *flows) add(pod_of(flow.from), pod_of(flow.to), flow.bytes);
  }
  void operator()(const HandOver& /*hand_over*/) const {
    throw Error("internal error: circuits need a stated graph");
  }

  [[nodiscard]] const auto& sums() const { return sums_; }

 private:
  [[nodiscard]] int pod_of(int rank) const { return pod_of_task_[rank / ranks_per_task_]; }

  void add(int from, int to, Bytes bytes) {
    if (from != to && bytes > 0) sums_[{from, to}] += bytes;
  }

  void add_groups(const auto& groups) {
    for_each_group(groups, ranks_, [&](std::span<const int> members) {
      if (members.size() < 2) return;
      std::vector<int> pods = transformed(members, [&](int rank) { return pod_of(rank); });
      if (groups.pattern == Pattern::kAllToAll) {
        std::ranges::sort(pods);
        for_each_run(pods, [&](int from, int senders) {
          for_each_run(pods, [&](int to, int receivers) {
            if (from != to) add(from, to, groups.bytes * senders * receivers);
          });
        });
        return;
      }
      if (groups.pattern == Pattern::kRing) add(pods.back(), pods.front(), groups.bytes);
      for (std::size_t next = 1; next < pods.size(); ++next) {
        add(pods[next - 1], pods[next], groups.bytes);
        if (groups.pattern == Pattern::kChain) add(pods[next], pods[next - 1], groups.bytes);
      }
    });
  }

  int ranks_;
  const std::vector<int>& pod_of_task_;
  int ranks_per_task_;
  std::map<std::pair<int, int>, Bytes> sums_;
};

/// Loads both directions of a wiring's bundles, one target at a time.
class Forwarder {
 public:
  Forwarder(const Wiring& wiring, int pods, int entries)
      : entries_(entries), first_arc_(pods + 2), hops_(pods), held_(pods), is_cut_off_(entries) {
    for (const Circuits& bundle : wiring.bundles()) {
      ++first_arc_[bundle.first_pod + 2];
      ++first_arc_[bundle.second_pod + 2];
    }
    std::partial_sum(first_arc_.begin(), first_arc_.end(), first_arc_.begin());
    arcs_.resize(first_arc_.back());
    for (const auto& [first, second, count] : wiring.bundles()) {
      arcs_[first_arc_[first + 1]++] = {first, second, count};
      arcs_[first_arc_[second + 1]++] = {second, first, count};
    }
    bytes_each_.resize(arcs_.size() * entries);
  }

  /// They have one target, and those of an entry follow each other.
  void send(std::span<const PodFlow> flows) {
    if (flows.empty()) return;
    find_hops(flows.front().to);
    for (auto flow = flows.begin(); flow != flows.end();) {
      const int entry = flow->entry;
      int farthest = 0;
      for (; flow != flows.end() && flow->entry == entry; ++flow) {
        if (hops_[flow->from] < 0) is_cut_off_[entry] = true;
        if (hops_[flow->from] > 0) held_[flow->from] = flow->bytes;
        farthest = std::max(farthest, hops_[flow->from]);
      }
      const auto near =
          std::ranges::upper_bound(order_, farthest, {}, [&](int pod) { return hops_[pod]; });
      for (auto pod = near - 1; pod != order_.begin(); --pod) {
        if (held_[*pod] > 0) pass_on(*pod, entry);
      }
      held_[order_.front()] = 0;
    }
  }

  [[nodiscard]] bool is_cut_off(int entry) const { return is_cut_off_[entry]; }

  /// Adds its links to `links`, and returns each entry's strain.
  [[nodiscard]] std::vector<LitWiring::Strain> list(double rate,
                                                    std::vector<LoadedLink>& links) const {
    std::vector<LitWiring::Strain> strains(entries_);
    std::vector<double> most(entries_);
    LoadedLink link{.type = LinkType::kCircuits};
    for (std::size_t arc = 0; arc < arcs_.size(); ++arc) {
      link.owner = arcs_[arc].first_pod;
      link.loads.clear();
      link.seconds = 0;
      for (int entry = 0; entry < entries_; ++entry) {
        const double bytes = bytes_each_[(arc * entries_) + entry];
        if (bytes == 0 || is_cut_off_[entry]) continue;
        const double seconds = bytes / rate;
        link.loads.push_back({entry, seconds});
        link.seconds += seconds;
        LitWiring::Strain& strain = strains[entry];
        strain.norm += seconds * seconds * seconds * seconds;
        if (seconds <= most[entry]) continue;
        most[entry] = seconds;
        strain.from = arcs_[arc].first_pod;
        strain.to = arcs_[arc].second_pod;
      }
      if (!link.loads.empty()) links.push_back(link);
    }
    for (LitWiring::Strain& strain : strains) strain.norm = std::sqrt(std::sqrt(strain.norm));
    return strains;
  }

 private:
  [[nodiscard]] auto arcs_from(int pod) const {
    return std::views::iota(first_arc_[pod], first_arc_[pod + 1]);
  }

  void find_hops(int target) {
    std::ranges::fill(hops_, -1);
    hops_[target] = 0;
    order_.assign(1, target);
    for (std::size_t next = 0; next < order_.size() && order_.size() < hops_.size(); ++next) {
      for (const int arc : arcs_from(order_[next])) {
        const int peer = arcs_[arc].second_pod;
        if (hops_[peer] >= 0) continue;
        hops_[peer] = hops_[order_[next]] + 1;
        order_.push_back(peer);
      }
    }
  }

  void pass_on(int pod, int entry) {
    const auto is_nearer = [&](int arc) { return hops_[arcs_[arc].second_pod] < hops_[pod]; };
    int width = 0;
    for (const int arc : arcs_from(pod)) width += is_nearer(arc) ? arcs_[arc].count : 0;
    const double each = std::exchange(held_[pod], 0) / width;
    for (const int arc : arcs_from(pod)) {
      if (!is_nearer(arc)) continue;
      held_[arcs_[arc].second_pod] += each * arcs_[arc].count;
      bytes_each_[(static_cast<std::size_t>(arc) * entries_) + entry] += each;
    }
  }

  int entries_;
  std::vector<int> first_arc_;      ///< from each Pod
  std::vector<Circuits> arcs_;      ///< from the first Pod to the second
  std::vector<double> bytes_each_;  ///< on one circuit of each arc, by entry
  std::vector<int> hops_;           ///< to the present target; -1 with no path
  std::vector<int> order_;          ///< of the Pods, the nearest first
  std::vector<double> held_;        ///< the bytes that each Pod has yet to pass on
  std::vector<bool> is_cut_off_;
};

}  // namespace

bool LitWiring::serves_all() const {
  return std::ranges::all_of(std::views::iota(0, table.view().entries),
                             [&](int entry) { return serves(entry); });
}

Fabric::Fabric(const Iteration& iteration, const Cluster& cluster, const Hardware& hardware,
               const Placement& placement)
    : circuit_rate_(1e9 * cluster.pods().front().optics.value().port_rate *
                    hardware.scale_out_efficiency),
      reconfigure_seconds_(cluster.pods().front().optics.value().reconfigure_ms / 1e3),
      flows_of_(iteration.entries.size()) {
  std::vector<int> number_of(cluster.pods().size(), -1);
  const std::vector<int> pod_of_task = transformed(placement.nodes, [&](NodeId id) {
    if (number_of[id.pod] < 0) {
      number_of[id.pod] = pods();
      cluster_pods_.push_back(id.pod);
      ports_.push_back(cluster.pods()[id.pod].optics.value().ports);
    }
    return number_of[id.pod];
  });
  if (pods() > limits::kCircuitPods) {
    throw InputError(fmt::format("the job uses {}, and circuits are for at most {}",
                                 counted(pods(), "Pod"), with_commas(limits::kCircuitPods)));
  }
  flows_to_.resize(pods());
  for (int entry = 0; entry < entries(); ++entry) {
    PairBytes pairs(iteration.ranks.count, pod_of_task, placement.ranks_per_node);
    for (const Entry::Shape& shape : iteration.entries[entry].shapes) std::visit(pairs, shape);
    for (const auto& [ends, bytes] : pairs.sums()) {
      flows_of_[entry].push_back({ends.first, ends.second, entry, static_cast<double>(bytes)});
      flows_to_[ends.second].push_back(flows_of_[entry].back());
    }
  }

  Network network(cluster, hardware);
  switched_ = route(iteration, network, placement).loads;
  for (int link = 0; link < std::ssize(network.uplinks()); ++link) {
    network.set_rate(link, std::numeric_limits<double>::infinity());
  }
  inside_ = route(iteration, network, placement).loads.links;
  std::erase_if(inside_, [](const LoadedLink& link) { return link.type == LinkType::kUplink; });
}

LitWiring Fabric::light(Wiring wiring) const {
  Forwarder forwarder(wiring, pods(), entries());
  for (const std::vector<PodFlow>& flows : flows_to_) forwarder.send(flows);
  std::vector<LoadedLink> links = inside_;
  std::vector<LitWiring::Strain> strains = forwarder.list(circuit_rate_, links);
  LitWiring lit{std::move(wiring), LinkTable(LinkLoads(std::move(links), entries())),
                std::move(strains)};
  for (int entry = 0; entry < entries(); ++entry) {
    if (forwarder.is_cut_off(entry)) lit.table.cut_off(entry);
  }
  return lit;
}

}  // namespace podfit::detail::timing
