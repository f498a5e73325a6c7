#include "timing/graph/pipeline.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "podfit/error.hpp"

namespace podfit::detail::timing {
namespace {

/// For an input that comes from the stage itself, whose passes are in order anyway.
constexpr int kAtHand = -1;

class Fifo {
 public:
  [[nodiscard]] bool empty() const { return head_ == items_.size(); }
  void push(int item) { items_.push_back(item); }
  int pop() { return items_[head_++]; }

 private:
  std::vector<int> items_;
  std::size_t head_ = 0;
};

/// Lets each stage take its turns as their inputs arrive, so every step follows what it awaits.
class GraphBuilder {
 public:
  GraphBuilder(const Pipeline& pipeline, const PassOrder& order, int micro_batches)
      : pipeline_(pipeline),
        passes_(micro_batches / pipeline.lanes),
        stages_(pipeline.slots.size() / pipeline.held),
        slots_(pipeline.slots.size()) {
    std::size_t steps = 0;
    for (const Slot& slot : pipeline.slots) {
      steps += 5 + slot.forward.sends.size() + slot.backward.sends.size();
    }
    graph_.reserve(steps * (passes_ + 1));
    for (stage_ = 0; stage_ < std::ssize(stages_); ++stage_) {
      stages_[stage_].turns = order.turns(stage_, micro_batches);
      gather();
    }
  }

  [[nodiscard]] StepGraph build() && {
    // Inputs travel down the pipeline and back up, so the sweeps do too.
    const auto stages = static_cast<int>(stages_.size());
    for (int before = -1; before < graph_.size();) {
      before = graph_.size();
      for (stage_ = 0; stage_ < stages; ++stage_) advance();
      for (stage_ = stages - 1; stage_ >= 0; --stage_) advance();
    }
    for (stage_ = 0; stage_ < stages; ++stage_) close();
    for (const auto& [send, stage, other_stage] : pipeline_.closing) {
      stage_ = stage;
      std::vector<int> after = stages_[stage].last;
      after.insert(after.end(), stages_[other_stage].last.begin(), stages_[other_stage].last.end());
      send_alone(send, 1, after);
    }
    graph_.finish();
    return std::move(graph_);
  }

 private:
  struct StageState {
    std::vector<Turn> turns;
    std::size_t taken = 0;
    std::vector<int> last;      ///< the steps that its next turn awaits
    std::vector<int> reducing;  ///< its latest reduction
    Fifo owed;                  ///< the slots whose weight gradients are put off
  };

  struct SlotState {
    std::array<Fifo, 2> inputs;  ///< backward and forward
    std::vector<int> gathered;
    bool has_started = false;
    int gradients = 0;
  };

  /// A pass of the present turn.
  struct Work {
    PassType type;
    int slot;
    const Slot::Direction* direction;  ///< null for weight gradients, which send nothing
  };

  [[nodiscard]] int slot_of(int held) const { return (stage_ * pipeline_.held) + held; }

  int transfer(const Send& send, double part, std::span<const int> after) {
    return graph_.add({.activity = Activity::kTransfer,
                       .stage = stage_,
                       .entry = send.entry,
                       .share = send.share * part},
                      after);
  }

  /// With its own latency, and in place of `after`.
  void send_alone(const Send& send, double part, std::vector<int>& after) {
    if (part == 0) return;
    if (send.latency > 0) {
      after = {graph_.add(
          {.activity = Activity::kLatency, .stage = stage_, .latency = send.latency * part},
          after)};
    }
    after = {transfer(send, part, after)};
  }

  void gather() {
    std::vector<int> gathered;
    for (int held = 0; held < pipeline_.held; ++held) {
      for (const Send& send : pipeline_.slots[slot_of(held)].gathers) {
        send_alone(send, 1 - send.hidden, gathered);
      }
      slots_[slot_of(held)].gathered = gathered;
    }
    if (!pipeline_.gathers_ahead) slots_[slot_of(0)].gathered = gathered;
  }

  void close() {
    StageState& stage = stages_[stage_];
    if (stage.taken < stage.turns.size()) throw Error("internal error: a pipeline is stuck");
    stage.last.insert(stage.last.end(), stage.reducing.begin(), stage.reducing.end());
    for (int held = 0; held < pipeline_.held; ++held) {
      for (const Send& send : pipeline_.slots[slot_of(held)].reductions) {
        send_alone(send, 1 - send.hidden, stage.last);
      }
    }
  }

  /// Null if the pass needs none: the model's first chunk going forward, or its last going back.
  [[nodiscard]] Fifo* inputs_of(PassType type, int slot) {
    if (type == PassType::kWeightGradients) return nullptr;
    const bool is_forward = type == PassType::kForward;
    const Slot& planned = pipeline_.slots[slot];
    const int source = (is_forward ? planned.backward : planned.forward).onward;
    return source < 0 ? nullptr : &slots_[slot].inputs[is_forward ? 1 : 0];
  }

  void advance() {
    const auto is_ready = [&](const Pass& pass) {
      const Fifo* inputs = inputs_of(pass.type, slot_of(pass.held));
      return inputs == nullptr || !inputs->empty();
    };
    for (StageState& stage = stages_[stage_]; stage.taken < stage.turns.size(); ++stage.taken) {
      const Turn& turn = stage.turns[stage.taken];
      if (!is_ready(turn.pass) || (turn.beside && !is_ready(*turn.beside))) return;
      start_.swap(stage.last);
      stage.last.clear();
      work_.clear();
      begin(turn.pass);
      if (turn.beside) begin(*turn.beside);
      run(stage.last);
      for (const Work& work : work_) end(work);
    }
  }

