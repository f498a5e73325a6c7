#include "formats/clusters/assembly.hpp"

#include <fmt/format.h>

#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "core/text.hpp"
#include "core/with_context.hpp"
#include "formats/clusters/admission.hpp"
#include "formats/clusters/levels.hpp"
#include "formats/hostlist.hpp"
#include "podfit/limits.hpp"

namespace podfit::detail::formats {
namespace {

constexpr std::string_view kNoDevices = "no GPUs";

/// What users do not expect to close a node, as they do its state and their own options.
bool deserves_a_warning(const Usage& usage) {
  return usage.closure == Closure::kInDoubt || usage.closure == Closure::kTainted ||
         usage.closure == Closure::kUnfit || usage.closure == Closure::kSetAside;
}

void limit_to_resources(Usage& usage, const HostResources& all, const HostResources& taken,
                        const HostNeeds& needs) {
  const auto limit = [&](std::optional<double> HostResources::* part, double per_pod,
                         double per_rank, std::string_view lack) {
    if (!(all.*part)) return;
    const double left = *(all.*part) - (taken.*part).value_or(0) - per_pod;
    if (per_rank > 0 || left < 0) usage.limit_ranks(per_rank > 0 ? left / per_rank : 0, lack);
  };
  limit(&HostResources::pods, 1, 0, "no room for another pod");
  limit(&HostResources::cpus, needs.cpus_per_pod, needs.cpus_per_rank, "too few CPUs left");
  limit(&HostResources::bytes, needs.bytes_per_pod, needs.bytes_per_rank, "too little memory left");
}

Node node_of(const Host& host, std::shared_ptr<const NodeTraits> traits) {
  const Usage& usage = host.usage;
  Node node{.name = host.name, .devices = *usage.devices, .traits = std::move(traits)};
  if (!usage.closed.empty()) {
    node.is_out_of_service = usage.closure >= Closure::kSetAside;
    if (usage.closure == Closure::kLeftToOthers || usage.closure == Closure::kSetAside)
      node.bar = Bar::kLeftToOthers;
    if (usage.closure == Closure::kUnfit || usage.closure == Closure::kRuledOut)
      node.bar = Bar::kRuledOut;
    return node;
  }
  const int unused = std::max(node.devices - usage.used, 0);
  node.free = std::min(unused, usage.most_ranks.value_or(unused));
  const bool has_ids = !usage.used_ids.empty() || (usage.used == 0 && node.free < unused);
  if (!has_ids || node.devices > limits::kDevicesPerNode) return node;
  std::vector<int> used_ids = usage.used_ids;
  std::ranges::sort(used_ids);
  for (int id = 0; id < node.devices; ++id) {
    if (!std::ranges::binary_search(used_ids, id)) node.free_ids.push_back(id);
  }
  node.free_ids.resize(std::ssize(node.free_ids) == unused ? node.free : 0);
  return node;
}

class Assembly {
 public:
  Assembly(std::string name, Listing listing)
      : name_(std::move(name)), listing_(std::move(listing)) {
    for (const auto& [reason, nodes] : listing_.left_out) {
      for (const std::string& node : nodes) leave_out(node, reason);
    }
    take_hosts();
  }

  void apply(States states) {
    listing_.format += " with " + states.format;
    std::ranges::move(states.warnings, std::back_inserter(listing_.warnings));
    std::unordered_set<const Host*> reported;
    std::vector<std::string> resized;
    std::vector<std::string> strays;
    for (const auto& [name, usage] : states.nodes) {
      if (Host* host = find(name)) {
        const std::optional<int> size = host->usage.devices;
        host->usage.merge(usage);
        if (size && size != host->usage.devices) resized.push_back(name);
        reported.insert(host);
      } else if (usage.devices == 0) {
        leave_out(name, kNoDevices);
      } else if (leave_out(name, "not in the topology")) {
        strays.push_back(name);
      }
    }
    std::vector<std::string> unreported;
    for (Host& host : hosts_) {
      if (!states.is_complete || reported.contains(&host)) continue;
      host.usage.close("not in the state", Closure::kOutOfService);
      unreported.push_back(host.name);
    }
    taken_ = std::move(states.room_taken);
    warn(resized, "these nodes have another size in the state, which wins");
    warn(strays, "these nodes are only in the state, and are left out");
    warn(unreported, "these nodes are not in the state, and have nothing free");
  }

