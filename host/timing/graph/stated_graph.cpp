#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/groups.hpp"
#include "core/sequences.hpp"
#include "podfit/error.hpp"
#include "podfit/timing.hpp"
#include "timing/graph/model_iteration.hpp"

namespace podfit {
namespace {

using namespace detail;
using namespace detail::timing;

/// Writes an entry with the job's own ranks.
struct EntryWriter {
  using Shape = decltype(Traffic::shape);

  Shape operator()(const HandOver& hand_over) const {
    Flows flows;
    for (int place = 0; place < ranks.count; ++place) {
      const int from = ranks.rank(entry.stage, place);
      const int to = ranks.rank(hand_over.to_stage, place);
      flows.push_back({from, to, hand_over.bytes});
      if (hand_over.is_mutual) flows.push_back({to, from, hand_over.bytes});
    }
    return flows;
  }
  Shape operator()(const MeshGroups& mesh) const { return listed(mesh); }
  Shape operator()(const ListedGroups* groups) const { return listed(*groups); }
  Shape operator()(const Flows* flows) const { return *flows; }

  [[nodiscard]] ListedGroups listed(const auto& shape) const {
    ListedGroups all{.pattern = shape.pattern, .bytes = shape.bytes};
    for_each_group(shape, ranks.count, [&](std::span<const int> places) {
      all.groups.push_back(
          transformed(places, [&](int place) { return ranks.rank(entry.stage, place); }));
      if (entry.is_reversed) std::ranges::reverse(all.groups.back());
    });
    return all;
  }

  const StageRanks& ranks;
  const Entry& entry;
};

/// The shares of each entry's steps become the least whole numbers that keep them to 0.01%.
void set_parts(std::vector<Step>& steps, const Iteration& iteration) {
  constexpr double kPartsOfSmallest = 5040;  // a multiple of 1 to 10
  constexpr double kSmallestShare = 1e-12;
  const StepGraph& graph = iteration.graph;
  std::vector<double> smallest(iteration.entries.size(), 1);
  std::vector<std::int64_t> divisors(iteration.entries.size());
  std::vector<int> transfers = indices(steps.size());
  std::erase_if(transfers, [&](int step) { return !graph[step].is_transfer(); });
  for (const int step : transfers) {
    double& least = smallest[graph[step].entry];
    least = std::clamp(graph[step].share, kSmallestShare, least);
  }
  for (const int step : transfers) {
    const int entry = graph[step].entry;
    steps[step].parts =
        std::max(std::llround(kPartsOfSmallest * graph[step].share / smallest[entry]), 1LL);
    divisors[entry] = std::gcd(divisors[entry], steps[step].parts);
  }
  for (const int step : transfers) steps[step].parts /= divisors[graph[step].entry];
}

/// Each run starts when all of the one before has ended.
void repeat(std::vector<Step>& steps, const StepGraph& graph, int runs) {
  std::vector<int> ends = indices(graph.size());
  std::erase_if(ends, [&](int step) { return !graph.followers(step).empty(); });
  steps.reserve((steps.size() + 1) * runs);
  for (int run = 1, first = 0; run < runs; ++run) {
    const auto joint = static_cast<int>(steps.size());
    steps.push_back({.after = transformed(ends, [&](int end) { return first + end; })});
    first = joint + 1;
    for (int number = 0; number < graph.size(); ++number) {
      std::vector<int>& after = steps.emplace_back(steps[number]).after;
      for (int& earlier : after) earlier += first;
      if (after.empty()) after = {joint};
    }
  }
}

}  // namespace

Job derive_graph(const TimeModel& model, int ranks_per_node) {
  if (!model.schedule.model) throw InputError("the schedule has no model to derive a graph from");
  check_figures(model);
  TimeModel plain = model;  // Whatever times the graph aggregates it.
  plain.hardware.aggregation = false;
  Iteration iteration;
  add_model(iteration, ranks_per_node, plain, Length::kWhole);

  Job job{.ranks = model.schedule.model->ranks, .ranks_per_node = ranks_per_node};
  for (const Entry& entry : iteration.entries) {
    job.traffic.push_back({iteration.kinds[entry.kind].name,
                           std::visit(EntryWriter{iteration.ranks, entry}, entry.shapes.front())});
    if (entry.reduction == Reduction::kAllReduce) job.traffic.back().reduction = entry.reduction;
  }
  const StepGraph& graph = iteration.graph;
  job.steps.reserve(graph.size());
  for (int step = 0; step < graph.size(); ++step) {
    job.steps.push_back(
        {.seconds = graph[step].seconds(),
         .send = graph[step].is_transfer() ? std::optional(graph[step].entry) : std::nullopt,
         .after = {graph.before(step).begin(), graph.before(step).end()}});
  }
  set_parts(job.steps, iteration);
  repeat(job.steps, graph, iteration.pipeline.runs);
  return job;
}

}  // namespace podfit
