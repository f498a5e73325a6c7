#include "timing/links/link_loads.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <utility>

#include "core/coarse_mesh.hpp"
#include "timing/links/router.hpp"

namespace podfit::detail::timing {
namespace {

/// A link that is kept in vain costs only time, so the search for one that covers it is short.
constexpr std::size_t kMostCoverTrials = 64;

bool covers(const LoadedLink& link, const LoadedLink& other) {
  auto load = link.loads.begin();
  for (const auto& [entry, seconds] : other.loads) {
    while (load != link.loads.end() && load->entry < entry) ++load;
    if (load == link.loads.end() || load->entry != entry || load->seconds < seconds) return false;
  }
  return true;
}

bool are_tasks_alike(const Iteration& iteration, const Network& network, int task_size,
                     const std::vector<int>& devices_held) {
  const auto lines_up = [&](const Entry::Shape& shape) {
    const auto* mesh = std::get_if<MeshGroups>(&shape);
    return mesh != nullptr ? coarse_mesh(*mesh, task_size).has_value()
                           : std::holds_alternative<HandOver>(shape);
  };
  return !network.hardware().scale_up_spans_pod && iteration.ranks.run % task_size == 0 &&
         std::ranges::max(devices_held) == task_size &&
         std::ranges::all_of(iteration.entries, [&](const Entry& entry) {
           return std::ranges::all_of(entry.shapes, lines_up);
         });
}

/// Sorts links into classes with equal loads, an entry at a time, as a sink of the `Router`. No sum
/// overflows, because a valid job sends at most `kMaxCost` bytes in all.
class LinkClasses {
 public:
  LinkClasses(const Network& network, int ports, const std::vector<int>& devices_held)
      : network_(network),
        devices_held_(devices_held),
        firsts_{0, 2 * ports, 2 * (ports + network.nodes())},
        directions_(firsts_.back() + (2 * network.uplinks().size())),
        on_uplinks_(2 * network.uplinks().size()),
        classes_(firsts_.size()) {}

  void port(int direction, Bytes bytes) { add(direction, bytes); }
  void nics(int direction, Bytes bytes) { add(firsts_[1] + direction, bytes); }
  void uplink(int direction, Bytes bytes) {
    add(firsts_[2] + direction, bytes);
    on_uplinks_[direction] += bytes;
  }

  /// Splits each class by what the entry has put on its links.
  void end_entry(int entry) {
    std::map<std::pair<int, double>, int> splits;
    for (const int number : loaded_) {
      Direction& direction = directions_[number];
      const double seconds =
          static_cast<double>(std::exchange(direction.bytes, 0)) / rate_of(number);
      const int parent = direction.in_class > 0 ? direction.in_class : type_of(number);
      int child = classes_[parent].latest_child;
      if (classes_[child].load.entry != entry || classes_[child].load.seconds != seconds) {
        const auto [split, is_new] = splits.try_emplace({parent, seconds}, classes_.size());
        if (is_new) classes_.push_back({.parent = parent, .load = {entry, seconds}});
        classes_[parent].latest_child = child = split->second;
      }
      --classes_[parent].members;
      ++classes_[child].members;
      if (direction.in_class == 0) used_.push_back(number);
      direction.in_class = child;
    }
    loaded_.clear();
  }

  /// One of each class.
  [[nodiscard]] std::vector<LoadedLink> links() {
    std::vector<LoadedLink> links;
    for (const int number : used_) {
      const int in_class = directions_[number].in_class;
      if (std::exchange(classes_[in_class].members, 0) == 0) continue;
      const int type = type_of(number);
      LoadedLink& link = links.emplace_back(
          LoadedLink{static_cast<LinkType>(type), (number - firsts_[type]) / 2, number % 2 == 1});
      for (int at = in_class; at != type; at = classes_[at].parent) {
        link.loads.push_back(classes_[at].load);
        link.seconds += classes_[at].load.seconds;
      }
      std::ranges::reverse(link.loads);
    }
    return links;
  }

  [[nodiscard]] std::vector<UplinkLoad> loaded_uplinks() const {
    std::vector<UplinkLoad> loaded;
    for (int link = 0; link < std::ssize(network_.uplinks()); ++link) {
      UplinkLoad load = network_.uplinks()[link];
      load.sent = on_uplinks_[outward(link)];
      load.received = on_uplinks_[inward(link)];
      load.time = transfer_time(std::max(load.sent, load.received), load.rate);
      if (load.sent > 0 || load.received > 0) loaded.push_back(load);
    }
    std::ranges::stable_sort(loaded, std::greater{}, &UplinkLoad::time);
    return loaded;
  }

