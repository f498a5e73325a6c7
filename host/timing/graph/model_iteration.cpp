#include "timing/graph/model_iteration.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <numeric>

#include "core/aggregation.hpp"
#include "core/sequences.hpp"
#include "core/text.hpp"
#include "model/exchanges.hpp"
#include "model/layout.hpp"
#include "model/stages.hpp"
#include "podfit/error.hpp"
#include "timing/graph/pipeline.hpp"

namespace podfit::detail::timing {
namespace {

using model::Exchange;
using model::Route;

constexpr std::int64_t kMostPasses = 1 << 22;
/// A shortened run has as many micro-batches for each stage, and at least so many in all, unless
/// that makes more than so many passes.
constexpr int kShortRunPerStage = 4;
constexpr int kShortRun = 16;
constexpr int kShortRunPasses = 1 << 16;

bool is_of_weights(std::string_view kind) {
  return kind == "dp" || kind == "edp";
}

/// How much of a stage's traffic of a kind is due to one of its chunks, in any unit.
double weight_of(std::string_view kind, const model::PipelineStage& chunk) {
  if (kind == "dp") return static_cast<double>(chunk.parameters.split + chunk.parameters.copied);
  if (kind == "edp" || kind == "ep" || kind == "etp") {
    return static_cast<double>(chunk.parameters.expert);
  }
  const double blocks =
      chunk.sum([](const Layer& layer, const model::MixerLoad&) { return layer.blocks(); });
  return kind == "tp" ? blocks + ((chunk.embeddings + chunk.heads) / 2.0) : blocks;
}

/// Cuts a model job's exchanges into an entry for each stage, and those into its chunks' sends.
class PipelinePlanner {
 public:
  PipelinePlanner(Iteration& iteration, int ranks_per_node, const TimeModel& model)
      : iteration_(iteration),
        model_(model),
        job_(model.schedule.model.value()),
        ranks_per_node_(ranks_per_node),
        chunks_(model::pipeline_chunks(job_)),
        order_(job_),
        pp_(model::dense_grid(job_).pp) {
    iteration.ranks = {pp_.size, pp_.size > 1 ? pp_.stride : job_.ranks, job_.ranks / pp_.size};
    lay_slots();
    for (const Exchange& exchange : model::list_exchanges(job_, ranks_per_node)) {
      if (exchange.kind == "pp") {
        add_hops(exchange);
      } else if (exchange.pattern() == Pattern::kChain) {
        add_closing(exchange);
      } else {
        add_collective(exchange);
      }
    }
    for (auto& [stages, hop] : hops_) share_out(hop);
  }

  [[nodiscard]] Pipeline take() && { return std::move(pipeline_); }

 private:
  /// The passes whose results go from one stage to another.
  struct Hop {
    std::vector<Slot::Direction*> users;
    int entry = -1;
    double latency = 0;
  };

  [[nodiscard]] int passes() const { return order_.micro_batches() / pipeline_.lanes; }

  void lay_slots() {
    const auto chunks = static_cast<int>(chunks_.size());
    pipeline_.runs = job_.pipeline_runs;
    pipeline_.schedule = job_.schedule;
    pipeline_.micro_batches = order_.micro_batches();
    pipeline_.lanes = job_.schedule == PipelineSchedule::kDualPipe ? 2 : 1;
    pipeline_.held = chunks * pipeline_.lanes / pp_.size;
    pipeline_.gathers_ahead = job_.overlap_param_gather;
    pipeline_.slots.resize(chunks_.size() * pipeline_.lanes);
    chunk_of_.resize(pipeline_.slots.size());
    std::vector<int> filled(pp_.size);
    std::array<int, 2> previous = {-1, -1};
    for (int chunk = 0; chunk < chunks; ++chunk) {
      const ChunkTimes times = chunk_times(job_, chunks_[chunk], model_.schedule.accelerator);
      for (int lane = 0; lane < pipeline_.lanes; ++lane) {
        const int stage = lane == 0 ? model::stage_of_chunk(job_, chunk) : pp_.size - 1 - chunk;
        const int slot = (stage * pipeline_.held) + filled[stage]++;
        chunk_of_[slot] = chunk;
        pipeline_.slots[slot].times = times;
        if (chunk > 0) join(previous[lane], slot);
        previous[lane] = slot;
      }
    }
  }

  void join(int earlier, int later) {
    const auto point = [&](Slot::Direction& direction, int from, int to) {
      direction.onward = to;
      const std::pair stages(from / pipeline_.held, to / pipeline_.held);
      if (stages.first != stages.second) hops_[stages].users.push_back(&direction);
    };
    point(pipeline_.slots[earlier].forward, earlier, later);
    point(pipeline_.slots[later].backward, later, earlier);
  }

