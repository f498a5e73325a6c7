#include "submit/snapshot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/text.hpp"
#include "core/with_context.hpp"
#include "formats/hostlist.hpp"
#include "podfit/survey.hpp"
#include "submit/constraint.hpp"

namespace podfit::detail::submit {
namespace {

std::int64_t amount_in(std::string_view text) {
  return parse_whole_number(text).value_or(0);
}

bool drop_flag(std::string& state, std::string_view flag) {
  const std::size_t start = state.find(flag);
  if (start != std::string::npos) state.erase(start, flag.size());
  return start != std::string::npos;
}

}  // namespace

std::optional<int> Site::block_size() const {
  constexpr std::string_view kKey = " BlockSize=";
  const std::size_t start = topology.find(kKey);
  if (start == std::string::npos) return std::nullopt;
  std::string_view rest = std::string_view(topology).substr(start + kKey.size());
  return std::max<std::int64_t>(1, amount_in(scan::take_while(rest, scan::is_digit)));
}

Words Snapshot::command() {
  constexpr const char* kColumns =
      "--Format=NodeList:|,Partition:|,StateComplete:|,CPUsState:|,Gres:|,GresUsed:|,Memory:|,"
      "AllocMem:|,Features:|";
  return {"sinfo", "--all", "--noheader", "--Node", kColumns};
}

Words Snapshot::claims_command() {
  return {"squeue", "--all", "--noheader", "--states=PENDING", "--format=%r|%D|%n|%x"};
}

Snapshot::Snapshot(const Site& site, std::string_view listing) : cluster_(read(site, listing)) {}

Cluster Snapshot::read(const Site& site, std::string_view listing) {
  std::string states = "NODELIST|STATE|GRES|GRES_USED\n";
  while (!listing.empty()) {
    std::string_view row = scan::take_line(listing);
    const auto next = [&] { return std::string(trimmed(scan::take_item(row, '|'))); };
    const std::string name = next();
    const auto [entry, is_new] = hosts_.try_emplace(name);
    Host& host = entry->second;
    std::string partition = next();
    if (drop_flag(partition, "*")) host.partitions.insert("*");
    host.partitions.insert(std::move(partition));
    if (!is_new) continue;

    std::string state = in_lower_case(next());
    host.is_planned = drop_flag(state, "+planned");
    const bool is_reserved_for_job = site.reservation && site.reservation->contains(name);
    if (is_reserved_for_job) {
      for (const std::string_view flag : {"+reserved", "+maintenance"}) drop_flag(state, flag);
    }
    const std::string cpus = next();  // allocated/idle/other/total
    const std::vector<std::string_view> counts = scan::split(cpus, '/');
    if (counts.size() != 4) throw InputError("sinfo: cannot read the row of " + quote(name));
    host.idle_cpus = amount_in(counts[1]);
    host.cpus = amount_in(counts[3]);
    const std::string gres = next();
    states += fmt::format("{}|{}|{}|{}\n", name, state, gres, next());
    host.megabytes = amount_in(next());
    host.used_megabytes = amount_in(next());
    host.features = next();
    if (!site.excluded.contains(name) && (!site.reservation || is_reserved_for_job) &&
        (!site.only || site.only->contains(name))) {
      allowed_.insert(name);
    }
  }
  return with_context("'scontrol show topology' and sinfo",
                      [&] { return survey_text(site.topology, states, site.options).cluster; });
}

std::vector<NodeSet> Snapshot::pools(const SbatchOptions& asked) const {
  std::string partitions = partitions_.empty() ? asked.text("partition") : partitions_;
  if (partitions.empty()) partitions = "*";
  std::vector<NodeSet> all;
  for (const std::string_view partition : scan::split(partitions, ',')) {
    for (const std::string& constraint : alternatives_of(asked.text("constraint"))) {
      NodeSet pool;
      for (const std::string& name : allowed_) {
        const Host& host = hosts_.at(name);
        if (host.partitions.contains(std::string(partition)) && meets(host.features, constraint))
          pool.insert(name);
      }
      if (!pool.empty()) all.push_back(std::move(pool));
    }
  }
  return all;
}

NodeSet Snapshot::with_room(const NodeSet& pool, const SbatchOptions& asked, const Shape& shape,
                            Moment moment) const {
  const std::int64_t devices = asked.devices(shape);
  const std::int64_t cpus = asked.cpus(shape);
  const std::int64_t megabytes = asked.megabytes(shape);
  const bool is_alone =
      asked.text("exclusive") == "exclusive" || (asked.has("mem") && megabytes == 0);
  const auto has_room = [&](const Node& node, const Host& host) {
    if (moment == Moment::kEmpty)
      return node.devices >= devices && host.cpus >= cpus && host.megabytes >= megabytes;
    return node.free >= devices && host.idle_cpus >= std::max(cpus, is_alone ? host.cpus : 0) &&
           host.megabytes - host.used_megabytes >= std::max<std::int64_t>(megabytes, 1) &&
           (moment == Moment::kNow || !claimed_.contains(node.name)) &&
           (moment != Moment::kUnplanned || !host.is_planned);
  };
  NodeSet open;
  for (const Pod& pod : cluster_.pods()) {
    for (const Node& node : pod.nodes) {
      if (pool.contains(node.name) && has_room(node, hosts_.at(node.name))) open.insert(node.name);
    }
  }
  return open;
}

NodeSet Snapshot::all_but(const NodeSet& nodes) const {
  NodeSet others;
  for (const auto& [name, host] : hosts_) {
    if (!nodes.contains(name)) others.insert(name);
  }
  return others;
}

bool Snapshot::note_claims(std::string_view listing, const NodeSet& wanted) {
  while (!listing.empty()) {
    std::string_view row = scan::take_line(listing);
    // Any other reason means that Slurm has seen the job since its pin, and did not start it.
    if (!scan::take(row, "None|")) continue;
    const std::int64_t count = amount_in(scan::take_item(row, '|'));
    try {
      claimed_.merge(nodes_in(scan::take_item(row, '|')));
      if (row.empty()) continue;
      if (NodeSet left = all_but(nodes_in(row)); std::ssize(left) == count) claimed_.merge(left);
    } catch (const InputError&) {
      continue;  // Another user's spelling of a list must not end this job's wait.
    }
  }
  return std::ranges::any_of(wanted,
                             [&](const std::string& name) { return claimed_.contains(name); });
}

Cluster offering(const Cluster& cluster, const NodeSet& open, int devices) {
  std::vector<Pod> pods = cluster.pods();
  for (Pod& pod : pods) {
    for (Node& node : pod.nodes) {
      node = {.name = node.name,
              .devices = node.devices,
              .free = open.contains(node.name) ? std::min(devices, node.devices) : 0,
              .traits = node.traits};
    }
  }
  return {cluster.tiers(), std::move(pods)};
}

NodeSet nodes_in(std::string_view hostlist) {
  NodeSet nodes;
  formats::for_each_host(hostlist, [&](std::string name) { nodes.insert(std::move(name)); });
  return nodes;
}

std::string hostlist_of(const NodeSet& nodes) {
  std::vector<std::string_view> names(nodes.begin(), nodes.end());
  std::ranges::sort(names, name_less);
  return formats::compress_hostlist(names);
}

}  // namespace podfit::detail::submit
