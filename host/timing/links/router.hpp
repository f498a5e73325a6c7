#pragma once

#include <algorithm>
#include <span>
#include <variant>
#include <vector>

#include "core/coarse_mesh.hpp"
#include "core/groups.hpp"
#include "podfit/placement.hpp"
#include "timing/graph/iteration.hpp"
#include "timing/links/network.hpp"

namespace podfit::detail::timing {

/// Finds the links that an entry uses under a placement, and tells a `Sink`:
///
///     port(direction, bytes)    of a device, by its rank
///     nics(direction, bytes)    of a node, by its number in the network
///     uplink(direction, bytes)
template <typename Sink>
class Router {
 public:
  /// If `are_tasks_alike`, each task is an island of the scale-up network, and all traffic lines up
  /// with the tasks. Tasks are then routed whole, and the sink hears only of the ports of a stage's
  /// first task, numbered from the stage times the size of a task.
  Router(const Network& network, const Placement& placement, const StageRanks& ranks,
         bool are_tasks_alike, Sink& sink)
      : network_(network),
        placement_(placement),
        unit_(are_tasks_alike ? placement.ranks_per_node : 1),
        units_in_task_(placement.ranks_per_node / unit_),
        units_{ranks.stages, ranks.run / unit_, ranks.count / unit_},
        spans_pod_(network.hardware().scale_up_spans_pod),
        sink_(sink) {}

  void route(const Entry& entry) {
    entry_ = &entry;
    for (const Entry::Shape& shape : entry.shapes) {
      std::visit([&](const auto& either) { route_shape(either); }, shape);
    }
  }

 private:
  /// A member of an all-to-all.
  struct Party {
    NodeId id;
    int unit;
  };

  void route_shape(const MeshGroups& mesh) {
    if (unit_ > 1 && mesh.stride < unit_) route_inside_task(mesh);
    route_groups(unit_ > 1 ? coarse_mesh(mesh, unit_).value() : mesh);
  }

  void route_shape(const ListedGroups* listed) { route_groups(*listed); }

  void route_shape(const Flows* flows) {
    for (const Flow& flow : *flows) {
      if (flow.from != flow.to) send(unit_at(flow.from), unit_at(flow.to), flow.bytes);
    }
  }

  void route_shape(const HandOver& hand_over) {
    for (int place = 0; place < units_.count; ++place) {
      const int from = unit_at(place);
      const int to = units_.rank(hand_over.to_stage, place);
      send(from, to, hand_over.bytes * unit_);
      if (hand_over.is_mutual) send(to, from, hand_over.bytes * unit_);
    }
  }

  void route_inside_task(const MeshGroups& mesh) {
    const int members = std::min(mesh.size, unit_ / mesh.stride);
    for (int place = 0; place < unit_; ++place) {
      const int position = place / mesh.stride % members;
      const int has_next = position + 1 < members ? 1 : 0;
      const int has_previous = position > 0 ? 1 : 0;
      std::pair peers(members - 1, members - 1);
      if (mesh.pattern == Pattern::kChain) {
        peers.first = peers.second = has_next + has_previous;
      } else if (mesh.pattern == Pattern::kRing && members > 1) {
        peers = members == mesh.size ? std::pair(1, 1) : std::pair(has_next, has_previous);
      }
      if (entry_->is_reversed) std::swap(peers.first, peers.second);
      const int port = (entry_->stage * unit_) + place;
      sink_.port(outward(port), peers.first * mesh.bytes);
      sink_.port(inward(port), peers.second * mesh.bytes);
    }
  }

  void route_groups(const auto& groups) {
    if (groups.bytes == 0) return;
    for_each_group(groups, units_.count, [&](std::span<const int> places) {
      if (places.size() < 2) return;
      if (groups.pattern == Pattern::kAllToAll) return all_to_all(places, groups.bytes);
      const bool is_ring = groups.pattern == Pattern::kRing;
      int previous = unit_at(is_ring ? places.back() : places.front());
      for (const int place : places.subspan(is_ring ? 0 : 1)) {
        const int next = unit_at(place);
        if (!is_ring || !entry_->is_reversed) send(previous, next, groups.bytes);
        if (!is_ring || entry_->is_reversed) send(next, previous, groups.bytes);
        previous = next;
      }
    });
  }

  void send(int from, int to, Bytes bytes) {
    const NodeId source = node_of(from);
    const NodeId target = node_of(to);
    if (spans_pod_ ? source.pod == target.pod : source == target) {
      sink_.port(outward(from), bytes);
      sink_.port(inward(to), bytes);
      return;
    }
    sink_.nics(outward(network_.node(source)), bytes);
    sink_.nics(inward(network_.node(target)), bytes);
    for (int tier = 0; source.pod != target.pod && tier < network_.tiers(); ++tier) {
      const int up = network_.uplink(source.pod, tier);
      const int down = network_.uplink(target.pod, tier);
      if (up == down) break;
      sink_.uplink(outward(up), bytes);
      sink_.uplink(inward(down), bytes);
    }
  }

  /// What k of n members send past any border is k * (n - k) messages, and they receive as many.
  void all_to_all(std::span<const int> places, Bytes bytes) {
    parties_.clear();
    for (const int place : places) parties_.push_back({node_of(unit_at(place)), unit_at(place)});
    if (!std::ranges::is_sorted(parties_, {}, &Party::id))
      std::ranges::sort(parties_, {}, &Party::id);
    const auto size = std::ssize(parties_);
    const auto node = [&](const Party& party) { return network_.node(party.id); };
    const auto island = [&](const Party& party) { return spans_pod_ ? party.id.pod : node(party); };
    for_each_run(island, [&](std::span<const Party> together) {
      const auto near = std::ssize(together);
      for (const Party& party : together) {
        if (near > 1) {
          sink_.port(outward(party.unit), (near - 1) * bytes);
          sink_.port(inward(party.unit), (near - 1) * bytes);
        }
        sink_.nics(outward(node(party)), (size - near) * bytes);
        sink_.nics(inward(node(party)), (size - near) * bytes);
      }
    });
    for (int tier = 0; tier < network_.tiers(); ++tier) {
      const auto uplink = [&](const Party& party) { return network_.uplink(party.id.pod, tier); };
      if (uplink(parties_.front()) == uplink(parties_.back())) break;
      for_each_run(uplink, [&](std::span<const Party> below) {
        const Bytes sent = bytes * std::ssize(below) * (size - std::ssize(below));
        sink_.uplink(outward(uplink(below.front())), sent);
        sink_.uplink(inward(uplink(below.front())), sent);
      });
    }
  }

  /// Calls `visit` with each run of parties that have one key.
  void for_each_run(const auto& key, const auto& visit) const {
    for (auto first = parties_.begin(), last = first; first != parties_.end(); first = last) {
      while (last != parties_.end() && key(*last) == key(*first)) ++last;
      visit(std::span<const Party>(first, last));
    }
  }

  [[nodiscard]] int unit_at(int place) const { return units_.rank(entry_->stage, place); }
  [[nodiscard]] NodeId node_of(int unit) const {
    return placement_.nodes[units_in_task_ == 1 ? unit : unit / units_in_task_];
  }

  const Network& network_;
  const Placement& placement_;
  int unit_;  ///< the ranks that are routed as one
  int units_in_task_;
  StageRanks units_;
  bool spans_pod_;
  Sink& sink_;
  const Entry* entry_ = nullptr;
  std::vector<Party> parties_;  ///< in the order of their nodes
};

}  // namespace podfit::detail::timing