  void begin(const Pass& pass) {
    if (pass.type == PassType::kWeightGradients) {
      work_.push_back({pass.type, stages_[stage_].owed.pop(), nullptr});
      return;
    }
    const int slot = slot_of(pass.held);
    const Slot& planned = pipeline_.slots[slot];
    work_.push_back(
        {pass.type, slot, pass.type == PassType::kForward ? &planned.forward : &planned.backward});
    if (Fifo* inputs = inputs_of(pass.type, slot)) {
      if (const int input = inputs->pop(); input != kAtHand) start_.push_back(input);
    }
    if (std::exchange(slots_[slot].has_started, true)) return;
    start_.insert(start_.end(), slots_[slot].gathered.begin(), slots_[slot].gathered.end());
    for (const Send& send : planned.gathers) {
      if (send.hidden > 0) stages_[stage_].last.push_back(transfer(send, send.hidden, start_));
    }
  }

  void for_each_send(const auto& visit) const {
    for (const Work& work : work_) {
      if (work.direction == nullptr) continue;
      for (const Send& send : work.direction->sends) {
        visit(send, work_.size() > 1 ? send.hidden_in_pair : send.hidden);
      }
    }
  }

  [[nodiscard]] GraphStep compute_step() const {
    constexpr std::array kActivities = {Activity::kForward, Activity::kBackward,
                                        Activity::kBackward, Activity::kWeightGradients};
    GraphStep step{.activity = work_.size() > 1
                                   ? Activity::kForwardAndBackward
                                   : kActivities[static_cast<std::size_t>(work_.front().type)],
                   .stage = stage_};
    for (const auto& [type, slot, direction] : work_) {
      const ChunkTimes& times = pipeline_.slots[slot].times;
      const std::array seconds = {times.forward, times.backward,
                                  times.backward - times.weight_gradients, times.weight_gradients};
      step.compute += seconds[static_cast<std::size_t>(type)];
      if (direction != nullptr && direction->hand_over) {
        step.latency += direction->hand_over->latency * (1 - direction->hand_over->hidden);
      }
    }
    for_each_send(
        [&](const Send& send, double hidden) { step.latency += send.latency * (1 - hidden); });
    return step;
  }

  [[nodiscard]] double attention_seconds() const {
    double seconds = 0;
    for (const auto& [type, slot, direction] : work_) {
      const ChunkTimes& times = pipeline_.slots[slot].times;
      seconds += type == PassType::kForward ? times.forward_attention : times.backward_attention;
    }
    return seconds;
  }

  /// The compute with the hidden transfers beside it, and then the exposed ones in turn.
  void run(std::vector<int>& done) {
    GraphStep compute = compute_step();
    attended_.clear();
    for_each_send([&](const Send& send, double hidden) {
      if (hidden == 0) return;
      (send.needs_attention ? attended_ : done).push_back(transfer(send, hidden, start_));
    });
    if (!attended_.empty()) {
      const double attention = std::min(attention_seconds(), compute.compute);
      attended_.push_back(graph_.add(
          {.activity = compute.activity, .stage = stage_, .compute = attention}, start_));
      compute.compute -= attention;
    }
    int last = graph_.add(compute, attended_.empty() ? start_ : attended_);
    for_each_send([&](const Send& send, double hidden) {
      if (hidden < 1) last = transfer(send, 1 - hidden, std::array{last});
    });
    done.push_back(last);
  }

  /// Returns the step that the receiver awaits.
  int hand_over(const Send& send) {
    const std::vector<int>& done = stages_[stage_].last;
    if (send.hidden == 0) return transfer(send, 1, done);
    std::vector<int> after = done;
    after.push_back(transfer(send, send.hidden, start_));
    if (send.hidden < 1) return transfer(send, 1 - send.hidden, after);
    return graph_.add({.activity = Activity::kLatency, .stage = stage_}, after);
  }

  void end(const Work& work) {
    const auto& [type, slot, direction] = work;
    StageState& stage = stages_[stage_];
    if (direction != nullptr && direction->onward >= 0) {
      slots_[direction->onward].inputs[type == PassType::kForward ? 1 : 0].push(
          direction->hand_over ? hand_over(*direction->hand_over) : kAtHand);
    }
    if (type == PassType::kInputGradients) stage.owed.push(slot);
    const bool has_gradients = type == PassType::kBackward || type == PassType::kWeightGradients;
    if (!has_gradients || ++slots_[slot].gradients < passes_) return;
    stage.reducing.insert(stage.reducing.end(), start_.begin(), start_.end());
    for (const Send& send : pipeline_.slots[slot].reductions) {
      send_alone(send, send.hidden, stage.reducing);
    }
  }

  const Pipeline& pipeline_;
  int passes_;  ///< through each slot, in each direction
  std::vector<StageState> stages_;
  std::vector<SlotState> slots_;
  StepGraph graph_;
  // Of the present turn.
  int stage_ = 0;
  std::vector<Work> work_;
  std::vector<int> start_;
  std::vector<int> attended_;
};

}  // namespace

StepGraph graph_of(const Pipeline& pipeline, const PassOrder& order, int micro_batches) {
  return GraphBuilder(pipeline, order, micro_batches).build();
}

}  // namespace podfit::detail::timing