  /// The share of a kind that starts with the compute, unless the user gives one.
  [[nodiscard]] double usual_overlap(std::string_view kind) const {
    const bool is_hidden = kind == "cp" || (kind == "ep" && job_.overlap_experts) ||
                           (is_of_weights(kind) && job_.overlap_grad_reduce);
    return is_hidden ? 1 : 0;
  }

  int add_entry(std::string_view name, int stage, Entry::Shape shape) {
    std::vector<IterationKind>& kinds = iteration_.kinds;
    auto kind = std::ranges::find(kinds, name, &IterationKind::name);
    if (kind == kinds.end()) kind = kinds.insert(kind, {std::string(name)});
    kind->overlap = stated_overlap(model_.schedule, name).value_or(usual_overlap(name));
    iteration_.entries.push_back({static_cast<int>(kind - kinds.begin()), stage, {shape}});
    return static_cast<int>(iteration_.entries.size()) - 1;
  }

  [[nodiscard]] double overlap_of(int entry) const {
    return iteration_.kinds[iteration_.entries[entry].kind].overlap;
  }

  /// The seconds of one call. A graph is the same for every placement, so groups that leave a
  /// task are taken to stay in a Pod if they run inside a layer, and otherwise to climb one tier.
  [[nodiscard]] double latency_of(const Exchange& exchange) const {
    const Hardware& hardware = model_.hardware;
    const int size = exchange.groups.group_size();
    const bool is_in_layer = exchange.pattern() != Pattern::kChain && !is_of_weights(exchange.kind);
    const bool is_near = exchange.groups.most_in_task(ranks_per_node_) == size ||
                         (is_in_layer && hardware.scale_up_spans_pod);
    const double step =
        is_near ? hardware.scale_up_latency
                : hardware.scale_out_latency + (is_in_layer ? 0 : hardware.tier_latency);
    return 1e-6 * step * (exchange.pattern() == Pattern::kRing ? size - 1 : 1);
  }

  void add_hops(const Exchange& exchange) {
    const int distance = exchange.route == Route::kPipeline ? 1 : pp_.size - 1;
    for (auto& [stages, hop] : hops_) {
      const auto [from, to] = stages;
      if (std::abs(from - to) != distance) continue;
      if (hop.entry < 0) hop.entry = add_entry(exchange.kind, from, HandOver{to});
      std::get<HandOver>(iteration_.entries[hop.entry].shapes.front()).bytes +=
          exchange.bytes[from];
      hop.latency = latency_of(exchange);
    }
  }

  void share_out(Hop& hop) {
    const double share = 1 / (static_cast<double>(hop.users.size()) * passes() * pipeline_.runs);
    for (Slot::Direction* user : hop.users) {
      user->hand_over = {hop.entry, share, hop.latency, overlap_of(hop.entry)};
    }
  }

  void add_closing(const Exchange& exchange) {
    const int pairs = exchange.route == Route::kPipelineEnds ? 1 : pp_.size / 2;
    for (int stage = 0; stage < pairs; ++stage) {
      const int other = pp_.size - 1 - stage;
      if (exchange.bytes[stage] == 0) continue;
      const int entry =
          add_entry(exchange.kind, stage, HandOver{other, exchange.bytes[stage], true});
      pipeline_.closing.push_back(
          {{entry, 1.0 / pipeline_.runs, exchange.calls[stage] * latency_of(exchange)},
           stage,
           other});
    }
  }

  /// The exchange's groups among the places of one stage.
  [[nodiscard]] model::Partition in_stage(const Exchange& exchange) const {
    std::vector<model::Dimension> axes = exchange.groups.dimensions();
    for (model::Dimension& axis : axes) {
      if (axis.stride >= pp_.span()) axis.stride /= pp_.size;
    }
    return {iteration_.ranks.count, std::move(axes)};
  }