 private:
  struct Direction {
    Bytes bytes = 0;   ///< of the present entry
    int in_class = 0;  ///< 0 until it has a load
  };

  /// Its loads are its parent's and one more. The first three, one for each type, have none.
  struct Class {
    int parent = 0;
    LoadedLink::Load load = {.entry = -1};
    int latest_child = 0;
    int members = 0;
  };

  void add(int number, Bytes bytes) {
    if (bytes == 0) return;
    if (directions_[number].bytes == 0) loaded_.push_back(number);
    directions_[number].bytes += bytes;
  }

  [[nodiscard]] int type_of(int number) const {
    return (number >= firsts_[1] ? 1 : 0) + (number >= firsts_[2] ? 1 : 0);
  }

  /// In bytes a second.
  [[nodiscard]] double rate_of(int number) const {
    if (number < firsts_[1]) return 1e9 * network_.port_rate();
    if (number < firsts_[2])
      return 1e9 * network_.nic_rate(devices_held_[(number - firsts_[1]) / 2]);
    return 1e9 * network_.uplinks()[(number - firsts_[2]) / 2].rate;
  }

  const Network& network_;
  const std::vector<int>& devices_held_;  ///< by the job on each node, which gives it their NICs
  std::array<int, 3> firsts_;             ///< of the directions of each `LinkType`
  std::vector<Direction> directions_;
  std::vector<Bytes> on_uplinks_;
  std::vector<Class> classes_;
  std::vector<int> loaded_;  ///< by the present entry
  std::vector<int> used_;    ///< by any
};

}  // namespace

LinkLoads::LinkLoads(std::vector<LoadedLink> all, int entries) : alone(entries) {
  std::ranges::stable_sort(all, std::greater{}, &LoadedLink::seconds);
  std::vector<std::vector<int>> kept_for(entries);
  for (LoadedLink& link : all) {
    const int rarest = std::ranges::min(link.loads, {}, [&](const LoadedLink::Load& load) {
                         return kept_for[load.entry].size();
                       }).entry;
    const std::span<const int> rivals = kept_for[rarest];
    if (std::ranges::any_of(rivals.first(std::min(rivals.size(), kMostCoverTrials)),
                            [&](int kept) { return covers(links[kept], link); })) {
      continue;
    }
    const auto number = static_cast<int>(links.size());
    for (const auto& [entry, seconds] : link.loads) {
      kept_for[entry].push_back(number);
      if (seconds > alone[entry].seconds) alone[entry] = {seconds, number};
    }
    links.push_back(std::move(link));
  }
}

RoutedIteration route(const Iteration& iteration, const Network& network,
                      const Placement& placement) {
  const StageRanks& ranks = iteration.ranks;
  const int task_size = placement.ranks_per_node;
  const std::vector<int> devices_held = network.devices_held(placement, ranks.stages * ranks.count);
  const bool are_alike = are_tasks_alike(iteration, network, task_size, devices_held);
  LinkClasses classes(network, ranks.stages * (are_alike ? task_size : ranks.count), devices_held);
  Router router(network, placement, ranks, are_alike, classes);
  const auto entries = static_cast<int>(iteration.entries.size());
  for (int entry = 0; entry < entries; ++entry) {
    router.route(iteration.entries[entry]);
    classes.end_entry(entry);
  }

  RoutedIteration routed{.uplinks = classes.loaded_uplinks()};
  std::vector<LoadedLink> links = classes.links();
  const Hardware& hardware = network.hardware();
  for (LoadedLink& link : links) {
    const bool is_port = link.type == LinkType::kScaleUp;
    if (is_port && are_alike)
      link.owner = ranks.rank(link.owner / task_size, link.owner % task_size);
    const double efficiency =
        is_port ? hardware.scale_up_efficiency : hardware.scale_out_efficiency;
    routed.busiest_at_full_rate = std::max(routed.busiest_at_full_rate, link.seconds * efficiency);
  }
  routed.loads = LinkLoads(std::move(links), entries);
  return routed;
}

}  // namespace podfit::detail::timing
