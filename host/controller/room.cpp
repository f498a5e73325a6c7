#include "controller/room.hpp"

#include <algorithm>

#include "core/sequences.hpp"
#include "core/text.hpp"
#include "podfit/limits.hpp"

namespace podfit::detail::controller {
namespace {

/// `value` is null where the node lacks the key.
bool meets(const std::string* value, const Requirement& requirement) {
  const auto& [key, relation, values] = requirement;
  const bool is_listed = value != nullptr && std::ranges::count(values, *value) > 0;
  if (relation == "In") return is_listed;
  if (relation == "NotIn") return !is_listed;
  if (relation == "Exists") return value != nullptr;
  if (relation == "DoesNotExist") return value == nullptr;
  if (value == nullptr || values.size() != 1) return false;
  const auto integer = [](std::string_view text) {
    return text.find_first_of(".eE") == std::string_view::npos ? parse_whole_number(text)
                                                               : std::nullopt;
  };
  const auto own = integer(*value);
  const auto bound = integer(values.front());
  return own && bound &&
         ((relation == "Gt" && *own > *bound) || (relation == "Lt" && *own < *bound));
}

const std::string* label_on(const NodeObject& node, std::string_view key) {
  const auto found = node.labels.find(key);
  return found == node.labels.end() ? nullptr : &found->second;
}

bool matches(const NodeObject& node, const AffinityTerm& term) {
  const auto by_label = [&](const Requirement& each) {
    return meets(label_on(node, each.key), each);
  };
  const auto by_name = [&](const Requirement& each) { return meets(&node.meta.name, each); };
  return !term.is_empty() && std::ranges::all_of(term.labels, by_label) &&
         std::ranges::all_of(term.fields, by_name);
}

bool tolerates(const Toleration& toleration, const Taint& taint) {
  const auto& [key, value, effect] = toleration.taint;
  return (key.empty() || key == taint.key) && (effect.empty() || effect == taint.effect) &&
         (toleration.takes_any_value || value == taint.value);
}

double amount_in(const Amounts& amounts, std::string_view name) {
  const auto found = amounts.find(name);
  return found == amounts.end() ? 0 : found->second;
}

void add_amounts(Amounts& sum, const Amounts& amounts, double times = 1) {
  for (const auto& [name, amount] : amounts) sum[name] += times * amount;
}

/// Another's pod that names a node may never bind, and no --bind-time would end its hold.
bool may_be_released_by_podfit(const PodObject& pod, const Snapshot& snapshot) {
  const auto job = snapshot.jobs.find(pod.job_uid);
  return pod.index >= 0 && (job == snapshot.jobs.end() || job->second->pod_template.is_gated());
}

bool is_selected(const NodeObject& node, const Constraints& constraints) {
  const auto has_label = [&](const auto& wanted) {
    const std::string* value = label_on(node, wanted.first);
    return value != nullptr && *value == wanted.second;
  };
  const auto holds = [&](const AffinityTerm& term) { return matches(node, term); };
  return std::ranges::all_of(constraints.selector, has_label) &&
         (constraints.terms.empty() || std::ranges::any_of(constraints.terms, holds));
}

/// Null if the node has none.
const Taint* untolerated_taint(const NodeObject& node, const Constraints& constraints) {
  const auto found = std::ranges::find_if_not(node.taints, [&](const Taint& taint) {
    return taint.effect == "PreferNoSchedule" ||
           std::ranges::any_of(constraints.tolerations,
                               [&](const Toleration& each) { return tolerates(each, taint); });
  });
  return found == node.taints.end() ? nullptr : &*found;
}

}  // namespace

bool admits(const NodeObject& node, const Constraints& constraints) {
  return is_selected(node, constraints) && untolerated_taint(node, constraints) == nullptr;
}

void Needs::add(const PodSpec& pod) {
  for (const auto& [name, amount] : pod.requests) requests[name] = std::max(requests[name], amount);
  if (std::ranges::count(constraints, pod.constraints) == 0) constraints.push_back(pod.constraints);
}

int Room::Host::slots(const Needs& needs, bool when_empty) const {
  if (node == nullptr || (is_in_doubt && !when_empty)) return 0;
  double most = limits::kDevicesPerNode;
  for (const auto& [name, amount] : needs.requests)
    most = std::min(most, left_of(name, when_empty) / amount);
  const auto is_met = [&](const Constraints& each) { return admits(*node, each); };
  return most >= 1 && std::ranges::all_of(needs.constraints, is_met) ? static_cast<int>(most) : 0;
}

double Room::Host::left_of(const std::string& resource, bool when_empty) const {
  const double all =
      resource.starts_with(kHostPortPrefix) ? kWholeUnit : amount_in(node->allocatable, resource);
  return all - amount_in(when_empty ? taken_for_good : taken, resource);
}

std::vector<std::string> Room::Host::obstacles(const Needs& needs) const {
  if (node == nullptr) return {"unready, cordoned or excluded"};
  for (const Constraints& each : needs.constraints) {
    if (!is_selected(*node, each)) return {"outside the pods' node selector or affinity"};
    if (const Taint* taint = untolerated_taint(*node, each))
      return {"with the untolerated taint " + quote(taint->key)};
  }
  std::vector<std::string> lacks;
  for (const auto& [name, amount] : needs.requests) {
    if (left_of(name, true) < amount)
      lacks.push_back("with too little " + quote(name) + " for one pod");
  }
  return lacks;
}

Room::Room(const Cluster& cluster, const Snapshot& snapshot) {
  for (const Pod& pod : cluster.pods()) {
    for (const Node& node : pod.nodes) {
      if (node.free > 0) positions_.emplace(node.name, hosts_.size());
      hosts_.emplace_back();
    }
  }
  for (const auto& [uid, node] : snapshot.nodes) {
    if (Host* host = find(node->meta.name)) host->node = node.get();
  }
  for (const auto& [uid, pod] : snapshot.pods) {
    const std::string_view node = may_be_released_by_podfit(*pod, snapshot)
                                      ? pod->destination()
                                      : std::string_view(pod->node);
    Host* host = find(node.empty() ? std::string_view(pod->nominated_node) : node);
    if (host == nullptr || pod->has_ended || (pod->meta.is_leaving && pod->node.empty())) continue;
    add_amounts(host->taken, pod->spec.requests);
    if (pod->is_permanent) add_amounts(host->taken_for_good, pod->spec.requests);
    host->is_in_doubt |= pod->spec.hides_devices;
  }
}

Room::Host* Room::find(std::string_view node) {
  const auto found = positions_.find(node);
  return found == positions_.end() ? nullptr : &hosts_[found->second];
}

Slots Room::slots(const Needs& needs) const {
  return transformed(hosts_, [&](const Host& host) { return host.slots(needs); });
}

Slots Room::slots_when_empty(const Needs& needs) const {
  return transformed(hosts_, [&](const Host& host) { return host.slots(needs, true); });
}

std::vector<std::string> Room::obstacles(const Needs& needs) const {
  std::map<std::string, int> counts;
  for (const Host& host : hosts_) {
    for (const std::string& cause : host.obstacles(needs)) ++counts[cause];
  }
  std::vector<std::string> clauses;
  clauses.reserve(counts.size());
  for (const auto& [cause, count] : counts) clauses.push_back(counted(count, "node") + " " + cause);
  return clauses;
}

bool Room::claim(std::string_view node, const Needs& needs) {
  Host* host = find(node);
  if (host == nullptr || host->slots(needs) == 0) return false;
  add_amounts(host->taken, needs.requests);
  return true;
}

void Room::give_back(std::string_view node, const Needs& needs) {
  add_amounts(find(node)->taken, needs.requests, -1);
}

}  // namespace podfit::detail::controller