  void add_collective(const Exchange& exchange) {
    const model::Partition groups = in_stage(exchange);
    const std::optional<model::Dimension> axis = groups.as_one_dimension();
    const Reduction reduction = model::reduction_of(job_, exchange.kind, exchange.pattern());
    const bool is_aggregated = model_.hardware.aggregation && reduction == Reduction::kAllReduce;
    for (int stage = 0; stage < pp_.size; ++stage) {
      const Bytes sent = exchange.bytes[stage];
      const Bytes bytes = is_aggregated ? aggregated_bytes(sent, groups.group_size()) : sent;
      if (bytes == 0) continue;
      const int entry = add_entry(
          exchange.kind, stage,
          axis ? Entry::Shape(MeshGroups{exchange.pattern(), axis->size, axis->stride, bytes})
               : &iteration_.own_groups.emplace_back(
                     ListedGroups{exchange.pattern(), groups.groups(), bytes}));
      iteration_.entries[entry].is_reversed = exchange.route == Route::kReverseRing;
      iteration_.entries[entry].reduction = reduction;

      const std::vector<int> slots = indices(pipeline_.held, stage * pipeline_.held);
      std::vector<double> weights = transformed(
          slots, [&](int slot) { return weight_of(exchange.kind, chunks_[chunk_of_[slot]]); });
      if (std::ranges::max(weights) == 0) std::ranges::fill(weights, 1);
      const double all = std::accumulate(weights.begin(), weights.end(), 0.0);
      for (int held = 0; held < pipeline_.held; ++held) {
        add_sends(pipeline_.slots[slots[held]], exchange, entry, weights[held] / all);
      }
    }
  }

  void add_sends(Slot& slot, const Exchange& exchange, int entry, double slot_share) const {
    const std::optional<double> stated = stated_overlap(model_.schedule, exchange.kind);
    const double latency = exchange.calls[iteration_.entries[entry].stage] * latency_of(exchange);
    const double hidden = overlap_of(entry);
    const model::Moments& moments = exchange.moments;
    const auto add = [&](std::vector<Send>& sends, double moment, int times, double beside) {
      const double share = slot_share * moment / moments.sum() / times / pipeline_.runs;
      if (share == 0) return;
      sends.push_back({.entry = entry,
                       .share = share,
                       .latency = share * latency,
                       .hidden = beside,
                       .hidden_in_pair = exchange.kind == "ep" ? stated.value_or(1) : beside,
                       .needs_attention = exchange.kind == "cp" && !stated});
    };
    add(slot.gathers, moments.before, 1, stated.value_or(0));
    add(slot.forward.sends, moments.forward, passes(), hidden);
    add(slot.backward.sends, moments.backward, passes(), hidden);
    add(slot.reductions, moments.after, 1, hidden);
  }

  Iteration& iteration_;
  const TimeModel& model_;
  const ModelJob& job_;
  int ranks_per_node_;
  std::vector<model::PipelineStage> chunks_;  // First, since making them checks the job.
  PassOrder order_;
  model::Dimension pp_;
  Pipeline pipeline_;
  std::vector<int> chunk_of_;  ///< each slot
  std::map<std::pair<int, int>, Hop> hops_;
};

/// The micro-batches that a shorter run has fewer than a longer one: whole periods.
std::int64_t short_run(const ModelJob& job, const PassOrder& order) {
  const int pp = job.parallel.pp;
  const int least = job.schedule >= PipelineSchedule::kDualPipe ? 2 * pp : 1;
  const int wanted = std::min(std::max(kShortRunPerStage * pp, kShortRun),
                              kShortRunPasses / (2 * model::chunk_count(job)));
  const std::int64_t period = order.period();
  return (std::max(wanted, least) + period - 1) / period * period;
}

}  // namespace

void add_entries(Iteration& iteration, int ranks_per_node, const TimeModel& model) {
  iteration.pipeline = PipelinePlanner(iteration, ranks_per_node, model).take();
}

void add_model(Iteration& iteration, int ranks_per_node, const TimeModel& model, Length length) {
  add_entries(iteration, ranks_per_node, model);
  const ModelJob& job = model.schedule.model.value();
  const PassOrder order(job);
  const auto graph_for = [&](std::int64_t micro_batches) {
    const std::int64_t passes = 2 * micro_batches * model::chunk_count(job) *
                                (length == Length::kWhole ? job.pipeline_runs : 1);
    if (passes > kMostPasses) {
      throw InputError(
          fmt::format("the iteration's graph would have {} passes, and the limit is {}",
                      with_commas(passes), with_commas(kMostPasses)));
    }
    return graph_of(iteration.pipeline, order, static_cast<int>(micro_batches));
  };

  const int all = order.micro_batches();
  const std::int64_t run = short_run(job, order);
  const std::int64_t fewer = run + (all % order.period());
  iteration.micro_batches = all;
  if (length == Length::kShortened && all > (2 * fewer) + run) {
    iteration.micro_batches = static_cast<int>(fewer + run);
    iteration.extension =
        static_cast<double>(all - iteration.micro_batches) / static_cast<double>(run);
    iteration.shorter = graph_for(fewer);
  }
  iteration.graph = graph_for(iteration.micro_batches);
}

}  // namespace podfit::detail::timing
