#include "serve/sizes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "core/kinds.hpp"
#include "core/saturating.hpp"
#include "core/text.hpp"
#include "formats/clusters/slurm/conf_lexer.hpp"
#include "formats/clusters/slurm/slurm.hpp"
#include "formats/clusters/yaml.hpp"
#include "formats/text_file.hpp"
#include "graph/task_graph.hpp"
#include "model/layout.hpp"
#include "model/stages.hpp"
#include "podfit/limits.hpp"
#include "serve/refusal.hpp"

namespace podfit::detail::serve {
namespace {

/// All requests of one body may be this many times as large as one.
constexpr std::int64_t kBodyFactor = 8;
/// A file may name a node more than once: as busy too, or in each of its partitions.
constexpr std::int64_t kNamesPerNode = 4;
/// A rank is in a group of each kind of traffic, and a model has up to a dozen kinds.
constexpr std::int64_t kGroupsPerRank = 32;
/// Of the largest cluster. A shared one is stored once, but every search and answer walks it.
constexpr std::int64_t kSearchesPerBody = 64;
/// A clique that is not listed takes no more time and memory than so many pairs.
constexpr std::int64_t kPairsPerTaskInClique = 4;
constexpr std::int64_t kMostOverlappedKinds = 256;
constexpr std::int64_t kMostPassesInGraph = 1 << 20;
constexpr std::int64_t kMostStarts = 1 << 14;  // what `Effort::kMax` takes
constexpr std::int64_t kMostCells = 1 << 20;   // what `cpu::lazy_descent` takes if costs fall

// Bytes of memory, each above what was measured. tests/serve/memory.py checks them.
constexpr std::int64_t kBytesPerSearch = 256 << 10;
constexpr std::int64_t kBytesPerStart = 1024;
constexpr std::int64_t kBytesPerNode = 128;
constexpr std::int64_t kBytesPerPod = 768;
constexpr std::int64_t kBytesPerTask = 512;
constexpr std::int64_t kBytesPerMember = 8;
constexpr std::int64_t kBytesPerCompiled = 128;  // a member of a group of one, and a copy
constexpr std::int64_t kBytesPerPair = 128;
constexpr std::int64_t kBytesPerBid = 96;  // in a `cpu::MoveBook`
constexpr std::int64_t kBytesPerLane = 128;
constexpr std::int64_t kBytesPerCell = 8;  // in the table of `cpu::table_descent`
constexpr std::int64_t kBytesPerItemAndPlace = 24;
constexpr std::int64_t kBytesPerStep = 160;  // of an iteration's graph
constexpr std::int64_t kBytesPerWait = 16;   // of one step for another
constexpr std::int64_t kBytesPerAnswer = 4 << 10;
constexpr std::int64_t kBytesPerAnswerEntry = 32;  // beside its name
constexpr std::int64_t kExpansionCopies = 3;
constexpr std::int64_t kBytesPerYamlByte = 128;  // its parser may queue a whole file as tokens

void check_size(std::int64_t size, std::int64_t most, std::string_view what) {
  if (size <= most) return;
  throw ServiceRefusal(RefusalCode::kTooLarge,
                       fmt::format("too many {}: {}, and the service's limit is {}", what,
                                   with_commas(size), with_commas(most)));
}

/// Adds one request's `size` to the `total` of its body, if both are within their limits.
void charge(std::int64_t& total, std::int64_t size, std::int64_t most, std::string_view what) {
  check_size(size, most, what);
  check_size(total + size, kBodyFactor * most, fmt::format("{} in one body", what));
  total += size;
}

/// No fewer than the names that brackets in any text expand to. It needs no grammar, so it serves
/// every format, and whatever is not a number within the brackets is passed over.
std::int64_t most_names_in(std::string_view text) {
  std::int64_t total = 0;
  std::int64_t product = 0;  // of the current word's brackets; 0 if it has none
  std::int64_t sum = 0;      // of the open bracket's ranges
  std::int64_t number = 0;
  std::int64_t first = kSaturated;  // of a range; a lone number has none
  bool is_open = false;
  for (const char letter : text) {
    if (letter == '[') {
      is_open = true;
      sum = number = 0;
      first = kSaturated;
    } else if (!is_open) {
      if (letter == ',' || letter == ' ' || letter == '\t' || letter == '\n') {
        total = saturating_add(total, std::exchange(product, 0));
      }
    } else if (letter >= '0' && letter <= '9') {
      number = saturating_add(saturating_multiply(number, 10), letter - '0');
    } else if (letter == '-') {
      first = std::exchange(number, 0);
    } else if (letter == ',' || letter == ']') {
      sum = saturating_add(sum, std::max<Cost>(number - first, 0) + 1);
      number = 0;
      first = kSaturated;
      is_open = letter == ',';
      if (!is_open) product = saturating_multiply(std::max<Cost>(product, 1), sum);
    }
  }
  return saturating_add(total, product);
}

std::int64_t most_names_in(const formats::JsonValue& value) {
  if (value.is_string()) return most_names_in(value.string());
  std::int64_t total = 0;
  if (value.is_array()) {
    for (const formats::JsonValue& item : value.elements()) {
      total = saturating_add(total, most_names_in(item));
    }
  } else if (value.is_object()) {
    for (const auto& [key, item] : value.members()) {
      // Each node of a key of `free_devices` gets a copy of its list.
      const std::int64_t copies = 1 + (item.is_array() ? std::ssize(item.elements()) / 16 : 0);
      total = saturating_add(total, saturating_multiply(most_names_in(key), copies));
      total = saturating_add(total, most_names_in(item));
    }
  }
  return total;
}

/// Escapes, aliases and continued lines can hide brackets, so they are resolved first.
std::int64_t most_names_in_file(const formats::Source& source, BodyFootprint& footprint) {
  if (formats::is_topology_yaml(source.text)) {
    footprint.borrow(kBytesPerYamlByte * std::ssize(source.text));
    const std::string json = formats::yaml_as_json(source);
    footprint.borrow(bytes_to_read(json));
    return most_names_in(formats::JsonDocument(json, source.name).root());
  }
  try {
    return most_names_in(formats::JsonDocument(source.text, source.name).root());
  } catch (const InputError&) {
    const std::int64_t as_written = most_names_in(source.text);
    if (!formats::is_topology_conf(source.text)) return as_written;
    std::string joined;
    for (const formats::ConfLine& line : formats::conf_lines(source, std::nullopt))
      joined += line.text + '\n';
    return std::max(as_written, most_names_in(joined));
  }
}

struct TrafficSize {
  std::int64_t members = 0;
  std::int64_t pairs = 0;  ///< of tasks; no fewer than the search will count
};

/// `tasks` may be up to `kSpareTasks` too many.
std::int64_t pairs_among(std::int64_t tasks, Pattern pattern) {
  constexpr int kSpareTasks = 3;
  if (pattern != Pattern::kAllToAll) return tasks;
  if (tasks > graph::kWidestListedClique + kSpareTasks) return kPairsPerTaskInClique * tasks;
  return tasks * (tasks - 1) / 2;
}

TrafficSize size_of(const MeshGroups& mesh, const Job& job) {
  const std::int64_t unit = job.ranks_per_node;
  const std::int64_t span = std::int64_t{mesh.size} * mesh.stride;
  const auto with = [&](std::int64_t groups, std::int64_t tasks_each) {
    return TrafficSize{job.ranks, groups * pairs_among(tasks_each, mesh.pattern)};
  };
  // Groups that line up with the tasks join the same tasks, and count once.
  if (unit % span == 0) return with(0, 0);
  if (mesh.stride % unit == 0) return with(job.ranks / unit / mesh.size, mesh.size);
  if (unit % mesh.stride == 0 && span % unit == 0) return with(job.ranks / span, span / unit);
  return with(job.ranks / mesh.size, std::min<std::int64_t>(mesh.size, span / unit + 2));
}

TrafficSize size_of(const ListedGroups& listed, const Job& job) {
  TrafficSize size;
  for (const std::vector<int>& group : listed.groups) {
    std::unordered_set<int> tasks;
    for (const int rank : group) tasks.insert(rank / job.ranks_per_node);
    size.members += std::ssize(group);
    size.pairs +=
        pairs_among(listed.pattern == Pattern::kAllToAll ? std::ssize(tasks) : std::ssize(group),
                    listed.pattern);
  }
  return size;
}

TrafficSize size_of(const Flows& flows, const Job& /*job*/) {
  return {std::ssize(flows), std::ssize(flows)};
}

TrafficSize size_of(const Traffic& entry, const Job& job) {
  return std::visit([&](const auto& shape) { return size_of(shape, job); }, entry.shape);
}

std::int64_t domains_of(const Cluster& cluster, int tier) {
  std::int64_t domains = 1;
  for (int pod = 1; pod < std::ssize(cluster.pods()); ++pod)
    domains += cluster.domain(pod, tier) != cluster.domain(pod - 1, tier) ? 1 : 0;
  return domains;
}

/// For domains other than a task's own, if each holds `room` ranks. An all-to-all reaches those
/// that its group spans; the few bids of a ring or a chain are in `kBytesPerTask`.
std::int64_t bids_of_meshes(const Job& job, std::int64_t room) {
  const std::int64_t tasks = divide_up(job.ranks, job.ranks_per_node);
  std::int64_t bids = 0;
  for (const Traffic& entry : job.traffic) {
    const auto* mesh = std::get_if<MeshGroups>(&entry.shape);
    if (mesh == nullptr || mesh->pattern != Pattern::kAllToAll) continue;
    const std::int64_t spanned = std::int64_t{mesh->size} * mesh->stride / room;
    bids += std::min(2 * size_of(*mesh, job).pairs, tasks * spanned);
  }
  return bids;
}

/// No fewer than the graphs list, which stand for a long iteration with two shortened runs.
std::int64_t most_passes_of(const ModelJob& job) {
  constexpr std::int64_t kMicroBatchesPerStage = 16;
  constexpr std::int64_t kMoreMicroBatches = 48;
  const std::int64_t micro_batches =
      std::min<std::int64_t>(job.global_batch / (model::dense_grid(job).dp.size * job.micro_batch),
                             (kMicroBatchesPerStage * job.parallel.pp) + kMoreMicroBatches);
  return 2 * micro_batches * model::chunk_count(job);
}

}  // namespace

void SizeGuard::admit_names(std::int64_t names) {
  charge(names_, names, kNamesPerNode * limits_.nodes, "names in hostlists");
}

void SizeGuard::admit_hostlists(const formats::JsonValue& value) {
  admit_names(most_names_in(value));
}

void SizeGuard::admit_hostlist(std::string_view hostlist) {
  admit_names(most_names_in(hostlist));
}

void SizeGuard::admit_file(std::string_view contents, std::string_view name) {
  admit_names(
      most_names_in_file({name, formats::decode_text(std::string(contents), name)}, footprint_));
}

void SizeGuard::admit_expansion(std::int64_t bytes) {
  footprint_.borrow(kExpansionCopies * bytes);
}

void SizeGuard::admit(const Cluster& cluster) {
  charge(nodes_, cluster.node_count(), limits_.nodes, "nodes");
  footprint_.keep(bytes_to_store(cluster));
  const auto note_name = [this](const std::string& name) {
    longest_name_ = std::max<std::int64_t>(longest_name_, std::ssize(name));
  };
  for (const Tier& tier : cluster.tiers()) note_name(tier.name);
  for (const Pod& pod : cluster.pods()) {
    note_name(pod.name);
    for (const Node& node : pod.nodes) note_name(node.name);
  }
}

void SizeGuard::admit_search(const Cluster& cluster) {
  check_size(searched_ + cluster.node_count(), kSearchesPerBody * limits_.nodes,
             "nodes in all searches of one body");
  searched_ += cluster.node_count();
  footprint_.use_in_search(kBytesPerNode * cluster.node_count() +
                           kBytesPerPod * std::ssize(cluster.pods()));
}

std::int64_t SizeGuard::admit_ranks(const formats::JsonValue& job) {
  const auto count = [](const formats::JsonValue& object, std::string_view key, Cost usual) {
    const auto stated = object.find(key);
    return stated ? stated->integer(1, kMaxCost) : usual;
  };
  std::int64_t ranks = count(job, "ranks", 0);
  if (const auto roles = job.find("roles")) {
    admit_count(std::ssize(roles->elements()), "roles");
    for (const formats::JsonValue& role : roles->elements()) {
      ranks = saturating_add(ranks, saturating_multiply(count(role.at("job"), "ranks", 0),
                                                        count(role, "replicas", 1)));
    }
  }
  charge(ranks_, ranks, limits_.ranks, "ranks");
  return ranks;
}

void SizeGuard::admit_roles(const JobSpec& spec, const Cluster& cluster) {
  if (!spec.roles) return;
  const std::int64_t size = compiled_size(*spec.roles);
  charge(compiled_, size, kGroupsPerRank * limits_.ranks, "flows and members of roles and links");
  footprint_.keep(kBytesPerCompiled * (size + std::get<Job>(spec.job).ranks));
  // Each role is placed alone first, on one copy of the cluster.
  const std::int64_t nodes = std::ssize(spec.roles->roles) * cluster.node_count();
  check_size(searched_ + nodes, kSearchesPerBody * limits_.nodes,
             "nodes in all searches of one body");
  searched_ += nodes;
  footprint_.use_in_search(bytes_to_store(cluster));
  admit_answer(std::get<Job>(spec.job).ranks / std::max(spec.ranks_per_node(), 1), longest_name_);
}

void SizeGuard::admit(const Rules& rules, std::int64_t ranks) {
  charge(kept_, std::ssize(rules.keep) * ranks, kGroupsPerRank * limits_.ranks,
         "ranks in all 'keep' rules");
  // The names are copied with the options, and once more for the search.
  std::size_t bytes = rules.within.value_or("").size();
  for (const Keep& keep : rules.keep) bytes += sizeof(Keep) + keep.kind.size() + keep.tier.size();
  for (const std::string& name : rules.nodes) bytes += sizeof(std::string) + name.size();
  footprint_.keep(kExpansionCopies * static_cast<std::int64_t>(bytes));
  footprint_.use_in_search(kBytesPerMember * std::ssize(rules.keep) * ranks);
}

void SizeGuard::admit(const Job& job, const CallOptions& options) {
  if (!options.overlap.empty()) {  // Each kind is then sought among all the others.
    check_size(std::ssize(kinds_of(job)), kMostOverlappedKinds, "kinds of traffic for 'overlap'");
  }
  TrafficSize total;
  for (const Traffic& entry : job.traffic) {
    const TrafficSize size = size_of(entry, job);
    total.members += size.members;
    total.pairs = saturating_add(total.pairs, size.pairs);
  }
  charge(members_, total.members, kGroupsPerRank * limits_.ranks, "members of groups");
  charge(pairs_, total.pairs, limits_.pairs, "pairs of tasks");
  const std::int64_t tasks = job.ranks / job.ranks_per_node + 1;
  // Each kind of traffic is reported for each tier.
  admit_answer(tasks + (std::ssize(job.traffic) + 1) * limits::kTiers, longest_name_);
  footprint_.use_in_search(kBytesPerSearch + kBytesPerTask * tasks +
                           kBytesPerMember * total.members + kBytesPerPair * total.pairs);
}

void SizeGuard::admit_iteration(const SettledJob& settled) {
  const Job& job = settled.job;
  // A stated step is in the job as well as in the graph.
  std::int64_t steps = (2 * std::ssize(job.steps)) + std::ssize(job.traffic);
  if (const auto* trained = std::get_if<ModelJob>(&settled.spec.job)) {
    const std::int64_t passes = most_passes_of(*trained);
    check_size(passes, kMostPassesInGraph, "passes through the pipeline's chunks");
    steps += passes * (2 + std::ssize(kinds_of(job)));
  }
  std::int64_t waits = 0;
  for (const Step& step : job.steps) waits += std::ssize(step.after);
  steps_ += steps;
  footprint_.use_in_search((kBytesPerStep * steps) + (kBytesPerWait * waits));
}

/// A task bids for each domain that holds a neighbour, and the bids of one Pod for one domain share
/// a lane. A model's listed neighbours lie close together, but those of other jobs may be anywhere.
/// The table for dense traffic is smaller than the bids, unlike that for costs that fall.
void SizeGuard::admit_descent(const Cluster& cluster, const SettledJob& settled) {
  const Job& job = settled.job;
  const std::int64_t tasks = divide_up(job.ranks, job.ranks_per_node);
  if (!std::ranges::is_sorted(cluster.tiers(), {}, &Tier::cost)) {
    const std::int64_t cells = tasks * std::min<std::int64_t>(tasks, std::ssize(cluster.pods()));
    footprint_.use_in_search(kBytesPerCell * std::min(cells, kMostCells));
  }
  std::int64_t ends = 0;
  for (const Traffic& entry : job.traffic) {
    if (!std::holds_alternative<ModelJob>(settled.spec.job) &&
        !std::holds_alternative<MeshGroups>(entry.shape))
      ends += 2 * size_of(entry, job).pairs;
  }
  for (int tier = 0; tier < std::ssize(cluster.tiers()); ++tier) {
    const std::int64_t all_domains = domains_of(cluster, tier);
    const std::int64_t domains = std::min(all_domains, tasks);
    const std::int64_t room = std::max<std::int64_t>(cluster.free_devices() / all_domains, 1);
    const std::int64_t bids = std::min(ends + bids_of_meshes(job, room), tasks * domains);
    const std::int64_t lanes = std::min(bids, std::ssize(cluster.pods()) * domains);
    footprint_.use_in_search(kBytesPerBid * bids + kBytesPerLane * lanes);
  }
}

void SizeGuard::admit(const AssignmentProblem& problem, const SearchOptions& options) {
  const std::int64_t items = problem.items;
  check_size(items * options.starts.value_or(1), limits_.pairs, "items in all starts");
  charge(ranks_, items, limits_.ranks, "items");
  charge(pairs_, items * problem.places(), limits_.pairs, "pairs of an item and a place");
  flows_ += std::ssize(problem.flows);
  admit_answer(items, 0);
  footprint_.use_in_search(
      kBytesPerSearch + kBytesPerTask * items + kBytesPerPair * std::ssize(problem.flows) +
      kBytesPerItemAndPlace * items * (problem.places() + options.starts.value_or(1)));
}

void SizeGuard::admit_answer(std::int64_t entries, std::int64_t name_bytes) {
  const std::int64_t bytes = kBytesPerAnswer + entries * (kBytesPerAnswerEntry + name_bytes);
  footprint_.keep(kAnswerCopies * bytes);
  answer_bytes_ += bytes;
}

void SizeGuard::admit(const SearchOptions& options) {
  check_size(options.starts.value_or(1), kMostStarts, "starts");
  footprint_.use_in_search(kBytesPerStart * options.starts.value_or(0));
  if (options.time_limit.value_or(0) <= limits_.seconds) return;
  throw ServiceRefusal(RefusalCode::kTooLarge,
                       fmt::format("the time limit is {} seconds, and the service's limit is {}",
                                   *options.time_limit, limits_.seconds));
}

void SizeGuard::admit_count(std::int64_t count, std::string_view noun) const {
  check_size(count, limits_.batch, noun);
}

}  // namespace podfit::detail::serve
