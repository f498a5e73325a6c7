#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <limits>
#include <span>
#include <tuple>
#include <utility>

#include "core/sequences.hpp"
#include "core/text.hpp"
#include "model/exchanges.hpp"
#include "model/layout.hpp"
#include "model/ranges.hpp"
#include "plan/candidates.hpp"
#include "plan/circuit_ranking.hpp"
#include "plan/megatron.hpp"
#include "plan/time_bound.hpp"
#include "podfit/batch.hpp"
#include "podfit/error.hpp"
#include "podfit/layouts.hpp"
#include "timing/figures.hpp"
#include "timing/graph/iteration.hpp"
#include "timing/graph/pipeline_order.hpp"

namespace podfit {
namespace {

using namespace detail;
using namespace detail::plan;
using detail::timing::format_gib;

/// Each batch may rule out the layouts after it, so it is small, unless the table is long.
constexpr int kLayoutsInABatch = 16;
/// A batch holds the traffic of all its layouts.
constexpr int kRanksInABatch = 1 << 23;

/// Whether the job's `overlap_experts` is as given, or else worth choosing.
bool is_overlap_open(const ModelJob& job, std::optional<bool> fixed) {
  if (fixed.value_or(job.overlap_experts) != job.overlap_experts) return false;
  if (!job.overlap_experts) return true;
  if (!has_megatron_schedule(job)) return fixed.has_value();
  return !need_of_expert_overlap(job) && (fixed || timing::PassOrder(job).micro_batches() > 1);
}

/// With the quickest choices that fit, or else the smallest. Overlap gains more than the
/// recomputation that it allows costs.
RankedLayout sized_layout(ModelJob job, const LayoutSpace& space, const LayoutOptions& options) {
  RankedLayout layout;
  for (const bool overlaps : {true, false}) {
    for (const Recompute recompute :
         {Recompute::kNone, Recompute::kSelective, Recompute::kMoe, Recompute::kFull}) {
      job.overlap_experts = overlaps;
      set_recompute(job, recompute);
      if (space.recompute.value_or(recompute) != recompute ||
          !is_overlap_open(job, space.overlap_experts))
        continue;
      layout = {.job = job, .memory = estimate_memory(job, options.widths)};
      if (layout.memory.total() <= options.accelerator.usable_memory()) return layout;
    }
  }
  return layout;
}

[[noreturn]] void report_nearest_miss(const std::vector<RankedLayout>& layouts,
                                      const Accelerator& accelerator) {
  const RankedLayout& nearest = *std::ranges::min_element(
      layouts, {}, [](const RankedLayout& layout) { return layout.memory.total(); });
  const MemoryEstimate& memory = nearest.memory;
  throw NoFitError(fmt::format(
      "of {}, none fits in the {} that a device has to use; the nearest is {} with recompute {}, "
      "which needs {} (weights {}, gradients {}, optimizer {}, activations {})",
      counted(std::ssize(layouts), "valid layout"), format_gib(accelerator.usable_memory()),
      layout_name(nearest.job.parallel), name_of(nearest.job.recompute), format_gib(memory.total()),
      format_gib(memory.weights), format_gib(memory.gradients), format_gib(memory.optimizer),
      format_gib(memory.activations)));
}

/// A misspelt kind would otherwise pass for one that no layout has.
void check_named_kinds(const LayoutOptions& options) {
  const auto& kinds = model::kKinds;
  const auto check = [&](std::string_view kind) {
    if (std::ranges::count(kinds, kind) > 0) return;
    throw InputError(fmt::format("no layout has traffic named {}; {}", quote(kind),
                                 suggest_and_list(kind, kinds)));
  };
  for (const Keep& keep : options.search.rules.keep) check(keep.kind);
  for (const auto& [kind, share] : options.overlap) {
    if (kind != "*") check(kind);
  }
}

JobSchedule schedule_for(const ModelJob& job, const LayoutOptions& options) {
  return {job, options.accelerator, options.overlap};
}

/// Groups that must each stay in one domain.
struct KeptGroups {
  std::string_view kind;
  model::Route route;
  model::Partition groups;
  /// The stages that send nothing have no groups.
  model::Dimension stages;
  std::vector<bool> is_sent;