  void limit_to(const std::optional<HostNeeds>& needs) {
    for (const auto& [name, room] : listing_.room) {
      Host* host = find(name);
      if (host == nullptr || (!needs && !taken_.contains(name))) continue;
      limit_to_resources(host->usage, room, taken_[name], needs.value_or(HostNeeds()));
    }
    std::vector<std::string> limited;
    for (const Host& host : hosts_) {
      const Usage& usage = host.usage;
      if (usage.closed.empty() && usage.most_ranks &&
          usage.devices > *usage.most_ranks + usage.used)
        limited.push_back(host.name);
    }
    warn(limited, "these nodes have CPUs or memory for only some of their free devices");
  }

  void warn_that_all_is_free() {
    if (listing_.state_advice.empty()) return;
    listing_.warnings.push_back(
        fmt::format("{}: does not show what is in use, so all is taken to be free; {}", name_,
                    listing_.state_advice));
  }

  void close(std::string_view hostlist, const std::string& option, Closure closure) {
    with_context(option, [&] {
      for (const std::string& name : expand_hostlist(hostlist)) {
        if (Host* host = find(name)) {
          if (host->usage.devices != 0) host->usage.close(option, closure);
        } else if (!absent_.contains(name)) {
          throw InputError(quote(name) + " is not a node of the cluster");
        }
      }
    });
  }

  /// Returns whether every size is true. That of a closed node cannot misplace a job.
  bool settle_sizes(std::optional<int> given, UnknownSize unknown_size) {
    const int usual = given.value_or(commonest_size());
    std::vector<std::string> unsized;
    for (Host& host : hosts_) {
      if (host.usage.devices) continue;
      const bool is_known = given || (usual > 0 && !host.usage.closed.empty());
      host.usage.devices = is_known ? usual : 1;
      if (!is_known) unsized.push_back(host.name);
    }
    if (!unsized.empty() && unknown_size == UnknownSize::kRefuse) {
      throw InputError(fmt::format(
          "{}: the node size is unknown for {}; pass --devices-per-node, or a --state that has it",
          name_, some_of(unsized)));
    }
    warn(unsized, "with no --devices-per-node, these nodes count as one device each");
    return unsized.empty();
  }

  Survey finish(std::span<const Cost> level_costs, const ClusterOptions& options) && {
    Admission admission(hosts_, options);
    std::vector<Pod> pods =
        group_into_pods(pod_level(listing_.levels, options.pod_tier), admission);
    std::vector<LeftOut> left_out;
    for (auto& [reason, nodes] : by_reason_) {
      std::ranges::sort(nodes, name_less);
      if (surprises_.contains(reason))
        warn(nodes, fmt::format("these nodes are left out ({})", printable(reason)));
      left_out.push_back({reason, std::move(nodes)});
    }
    if (pods.empty()) refuse_empty(left_out);
    for (const std::string& choice : admission.open_choices()) {
      listing_.warnings.push_back(fmt::format("{}: {}", name_, choice));
    }
    std::vector<Tier> tiers = tiers_of(listing_.levels, level_costs, pods, options);
    if (tiers.size() > limits::kTiers) {
      listing_.warnings.push_back(fmt::format("{}: of its {} tiers, only the lowest {} are priced",
                                              name_, tiers.size(), limits::kTiers));
      fold_top_tiers(tiers, pods);
    }
    return {
        .cluster = with_context(name_, [&] { return Cluster(std::move(tiers), std::move(pods)); }),
        .format = std::move(listing_.format),
        .warnings = std::move(listing_.warnings),
        .left_out = std::move(left_out),
        .rank_table = std::move(listing_.rank_table),
        .resource = std::move(listing_.resource)};
  }

 private:
  /// A node that is listed again stays where it was first.
  void take_hosts() {
    hosts_.reserve(listing_.hosts.size());  // so that `by_name_` stays valid
    std::vector<std::string> torn;
    std::unordered_set<const Host*> noted;
    for (Host& host : listing_.hosts) {
      if (host.name.size() > limits::kNameBytes) {
        throw InputError(fmt::format("{}: the name {} is longer than the limit of {}", name_,
                                     quote(host.name), counted(limits::kNameBytes, "byte")));
      }
      if (Host* first = find(host.name)) {
        const bool has_moved = first->path != host.path || first->fabric != host.fabric;
        if (has_moved && noted.insert(first).second) torn.push_back(host.name);
        first->usage.merge(host.usage);
      } else {
        Host& kept = hosts_.emplace_back(std::move(host));
        by_name_.emplace(kept.name, &kept);
      }
    }
    listing_.hosts = {};
    warn(torn, "these nodes are listed in several places, and join the first");
  }

