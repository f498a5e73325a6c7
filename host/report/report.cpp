#include "podfit/report.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "core/sequences.hpp"
#include "core/text.hpp"
#include "model/layout.hpp"
#include "podfit/evaluate.hpp"
#include "report/colourings.hpp"
#include "report/page.hpp"
#include "report/pod_links.hpp"
#include "report/timeline.hpp"
#include "report/words.hpp"

// The data that page/placement.js reads. What grows with the cluster takes about two bytes a node.
namespace podfit {
namespace {

using namespace detail;
using namespace detail::report;
using PageData = nlohmann::json;

/// The name with its last number raised by one, at the same width; empty if it has no number.
/// `nextName` in page/cluster.js does the same.
std::string next_name(std::string name) {
  const std::size_t last = name.find_last_of("0123456789");
  if (last == std::string::npos) return "";
  std::size_t end = last + 1;
  for (; end > 0 && name[end - 1] == '9'; --end) name[end - 1] = '0';
  if (end > 0 && name[end - 1] >= '0' && name[end - 1] < '9') {
    ++name[end - 1];
  } else {
    name.insert(end, "1");
  }
  return name;
}

/// Pairs of a name and the number of names that count up from it.
PageData name_runs(const Pod& pod) {
  std::vector<std::pair<std::string, int>> runs;
  std::string expected;
  for (const Node& node : pod.nodes) {
    const std::string name = printable(node.name);
    if (runs.empty() || name != expected) runs.emplace_back(name, 0);
    ++runs.back().second;
    expected = next_name(name);
  }
  return runs;
}

/// A node is a position in `states`, which lists the pairs of devices and free devices that occur.
PageData cluster_data(const Cluster& cluster) {
  std::vector<std::pair<int, int>> states;
  std::map<std::pair<int, int>, int> known;
  PageData pods = PageData::array();
  for (const Pod& pod : cluster.pods()) {
    std::vector<int> nodes;
    for (const Node& node : pod.nodes) {
      const auto [state, is_new] = known.try_emplace({node.devices, node.free}, states.size());
      if (is_new) states.push_back(state->first);
      nodes.push_back(state->second);
    }
    std::vector<std::string> path = {printable(pod.name)};
    for (const std::string& parent : pod.parents) path.push_back(printable(parent));
    path.push_back(printable(pod.fabric));
    pods.push_back({{"path", path}, {"names", name_runs(pod)}, {"nodes", nodes}});
  }
  PageData tiers = PageData::array();
  for (const Tier& tier : cluster.tiers()) {
    tiers.push_back({{"name", printable(tier.name)}, {"cost", tier.cost}});
  }
  return {{"tiers", tiers}, {"states", states}, {"pods", std::move(pods)}};
}

/// For each task, how far its node lies from that of the task before, counting over all Pods.
std::vector<int> node_steps(const Cluster& cluster, const Placement& placement) {
  std::vector<int> first_node = {0};
  for (const Pod& pod : cluster.pods()) first_node.push_back(first_node.back() + pod.nodes.size());
  std::vector<int> steps;
  steps.reserve(placement.nodes.size());
  int previous = 0;
  for (const NodeId id : placement.nodes) {
    const int node = first_node[id.pod] + id.node;
    steps.push_back(node - std::exchange(previous, node));
  }
  return steps;
}

PageData model_data(const ModelJob& job) {
  const model::RankGrid grid = model::dense_grid(job);
  const std::vector<std::pair<std::string, int>> layout = {
      {"tp", grid.tp.size},
      {"cp", grid.cp.size},
      {"pp", grid.pp.size},
      {"dp", grid.dp.size},
      {"ep", job.model.is_moe() ? job.parallel.ep : 1}};
  PageData axes = PageData::array();
  for (const auto& [name, size] : layout) {
    if (size > 1) axes.push_back(name + ' ' + std::to_string(size));
  }
  return {{"name", printable(job.model.name)}, {"layout", axes}};
}

PageData colouring_data(const std::vector<Colouring>& colourings) {
  PageData all = PageData::array();
  for (const Colouring& colouring : colourings) {
    all.push_back({{"name", colouring.name},
                   {"size", colouring.size},
                   {"stride", colouring.stride},
                   {"byTask", colouring.by_task}});
  }
  return all;
}

PageData kind_data(const Evaluation& evaluation) {
  PageData kinds = PageData::array();
  for (const KindEvaluation& kind : evaluation.kinds) {
    kinds.push_back({{"name", printable(kind.name)},
                     {"inside", kind.traffic.inside_pods},
                     {"byTier", kind.traffic.by_tier},
                     {"cost", kind.traffic.cost},
                     {"groups", kind.groups},
                     {"split", kind.groups_split}});
  }
  return kinds;
}

PageData link_data(const PodLinks& links) {
  std::vector<std::vector<std::int64_t>> triples;
  for (const std::vector<PodLink>& kind : links.by_kind) {
    std::vector<std::int64_t>& flat = triples.emplace_back();
    for (const PodLink& link : kind) flat.insert(flat.end(), {link.first, link.second, link.bytes});
  }
  return {{"pods", links.pods}, {"podsPerRow", links.pods_per_row}, {"byKind", triples}};
}

PageData time_data(const Cluster& cluster, const Hardware& hardware, const TimeEstimate& estimate) {
  constexpr std::size_t kMostUplinks = 8;
  PageData kinds = PageData::array();
  for (const KindTime& kind : estimate.kinds) {
    kinds.push_back({{"name", printable(kind.name)},
                     {"seconds", to_seconds(kind.time)},
                     {"exposed", to_seconds(kind.exposed)},
                     {"limit", link_word(kind.limit)}});
  }
  PageData uplinks = PageData::array();
  for (const UplinkLoad& uplink : estimate.uplinks) {
    uplinks.push_back({{"name", printable(name_of(cluster, uplink))},
                       {"bytes", std::max(uplink.sent, uplink.received)},
                       {"seconds", to_seconds(uplink.time)}});
    if (uplinks.size() == kMostUplinks) break;
  }
  return {{"seconds", to_seconds(estimate.communication)},
          {"iteration", to_seconds(estimate.iteration)},
          {"hardware", printable(hardware.name)},
          {"nicRate", hardware.scale_out_rate},
          {"oversubscription", hardware.oversubscription},
          {"kinds", kinds},
          {"uplinks", uplinks}};
}

/// Each bar is the ticks since the one before, its own ticks and its caption.
PageData lane_data(std::span<const Timeline::Lane> lanes) {
  std::vector<std::vector<int>> all;
  for (const Timeline::Lane& lane : lanes) {
    std::vector<int>& flat = all.emplace_back();
    int previous = 0;
    for (const auto& [start, end, caption] : lane) {
      flat.insert(flat.end(), {start - std::exchange(previous, end), end - start, caption});
    }
  }
  return all;
}

PageData timeline_data(const Timeline& timeline) {
  PageData rows = PageData::array();
  for (const auto& [name, passes, transfers] : timeline.rows) {
    rows.push_back(
        {{"name", name}, {"passes", lane_data(passes)}, {"transfers", lane_data(transfers)}});
  }
  std::vector<std::vector<std::int64_t>> captions;
  captions.reserve(timeline.captions.size());
  for (const auto& [activity, kind, link, is_critical, time, exposed] : timeline.captions) {
    captions.push_back(
        {static_cast<int>(activity), kind, link, is_critical ? 1 : 0, time, exposed});
  }
  PageData links = PageData::array();
  for (const auto& [name, seconds] : timeline.links) {
    links.push_back({{"name", name}, {"seconds", seconds}});
  }
  return {{"seconds", timeline.seconds},
          {"ticks", timeline.ticks},
          {"microBatches", timeline.micro_batches},
          {"isShortened", timeline.is_shortened},
          {"stages", timeline.stages},
          {"omitsSteps", timeline.omits_steps},
          {"chain", lane_data({&timeline.chain, 1})},
          {"rows", std::move(rows)},
          {"captions", captions},
          {"links", std::move(links)}};
}

/// A slot's circuits are triples: two positions in `pods`, and a count.
PageData circuit_data(const Cluster& cluster, std::span<const CircuitSlot> slots,
                      const CircuitTimes& times) {
  std::vector<int> pods;
  for (const CircuitSlot& slot : slots) {
    for (const Circuits& pair : slot.circuits)
      pods.insert(pods.end(), {pair.first_pod, pair.second_pod});
  }
  sort_unique(pods);
  const auto position = [&](int pod) {
    return static_cast<int>(std::ranges::lower_bound(pods, pod) - pods.begin());
  };
  PageData all = PageData::array();
  for (const CircuitSlot& slot : slots) {
    std::vector<int> flat;
    for (const auto& [first, second, count] : slot.circuits)
      flat.insert(flat.end(), {position(first), position(second), count});
    all.push_back({{"seconds", slot.seconds}, {"triples", flat}});
  }
  return {{"iteration", to_seconds(times.iteration)},
          {"late", to_seconds(times.late)},
          {"least", to_seconds(times.least)},
          {"delay", cluster.pods().front().optics.value().reconfigure_ms / 1000},
          {"pods", transformed(pods, [&](int pod) { return printable(cluster.pods()[pod].name); })},
          {"slots", std::move(all)}};
}

/// As text, since a number in JavaScript is exact only up to 2^53.
PageData exact_cost(std::optional<Cost> cost) {
  return cost ? PageData(std::to_string(*cost)) : PageData();
}

}  // namespace

std::string html_report(const Cluster& cluster, const Job& job, const Placement& placement,
                        const ReportDetails& details) {
  const Evaluation evaluation = evaluate(cluster, job, placement);
  PageData data = {{"ranks", job.ranks},
                   {"ranksPerNode", placement.ranks_per_node},
                   {"cost", exact_cost(evaluation.traffic.cost)},
                   {"bestFit", exact_cost(details.best_fit_cost)},
                   {"bound", exact_cost(details.lower_bound)}};
  if (details.model) {
    validate(*details.model);
    data["model"] = model_data(*details.model);
  }
  if (!details.slots.empty()) {
    data["circuits"] = circuit_data(cluster, details.slots,
                                    time_on_circuits(cluster, job, placement, details.slots,
                                                     details.time_model.value_or(TimeModel())));
  } else if (const auto& assumed = details.time_model) {
    data["time"] =
        time_data(cluster, assumed->hardware, estimate_time(cluster, job, placement, *assumed));
    data["timeline"] = timeline_data(timeline_of(cluster, job, placement, *assumed));
  }
  data["colourings"] =
      colouring_data(details.model ? model_colourings(*details.model)
                                   : stated_colourings(job, placement.ranks_per_node));
  data["cluster"] = cluster_data(cluster);
  data["nodeSteps"] = node_steps(cluster, placement);
  data["kinds"] = kind_data(evaluation);
  data["links"] = link_data(pod_links(job, placement));
  return assemble_page("placement.html",
                       data.dump(-1, ' ', false, PageData::error_handler_t::replace));
}

}  // namespace podfit
