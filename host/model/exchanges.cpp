#include "model/exchanges.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include "model/dispatchers.hpp"
#include "model/gradients.hpp"
#include "model/layout.hpp"
#include "model/mixers.hpp"
#include "model/partition.hpp"
#include "model/stages.hpp"
#include "model/volumes.hpp"
#include "podfit/error.hpp"
#include "podfit/model.hpp"
#include "podfit/types.hpp"

namespace podfit::detail::model {
namespace {

/// Gathers exchanges, and turns their volumes into whole bytes.
class ExchangeList {
 public:
  using Formula = std::function<Moments(const Volumes&, const PipelineStage&)>;
  using Calls = std::function<double(const Volumes&, const PipelineStage&)>;

  explicit ExchangeList(const ModelJob& job)
      : ranks_(job.ranks),
        is_mirrored_(job.schedule == PipelineSchedule::kDualPipe),
        stages_(pipeline_stages(job)),
        volumes_(job) {}

  /// Traffic that follows tokens. Under DualPipe, each of a stage's chunks meets half of them.
  void add(std::string_view kind, Route route, std::vector<Dimension> axes, const Formula& formula,
           const Calls& calls) {
    add_shares(kind, route, std::move(axes), formula, calls, 0.5);
  }

  /// Traffic that follows weights. Under DualPipe, a stage has all those of two chunks.
  void add_for_weights(std::string_view kind, Route route, std::vector<Dimension> axes,
                       const Formula& formula, const Calls& calls) {
    add_shares(kind, route, std::move(axes), formula, calls, 1);
  }

  std::vector<Exchange> take() && { return std::move(exchanges_); }

 private:
  /// Groups of one rank add nothing.
  void add_shares(std::string_view kind, Route route, std::vector<Dimension> axes,
                  const Formula& formula, const Calls& calls, double mirrored_share) {
    Exchange exchange{.kind = kind, .route = route, .groups = Partition(ranks_, std::move(axes))};
    if (exchange.groups.group_size() == 1) {
      return;
    }
    const int stages = static_cast<int>(stages_.size());
    const int ranks_per_stage = ranks_ / stages;
    for (int stage = 0; stage < stages; ++stage) {
      const auto on_stage = [&](const auto& term) {
        const auto own = term(volumes_, stages_[stage]);
        if (!is_mirrored_) return own;
        return (own + term(volumes_, stages_[stages - 1 - stage])) * mirrored_share;
      };
      const Moments sent = on_stage(formula);
      const double bytes = std::round(sent.sum());
      total_ += bytes * exchange.peers(stage) * ranks_per_stage;
      if (total_ >= static_cast<double>(kMaxCost)) {
        throw InputError(
            fmt::format("the job's cost would overflow: with its {} traffic it sends more than {} "
                        "bytes in an iteration",
                        kind, kMaxCost));
      }
      exchange.bytes.push_back(static_cast<Bytes>(bytes));
      exchange.calls.push_back(on_stage(calls));
      exchange.moments = exchange.moments + sent;
    }
    if (exchange.moments.sum() == 0) exchange.moments.forward = 1;  // Shares divide by the sum.
    exchanges_.push_back(std::move(exchange));
  }