  Host* find(std::string_view name) {
    const auto found = by_name_.find(name);
    return found == by_name_.end() ? nullptr : found->second;
  }

  /// Returns false if the node was left out before.
  bool leave_out(const std::string& node, std::string_view reason) {
    if (!absent_.insert(node).second) return false;
    by_reason_[std::string(reason)].push_back(node);
    return true;
  }

  void warn(std::span<const std::string> nodes, std::string_view cause) {
    if (nodes.empty()) return;
    listing_.warnings.push_back(fmt::format("{}: {}: {}", name_, cause, some_of(nodes)));
  }

  /// 0 if no node has a size.
  [[nodiscard]] int commonest_size() const {
    std::map<int, int, std::greater<>> nodes_of_size = {{0, 0}};
    for (const Host& host : hosts_) {
      if (host.usage.devices > 0) ++nodes_of_size[*host.usage.devices];
    }
    return std::ranges::max_element(nodes_of_size, {}, [](auto& size) { return size.second; })
        ->first;
  }

  std::vector<Pod> group_into_pods(std::size_t level, Admission& admission) {
    std::vector<Pod> pods;
    std::map<std::pair<std::string, std::vector<std::string>>, std::size_t> pod_at;
    for (Host& host : hosts_) {
      const std::string& closed = host.usage.closed;
      if (host.usage.devices == 0) {
        leave_out(host.name, closed.empty() ? kNoDevices : closed);
        continue;
      }
      std::shared_ptr<const NodeTraits> traits = admission.admit(host.usage);
      if (!closed.empty()) by_reason_[closed].push_back(host.name);
      if (!closed.empty() && deserves_a_warning(host.usage)) surprises_.insert(closed);
      std::vector<std::string>& path = host.path;
      path.erase(path.begin(), path.begin() + level);
      const auto [entry, is_new] = pod_at.try_emplace({host.fabric, path}, pods.size());
      if (is_new) pods.push_back({path.front(), {path.begin() + 1, path.end()}, host.fabric});
      pods[entry->second].nodes.push_back(node_of(host, std::move(traits)));
    }
    for (Pod& pod : pods) {
      const auto found = listing_.optics.find({pod.fabric, pod.name});
      if (found != listing_.optics.end()) pod.optics = found->second;
    }
    return pods;
  }

  [[noreturn]] void refuse_empty(const std::vector<LeftOut>& left_out) const {
    std::string message = name_ + ": no node is left";
    for (const auto& [reason, nodes] : left_out) {
      message += fmt::format("; {}: {}", printable(reason), some_of(nodes));
    }
    throw InputError(message);
  }

  std::string name_;
  Listing listing_;
  std::vector<Host> hosts_;
  std::map<std::string, HostResources> taken_;
  std::unordered_map<std::string_view, Host*> by_name_;
  std::unordered_set<std::string> absent_;  ///< named by a file, but not in the cluster
  std::map<std::string, std::vector<std::string>> by_reason_;
  std::set<std::string> surprises_;  ///< the reasons that get a warning
};

}  // namespace

Survey assemble(Parts parts, const ClusterOptions& options, UnknownSize unknown_size) {
  Assembly assembly(std::move(parts.name), std::move(parts.listing));
  if (parts.states) assembly.apply(*std::move(parts.states));
  assembly.limit_to(options.needs);
  if (!parts.states && !options.is_all_free && trimmed(options.busy).empty())
    assembly.warn_that_all_is_free();
  assembly.close(options.exclude, "--exclude", Closure::kOutOfService);
  assembly.close(options.busy, "--busy", Closure::kLeftToOthers);
  const bool has_node_sizes = assembly.settle_sizes(options.devices_per_node, unknown_size);
  Survey survey = std::move(assembly).finish(parts.level_costs, options);
  survey.has_node_sizes = has_node_sizes;
  return survey;
}

}  // namespace podfit::detail::formats