  bool operator==(const KeptGroups&) const = default;
};

/// All about a layout that decides whether the cluster has room for it.
std::vector<KeptGroups> kept_groups(const ModelJob& job, std::span<const model::Exchange> exchanges,
                                    const Rules& rules) {
  std::vector<KeptGroups> kept;
  for (const auto& [kind, route, groups, bytes, moments, calls] : exchanges) {
    if (!model::stays_in_pod(job, kind) && std::ranges::count(rules.keep, kind, &Keep::kind) == 0)
      continue;
    KeptGroups& added = kept.emplace_back(KeptGroups{kind, route, groups});
    if (std::ranges::count(bytes, 0) == 0) continue;
    added.stages = model::dense_grid(job).pp;
    added.is_sent = transformed(bytes, [](Bytes sent) { return sent > 0; });
  }
  return kept;
}

/// Places the layouts by rising bound on their time, as long as they may enter the table. The
/// others have room if the first with the same kept groups has, so that one is always placed.
class LayoutContest {
 public:
  LayoutContest(Solver& solver, const Cluster& cluster, std::vector<RankedLayout> layouts,
                const LayoutOptions& options)
      : solver_(solver), cluster_(cluster), options_(options), hardware_(options.network()) {
    const ModelJob& any = layouts.front().job;
    const TimeBound bound(cluster, hardware_, any.ranks, any.ranks_per_node);
    entrants_.reserve(layouts.size());
    for (RankedLayout& layout : layouts) {
      const auto exchanges = model::list_exchanges(layout.job, layout.job.ranks_per_node);
      entrants_.push_back({.least_time = bound.iteration(schedule_for(layout.job, options)),
                           .kept = kept_groups(layout.job, exchanges, options.search.rules),
                           .layout = std::move(layout)});
    }
  }

  /// Fills in `placed` and `best`. Throws why the first layout has no room, if none has.
  void run(LayoutRanking& ranking) && {
    const auto batch_size =
        static_cast<std::size_t>(std::clamp(kRanksInABatch / entrants_.front().layout.job.ranks, 1,
                                            std::max(kLayoutsInABatch, options_.top)));
    std::vector<Entrant*> order;
    order.reserve(entrants_.size());
    for (Entrant& entrant : entrants_) order.push_back(&entrant);
    std::ranges::stable_sort(order, {}, &Entrant::least_time);

    std::vector<const Entrant*> pioneers;  // the first with each set of kept groups
    std::vector<const Entrant*> verdicts;  // for each layout, the one that shows if it has room
    std::vector<Entrant*> batch;
    for (Entrant* entrant : order) {
      const auto pioneer = std::ranges::find(pioneers, entrant->kept, &Entrant::kept);
      if (pioneer == pioneers.end()) {
        pioneers.push_back(entrant);
      } else if (!may_enter(*entrant)) {
        verdicts.push_back(*pioneer);
        continue;
      }
      verdicts.push_back(entrant);
      batch.push_back(entrant);
      if (batch.size() == batch_size) place_and_rank(std::exchange(batch, {}));
    }
    place_and_rank(batch);

    if (table_.empty()) std::rethrow_exception(entrants_.front().no_room);
    ranking.placed = static_cast<int>(std::ranges::count(verdicts, nullptr, &Entrant::no_room));
    for (Entrant* entrant : table_) ranking.best.push_back(std::move(entrant->layout));
  }

 private:
  struct Entrant {
    Nanoseconds least_time = 0;
    std::vector<KeptGroups> kept;
    RankedLayout layout;
    std::exception_ptr no_room;
  };

  [[nodiscard]] bool may_enter(const Entrant& entrant) const {
    return std::ssize(table_) < options_.top ||
           entrant.least_time <= table_.back()->layout.time.iteration;
  }

