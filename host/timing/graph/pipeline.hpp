#pragma once

#include <optional>
#include <vector>

#include "timing/graph/compute.hpp"
#include "timing/graph/pipeline_order.hpp"
#include "timing/graph/step_graph.hpp"

namespace podfit::detail::timing {

/// A part of an entry that is sent at one moment.
struct Send {
  int entry = 0;
  double share = 0;
  double latency = 0;            ///< seconds, if none of it is hidden
  double hidden = 0;             ///< the share of this part that starts with the compute
  double hidden_in_pair = 0;     ///< the same, in a turn with two passes
  bool needs_attention = false;  ///< only attention can hide it
};

/// A chunk on a stage. DualPipe has each chunk twice.
struct Slot {
  struct Direction {
    std::vector<Send> sends;        ///< in each pass
    int onward = -1;                ///< the slot that takes the pass's result, if any
    std::optional<Send> hand_over;  ///< to that slot, if it is on another stage
  };

  ChunkTimes times;
  std::vector<Send> gathers;  ///< before its first pass
  Direction forward;
  Direction backward;
  std::vector<Send> reductions;  ///< beside its last pass
};

/// Between two stages, once both have reduced their gradients.
struct ClosingSend {
  Send send;
  int stage = 0;
  int other_stage = 0;
};

/// What one pipeline of a model job does, apart from the order. Replicas move in step with it.
struct Pipeline {
  PipelineSchedule schedule = PipelineSchedule::kOneFOneB;
  int micro_batches = 0;
  int held = 1;               ///< stage s has the slots from s * held
  int lanes = 1;              ///< that share the micro-batches
  bool gathers_ahead = true;  ///< a slot may start before the stage has gathered for later ones
  int runs = 1;               ///< in an iteration, one after another; a graph is of one
  std::vector<Slot> slots;
  std::vector<ClosingSend> closing;
};

[[nodiscard]] StepGraph graph_of(const Pipeline& pipeline, const PassOrder& order,
                                 int micro_batches);

}  // namespace podfit::detail::timing
