#include "timing/graph/pipeline_order.hpp"

#include <algorithm>

#include "model/layout.hpp"

namespace podfit::detail::timing {
namespace {

/// DeepSeek's eight phases, for stage `place` of a V with `depth` stages on each arm. The outer
/// chunk, 0, is on the way down, and the inner on the way back.
std::vector<Turn> two_way_turns(int place, int depth, int micro_batches) {
  using enum PassType;
  constexpr Pass kOuterForward{kForward, 0};
  constexpr Pass kInnerForward{kForward, 1};
  constexpr Pass kOuterBackward{kBackward, 0};
  constexpr Pass kInnerBackward{kBackward, 1};
  constexpr Pass kWeights{kWeightGradients};
  const int below = depth - 1 - place;
  std::vector<Turn> turns;
  const auto repeat = [&](int times, std::initializer_list<Turn> phase) {
    for (int time = 0; time < times; ++time) turns.insert(turns.end(), phase);
  };
  repeat(2 * below, {{kOuterForward}});
  repeat(place + 1, {{kOuterForward}, {kInnerForward}});
  repeat(below, {{{kInputGradients, 1}}, {kWeights}, {kInnerForward}});
  repeat(micro_batches - depth - below,
         {{kOuterForward, kInnerBackward}, {kInnerForward, kOuterBackward}});
  repeat(below, {{kInnerBackward}, {kInnerForward, kOuterBackward}});
  for (int turn = 0; turn < 2 * (place + 1); ++turn) {
    turns.push_back({{turn <= place ? kBackward : kInputGradients, turn % 2 == 0 ? 1 : 0}});
  }
  repeat(below, {{kWeights}, {{kInputGradients, 0}}});
  repeat(place + 1, {{kWeights}});
  return turns;
}

}  // namespace

PassOrder::PassOrder(const ModelJob& job)
    : schedule_(job.schedule),
      pp_(job.parallel.pp),
      vpp_(job.parallel.vpp),
      micro_batches_(job.global_batch / (model::dense_grid(job).dp.size * job.micro_batch) /
                     job.pipeline_runs) {
  if (vpp_ == 1 || schedule_ == PipelineSchedule::kDualPipeV) return;
  // A last group of fewer than pp would stall the others, so Megatron refuses it.
  group_ = std::min(pp_, micro_batches_);
  while (micro_batches_ % group_ > 0 && micro_batches_ % group_ < pp_) ++group_;
}

int PassOrder::period() const {
  return schedule_ == PipelineSchedule::kDualPipe ? 2 : group_;
}

std::int64_t PassOrder::warm_up(int stage) const {
  const std::int64_t later = pp_ - 1 - stage;
  return vpp_ == 1 ? later : (2 * later) + (std::int64_t{vpp_ - 1} * group_);
}

std::vector<Turn> PassOrder::turns(int stage, int micro_batches) const {
  if (schedule_ == PipelineSchedule::kDualPipeV) return two_way_turns(stage, pp_, micro_batches);
  if (schedule_ == PipelineSchedule::kDualPipe) {
    return two_way_turns(std::min(stage, pp_ - 1 - stage), pp_ / 2, micro_batches / 2);
  }
  return one_way_turns(stage, micro_batches);
}

/// Zero-bubble puts off a pass's weight gradients by as many turns as there are earlier stages.
std::vector<Turn> PassOrder::one_way_turns(int stage, int micro_batches) const {
  using enum PassType;
  const int passes = micro_batches * vpp_;
  const auto ahead = static_cast<int>(std::min<std::int64_t>(warm_up(stage), passes));
  const auto held_by = [&](int pass) {
    const int earlier = pass / (group_ * vpp_) * group_;
    return (pass - (earlier * vpp_)) / std::min(group_, micro_batches - earlier);
  };
  const bool is_split = schedule_ == PipelineSchedule::kZeroBubble;
  std::vector<Turn> turns;
  turns.reserve(std::size_t{3} * passes);
  for (int pass = 0; pass < ahead; ++pass) turns.push_back({{kForward, held_by(pass)}});
  for (int pass = 0; pass < passes; ++pass) {
    if (pass + ahead < passes) turns.push_back({{kForward, held_by(pass + ahead)}});
    turns.push_back({{is_split ? kInputGradients : kBackward, vpp_ - 1 - held_by(pass)}});
    if (is_split && pass >= stage) turns.push_back({{kWeightGradients}});
  }
  if (is_split) turns.insert(turns.end(), std::min(stage, passes), {{kWeightGradients}});
  return turns;
}

}  // namespace podfit::detail::timing