  void place_and_rank(const std::vector<Entrant*>& batch) {
    std::vector<Job> jobs;
    std::vector<Request> requests;
    jobs.reserve(batch.size());  // The requests point into it.
    for (const Entrant* entrant : batch) {
      const ModelJob& planned = entrant->layout.job;
      Job& job = jobs.emplace_back(derive_job(planned, planned.ranks_per_node));
      if (options_.network().aggregation) job = aggregated(std::move(job));
      requests.emplace_back(PlaceRequest{&cluster_, &job, search_for(job, options_.search)});
    }
    const std::vector<Answer> answers = solver_.run(requests);

    for (std::size_t i = 0; i < batch.size(); ++i) {
      RankedLayout& layout = batch[i]->layout;
      try {
        const auto& placed = answers[i].get<PlaceResult>();
        layout.placement = placed.placement;
        layout.cost = placed.cost;
      } catch (const NoFitError&) {
        batch[i]->no_room = std::current_exception();
        continue;
      }
      if (!may_enter(*batch[i])) continue;
      layout.schedule = schedule_for(layout.job, options_);
      layout.time =
          estimate_time(cluster_, jobs[i], layout.placement, {hardware_, layout.schedule});
      enter(batch[i]);
    }
  }

  void enter(Entrant* entrant) {
    // A full tie goes to the earlier of `entrants_`.
    const auto standing = [](const Entrant* one) {
      return std::tuple(one->layout.time.iteration, one->layout.cost, one);
    };
    table_.insert(std::ranges::lower_bound(table_, standing(entrant), {}, standing), entrant);
    for (; std::ssize(table_) > options_.top; table_.pop_back()) table_.back()->layout = {};
  }

  Solver& solver_;
  const Cluster& cluster_;
  const LayoutOptions& options_;
  Hardware hardware_;
  std::vector<Entrant> entrants_;
  std::vector<Entrant*> table_;  // the best so far, in order
};

}  // namespace

Hardware LayoutOptions::network() const {
  if (hardware) return *hardware;
  if (const std::optional<Hardware> preset = find_hardware(accelerator.network)) return *preset;
  throw InputError("the accelerator's network is no preset: " + quote(accelerator.network));
}

LayoutRanking rank_layouts(Solver& solver, const Cluster& cluster, const LayoutSpace& space,
                           const LayoutOptions& options) {
  timing::check_figures({options.network(), {std::nullopt, options.accelerator, options.overlap}});
  model::require_range("top", options.top, 1, std::numeric_limits<int>::max());
  if (space.job.precision == Precision::kFp8 && !options.accelerator.has_fp8) {
    throw InputError(fmt::format("the device {} has no fp8", printable(options.accelerator.name)));
  }
  const Cluster allocated = as_allocated(cluster, options.search.rules);
  LayoutSpace settled = space;
  if (settled.job.ranks_per_node == 0) settled.job.ranks_per_node = cluster.usual_node_size();

  std::vector<RankedLayout> layouts;
  for (ModelJob& job : valid_layouts(settled)) {
    layouts.push_back(sized_layout(std::move(job), space, options));
  }
  check_named_kinds(options);
  const auto overflows = [&](const RankedLayout& layout) {
    return layout.memory.total() > options.accelerator.usable_memory();
  };
  if (std::ranges::all_of(layouts, overflows)) report_nearest_miss(layouts, options.accelerator);
  LayoutRanking ranking{.valid = static_cast<int>(layouts.size())};
  std::erase_if(layouts, overflows);
  ranking.fitting = static_cast<int>(layouts.size());

  // Too few nodes is the same for every layout, so it is found once, with no traffic.
  const Job idle{.ranks = space.job.ranks, .ranks_per_node = settled.job.ranks_per_node};
  static_cast<void>(solver.place(allocated, idle, {.policy = Policy::kFirstFit}));

  LayoutOptions on_switch = options;
  if (cluster.is_optical()) on_switch.top = circuit_shortlist(options.top);
  LayoutContest(solver, allocated, std::move(layouts), on_switch).run(ranking);
  if (cluster.is_optical())
    ranking.best = rank_on_circuits(solver, allocated, std::move(ranking.best), options);
  return ranking;
}

}  // namespace podfit
