#include "timing/schedule.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "core/saturating.hpp"
#include "core/text.hpp"
#include "model/layout.hpp"
#include "model/stages.hpp"
#include "model/volumes.hpp"
#include "podfit/error.hpp"
#include "podfit/limits.hpp"

namespace podfit::detail::timing {
namespace {

/// For what Megatron overlaps unasked. How much it hides depends on compute times, which a job
/// does not state, so this is an assumption.
constexpr double kUsualOverlap = 0.5;

void check_by_stage(const std::vector<std::int64_t>& values, int stages, std::string_view what) {
  if (values.empty() || (std::ssize(values) == stages && std::ranges::min(values) >= 0)) return;
  throw InputError(fmt::format("the schedule's {} must be a number from 0 up for each of {}", what,
                               counted(stages, "stage")));
}

}  // namespace

void validate(const JobSchedule& schedule) {
  if (schedule.stages < 1 || schedule.stages > limits::kRanks || schedule.stage_stride < 1 ||
      schedule.passes < 1) {
    throw InputError(fmt::format(
        "the schedule has {} stages, a stride of {} and {} passes; each must be at least 1, and "
        "the stages at most {}",
        schedule.stages, schedule.stage_stride, schedule.passes, with_commas(limits::kRanks)));
  }
  check_by_stage(schedule.compute, schedule.stages, "compute");
  for (const KindSchedule& kind : schedule.kinds) {
    check_by_stage(kind.calls, schedule.stages, "calls of " + quote(kind.name));
    check_by_stage(kind.cover, schedule.stages, "cover of " + quote(kind.name));
    if (kind.overlap >= 0 && kind.overlap <= 1) continue;
    throw InputError(fmt::format("the overlap of {} must be from 0 to 1, not {}", quote(kind.name),
                                 kind.overlap));
  }
}

const KindSchedule& schedule_of(const JobSchedule& schedule, std::string_view kind) {
  static const KindSchedule unstated;
  const auto found = std::ranges::find(schedule.kinds, kind, &KindSchedule::name);
  return found != schedule.kinds.end() ? *found : unstated;
}

Nanoseconds with_bubble(const JobSchedule& schedule, Nanoseconds time) {
  return saturating_add(time, saturating_multiply(time, schedule.stages - 1) / schedule.passes);
}

Nanoseconds exposed_part(const KindSchedule& kind, int stage, Nanoseconds time) {
  const Nanoseconds hidden =
      kind.cover.empty() ? static_cast<Nanoseconds>(static_cast<double>(time) * kind.overlap)
                         : kind.cover[stage];
  return std::max<Nanoseconds>(time - hidden, 0);
}

Nanoseconds added_by(const JobSchedule& schedule, const KindTime& kind) {
  const bool is_stretched = schedule_of(schedule, kind.name).phase == Phase::kPipeline;
  return is_stretched ? with_bubble(schedule, kind.exposed) : kind.exposed;
}

}  // namespace podfit::detail::timing

namespace podfit {

using namespace detail;

KindSchedule& JobSchedule::kind(std::string_view name) {
  const auto found = std::ranges::find(kinds, name, &KindSchedule::name);
  return found != kinds.end() ? *found : kinds.emplace_back(KindSchedule{std::string(name)});
}

JobSchedule derive_schedule(const ModelJob& job) {
  const auto exchanges =
      model::list_exchanges(job, job.ranks_per_node > 0 ? job.ranks_per_node : 8);
  const model::RankGrid grid = model::dense_grid(job);
  JobSchedule schedule{.stages = job.parallel.pp,
                       .stage_stride = grid.pp.stride,
                       .passes = std::int64_t{job.global_batch} / (grid.dp.size * job.micro_batch) *
                                 job.parallel.vpp};
  for (const std::string_view name : model::kKinds)
    schedule.kind(name).calls.resize(schedule.stages);
  for (const model::Exchange& exchange : exchanges) {
    for (int stage = 0; std::int64_t& calls : schedule.kind(exchange.kind).calls) {
      if (exchange.route != model::Route::kPipelineEnds)
        calls += static_cast<std::int64_t>(exchange.calls[stage]);
      ++stage;
    }
  }
  schedule.kind("dp").phase = schedule.kind("edp").phase = Phase::kGradients;
  schedule.kind("embedding").phase = Phase::kEmbedding;
  schedule.kind("embedding").calls.clear();
  schedule.kind("cp").overlap = timing::kUsualOverlap;
  if (job.parallel.vpp > 1) schedule.kind("pp").overlap = timing::kUsualOverlap;
  return schedule;
}

}  // namespace podfit