  int ranks_;
  bool is_mirrored_;
  std::vector<PipelineStage> stages_;  // Before `volumes_`, which needs the job checked.
  Volumes volumes_;
  double total_ = 0;
  std::vector<Exchange> exchanges_;
};

void add_expert_exchange(ExchangeList& list, std::string_view kind, Route route,
                         std::vector<Dimension> axes, const ExchangeList::Formula& formula) {
  list.add(kind, route, std::move(axes), formula, &Volumes::expert_calls);
}

/// The volume to a peer that gets a token once, if it needs any of the `hosted` experts.
auto once_for(int hosted) {
  return [hosted](const Volumes& volumes, const PipelineStage& stage) {
    return volumes.expert_once(stage, hosted);
  };
}

/// A token crosses to a node once, to the rank at the sender's own place in that node.
/// The fan-out from there never leaves the node and is not counted.
void add_deep_ep(ExchangeList& list, const ModelJob& job, const RankGrid& grid,
                 int ranks_per_node) {
  const int group = grid.tp.size * grid.ep.size;
  if (group <= ranks_per_node) return;
  std::set<int> shares_on_node;
  for (int rank = 0; rank < ranks_per_node; ++rank) {
    shares_on_node.insert(grid.ep.position(rank));
  }
  const int hosted =
      job.model.experts()->count / grid.ep.size * static_cast<int>(shares_on_node.size());
  add_expert_exchange(list, "ep", Route::kAllToAll,
                      {{.size = group / ranks_per_node, .stride = ranks_per_node}},
                      once_for(hosted));
}

void add_dispatch(ExchangeList& list, const ModelJob& job, int ranks_per_node) {
  check_dispatcher(job, ranks_per_node);
  const RankGrid grid = expert_grid(job);
  switch (job.dispatcher) {
    case Dispatcher::kAllToAll:
      list.add("etp", Route::kRing, {grid.tp}, &Volumes::expert_tensor_ring,
               &Volumes::expert_tensor_calls);
      add_expert_exchange(list, "ep", Route::kAllToAll, {grid.ep}, &Volumes::expert_all_to_all);
      break;
    case Dispatcher::kAllGather:
      add_expert_exchange(list, "ep", Route::kRing, {grid.tp, grid.ep},
                          &Volumes::expert_all_gather_ring);
      break;
    case Dispatcher::kDeepEp:
      add_deep_ep(list, job, grid, ranks_per_node);
      break;
    case Dispatcher::kHybridEp:
      // Within one NVLink domain, a token goes once to each rank with a part of any of its experts.
      add_expert_exchange(list, "ep", Route::kAllToAll, {grid.tp, grid.ep},
                          once_for(job.model.experts()->count / grid.ep.size));
      break;
  }
}

/// Each virtual stage passes down the whole pipeline, and all but the last then wrap round.
/// DualPipeV's second comes back up it instead.
void add_pipeline(ExchangeList& list, const ModelJob& job, const Dimension& pp) {
  const auto add_hops = [&](Route route, int count) {
    list.add(
        "pp", route, {pp},
        [count](const Volumes& volumes, const PipelineStage&) {
          return Moments{.forward = 0.5, .backward = 0.5} * (count * volumes.pipeline_hop());
        },
        [count](const Volumes& volumes, const PipelineStage&) {
          return 2 * count * volumes.micro_batches();
        });
  };
  const int laps = chunk_count(job) / pp.size;
  add_hops(Route::kPipeline, laps);
  if (laps > 1 && job.schedule != PipelineSchedule::kDualPipeV) {
    add_hops(Route::kPipelineEnds, laps - 1);
  }
}

void add_context(ExchangeList& list, const ModelJob& job, const Dimension& cp) {
  list.add("cp", Route::kRing, {cp}, &Volumes::context_forward, &Volumes::context_forward_calls);
  // Transformer Engine's backward pass goes the other way round, and PyTorch's does not.
  const bool turns = job.framework == Framework::kMegatron;
  list.add("cp", turns ? Route::kReverseRing : Route::kRing, {cp}, &Volumes::context_backward,
           &Volumes::context_backward_calls);
  const auto transposes = [&](const Layer& layer) {
    return mixer_load(layer.mixer, job).transposed > 0;
  };
  if (cp.size > 1 && std::ranges::any_of(job.model.layers, transposes)) {
    list.add("cp", Route::kAllToAll, {cp}, &Volumes::context_all_to_all,
             &Volumes::context_all_to_all_calls);
  }
}

void add_gradients(ExchangeList& list, const ModelJob& job, const Dimension& pp, bool of_experts) {
  const std::string_view kind = of_experts ? "edp" : "dp";
  const GradientSync sync(job, of_experts);
  const auto of_stage = [&](auto member) {
    return [&sync, member](const Volumes&, const PipelineStage& stage) {
      return std::invoke(member, sync, stage);
    };
  };
  list.add_for_weights(kind, Route::kRing, sync.shard_axes(), of_stage(&GradientSync::among_shards),
                       [&](const Volumes&, const PipelineStage&) { return sync.shard_calls(); });
  list.add_for_weights(kind, Route::kRing, {sync.replica_axis()},
                       of_stage(&GradientSync::among_replicas),
                       [&](const Volumes&, const PipelineStage&) { return sync.replica_calls(); });
  if (job.schedule == PipelineSchedule::kDualPipe) {
    list.add_for_weights(kind, Route::kMirror, {pp}, of_stage(&GradientSync::to_mirror),
                         [](const Volumes&, const PipelineStage&) { return 2; });
  }
}

}  // namespace

Pattern Exchange::pattern() const {
  if (route == Route::kAllToAll) return Pattern::kAllToAll;
  return route == Route::kRing || route == Route::kReverseRing ? Pattern::kRing : Pattern::kChain;
}

int Exchange::peers(int stage) const {
  const int others = groups.group_size() - 1;
  const bool at_an_end = stage == 0 || stage == others;
  switch (route) {
    case Route::kAllToAll:
      return others;
    case Route::kPipeline:
      return at_an_end ? 1 : 2;
    case Route::kPipelineEnds:
      return at_an_end ? 1 : 0;
    default:
      return 1;
  }
}

std::vector<Exchange> list_exchanges(const ModelJob& job, int ranks_per_node) {
  ExchangeList list(job);
  const RankGrid dense = dense_grid(job);
  list.add("tp", Route::kRing, {dense.tp}, &Volumes::tensor_ring, &Volumes::tensor_calls);
  add_context(list, job, dense.cp);
  if (job.model.is_moe()) {
    add_dispatch(list, job, ranks_per_node);
  }
  add_pipeline(list, job, dense.pp);
  add_gradients(list, job, dense.pp, false);
  if (job.model.is_moe()) {
    add_gradients(list, job, dense.pp, true);
  }
  if (copies_embedding(job)) {
    list.add(
        "embedding", Route::kPipelineEnds, {dense.pp},
        [](const Volumes& volumes, const PipelineStage&) {
          return Moments{.after = volumes.embedding_sync()};
        },
        [](const Volumes&, const PipelineStage&) { return 2; });
  }
  return std::move(list).take();
}

void require_runnable(const ModelJob& job) {
  static_cast<void>(list_exchanges(job, job.ranks_per_node));
  if (const auto warning = dispatcher_warning(job, job.ranks_per_node)) throw InputError(*warning);
}

}  // namespace podfit::detail::model
