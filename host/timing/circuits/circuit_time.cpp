#include "timing/circuits/circuit_time.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/sequences.hpp"
#include "core/text.hpp"
#include "core/with_context.hpp"
#include "podfit/error.hpp"
#include "timing/bounds.hpp"
#include "timing/figures.hpp"
#include "timing/simulation.hpp"

namespace podfit::detail::timing {
namespace {

/// The most slots that a simulated iteration passes through.
constexpr double kMostSlotsRun = 1 << 22;

Wiring checked_wiring(const Cluster& cluster, const Fabric& fabric, const CircuitSlot& slot) {
  const auto name_of = [&](int pod) { return quote(cluster.pods()[pod].name); };
  const auto number_of = [&](int pod) {
    if (pod < 0 || pod >= std::ssize(cluster.pods())) {
      throw InputError(fmt::format("the cluster has no Pod {}", pod));
    }
    const auto found = std::ranges::find(fabric.cluster_pods(), pod);
    if (found != fabric.cluster_pods().end())
      return static_cast<int>(found - fabric.cluster_pods().begin());
    throw InputError(
        fmt::format("a circuit ends in Pod {}, which the job does not use", name_of(pod)));
  };
  Wiring wiring;
  std::vector<std::int64_t> used(fabric.pods());
  for (const auto& [first, second, count] : slot.circuits) {
    const std::array ends = {number_of(first), number_of(second)};
    if (first == second)
      throw InputError(fmt::format("a circuit joins Pod {} to itself", name_of(first)));
    if (count < 1) {
      throw InputError(
          fmt::format("{} circuits join {} and {}", count, name_of(first), name_of(second)));
    }
    for (const int end : ends) {
      used[end] += count;
      if (used[end] <= fabric.ports()[end]) continue;
      throw InputError(fmt::format("Pod {} has {}, but the slot uses more",
                                   name_of(fabric.cluster_pods()[end]),
                                   counted(fabric.ports()[end], "port")));
    }
    wiring.add(ends[0], ends[1], count);
  }
  return wiring;
}

}  // namespace

WholeIteration::WholeIteration(const Job& job, int ranks_per_task, const TimeModel& model) {
  if (model.schedule.model) {
    derived_ = derive_graph(model, job.ranks_per_node > 0 ? job.ranks_per_node : ranks_per_task);
    if (derived_->ranks != job.ranks)
      throw InputError("the schedule is for another number of ranks");
    iteration_ = iteration_of(*derived_, ranks_per_task, {model.hardware});
  } else {
    iteration_ = iteration_of(job, ranks_per_task, model);
  }
}

CircuitTimes WholeIteration::times_of(const CircuitSchedule& schedule, double stretch) const {
  double cycle = 0;
  for (const WiredSlot& slot : schedule.slots()) cycle += slot.seconds;
  const auto slots = static_cast<double>(schedule.slots().size());
  const double cutoff = slots > 1 ? std::min(kMostSlotsRun / slots * cycle, kNever) : kNever;
  const auto time_at = [&](double by) {
    RunList runs(iteration_.graph);
    runs.add(schedule, by, cutoff);
    const Simulated run = simulate(runs.batch());
    if (run.is_cut_off)
      throw InputError("the slots are too short: an iteration would take millions of them");
    return rounded_figure(1e9 * run.seconds());
  };
  const double least = least_seconds(iteration_.graph, schedule.fabric().switched());
  return {time_at(stretch), time_at(stretch * kLateStretch),
          rounded_figure(1e9 * least * (1 - kRoundingShare))};
}

void require_optical(const Cluster& cluster) {
  if (!cluster.is_optical()) throw InputError("circuits need a cluster with the key 'optical'");
}

CircuitSchedule checked_schedule(const Cluster& cluster, const Iteration& iteration,
                                 const Fabric& fabric, std::span<const CircuitSlot> slots) {
  if (slots.empty() || slots.size() > limits::kSlots) {
    throw InputError(
        fmt::format("a schedule has from 1 to {} slots, not {}", limits::kSlots, slots.size()));
  }
  std::vector<WiredSlot> wired;
  wired.reserve(slots.size());
  for (const CircuitSlot& slot : slots) {
    with_context(fmt::format("slots[{}]", wired.size()), [&] {
      const bool lasts = slot.seconds > fabric.reconfigure_seconds() && slot.seconds < kNever;
      if (slots.size() > 1 && !lasts) {
        throw InputError(fmt::format("its {} s must outlast a reconfiguration, {} s", slot.seconds,
                                     fabric.reconfigure_seconds()));
      }
      wired.push_back({slot.seconds, checked_wiring(cluster, fabric, slot)});
    });
  }
  CircuitSchedule schedule(fabric, std::move(wired));
  for (int entry = 0; entry < fabric.entries(); ++entry) {
    const auto serves = [&](int slot) { return schedule.lit(slot).serves(entry); };
    if (std::ranges::any_of(indices(slots.size()), serves)) continue;
    throw InputError(fmt::format("a transfer of {} has no path in any slot",
                                 quote(iteration.kinds[iteration.entries[entry].kind].name)));
  }
  return schedule;
}

}  // namespace podfit::detail::timing

namespace podfit {

CircuitTimes time_on_circuits(const Cluster& cluster, const Job& job, const Placement& placement,
                              std::span<const CircuitSlot> slots, const TimeModel& model,
                              double stretch) {
  using namespace detail::timing;
  require_optical(cluster);
  require_figure("the stretch", stretch, 0, 1000);
  check_feasible(cluster, job, placement);
  const WholeIteration iteration(job, placement.ranks_per_node, model);
  const Fabric fabric(iteration.get(), cluster, model.hardware, placement);
  return iteration.times_of(checked_schedule(cluster, iteration.get(), fabric, slots), stretch);
}

}  // namespace podfit
